"""The hidden list of what herdsim wrote in a folder, by which it tells its files from the user's.

A line with a name alone is added before a file is written, and one with the name and the file's
SHA-256 before it takes that name. So the ledger is right wherever a run is killed.
"""

import hashlib
import warnings
from contextlib import suppress
from itertools import count
from pathlib import Path

from herdsim.errors import HerdsimWarning

LEDGER = ".herdsim-files"
KEPT = ".kept-"  # In the name of a file that was moved out of a result's way


class Ledger:
    """The ledger of one folder.

    Attributes:
        hashes: For each name, the SHA-256 of each version that was written. A name may also be
            that of a folder with a run, and a ledger, of its own.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.hashes: dict[str, set[str]] = {}
        self._spare_names: dict[str, Path] = {}
        path = folder / LEDGER
        lines = path.read_text(encoding="utf-8").splitlines() if path.is_file() else []
        inside = folder.resolve()
        for line in lines:
            name, *hashes = line.split("\t")
            # The ledger of a folder from elsewhere cannot reach outside it.
            if name in self.hashes or inside in (folder / name).resolve().parents:
                self.hashes.setdefault(name, set()).update(hashes)

    def record(self, name: str, *hashes: str) -> None:
        """Add a name, with any hashes of its file."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / LEDGER).open("a", encoding="utf-8") as file:
            file.write("\t".join([name, *hashes]) + "\n")
        self.hashes.setdefault(name, set()).update(hashes)

    def files(self) -> list[Path]:
        """The listed files that exist, with those of the runs inside the folder."""
        found = []
        for path in map(self.folder.joinpath, self.hashes):
            found += Ledger(path).files() if path.is_dir() else [path] * path.exists()
        return found

    def changed(self) -> list[Path]:
        """The listed files that may hold the user's work, here and in the runs inside."""
        found = []
        for name in self.hashes:
            path = self.folder / name
            found += Ledger(path).changed() if path.is_dir() else [path] * self.is_users(name)
        return found

    def is_as_written(self, name: str) -> bool:
        """Whether a file is provably one that herdsim wrote."""
        path = self.folder / name
        return bool(self.hashes.get(name)) and path.is_file() and sha256(path) in self.hashes[name]

    def is_users(self, name: str) -> bool:
        """Whether something would be lost with a file. Hidden files are herdsim's working notes."""
        path = self.folder / name
        if name.startswith(".") or not path.exists() or not path.stat().st_size:
            return False
        return not self.is_as_written(name)

    def set_aside(self, name: str) -> None:
        """Rename a.csv to a.kept-1.csv, or move tables/a.csv into tables.kept-1."""
        top, *rest = Path(name).parts
        if not rest or top not in self._spare_names:
            first = self.folder / top
            spares = (first.with_stem(f"{first.stem}{KEPT}{number}") for number in count(1))
            self._spare_names[top] = next(path for path in spares if not path.exists())
            warnings.warn(
                f"{self.folder / name} may hold your own work, so it is kept, "
                f"{'in' if rest else 'as'} {self._spare_names[top].name}.",
                HerdsimWarning,
                stacklevel=1,
            )
        spare = self._spare_names[top].joinpath(*rest)
        spare.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).rename(spare)

    def delete(self, name: str) -> None:
        """Delete a file that is not the user's, with the folders that this leaves empty."""
        path = self.folder / name
        partial_of(path).unlink(missing_ok=True)
        path.unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):
                (self.folder / folder).rmdir()


def partial_of(target: Path) -> Path:
    """Where a file is written until it is whole."""
    return target.with_name(f".{target.name}.partial")


def sha256(path: Path) -> str:
    """A file's hash."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
