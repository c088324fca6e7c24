"""Knowing tracks that herdsim simulated. Any step of those is real, however long or short."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from herdsim.core.ledger import Ledger
from herdsim.core.output import read_run
from herdsim.errors import InputError

_MARK = "herdsim_simulated"


def mark_simulated(tracks: pd.DataFrame) -> None:
    """Keep a checksum of the positions in a table's `attrs`, so that any later edit shows."""
    tracks.attrs[_MARK] = _checksum(np.column_stack([tracks["x"], tracks["y"]]))


def is_simulated(source: object, files: list[str], points: np.ndarray) -> bool:
    """Whether a table or files hold the very positions that a simulation gave."""
    if isinstance(source, pd.DataFrame):
        return _MARK in source.attrs and source.attrs[_MARK] == _checksum(points)
    return all(_was_simulated(Path(file)) for file in files)


def _checksum(points: np.ndarray) -> str:
    """The same for any order of the rows. Adding 0 turns -0 into 0."""
    return f"{(points + 0.0).view(np.uint64).sum():x}"


def _was_simulated(file: Path) -> bool:
    with suppress(InputError):
        if read_run(file.parent)["command"] in ("simulate", "explore"):
            return Ledger(file.parent).is_as_written(file.name)
    return False
