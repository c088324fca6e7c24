"""From a run of any model, or from a fit, to a GIF."""

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from herdsim.core.output import read_run
from herdsim.core.simulation import Simulation
from herdsim.core.spreadsheet import unprotect
from herdsim.core.tables import Run
from herdsim.errors import InputError
from herdsim.runs.catalogue import FIT_AS_SCENE, MODELS, resolve
from herdsim.runs.options import GifOptions
from herdsim.runs.own_code import Model, load_model
from herdsim.viz.gif import FRAMES_A_SECOND, Scene, write_gif
from herdsim.viz.picture import Timing

MAX_FILE_BYTES = 500_000_000

_OPTIONAL_TABLES = ("changes", "scenery")
_OPTIONAL_COLUMNS = ("state", "follows", "party")


def animate(
    source: Any,
    out: str | Path,
    *,
    model: Model | str | None = None,
    force: bool = False,
    **keywords: Any,
) -> Path:
    """Write a GIF of a simulated run or of a fitted herd, and return its path.

    Args:
        source: A run, a fit, the folder of `herdsim simulate` or `herdsim fit`, or a model's
            class, which is then run with its defaults and the seed 1.
        out: The GIF file.
        model: For a folder, the model whose own picture should draw it. No folder runs any code.
        force: Replace the file if it exists.
        **keywords: Those of `GifOptions`.

    Raises:
        InputError: If the source is not such a run or fit or is too large, or an option is bad.
    """
    out, options = Path(out), GifOptions(**keywords)
    if out.suffix.lower() != ".gif" or out.is_dir():
        raise InputError(f"Give --out the name of a file that ends in .gif, not {out}.")
    if out.exists() and not force:
        raise InputError(f"{out} exists. Choose another --out, or add --force to replace it.")
    frames = round(options.seconds * FRAMES_A_SECOND)

    def timing(first: float, last: float) -> np.ndarray:
        start = first + options.start
        stop = last if options.end is None else min(first + options.end, last)
        if not first <= start < stop:
            raise InputError(
                f"There is nothing to show in that span. The data cover {last - first:g} hours, "
                "and --from and --to count hours from their beginning."
            )
        return np.linspace(start, stop, frames)

    scene = _scene(source, model, timing)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".") as folder:
        write_gif(scene, frames, options.width, Path(folder, out.name))
        return Path(folder, out.name).replace(out)


def _scene(source: Any, model: Model | str | None, timing: Timing) -> Scene:
    if isinstance(source, type):
        source = load_model(source)(rng=1).run()
    if isinstance(source, Run):
        return resolve(source.picture)().scene(partial(_take, source), timing)
    if not isinstance(source, str | Path) or (record := read_run(source))["command"] == "fit":
        return resolve(FIT_AS_SCENE)(source, timing)
    if record["command"] not in ("simulate", "explore"):
        raise InputError(
            f"{source} holds results of `herdsim {record['command']}`. Give the folder of a "
            "simulation or a fit."
        )
    built_in = resolve(MODELS.get(record["settings"].get("model"), Simulation))
    picture = (built_in if model is None else load_model(model)).picture
    return resolve(picture)().scene(partial(_read, Path(source)), timing)


def _take(run: Run, stem: str, columns: Mapping[str, Any]) -> pd.DataFrame:
    table = getattr(run, stem, pd.DataFrame(columns=list(columns) * (stem in _OPTIONAL_TABLES)))
    return table[_wanted(table.columns, stem, columns)]


def _read(folder: Path, stem: str, columns: Mapping[str, Any]) -> pd.DataFrame:
    path = folder / f"{stem}.csv"
    if stem in _OPTIONAL_TABLES and not path.exists():
        return pd.DataFrame(columns=list(columns))
    wanted = _wanted(pd.read_csv(path, nrows=0).columns if path.exists() else (), stem, columns)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes. Animate a shorter run.")
    try:
        plain = {name: float if columns[name] is float else str for name in wanted}
        table = pd.read_csv(path, usecols=wanted, dtype=plain, na_filter=False)
        texts = {name: unprotect(table[name]) for name in wanted if columns[name] is str}
        return table.assign(**texts).astype({name: columns[name] for name in wanted})
    except ValueError as error:
        raise InputError(f"{path} is no longer as herdsim wrote it: {error}") from None


def _wanted(present: Any, stem: str, columns: Mapping[str, Any]) -> list[str]:
    needed = [name for name in columns if name not in _OPTIONAL_COLUMNS]
    if not {*needed} <= {*present}:
        raise InputError(
            f"The GIF needs a table {stem} with the columns {', '.join(needed)}. If the model has "
            "a picture of its own, give --model."
        )
    return [name for name in columns if name in present]
