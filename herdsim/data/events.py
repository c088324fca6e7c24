"""Events: who led whom."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from herdsim.data.header import Header, Layout
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.presence import check_presence
from herdsim.data.rows import BAD_TIME, DUPLICATE, Reason, Rows
from herdsim.data.sources import Source
from herdsim.data.times import read_times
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
    """

    table: pd.DataFrame
    dropped: pd.DataFrame = field(repr=False)
    notes: list[str]


def read_events(
    source: Source,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    by: str | None = None,
) -> Events:
    """Read, clean and select events from files, a folder or a DataFrame.

    Selecting animals keeps the events between two of them. A repeated pair is a new event, unless
    its times and box are repeated too. An animal that leads itself is kept.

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
    for role in {"time", "follower_time"}.intersection(table):
        if (table[role] == "").all():
            del table[role]
    windowed = selection.start is not None or selection.end is not None
    if windowed and "time" not in table:
        raise InputError("--start and --end need the events' times, in a column Leader_TS or time.")

    if "follower_time" in table:
        hours, clock = read_times(rows.cells, options, "follower_time")
        rows.drop(np.isnan(hours) & (table["follower_time"] != ""), BAD_TIME)
        table["follower_time"] = clock.time(hours)
    if "time" in table:
        hours, clock = read_times(rows.cells, options)
        rows.drop(np.isnan(hours) & ((table["time"] != "") | windowed), BAD_TIME)
        table["time"] = clock.time(hours)
        if rows.text["time"].str.contains(r":|\d{8}T").any() or "follower_time" in table:
            timed = table[rows.kept & ~np.isnan(hours)]  # Two events may well share a date.
            rows.drop(timed.index[timed.duplicated()], DUPLICATE)
        rows.select_times(hours, clock)
    rows.refuse_pooling(within=rows.column(by) if by else None)
    dropped = rows.dropped()

    table = table[rows.kept]
    if "time" in table:
        timed = table[table["time"].notna()]
        for _, part in timed.groupby("group") if by else [(None, timed)]:
            ids = pd.concat([part["leader"], part["follower"]])
            check_presence(rows, ids, hours[ids.index], clock)
        table = table.sort_values("time", kind="stable")
    return Events(table.rename(columns=_COLUMNS).reset_index(drop=True), dropped, rows.notes)


def _layout(header: Header) -> Layout:
    places = {role: header.need(role) for role in ("leader", "follower")}
    optional = {role: header.find(role) for role in ("time", "date", "follower_time", "box")}
    if (leader_time := header.find("leader_time")) is not None:
        optional |= {"time": leader_time, "date": None}
    if "leaderts" in header.keys and optional["box"] is None:
        optional["box"] = header.first_of(["id"])  # The paper's Table S1 calls the box ID.
    optional |= {name: header.first_of([name]) for name in ("info", "informed")}
    return Layout(places | {role: at for role, at in optional.items() if at is not None})
