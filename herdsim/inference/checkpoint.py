"""Saving a fit in progress, and going on from it."""

import hashlib
import json
import zipfile
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from herdsim.core.output import OutputFolder, plain
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.inference.chain import Chain
from herdsim.inference.model import Model
from herdsim.inference.run import Run

CHECKPOINT = "checkpoint.npz"
_ARRAYS = [each.name for each in fields(Chain) if each.name != "stream"]


@dataclass
class Saved:
    """All that a fit has done so far: whether the herd rests, once known, and its runs.

    Until rest is decided, the runs are the pilots. Then there is one for each region.
    """

    seed: int
    rest: bool | None
    notes: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)


class Checkpoints:
    """The checkpoint of one fit in a folder."""

    def __init__(self, folder: OutputFolder, tracks: Tracks, model: Model) -> None:
        self._folder = folder
        hours = tracks.table["hours"].to_numpy()
        seen = [tracks.table.to_dict("list"), tracks.resolution]
        if model.time_of_day:
            seen.append(tracks.clock.hour_of_day(hours).tolist())
        self._data = hashlib.sha256(json.dumps(seen).encode()).hexdigest()
        self._model = plain(model)

    def save(self, saved: Saved) -> None:
        """Replace the checkpoint, all at once."""
        runs = [vars(run) | {"chains": [each.stream for each in run.chains]} for run in saved.runs]
        header = vars(saved) | {"data": self._data, "model": self._model, "runs": runs}
        arrays = {
            f"{key} {number} {name}": getattr(chain, name)
            for key, run in enumerate(saved.runs)
            for number, chain in enumerate(run.chains)
            for name in _ARRAYS
        }
        with self._folder.file(CHECKPOINT) as path, path.open("wb") as file:
            np.savez(file, header=json.dumps(header), **arrays)

    def load(self, seed: int | None) -> Saved | None:
        """What was saved, if anything.

        Raises:
            InputError: If it is damaged, or is of other data, another model or another seed.
        """
        path = self._folder.path / CHECKPOINT
        if not self._folder.holds(CHECKPOINT):
            return None
        try:
            with path.open("rb") as file:
                stored = dict(np.load(file))
            header = json.loads(stored["header"].item())
            runs = [_run(stored, key, run) for key, run in enumerate(header["runs"])]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged. Start again with --force.") from error
        other = ["the fixes"] if header["data"] != self._data else []
        other += [name for name, value in self._model.items() if header["model"][name] != value]
        other += ["the seed"] if seed not in (None, header["seed"]) else []
        if other:
            raise InputError(
                f"The fit in {self._folder.path} cannot be resumed, as this one differs in: "
                f"{', '.join(other)}. Give the same data and settings, or another --out."
            )
        return Saved(header["seed"], header["rest"], header["notes"], runs)


def _run(stored: dict[str, np.ndarray], key: int, run: dict[str, Any]) -> Run:
    chains = tuple(
        Chain(stream, *(stored[f"{key} {number} {name}"] for name in _ARRAYS))
        for number, stream in enumerate(run["chains"])
    )
    return replace(Run(**run), chains=chains)
