"""Events: who led whom."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from herdsim.data.account import Account
from herdsim.data.clock import Clock
from herdsim.data.files import Source
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.parsing.header import Header, Layout, MissingColumnError
from herdsim.data.parsing.times import read_times
from herdsim.data.presence import check_presence
from herdsim.data.rows import BAD_TIME, DUPLICATE, Reason, Rows
from herdsim.errors import InputError

NO_GROUP = Reason("no value to group by", "gap")
_COLUMNS = {
    "leader": "Leader_ID",
    "follower": "Follower_ID",
    "time": "Leader_TS",
    "follower_time": "Follower_TS",
    "box": "ID",
    "info": "Info",
    "informed": "Informed",
    "group": "group",
}


@dataclass(frozen=True, eq=False)
class Events:
    """Validated leading-following events, as `read_events` gives them.

    Attributes:
        table: `Leader_ID` and `Follower_ID`, and where the input has them `Leader_TS` and
            `Follower_TS` (hours or datetimes), `ID` (the box), `Info`, `Informed` and `group`.
            Sorted by the leader's time, or else in the input's order.
        dropped: The rows that were left out: `file`, `line`, `reason` and their cells.
        notes: What the user should be told about the reading.
        account: The files, columns and times that were read.
    """

    table: pd.DataFrame
    dropped: pd.DataFrame = field(repr=False)
    notes: list[str]
    account: Account = field(repr=False)


def read_events(
    source: Source,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    by: str | None = None,
) -> Events:
    """Read, clean and select events from files, a folder or a DataFrame.

    Selecting animals keeps the events between two of them. A repeated pair is a new event, unless
    its times and box are repeated too. An animal that leads itself is kept. No event is lost for
    its time, unless the selection has a start or an end.

    Args:
        source: What to read.
        selection: The part to use. By default, all.
        options: What the file does not say for itself.
        by: A column whose values the caller will analyse apart. It is kept as `group`.

    Raises:
        InputError: If the input is ambiguous, pools several colonies, or has many bad rows.
    """
    selection, options = selection or Selection(), options or ReadOptions()
    rows = Rows(source, "events", _layout, selection, options, [by] if by else [])
    rows.select_animals("leader", "follower")
    table = rows.text.assign(group=rows.column(by)) if by else rows.text
    table = table[[role for role in _COLUMNS if role in table]].copy()
    if by:
        rows.drop(table["group"] == "", NO_GROUP)
    windowed = selection.start is not None or selection.end is not None
    times = {role: _times(rows, role, windowed) for role in ("follower_time", "time")}
    for role, found in times.items():
        if found:
            table[role] = found[1].time(found[0])
        elif role in table:
            del table[role]
    if times["time"]:
        hours, clock = times["time"]
        rows.drop(np.isnan(hours) & windowed, BAD_TIME)
        if rows.text["time"].str.contains(r":|\d{8}T").any() or "follower_time" in table:
            timed = table[rows.kept & ~np.isnan(hours)]  # Two events may well share a date.
            rows.drop(timed.index[timed.duplicated()], DUPLICATE)
        rows.select_times(hours, clock)
    elif windowed:
        raise InputError("--start and --end need the events' times, in a column Leader_TS or time.")
    rows.refuse_pooling(within=rows.column(by) if by else None)
    dropped = rows.dropped()

    table = table[rows.kept]
    account = rows.cells.account
    account.rows, account.animals = len(table), len({*table["leader"], *table["follower"]})
    if "time" in table:
        account.note_times(hours[rows.kept], clock)
        timed = table[table["time"].notna()]
        for _, part in timed.groupby("group") if by else [(None, timed)]:
            ids = pd.concat([part["leader"], part["follower"]])
            check_presence(rows, ids, hours[ids.index], clock)
        table = table.sort_values("time", kind="stable")
    table = table.rename(columns=_COLUMNS).reset_index(drop=True)
    return Events(table, dropped, rows.notes, account)


def _times(rows: Rows, role: str, needed: bool) -> tuple[np.ndarray, Clock] | None:
    """A column of times, if there is one that can be read. Bare numbers are hours, as we write."""
    if role not in rows.text or (rows.text[role] == "").all():
        return None
    name = rows.cells.names[role]
    try:
        hours, clock = read_times(rows.cells, rows.options, role, bare_hours=True)
    except InputError as error:
        if needed:
            raise
        rows.notes.append(f"The times in {name} are not used. {error}")
        return None
    unread = np.isnan(hours) & (rows.text[role] != "") & rows.kept
    if unread.any() and not needed:
        example = rows.text[role][unread].iloc[0]
        rows.notes.append(
            f"Events are kept with no time where {name} cannot be read, as in {example[:40]!r}: "
            f"{unread.sum():,} of them."
        )
    return hours, clock


def _layout(header: Header) -> Layout:
    places = {role: header.need(role) for role in ("leader", "follower")}
    optional = {role: header.find(role) for role in ("follower_time", "box")}
    if (leader_time := header.find("leader_time")) is not None:
        places["time"] = leader_time
    elif header.chosen.keys() & {"time", "date"}:
        places |= header.times()
    else:
        with suppress(MissingColumnError):
            places |= header.times()
    if "leaderts" in header.keys and optional["box"] is None:
        optional["box"] = header.first_of(["id"])  # The paper's Table S1 calls the box ID.
    optional |= {name: header.first_of([name]) for name in ("info", "informed")}
    return Layout(places | {role: at for role, at in optional.items() if at is not None})
