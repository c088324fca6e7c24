"""Readings: which tag was read at which box, and when."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from herdsim.data.account import Account
from herdsim.data.clock import Clock
from herdsim.data.files import Source
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.parsing.header import Header, Layout
from herdsim.data.parsing.ids import refuse_lost_digits, refuse_shared_ids
from herdsim.data.parsing.times import read_times
from herdsim.data.presence import check_presence
from herdsim.data.rows import BAD_TIME, DUPLICATE, Reason, Rows

NO_BOX = Reason("no box", "gap", "Name the right column with --column box=NAME.")
RARE = Reason("tag read too seldom", "routine", "Lower --min-readings.")


@dataclass(frozen=True, eq=False)
class Readings:
    """Validated readings, as `read_readings` gives them.

    Attributes:
        table: `id` and `box` (text), `time` (hours or datetimes, in UTC if the zone is known),
            `hours` (elapsed) and `local` (the time on a local clock), sorted by time.
        clock: What the hours mean.
        dropped: The rows that were left out: `file`, `line`, `reason` and their cells.
        notes: What the user should be told about the reading.
        account: The files, columns and times that were read.
    """

    table: pd.DataFrame
    clock: Clock
    dropped: pd.DataFrame = field(repr=False)
    notes: list[str]
    account: Account = field(repr=False)


def read_readings(
    source: Source, selection: Selection | None = None, options: ReadOptions | None = None
) -> Readings:
    """Read, clean and select RFID readings from files, a folder or a DataFrame.

    Raises:
        InputError: If the input is ambiguous, pools several colonies, or has many bad rows.
    """
    options = options or ReadOptions()
    rows = Rows(source, "readings", _layout, selection or Selection(), options)
    rows.select_animals("id")
    hours, clock = read_times(rows.cells, options)
    rows.drop(np.isnan(hours), BAD_TIME)
    rows.drop(rows.text["box"] == "", NO_BOX)
    refuse_lost_digits(rows.text["box"][rows.kept].unique())
    refuse_shared_ids(rows.cells, rows.kept, hours, options)
    table = rows.text[["id", "box"]].assign(hours=hours)
    usable = table[rows.kept]
    rows.drop(usable.index[usable.duplicated()], DUPLICATE)
    counts = table["id"][rows.kept].value_counts()  # A short window makes no tag a misread one.
    rows.drop(table["id"].isin(counts.index[counts < options.min_readings]), RARE)
    rows.select_times(hours, clock)
    rows.refuse_pooling()
    dropped = rows.dropped()

    table = table[rows.kept].sort_values(["hours", "id", "box"], ignore_index=True)
    check_presence(rows, table["id"], table["hours"].to_numpy(), clock)
    if options.min_readings == 1 and counts.median() >= 100 and (counts <= 2).any():
        rows.notes.append(
            f"Tags read only once or twice may be misread: {(counts <= 2).sum()} here. "
            "--min-readings 3 leaves them out."
        )
    table = table.assign(time=clock.time(table["hours"]), local=clock.local(table["hours"]))
    account = rows.cells.account
    account.rows, account.animals = len(table), table["id"].nunique()
    account.note_times(table["hours"].to_numpy(), clock)
    return Readings(table, clock, dropped, rows.notes, account)


def _layout(header: Header) -> Layout:
    """A reader's own log has no column for the box, nor any other that could be it."""
    layout = Layout({"id": header.need("id"), **header.times()})
    if header.find("box") is None and len(layout.used()) == len([*filter(None, header.names)]):
        return Layout(layout.places, named_after_file="box")
    return Layout(layout.places | {"box": header.need("box")})
