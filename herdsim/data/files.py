"""Which files a source stands for, and their bytes. A zip archive counts as a folder."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, Literal, TypeAlias

import pandas as pd

from herdsim.core.ledger import KEPT, Ledger
from herdsim.core.output import RUN, read_run
from herdsim.errors import InputError

File: TypeAlias = Path | zipfile.Path
_Named: TypeAlias = str | os.PathLike | zipfile.Path
Source: TypeAlias = _Named | Sequence[_Named] | pd.DataFrame

MAX_BYTES = 4_000_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_TABLES = {".csv", ".tsv", ".txt", ".dat", ".parquet", ".gpx", ".zip", *WORKBOOKS}
_COMPANIONS = {"boxes", "activity", "arrivals", "roster"}  # Lists that lie beside other tables
_DAMAGED = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass
class Files:
    """What a source stands for.

    Attributes:
        used: The files to read.
        passed_over: Why each other file or folder is not read.
        doubtful: The user's own tables in a folder of results, which may be what was meant.
    """

    used: list[File] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    doubtful: list[File] = field(default_factory=list)


def find_files(source: Source, kind: str) -> Files:
    """The files of a source. `kind` names what they hold, as in "tracks"."""
    files = Files()
    if isinstance(source, pd.DataFrame):
        return files
    for given in [source] if isinstance(source, _Named) else source:
        for path in _matches(given):
            before = len(files.used)
            _add(files, path, kind)
            if len(files.used) == before:
                raise InputError(f"{path} holds no CSV, Excel, Parquet or GPX files of {kind}.")
    if not files.used:
        raise InputError("No file was given.")
    files.used = list({str(file): file for file in files.used}.values())
    if sum(map(_size, files.used)) > MAX_BYTES:
        raise InputError(f"The input is over the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
    return files


def paths_of(source: Source | None, kind: str = "tracks") -> list[Path]:
    """The files on disk that reading a source opens."""
    used = [] if source is None else find_files(source, kind).used
    paths = (each if isinstance(each, Path) else Path(str(each.root.filename)) for each in used)
    return list(dict.fromkeys(paths))


def given_or_beside(
    given: Source | Literal[False] | None, name: str, main: Source, kind: str
) -> Source | None:
    """A list as the user gave it, or else the table of that name beside the main files.

    Args:
        given: The user's choice. False means none.
        name: What the list is called, as in "boxes".
        main: The source that it goes with. Its files must be in one folder.
        kind: What that holds.

    Raises:
        InputError: If several tables there have that name.
    """
    if given is not None:
        return None if given is False else given
    folders: dict[str, Any] = {
        str(each.parent): each.parent for each in find_files(main, kind).used
    }
    entries = _entries(*folders.values()) if len(folders) == 1 else []
    found = [file for file in entries if stem_of(file).lower() == name and _is_table(file)]
    if len(found) > 1:
        raise InputError(f"Both {found[0]} and {found[1]} could be meant. Choose with --{name}.")
    return found[0] if found else None


def suffix_of(file: File) -> str:
    """What a file holds: .csv for A.CSV and for a.csv.gz."""
    return _unpacked_name(file).suffix.lower()


def stem_of(file: File) -> str:
    """A file's name without that ending."""
    return _unpacked_name(file).stem


def read_bytes(file: File, limit: int = MAX_BYTES) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    if not file.is_file():
        raise InputError("this is a pipe or a device. Save the data as a file.")
    size, blocks = _size(file), []
    try:
        if not file.name.lower().endswith(".gz"):
            blocks = [file.read_bytes()] if size <= limit else []
        else:
            with file.open("rb") as packed, gzip.open(packed) as stream:
                while stream.tell() <= limit and (block := stream.read(2**24)):
                    blocks.append(block)
                size = stream.tell()
    except _DAMAGED as error:
        raise InputError(f"it cannot be unpacked ({error}).") from error
    if size > limit:
        raise InputError(
            f"such a file may have {limit / 1e6:,.0f} MB. Split it, or save it as CSV."
        )
    return b"".join(blocks)


def _matches(given: _Named) -> Sequence[File]:
    path = given if isinstance(given, zipfile.Path) else Path(given)
    if isinstance(path, zipfile.Path) or path.exists():
        return [path]
    # Windows shells leave patterns for the program to expand.
    root = Path(path.anchor)
    found = [] if "**" in str(path) else sorted(root.glob(str(path.relative_to(root))))
    if not found:
        raise InputError(f"{path} does not exist.")
    return found


def _add(files: Files, path: File, kind: str) -> None:
    if path.is_dir():
        _add_folder(files, path, kind)
    elif isinstance(path, Path) and path.suffix.lower() == ".zip":
        try:
            archive = zipfile.Path(path)
        except zipfile.BadZipFile as error:
            raise InputError(f"{path} cannot be unpacked ({error}).") from error
        top = _entries(archive)
        _add_folder(files, top[0] if len(top) == 1 and top[0].is_dir() else archive, kind)
    else:
        files.used.append(path)


def _add_folder(files: Files, folder: File, kind: str) -> None:
    """A folder stands for the user's tables in it, or else for those in the folders below.

    A folder of results stands for KIND.csv, unless those results were made from its own tables.
    """
    entries = _entries(folder)
    written = _written(folder, entries)
    own = [each for each in entries if each.name not in written and KEPT not in each.name]
    tables = list(filter(_is_table, own))
    tables = [each for each in tables if stem_of(each).lower() not in _COMPANIONS - {kind}]
    named = [each for each in tables if kind in _COMPANIONS and stem_of(each).lower() == kind]
    below = [each for each in own if each.is_dir() and not (each / RUN).exists()]
    chosen = named or tables or below
    result = folder / f"{kind}.csv"
    if (folder / RUN).exists() and result.exists() and not _were_read(folder, chosen, kind):
        files.doubtful += [each for each in tables if each.name != result.name]
        chosen = [result]
    names = {each.name for each in chosen}
    for each in entries:
        if each.name in names:
            _add(files, each, kind)
        elif KEPT in each.name:
            files.passed_over[str(each)] = "set aside by an earlier run"
        elif each.name not in written:
            files.passed_over[str(each)] = "a folder" if each.is_dir() else f"no table of {kind}"
        elif _is_table(each):
            files.passed_over[str(each)] = "herdsim's results"


def _entries(folder: File) -> list[File]:
    hidden = (".", "~$", "__MACOSX")
    return sorted((each for each in folder.iterdir() if not each.name.startswith(hidden)), key=str)


def _written(folder: File, entries: list[File]) -> set[str]:
    """The entries that herdsim wrote. Without a ledger, that is all that lie beside a run.json."""
    if isinstance(folder, Path) and (names := Ledger(folder).hashes):
        return {name.split("/")[0] for name in names}
    return {each.name for each in entries} if (folder / RUN).exists() else set()


def _were_read(folder: File, entries: list[File], kind: str) -> bool:
    """Whether the run in a folder took data of this kind from any of these entries."""
    if not (entries and isinstance(folder, Path)):
        return False
    accounts = [each for each in read_run(folder).get("read", []) if each["kind"] == kind]
    parts = {part for each in accounts for file in each["files"] for part in PurePath(file).parts}
    return any(each.name in parts for each in entries)


def _is_table(file: File) -> bool:
    return file.is_file() and suffix_of(file) in _TABLES and file.name.lower()[:6] != "readme"


def _unpacked_name(file: File) -> PurePath:
    return PurePath(file.name[:-3] if file.name.lower().endswith(".gz") else file.name)


def _size(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size
