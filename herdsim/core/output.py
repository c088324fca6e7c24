"""Writing results: whole files or none, a record of the run, and no loss of users' files."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from herdsim import __version__
from herdsim.core.ledger import Ledger, partial_of, sha256
from herdsim.core.spreadsheet import write_csv
from herdsim.errors import InputError

FORMAT_VERSION = 1
RUN = "run.json"


class OutputFolder:
    """Where one run writes its results. Commands get theirs from `folders.open_output`.

    Args:
        path: The folder. It is made at the first write.
        command: The command that runs.
        inputs: The files or folders that the run reads.
        destination: Where the results go once they are whole, if that is elsewhere.
    """

    def __init__(
        self,
        path: str | Path,
        command: str,
        inputs: Iterable[str | Path] = (),
        destination: Path | None = None,
    ) -> None:
        self.path, self.command = Path(path), command
        self.destination = destination or self.path
        self.ledger = Ledger(self.path)
        self._inputs: dict[Path, Path] = {}  # As they were given, by where they really are
        self.add_inputs(inputs)

    def add_inputs(self, inputs: Iterable[str | Path]) -> None:
        """Note files or folders that the run reads. They are hashed, and never replaced."""
        self._inputs |= {file.resolve(): file for each in inputs for file in _files_at(Path(each))}

    def is_input(self, file: Path) -> bool:
        """Whether the run reads a file."""
        return bool(self._inputs) and file.resolve() in self._inputs

    def refuse_input(self, file: Path) -> None:
        """Stop if a file that the run would replace is one that it reads."""
        if self.is_input(file):
            raise InputError(
                f"Writing to {self.destination} would replace the input {file}. Choose another "
                "--out."
            )

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A temporary path to write to, which takes `name` if the block ends without an error."""
        self.refuse_input(self.destination / name)
        if name not in self.ledger.hashes:
            self.ledger.record(name)
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = partial_of(target)
        try:
            yield partial
            if self.ledger.is_users(name):
                self.ledger.set_aside(name)
            self.ledger.record(name, sha256(partial))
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

    def write_run(self, *, seed: int | None, settings: Any, **results: Any) -> None:
        """Write run.json, with any `results` as further keys. A later call replaces it."""
        record = {
            "format_version": FORMAT_VERSION,
            "herdsim_version": __version__,
            "command": self.command,
            "seed": seed,
            "settings": settings,
            "inputs": self.input_hashes(),
        }
        self.write_json(RUN, record | results)

    def input_hashes(self) -> list[dict[str, str]]:
        """The `path` and `sha256` of each input, as run.json has them."""
        return [{"path": str(file), "sha256": sha256(file)} for file in self._inputs.values()]

    def subfolder(self, name: str) -> Path:
        """The place for a run inside this one, whose results go when this run is replaced."""
        self.ledger.record(name)
        return self.destination / name

    def holds(self, name: str) -> bool:
        """Whether this run, or the one that it resumes, has written a file."""
        return name in self.ledger.hashes and (self.path / name).exists()

    def remove(self, name: str) -> None:
        """Remove a file that this run wrote, such as a checkpoint that has served."""
        if not self.holds(name):
            return
        if self.ledger.is_users(name):
            self.ledger.set_aside(name)
        else:
            (self.path / name).unlink()


def read_run(folder: str | Path, command: str | None = None) -> dict[str, Any]:
    """A folder's run.json.

    Raises:
        InputError: If there is none, it is damaged or from a later format, or a command other than
            `command` wrote it.
    """
    path = Path(folder) / RUN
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
