"""Output folders: whole files or none, a record of the run, and no loss of users' files.

A hidden ledger lists each file before it is written. A forced run removes what the ledger lists
and nothing else, so it also clears up after a run that was killed.
"""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from herdsim import __version__
from herdsim.data.spreadsheet import write_csv
from herdsim.errors import InputError

FORMAT_VERSION = 1
_LEDGER = ".herdsim-files"
_RESULT_SUFFIXES = {".csv", ".geojson", ".graphml", ".html", ".json", ".nc", ".parquet"}


class OutputFolder:
    """Where one run writes its results.

    Making one only checks the folder. Earlier results go at the first write, so a run that stops
    at bad input leaves them as they were.

    Args:
        path: The folder. It is made if need be.
        force: Replace the results of an earlier run.
        inputs: The files or folders that the run reads. They are hashed into run.json.
        resume: Keep what the folder holds, to go on with the run that wrote it.

    Raises:
        InputError: If the folder holds other results, or replacing them would remove an input.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        force: bool = False,
        inputs: Iterable[str | Path] = (),
        resume: bool = False,
    ) -> None:
        self.path = Path(path)
        self._inputs = [file for given in inputs for file in _files_at(Path(given))]
        self._protected = {file.resolve() for file in self._inputs}
        self._written = set(_ledger(self.path)) if resume else set()
        self._started = bool(self._written)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give --out a folder.")
        if self._started or not self.path.exists():
            return
        earlier = list(_results(self.path))
        for file in earlier:
            self._refuse_input(file)
        others = [
            file
            for file in self.path.iterdir()
            if file.suffix in _RESULT_SUFFIXES and file.resolve() not in self._protected
        ]
        if not force and (others or any(file.exists() for file in earlier)):
            raise InputError(
                f"{self.path} already holds results. Choose another --out, or add --force to "
                "replace them."
            )

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A temporary path to write to, which takes `name` if the block ends without an error."""
        target = self._claim(name)
        partial = _partial(target)
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def write_csv(self, name: str, table: pd.DataFrame) -> None:
        """Write a table, with ISO 8601 stamps and no cell that a spreadsheet would run."""
        with self.file(name) as path:
            write_csv(table, path)

    def write_text(self, name: str, text: str) -> None:
        """Write a page or other text as UTF-8."""
        with self.file(name) as path:
            path.write_text(text, encoding="utf-8")

    def write_json(self, name: str, content: Any) -> None:
        """Write JSON. Dataclasses, pydantic models, paths and numpy values are converted."""
        self.write_text(name, json.dumps(plain(content), indent=2) + "\n")

    def write_run(self, command: str, *, seed: int | None, settings: Any, **results: Any) -> None:
        """Write run.json, with any `results` as further keys. A later call replaces it."""
        record = {
            "format_version": FORMAT_VERSION,
            "herdsim_version": __version__,
            "command": command,
            "seed": seed,
            "settings": settings,
            "inputs": self.input_hashes(),
        }
        self.write_json("run.json", record | results)

    def input_hashes(self) -> list[dict[str, str]]:
        """The `path` and `sha256` of each input, as run.json has them."""
        return [{"path": str(file), "sha256": _sha256(file)} for file in self._inputs]

    def subfolder(self, name: str) -> Path:
        """The place for a run inside this one, whose results go when this run is replaced."""
        self._start()
        if name not in self._written:
            self._record(name)
        return self.path / name

    def holds(self, name: str) -> bool:
        """Whether this run, or the one that it resumes, has written a file."""
        return name in self._written and (self.path / name).exists()

    def remove(self, name: str) -> None:
        """Remove a file that this run wrote, such as a checkpoint that has served."""
        if name in self._written:
            (self.path / name).unlink(missing_ok=True)

    def _start(self) -> None:
        if self._started:
            return
        for file in list(_results(self.path)):
            _partial(file).unlink(missing_ok=True)
            file.unlink(missing_ok=True)
            for folder in file.relative_to(self.path).parents[:-1]:
                with suppress(OSError):  # A folder that still holds anything stays.
                    (self.path / folder).rmdir()
        self.path.mkdir(parents=True, exist_ok=True)
        self._started = True

    def _claim(self, name: str) -> Path:
        target = self.path / name
        self._refuse_input(target)
        self._start()
        target.parent.mkdir(parents=True, exist_ok=True)
        if name not in self._written:
            if target.exists():  # Not ours, so it is moved aside.
                spare = (target.with_stem(f"{target.stem}.kept-{n}") for n in count(1))
                target.rename(next(path for path in spare if not path.exists()))
            self._record(name)
        return target

    def _record(self, name: str) -> None:
        with (self.path / _LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(name + "\n")
        self._written.add(name)

    def _refuse_input(self, file: Path) -> None:
        if self._protected and file.resolve() in self._protected:
            raise InputError(
                f"Writing to {self.path} would replace the input {file}. Choose another --out."
            )


def read_run(folder: str | Path, command: str | None = None) -> dict[str, Any]:
    """A folder's run.json.

    Raises:
        InputError: If there is none, it is damaged or from a later format, or a command other than
            `command` wrote it.
    """
    path = Path(folder) / "run.json"
    if not path.is_file():
        raise InputError(f"{folder} has no run.json, so it is not a folder of herdsim results.")
    try:
        run = json.loads(path.read_bytes())
        later, writer = run["format_version"] > FORMAT_VERSION, run["command"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or herdsim did not write it.") from error
    if later:
        raise InputError(f"A later herdsim wrote {folder}. Upgrade herdsim to open it.")
    if command not in (None, writer):
        raise InputError(f"{folder} holds results of `herdsim {writer}`, not `herdsim {command}`.")
    return run


def plain(value: Any) -> Any:
    """A value as run.json holds it, for comparing today's settings with stored ones."""
    if hasattr(value, "model_dump"):
        return plain(value.model_dump())
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None if np.isnan(value) else str(value)  # JSON has no such numbers.
    return value if isinstance(value, str | int | float | None) else str(value)


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"There is no file or folder called {path}.")
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _partial(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial")


def _ledger(folder: Path) -> list[str]:
    path = folder / _LEDGER
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else []


def _results(folder: Path) -> Iterator[Path]:
    """Each file that herdsim wrote in a folder and the runs inside it, then the ledger."""
    names = _ledger(folder)
    for name in names:
        path = folder / name
        if folder.resolve() not in path.resolve().parents:
            continue  # The ledger of a folder from elsewhere cannot reach outside it.
        yield from _results(path) if path.is_dir() else [path]
    if names:
        yield folder / _LEDGER
