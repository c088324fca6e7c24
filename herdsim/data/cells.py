"""Any source as one long table of text, with a column for each role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from herdsim.data.header import Recognise, key, listing, unit_in
from herdsim.data.options import HOURS_IN, ReadOptions
from herdsim.data.sources import Sheet, Source, check_rows, open_sheet, paths_of
from herdsim.data.spreadsheet import unprotect
from herdsim.errors import InputError

MISSING = ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "None", "-", "#N/A"]
METRES_IN = {"mm": 0.001, "cm": 0.01, "km": 1000.0, "ft": 0.3048}
METRES_IN |= dict.fromkeys(["m", "metre", "metres", "meter", "meters"], 1.0)
DEGREES = {"deg", "degree", "degrees", "decimal degrees", "°"}
SERIAL_ZERO = np.datetime64("1899-12-30")
_QUANTITIES = ("time", "date", "x", "y", "lon", "lat", "first_occupied", "activity")
_UNITS = {*HOURS_IN, *METRES_IN, *DEGREES, "utc", "gmt", "date", "share", "count", "-", "%"}


@dataclass
class Cells:
    """The text of a source.

    Attributes:
        text: A column for each role. Beside them stand each row's `file` and `line`, and whether it
            is `overlong` or is a `heading` and not data. `offset` is the hours by which its header
            puts its stamps ahead of UTC, or NaN.
        names: The file's own name for each role's column.
        units: The unit that the header gives each role, where it gives one.
        semicolons: Whether the cells stood between semicolons, as they do with decimal commas.
        notes: What the user should know about how it was read.
    """

    text: pd.DataFrame
    names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)


def read_cells(source: Source, kind: str, recognise: Recognise, options: ReadOptions) -> Cells:
    """Read every file of a source. `kind` names what it holds, as in "tracks"."""
    parts: list[Cells] = []
    rows = 0
    for each in [source] if isinstance(source, pd.DataFrame) else paths_of(source, kind):
        path = each if isinstance(each, Path) else Path("table")
        try:
            parts.append(_by_role(open_sheet(each, recognise, options), path, kind))
            check_rows(rows := rows + len(parts[-1].text))
        except InputError as error:
            raise InputError(f"Cannot read {kind} from {path}: {error}") from error
    if not rows:
        raise InputError(f"There are no {kind} in {path}: it has a header but no rows.")
    return parts[0] if len(parts) == 1 else _joined(parts)


def _joined(parts: list[Cells]) -> Cells:
    whole = Cells(pd.concat([part.text for part in parts], ignore_index=True))
    for part in parts:
        whole.names |= part.names
        whole.semicolons |= part.semicolons
        whole.notes += [note for note in part.notes if note not in whole.notes]
        for role, unit in part.units.items():
            if whole.units.setdefault(role, unit) != unit:
                raise InputError(f"The files give {role} in both {whole.units[role]} and {unit}.")
    if {"lon", "x"} <= whole.names.keys():
        raise InputError("Some files hold longitude and latitude and others x and y. Use one kind.")
    whole.text = whole.text.fillna({role: "" for role in whole.names if role in whole.text})
    whole.text["file"] = whole.text["file"].astype("category")
    return whole


def _by_role(sheet: Sheet, path: Path, kind: str) -> Cells:
    layout, names = sheet.layout, sheet.header.names
    filled = np.any([sheet.cells[str(place)] != "" for place in layout.used()], axis=0)
    raw = sheet.cells if filled.all() else sheet.cells[filled].reset_index(drop=True)
    places = layout.places | next(iter(layout.wide.values()), {})
    cells = Cells(raw, {role: names[at] for role, at in places.items()}, {}, sheet.separator == ";")
    heading = _headings(raw, places, cells, sheet.header.above)

    def table(own: dict[str, int]) -> pd.DataFrame:
        columns = {role: raw[str(at)] for role, at in (layout.places | own).items()}
        if sheet.separator:
            columns = {role: unprotect(column) for role, column in columns.items()}
        marks = {"line": raw["line"], "overlong": raw["overlong"], "heading": heading}
        return pd.DataFrame(columns | marks, copy=False)

    if layout.wide:
        text = pd.concat([table(own).assign(id=name) for name, own in layout.wide.items()])
        unseen = np.all([text[role].isin(MISSING) for role in places.keys() - layout.places], 0)
        cells.text = text[~unseen].reset_index(drop=True)
        if unseen.any():
            cells.notes.append(f"{unseen.sum():,} empty pairs of cells in {path.name} hold no fix.")
    else:
        cells.text = table({})
    if kind == "tracks" and "id" not in cells.text:
        cells.text["id"] = path.stem
        cells.notes.append("With no id column, each file is one animal, named after the file.")
    if "date" in places:
        _join_date(cells, chosen=sheet.header.chosen.keys() & {"time", "date"} == {"time"})
    cells.text["offset"] = np.float32(_stated_offset(cells, sheet.header.keys))
    cells.text["file"] = pd.Categorical.from_codes(np.zeros(len(cells.text), "int8"), [str(path)])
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
    cells.units = {r: unit for r, unit in units.items() if r in _QUANTITIES and unit in _UNITS}
    return heading


def _join_date(cells: Cells, chosen: bool) -> None:
    """Put the date into the time column, unless that has its own or the user chose it alone."""
    date = cells.text.pop("date")
    if "time" not in cells.text:
        cells.text["time"], cells.names["time"] = date, cells.names["date"]
        return
    time = cells.text["time"]
    sample = time[time != ""].head(1000)
    dated = sample.str.contains(r"\d[-/. ]\w+[-/. ]\d+[T ,]+\d|^\d{8}|^\d{5}[.,]\d{5}").mean() > 0.5
    if dated or (chosen and not sample.str.contains(":").any()):
        return
    if sample.str.fullmatch("[0-9]{1,6}").all() and (digits := time.str.len().max()) > 2:
        # Stored as a number, 00:15:00 has lost its zeros and is 1500.
        time = time.mask(time != "", time.str.zfill(4 if digits <= 4 else 6))
    day = date.str.replace(r"[T ]00:00(:00(\.0+)?)?$", "", regex=True)
    serial = day.str.fullmatch("[3-5][0-9]{4}")  # A spreadsheet's count of days.
    day[serial] = (SERIAL_ZERO + day[serial].to_numpy(int).astype("m8[D]")).astype(str)
    cells.text["time"] = (day + " " + time).where(time != "", "")
    cells.names["time"] = listing([cells.names["date"], cells.names["time"]])


def _stated_offset(cells: Cells, keys: list[str]) -> float:
    """Movebank defines its timestamps to be in UTC, and other headers may name an offset."""
    name = cells.names.get("time", "")
    said = f"{name} {cells.units.get('time', '')}".lower()
    if found := re.search(r"(?:utc|gmt) *([-+]) *(\d\d?):?(\d\d)?", said):
        return float(found[1] + "1") * (int(found[2]) + int(found[3] or 0) / 60)
    movebank = key(name) == "timestamp" and "locationlong" in keys
    return 0.0 if movebank or re.search("utc|gmt", said) else np.nan
