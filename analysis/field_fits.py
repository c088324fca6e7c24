"""Fit real herds, with and without rest and location error, and compare the fits.

Run it as `python -m analysis.field_fits FOLDER [STUDY:MODEL[:SEED]...]`, where FOLDER holds the
field data (see docs/figures/field-data.md). Each fit is kept under --out, and a later run goes on
with those that have not converged.
"""

import argparse
import json
import time
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from herdsim.data.options import Selection
from herdsim.fitting.comparison import rank
from herdsim.fitting.fit import fit_herd
from herdsim.fitting.folder import read_fit
from herdsim.inference.diagnostics import diagnose
from herdsim.inference.result import Fit

STUDIES = {
    "reindeer": ("reference/reindeer_tracks.csv", Selection()),
    "buffalo": (
        "data/gps/buffalo_kruger_movebank.csv",
        Selection(animals=["Cilla", "Gabs", "Mvubu"], start="2005-07-28", end="2005-08-13"),
    ),
    "newfoundland": (
        "data/gps/newfoundland_xy.csv",
        Selection(animals=list("ABCEFGI"), start="2017-01-19", end="2017-01-28"),
    ),
    "goats": ("data/gps/goats_tsaobis", Selection(start="07:10", end="08:00", every="30s")),
    "goats-1hz": ("data/gps/goats_tsaobis", Selection(start="07:30", end="07:32")),
}
MODELS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"rest": False},
    "error": {"rest": False, "location_error": "estimate"},
    "rest-error": {"rest": True, "location_error": "estimate"},
}


def run(data: Path, out: Path, job: str, minutes: float, workers: int | None) -> None:
    """Make or continue one fit, and add the time that its chains took to its record."""
    study, model, seed = [*job.split(":"), "1"][:3]
    folder, record = out / f"{study}-{model}-{seed}", out / f"{study}-{model}-{seed}.json"
    earlier = json.loads(record.read_text()) if record.exists() else {"cpu": 0, "converged": False}
    if earlier["converged"]:
        return
    began = last = time.process_time()

    def note_time(_: Any) -> None:
        nonlocal last
        last = time.process_time()

    file, selection = STUDIES[study]
    found = fit_herd(
        data / file,
        selection,
        **MODELS[model],
        seed=int(seed),
        max_minutes=minutes,
        workers=workers,
        out=folder,
        resume=True,
        progress=note_time,
    )
    cpu = earlier["cpu"] + last - began
    record.write_text(json.dumps({"cpu": cpu, "converged": found.converged}))


def disagreement(one: Fit, other: Fit) -> float:
    """The largest difference in a log parameter's mean, in Monte Carlo standard errors."""
    logs = [np.log([fit.draws[name] for name in one.draws]) for fit in (one, other)]
    variance = sum(each.var(axis=(1, 2)) / diagnose(each)[1] for each in logs)
    return float(np.max(abs(logs[0].mean(axis=(1, 2)) - logs[1].mean(axis=(1, 2))) / variance**0.5))


def show(out: Path, compare: bool) -> None:
    """Print every fit that the folder holds."""
    rows, fits = {}, {}
    for record in sorted(out.glob("*.json")):
        fit = fits[record.stem] = read_fit(record.with_suffix(""))
        rows[record.stem] = {
            "converged": fit.converged,
            "CPU min": json.loads(record.read_text())["cpu"] / 60,
            "R-hat": fit.summary["r_hat"].max(),
            "ESS": fit.summary["ess_bulk"].min(),
            "independent": fit.strays["mean"].mean(),
            "resting": None if fit.rest is None else fit.rest["p_rest"].mean(),
            **fit.summary.set_index("parameter")["q50"],
        }
        print(record.stem, *fit.notes, sep="\n  ")
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())
    for one, other in combinations(fits, 2):
        if one.rpartition("-")[0] == other.rpartition("-")[0]:
            print(f"{one} and {other} differ by {disagreement(fits[one], fits[other]):.1f} se")
    for study in STUDIES if compare else ():
        own = {name: fits[key] for name in MODELS if (key := f"{study}-{name}-1") in fits}
        if len(own) > 1:
            print(study, rank(own, 1).table.round(1).to_string(index=False), sep="\n")


def main() -> None:
    """Run the jobs, then print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("jobs", nargs="*", default=map(":".join, product(STUDIES, MODELS)))
    parser.add_argument("--out", type=Path, default=Path("herdsim-field-fits"))
    parser.add_argument("--max-minutes", type=float, default=30)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--no-compare", action="store_true")
    options = parser.parse_args()
    for job in options.jobs:
        run(options.data, options.out, job, options.max_minutes, options.workers)
    show(options.out, not options.no_compare)


if __name__ == "__main__":
    main()
