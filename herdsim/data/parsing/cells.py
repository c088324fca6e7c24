"""Any source as one long table of text, with a column for each role."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np
import pandas as pd

from herdsim.core.spreadsheet import unprotect
from herdsim.data.account import Account
from herdsim.data.files import File, Source, find_files, stem_of
from herdsim.data.options import HOURS_IN, ReadOptions
from herdsim.data.parsing.dates import has_dates, with_dates
from herdsim.data.parsing.header import RIVAL, UNPAIRED, Header, OtherTableError, Recognise
from herdsim.data.parsing.names import NAMES, unit_in
from herdsim.data.parsing.sheets import Sheet, check_rows
from herdsim.data.parsing.sources import open_sheet
from herdsim.data.parsing.units import is_numeric, stated_unit
from herdsim.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "None", "-", "#N/A"]
METRES_IN = {"mm": 0.001, "cm": 0.01, "km": 1000.0, "ft": 0.3048}
METRES_IN |= dict.fromkeys(["m", "metre", "metres", "meter", "meters"], 1.0)
DEGREES = {"deg", "degree", "degrees", "decimal degrees", "°"}
FILE_NAME = "the file's name"  # In place of a column's name
_QUANTITIES = (
    "time",
    "follower_time",
    "date",
    "x",
    "y",
    "lon",
    "lat",
    "first_occupied",
    "activity",
)
_TIME_UNITS = {*HOURS_IN, "frame"}
_UNITS = {*_TIME_UNITS, *METRES_IN, *DEGREES, "utc", "gmt", "date", "share", "count", "-", "%"}


@dataclass
class Cells:
    """The text of a source.

    Attributes:
        text: A column for each role. Beside them stand each row's `file` and `line`, and whether it
            is `overlong` or is a `heading` and not data. `offset` is the hours by which its header
            puts its stamps ahead of UTC, or NaN.
        names: The file's own name for each role's column.
        account: The files and the columns that were taken.
        units: The unit that the header gives each role, where it gives one.
        semicolons: Whether the cells stood between semicolons, as they do with decimal commas.
        notes: What the user should know about how it was read.
        time_problem: Why the times cannot be read, which matters only if they are needed.
    """

    text: pd.DataFrame
    names: dict[str, str]
    account: Account
    units: dict[str, str] = field(default_factory=dict)
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)
    time_problem: str = ""

    def rivals(self, role: str) -> list[str]:
        """The further columns that could play a role."""
        return [each for each in self.text if each.startswith(role + RIVAL)]


def read_cells(source: Source, kind: str, recognise: Recognise, options: ReadOptions) -> Cells:
    """Read every file of a source. `kind` names what it holds, as in "tracks"."""
    files = find_files(source, kind)
    for file in files.doubtful:
        if _holds(file, recognise, options):
            raise InputError(
                f"{file.parent} holds both herdsim's {kind}.csv and your {file.name}. Name the "
                "files to read."
            )
    account = Account(kind, passed_over=files.passed_over)
    parts: list[Cells] = []
    nameless: list[tuple[File | None, Cells, str]] = []
    rows = 0
    for each in [source] if isinstance(source, pd.DataFrame) else files.used:
        path = None if isinstance(each, pd.DataFrame) else each
        label = str(path or "table")
        try:
            sheet = open_sheet(each, recognise, options)
            parts.append(_by_role(sheet, label, account, options))
            check_rows(rows := rows + len(parts[-1].text))
        except InputError as error:
            if not isinstance(error, OtherTableError) or (each is files.used[-1] and not parts):
                raise type(error)(f"Cannot read {kind} from {label}: {error}") from error
            account.passed_over[label] = str(error).removesuffix(".")
            continue
        account.files += [label] if path else []
        if role := sheet.layout.named_after_file:
            nameless.append((path, parts[-1], role))
    if not rows:
        raise InputError(f"There are no {kind} in {label}: it has a header but no rows.")
    names = _own_names([path for path, _, _ in nameless if path]) or ["table"]
    for name, (_, part, role) in zip(names, nameless, strict=False):
        part.text[role], part.names[role] = name, FILE_NAME
    for role in NAMES:
        if taken := [part.names[role] for part in parts if role in part.names]:
            account.columns[role] = list(dict.fromkeys(taken))
    return parts[0] if len(parts) == 1 else _joined(parts, options)


def _holds(file: File, recognise: Recognise, options: ReadOptions) -> bool:
    with suppress(InputError):
        return bool(open_sheet(file, recognise, options))
    return False


def _own_names(files: list[File]) -> list[str]:
    """Each file's name without its ending or, if some are alike, what tells their paths apart."""
    stems = [stem_of(file) for file in files]
    if len(set(stems)) == len(stems):
        return stems
    paths = [(*PurePath(str(file)).parts[:-1], stem_of(file)) for file in files]
    common = set(paths[0]).intersection(*paths)
    names = ["/".join(part for part in path if part not in common) for path in paths]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        one, other, *_ = (file for file, each in zip(files, names, strict=True) if each == name)
        raise InputError(f"{one} and {other} would give the same name. Read one, or rename it.")
    return [name or stem for name, stem in zip(names, stems, strict=True)]


