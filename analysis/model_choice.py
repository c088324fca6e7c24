"""How often `compare`, and a fit with default settings, choose the model that made the data.

Run it as `python -m analysis.model_choice [STUDIES] [--out DIR]`. Each study has 5 animals with 100
fixes each, and is fitted with all three models. Its result is saved at once, and a later run with
the same folder goes on from there.
"""

import argparse
import json
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from herdsim.core.output import OutputFolder
from herdsim.data.tracks import Tracks, read_tracks
from herdsim.fitting.comparison import rank
from herdsim.herd import simulate_herd
from herdsim.inference.fitting import Progress, fit
from herdsim.inference.model import Model
from herdsim.inference.result import Fit
from herdsim.inference.scoring.evidence import difference

REST = {"rest_start": 0.075, "rest_end": 0.175, "rest_pace": 0.05}
# Each kind's changes to the values of the paper's Table 1, and its true model.
KINDS: dict[str, tuple[dict[str, Any], Model]] = {
    "no-switching": ({"lambda12": 0.0}, Model(switching=False, rest=False)),
    "switching": ({}, Model(rest=False)),
    "rest": (REST, Model(rest=True)),
}


def default_fit(tracks: Tracks, seed: int, max_minutes: float) -> Fit:
    """A default fit whose time limit starts once it has decided on rest."""

    def interrupt(progress: Progress) -> None:
        if progress.stage in ("warming up", "sampling"):
            raise InterruptedError

    with tempfile.TemporaryDirectory() as path:
        with suppress(InterruptedError):
            fit(tracks, seed=seed, progress=interrupt, checkpoints=OutputFolder(path, "fit"))
        return fit(tracks, max_minutes=max_minutes, checkpoints=OutputFolder(path, "fit"))


def study(kind: str, number: int, options: argparse.Namespace) -> dict[str, Any]:
    """Simulate one herd, fit it and compare the fits."""
    began, seed = time.process_time(), 1000 * list(KINDS).index(kind) + number
    max_minutes = options.max_minutes
    tracks = read_tracks(simulate_herd(seed=seed, duration=200, **KINDS[kind][0]).tracks)
    default = default_fit(tracks, seed, max_minutes)
    chosen = "rest" if default.model.rest else "switching"
    fits = {
        name: default if name == chosen else fit(tracks, model, seed=seed, max_minutes=max_minutes)
        for name, (_, model) in KINDS.items()
    }
    ranking = rank(fits, seed, options.effort)
    truth = ranking.scores[kind]
    summary = fits["rest"].summary.set_index("parameter")
    return {
        "kind": kind,
        "seed": seed,
        "first": next(iter(ranking.scores)),
        "default_rests": default.model.rest,
        "over_truth": {
            name: difference(own, truth)._asdict()
            for name, own in ranking.scores.items()
            if name != kind
        },
        "unconverged": [name for name, own in fits.items() if not own.converged],
        "rest": summary.loc[list(REST), ["q2.5", "q50", "q97.5"]].to_dict("index"),
        "cpu_seconds": time.process_time() - began,
    }


def choices(results: list[dict[str, Any]]) -> pd.DataFrame:
    """For each kind, how many studies came out each way."""
    order = list(KINDS)
    rows = [
        {
            "kind": each["kind"],
            "studies": 1,
            "wrong ahead by 2 se": any(
                gap["value"] > 2 * gap["se"] for gap in each["over_truth"].values()
            ),
            "needed additions first": order.index(each["first"]) >= order.index(each["kind"]),
            "true model first": each["first"] == each["kind"],
            "default right on rest": each["default_rests"] == (each["kind"] == "rest"),
            "unconverged fits": len(each["unconverged"]),
        }
        for each in results
    ]
    return pd.DataFrame(rows).groupby("kind", sort=False).sum()


def margins(results: list[dict[str, Any]]) -> pd.DataFrame:
    """Each wrong model's median score less the true one's, with the median errors."""
    rows = [
        {"kind": each["kind"], "wrong model": name, **gap}
        for each in results
        for name, gap in each["over_truth"].items()
    ]
    return pd.DataFrame(rows).groupby(["kind", "wrong model"]).median()


def recovery(results: list[dict[str, Any]]) -> pd.DataFrame:
    """How well the resting herds' rest parameters were estimated."""
    rows = {}
    for name, true in REST.items():
        found = pd.DataFrame([each["rest"][name] for each in results if each["kind"] == "rest"])
        rows[name] = {
            "true": true,
            "median estimate": found["q50"].median(),
            "median relative error": (found["q50"] / true - 1).abs().median(),
            "95% intervals that cover": ((found["q2.5"] <= true) & (true <= found["q97.5"])).sum(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    """Run the studies that the folder lacks, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=int, nargs="?", default=20, help="of each kind")
    parser.add_argument("--out", type=Path, default=Path("herdsim-model-choice"))
    parser.add_argument(
        "--max-minutes", type=float, default=30, help="for each fit, after any pilots"
    )
    parser.add_argument("--effort", type=float, default=1, help="of the comparison")
    options = parser.parse_args()
    if not 1 <= options.studies <= 1000:
        parser.error("Give from 1 to 1,000 studies.")
    options.out.mkdir(parents=True, exist_ok=True)
    results = []
    for number in range(options.studies):
        for kind in KINDS:
            path = options.out / f"{kind}-{number}.json"
            if not path.exists():
                partial = path.with_suffix(".partial")
                partial.write_text(json.dumps(study(kind, number, options)))
                partial.replace(path)
            found = json.loads(path.read_text())
            results.append(found)
            print(f"{path.stem}: {found['first']} first, {found['cpu_seconds']:.0f} s", flush=True)
    for table in (choices, margins, recovery):
        print(f"\n{table.__doc__}\n{table(results).round(3).to_string()}")


if __name__ == "__main__":
    main()
