"""Short lists that go with readings and events: boxes, activity and rosters.

Every row of such a list matters, so a bad one is an error and is never left out. Each reader adds
its account of what it read to `accounts`, if it is given that list.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from herdsim.data.account import Account, add_account
from herdsim.data.clock import as_duration
from herdsim.data.files import Source
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.cells import MISSING, Cells, read_cells
from herdsim.data.parsing.header import Header, Layout, MissingColumnError, Recognise
from herdsim.data.parsing.names import key
from herdsim.data.parsing.numbers import parse_numbers
from herdsim.data.parsing.times import read_written, time_zone
from herdsim.errors import InputError

Accounts: TypeAlias = list[Account] | None


def read_boxes(
    source: Source, options: ReadOptions | None = None, accounts: Accounts = None
) -> pd.DataFrame:
    """`box`, and `first_occupied`: local datetimes or hours, missing if never a day roost."""

    def layout(header: Header) -> Layout:
        box = header.find("box")
        box = header.first_of(["id"]) if box is None else box
        if box is None:
            raise header.missing("box")
        return Layout({"box": box, "first_occupied": header.need("first_occupied")})

    options = options or ReadOptions()
    cells = read_list(source, "boxes", layout, options, accounts)
    times, offset, per_unit = read_written(cells, options, "first_occupied")
    never = cells.text["first_occupied"].isin([*MISSING, "NaT", "never"]).to_numpy()
    refuse(cells, pd.isna(times) & ~never, "first_occupied", "is not a date")
    if per_unit is None and (zone := time_zone(options.timezone)):
        zoned = ~np.isnan(offset)
        utc = pd.DatetimeIndex(times[zoned] - as_duration(offset[zoned]), tz="UTC")
        times[zoned] = utc.tz_convert(zone).tz_localize(None)
    return one_each(cells, cells.text[["box"]].assign(first_occupied=times), ["box"])


def read_activity(
    source: Source,
    options: ReadOptions | None = None,
    by: str | None = None,
    accounts: Accounts = None,
) -> pd.DataFrame:
    """`id` and `activity`, as shares or counts, and `group` if the file has the column `by`."""

    def layout(header: Header) -> Layout:
        places = {"id": header.need("id"), "activity": header.need("activity")}
        return Layout(places | group_column(header, by))

    options = options or ReadOptions()
    cells = read_list(source, "activity", layout, options, accounts)
    text = cells.text["activity"].str.rstrip("% ")
    activity = parse_numbers(text, options.decimal, cells.semicolons)
    refuse(cells, ~(activity >= 0), "activity", "is not a number of 0 or more")
    names = [name for name in ("id", "group") if name in cells.text]
    return one_each(cells, cells.text[names].assign(activity=activity), names)


def read_roster(
    source: Source,
    options: ReadOptions | None = None,
    by: str | None = None,
    accounts: Accounts = None,
) -> pd.DataFrame:
    """`id`, and `group` if the file has the column `by`."""

    def layout(header: Header) -> Layout:
        if header.find("id") is None:
            raise MissingColumnError("it has no header. Put the word id on a line above the ids.")
        return Layout({"id": header.need("id")} | group_column(header, by))

    cells = read_list(source, "roster", layout, options or ReadOptions(), accounts)
    names = [name for name in ("id", "group") if name in cells.text]
    return one_each(cells, cells.text[names], names)


def read_list(
    source: Source, kind: str, recognise: Recognise, options: ReadOptions, accounts: Accounts
) -> Cells:
    """The cells of a list, without its headings.

    A column that the user named for the main file serves here too, if the list has it.
    """

    def leniently(header: Header) -> Layout:
        header.chosen = {r: name for r, name in header.chosen.items() if key(name) in header.keys}
        return recognise(header)

    cells = read_cells(source, kind, leniently, replace(options, sheet=None))
    cells.text = cells.text[~cells.text["heading"]].reset_index(drop=True)
    first = next(role for role in cells.names if role in cells.text)
    refuse(cells, cells.text["overlong"], first, "is in a row with more cells than the header")
    refuse(cells, cells.text[first] == "", first, "is empty")
    cells.account.rows = len(cells.text)
    if accounts is not None:
        add_account(accounts, cells.account)
    return cells


def refuse(cells: Cells, bad: np.ndarray | pd.Series, role: str, problem: str) -> None:
    """Stop at the first bad row, if there is one."""
    if bad.any():
        row = cells.text[bad].iloc[0]
        raise InputError(
            f"On line {row['line']} of {row['file']}, {cells.names[role]} {row[role]!r} {problem}."
        )


def one_each(cells: Cells, table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The table without exact duplicates. Rows that share `names` and differ are an error."""
    repeated = table.duplicated()
    role = names[0] if names[0] in cells.names else "time"
    refuse(cells, table.duplicated(names) & ~repeated, role, "is listed before with other values")
    return table[~repeated].reset_index(drop=True)


def group_column(header: Header, by: str | None) -> dict[str, int]:
    return {"group": header.named(by)} if by and key(by) in header.keys else {}