def _joined(parts: list[Cells], options: ReadOptions) -> Cells:
    whole = Cells(pd.concat([part.text for part in parts], ignore_index=True), {}, parts[0].account)
    for part in parts:
        whole.names |= part.names
        whole.semicolons |= part.semicolons
        whole.time_problem = whole.time_problem or part.time_problem
        whole.notes += [note for note in part.notes if note not in whole.notes]
        for role, unit in part.units.items():
            if whole.units.setdefault(role, unit) != unit:
                raise InputError(f"The files give {role} in both {whole.units[role]} and {unit}.")
    unstated = any("time" not in part.units for part in parts)
    if whole.units.get("time") in _TIME_UNITS and unstated and not options.time_unit:
        whole.time_problem = (
            "Only some files state a unit of time. If all share it, give --time-unit."
        )
    if {"lon", "x"} <= whole.names.keys():
        raise InputError("Some files hold longitude and latitude and others x and y. Use one kind.")
    whole.text = whole.text.fillna({role: "" for role in whole.names if role in whole.text})
    whole.text["file"] = whole.text["file"].astype("category")
    return whole


def _by_role(sheet: Sheet, file: str, account: Account, options: ReadOptions) -> Cells:
    layout, header = sheet.layout, sheet.header
    filled = np.any([sheet.cells[str(place)] != "" for place in layout.used()], axis=0)
    raw = sheet.cells if filled.all() else sheet.cells[filled].reset_index(drop=True)
    places = layout.places | next(iter(layout.wide.values()), {})
    names = {role: header.names[at] for role, at in places.items()}
    cells = Cells(raw, names, account, semicolons=sheet.separator == ";")
    heading = _headings(raw, places, cells, header.above)

    def table(own: dict[str, int]) -> pd.DataFrame:
        columns = {role: raw[str(at)] for role, at in (layout.places | own).items()}
        if sheet.separator:
            columns = {role: unprotect(column) for role, column in columns.items()}
        marks = {"line": raw["line"], "overlong": raw["overlong"], "heading": heading}
        return pd.DataFrame(columns | marks, copy=False)

    if layout.wide:
        own_tables = [table(own).assign(id=name) for name, own in layout.wide.items()]
        text = pd.concat(own_tables, ignore_index=True)
        unseen = np.all([text[role].isin(MISSING) for role in places.keys() - layout.places], 0)
        cells.text = text[~unseen].reset_index(drop=True)
        cells.names["id"] = "the names of the pairs of columns"
        if unseen.any():
            name = PurePath(file).name
            cells.notes.append(f"{unseen.sum():,} empty pairs of cells in {name} hold no fix.")
    else:
        cells.text = table({})
    cells.text["offset"] = np.float32(_stated_offset(cells, header))
    cells.text["file"] = pd.Categorical.from_codes(np.zeros(len(cells.text), "int8"), [file])
    for role in ["time", *cells.rivals("time")]:
        try:
            _join_date(cells, role, header, options)
        except InputError as error:
            cells.time_problem = cells.time_problem or (str(error) if role == "time" else "")
    return cells


def _headings(
    raw: pd.DataFrame, places: dict[str, int], cells: Cells, above: Sequence[str]
) -> np.ndarray:
    """Mark repeated headers, a row of units and a row of totals, and note the units."""
    heading = np.all([raw[str(at)] == cells.names[role] for role, at in places.items()], axis=0)
    units = {role: unit_in(name) for role, name in cells.names.items()}
    stated = {role: above[at].strip("()[] ").lower() for role, at in places.items()}
    units |= {role: unit for role, unit in stated.items() if unit in _UNITS}
    if len(raw):
        first = {role: raw[str(at)].iloc[0].lower() for role, at in places.items()}
        amounts = [first[role].strip("()[] ") for role in _QUANTITIES if role in first]
        known = _UNITS.intersection(amounts) or re.search("yy|hh:mm", "".join(amounts))
        wordy = known and not re.search(r"\d", "".join(amounts))
        if wordy or all(re.fullmatch(r"[-:`]*|[(\[].*[)\]]", cell) for cell in first.values()):
            heading[0] = True
            units |= {role: cell.strip("()[] ") for role, cell in first.items() if cell}
        last = [raw[str(at)].iloc[-1] for at in places.values()]
        heading[-1] |= any(re.fullmatch(r"(?i)(grand )?totals?:?|```", cell) for cell in last)
    measured = (role for role in units if role.partition(RIVAL)[0] in _QUANTITIES)
    cells.units = {role: units[role] for role in measured if units[role] in _UNITS}
    return heading


def _join_date(cells: Cells, role: str, header: Header, options: ReadOptions) -> None:
    """Put a column of times after its own dates, if it needs them."""
    date_role = role.replace("time", "date", 1)
    if role == "time" and UNPAIRED in cells.text and not has_dates(cells.text[role]):
        raise InputError(
            f"It is not clear which date goes with {cells.names[role]}: {cells.names[UNPAIRED]} "
            "may be that of another clock. Name it with --column date=NAME."
        )
    if date_role not in cells.text:
        return
    time, date, name = cells.text[role], cells.text.pop(date_role), cells.names.pop(date_role)
    unit = stated_unit(time, cells.units.get(role), options)
    if role != "time" and is_numeric(time, unit):  # Such as T, a temperature
        return
    chosen = header.chosen.keys() & {"time", "date"}
    if (stamps := with_dates(time, date, unit, chosen, options, cells.semicolons)) is not None:
        cells.text[role] = stamps
        cells.names[role] = f"{name} + {cells.names[role]}"


def _stated_offset(cells: Cells, header: Header) -> float:
    """Movebank defines its timestamps to be in UTC, and other headers may name an offset."""
    names = [cells.names.get(role, "") for role in ("time", "date")]
    said = " ".join([*names, cells.units.get("time", "")]).lower()
    if found := re.search(r"(?:utc|gmt) *([-+]) *(\d\d?):?(\d\d)?", said):
        return float(found[1] + "1") * (int(found[2]) + int(found[3] or 0) / 60)
    movebank = header.is_movebank and names[0].lower() == "timestamp"
    return 0.0 if movebank or re.search("utc|gmt", said) else np.nan
