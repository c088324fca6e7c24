"""Saving a fit in progress, and going on from it."""

import hashlib
import json
import zipfile
from dataclasses import fields

import numpy as np

from herdsim.data.output import OutputFolder, plain
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.inference.chain import Chain
from herdsim.inference.model import Model
from herdsim.inference.run import Run

CHECKPOINT = "checkpoint.npz"
_ARRAYS = [field.name for field in fields(Chain) if field.name != "stream"]


class Checkpoints:
    """The checkpoint of one fit in a folder: a run for each model that is still in the running."""

    def __init__(self, folder: OutputFolder, tracks: Tracks, model: Model) -> None:
        self._folder = folder
        hours = tracks.table["hours"].to_numpy()
        seen = [tracks.table.to_dict("list"), tracks.resolution]
        if model.time_of_day:
            seen.append(tracks.clock.hour_of_day(hours).tolist())
        self._data = hashlib.sha256(json.dumps(seen).encode()).hexdigest()
        self._model = plain(model)

    def save(self, seed: int, runs: dict[bool, Run], notes: list[str]) -> None:
        """Replace the checkpoint, all at once. `runs` is keyed by whether the herd rests."""
        header = {"data": self._data, "model": self._model, "seed": seed, "notes": notes}
        header["runs"] = [
            (rest, vars(run) | {"chains": [chain.stream for chain in run.chains]})
            for rest, run in runs.items()
        ]
        arrays = {
            f"{rest}_{number}_{name}": getattr(chain, name)
            for rest, run in runs.items()
            for number, chain in enumerate(run.chains)
            for name in _ARRAYS
        }
        with self._folder.file(CHECKPOINT) as path, path.open("wb") as file:
            np.savez(file, header=json.dumps(header), **arrays)

    def load(self, seed: int | None) -> tuple[int, dict[bool, Run], list[str]] | None:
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
        runs = {}
        for rest, run in header["runs"]:
            chains = tuple(
                Chain(stream, *(stored[f"{rest}_{number}_{name}"] for name in _ARRAYS))
                for number, stream in enumerate(run["chains"])
            )
            runs[rest] = Run(**run | {"chains": chains})
        return header["seed"], runs, header["notes"]
