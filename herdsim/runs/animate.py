"""From a run or a fit to a GIF."""

import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from herdsim.colony import ColonyRun
from herdsim.colony.records import NOON
from herdsim.colony.scene import colony_scene
from herdsim.core.output import read_run
from herdsim.errors import InputError
from herdsim.fitting.folder import load_fit
from herdsim.herd import HerdRun
from herdsim.herd.follower import INDEPENDENT
from herdsim.herd.scenario import LEADER_ID
from herdsim.inference.result import Fit
from herdsim.viz.gif import FRAMES_A_SECOND, Scene, write_gif
from herdsim.viz.tracks_scene import herd_scene

MAX_ANIMALS = 500
MAX_FILE_BYTES = 500_000_000
MAX_SECONDS, WIDTHS = 30, (320, 1280)

# Gives the times of the frames, from the first and the last time of the data.
Timing = Callable[[float, float], np.ndarray]

# The columns that are read from each of a simulation's tables.
_TIME = "datetime64[s]"
_HERD: dict[str, dict] = {"truth": {"id": str, "time": float, "x": float, "y": float, "state": str}}
_COLONY: dict[str, dict] = {
    "boxes": {"box": str, "installed": _TIME, "x": float, "y": float},
    "bats": {"id": str},
    "knowledge": {"box": str, "time": _TIME},
    "true_events": {"Leader_ID": str, "Follower_ID": str, "Follower_TS": _TIME},
    "roosts": {"date": _TIME},
}


def animate(
    source: str | Path | HerdRun | ColonyRun | Fit,
    out: str | Path,
    *,
    start: float = 0,
    end: float | None = None,
    seconds: float = 10,
    width: int = 960,
    force: bool = False,
) -> Path:
    """Write a GIF of a simulated herd or colony, or of a fitted herd, and return its path.

    Args:
        source: A run, a `Fit`, or the folder of `herdsim simulate` or `herdsim fit`.
        out: The GIF file.
        start: The first time to show, in hours after the data begin.
        end: The last, likewise. By default, the end of the data.
        seconds: How long it plays.
        width: In pixels. The shape is 16:9.
        force: Replace the file if it exists.

    Raises:
        InputError: If the source is not such a run or fit or is too large, or an option is bad.
    """
    out = Path(out)
    if out.suffix.lower() != ".gif" or out.is_dir():
        raise InputError(f"Give --out the name of a file that ends in .gif, not {out}.")
    if out.exists() and not force:
        raise InputError(f"{out} exists. Choose another --out, or add --force to replace it.")
    if not 0.1 <= seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be from 0.1 to {MAX_SECONDS}.")
    if not WIDTHS[0] <= width <= WIDTHS[1]:
        raise InputError(f"--width must be from {WIDTHS[0]} to {WIDTHS[1]} pixels.")
    frames = round(seconds * FRAMES_A_SECOND)

    def timing(first: float, last: float) -> np.ndarray:
        stop = last if end is None else min(first + end, last)
        if not first <= first + start < stop:
            raise InputError(
                f"There is nothing to show in that span. The data cover {last - first:g} hours, "
                "and --from and --to count hours from their beginning."
            )
        return np.linspace(first + start, stop, frames)

    scene = _scene(source, timing)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as folder:
        write_gif(scene, frames, width, Path(folder, out.name))
        return Path(folder, out.name).replace(out)


def _scene(source: str | Path | HerdRun | ColonyRun | Fit, timing: Timing) -> Scene:
    if isinstance(source, Fit):
        return _fitted(source, timing)
    if isinstance(source, HerdRun | ColonyRun):
        tables = source.tables()
    else:
        command = read_run(source)["command"]
        if command == "fit":
            return _fitted(load_fit(source), timing)
        if command not in ("simulate", "explore"):
            raise InputError(
                f"{source} holds results of `herdsim {command}`. Give the folder of a simulation "
                "or a fit."
            )
        wanted = _COLONY if Path(source, "readings.csv").exists() else _HERD
        tables = {stem: _read(Path(source, f"{stem}.csv"), wanted[stem]) for stem in wanted}
    return _herd(tables["truth"], timing) if "truth" in tables else _colony(tables, timing)


def _read(path: Path, columns: dict) -> pd.DataFrame:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Animate a shorter run.")
    try:
        plain = {name: str if kind == _TIME else kind for name, kind in columns.items()}
        return pd.read_csv(path, usecols=[*plain], dtype=plain, na_filter=False).astype(columns)
    except ValueError as error:
        raise InputError(f"{path} is no longer as herdsim wrote it: {error}") from None


def _herd(truth: pd.DataFrame, timing: Timing) -> Scene:
    truth = truth.assign(hours=truth["time"], p_independent=1.0 * (truth["state"] == INDEPENDENT))
    truth = truth.sort_values("hours", kind="stable")
    followers, leader = (truth[(truth["id"] == LEADER_ID) == is_it] for is_it in (False, True))
    hours = timing(*_span(followers))
    return partial(
        herd_scene, followers, leader, hours, _as_text(hours), "units", "A simulated herd"
    )


def _fitted(fit: Fit, timing: Timing) -> Scene:
    followers = fit.states.merge(fit.tracks.table, on=["id", "hours"])
    hours = timing(*_span(followers))
    clock = fit.tracks.clock
    if clock.origin is None:
        text = _as_text(hours)
    else:
        pattern = "%Y-%m-%d %H:%M" + (":%S" if hours[1] - hours[0] < 1 / 60 else "")
        text = clock.local(hours).dt.strftime(pattern).tolist()
    title = "A fitted herd" + ("" if fit.converged else " (not converged)")
    return partial(herd_scene, followers, fit.leader, hours, text, fit.tracks.unit, title)


def _span(followers: pd.DataFrame) -> tuple[float, float]:
    if (count := followers["id"].nunique()) > MAX_ANIMALS:
        raise InputError(
            f"An animation shows up to {MAX_ANIMALS} animals, and there are {count:,}."
        )
    return (followers["hours"].min(), followers["hours"].max()) if count else (0, 0)


def _as_text(hours: np.ndarray) -> list[str]:
    decimals = max(0, 2 - math.floor(math.log10(hours[-1] - hours[0])))
    return [f"{hour:,.{decimals}f} h" for hour in hours]


def _colony(tables: dict[str, pd.DataFrame], timing: Timing) -> Scene:
    first_day = tables["boxes"]["installed"].min()

    def timed(stem: str, column: str, hour_at_0: float = NOON) -> pd.DataFrame:
        hours = (tables[stem][column] - first_day) / pd.Timedelta(hours=1) - hour_at_0
        return tables[stem].assign(hours=hours)

    knowledge = timed("knowledge", "time")
    # Boxes go up at noon, and a season ends at the noon after the last choice of roosts.
    last = max([0, *timed("roosts", "date", 0)["hours"], *knowledge["hours"]])
    return partial(
        colony_scene,
        timed("boxes", "installed", 0),
        pd.Index(tables["bats"]["id"]),
        knowledge,
        timed("true_events", "Follower_TS"),
        timing(0, last),
    )
