"""From a file of RFID readings to leading-following events."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from herdsim.core.folders import open_output
from herdsim.data.account import Account
from herdsim.data.files import Source, given_or_beside, paths_of
from herdsim.data.lists import read_boxes
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.parsing.header import MissingColumnError, listing
from herdsim.data.readings import Readings, read_readings
from herdsim.errors import InputError
from herdsim.nullmodels.chains import chain_lengths
from herdsim.nullmodels.events import (
    Thresholds,
    activity_shares,
    first_arrivals,
    infer_events,
    threshold_sensitivity,
)

_SEASON = 120 * 24  # Hours. A date of occupation further from the readings is of another season.


@dataclass(frozen=True, eq=False)
class FoundEvents:
    """What `find_events` found. Each table is written as the CSV file of its name.

    Attributes:
        events: Who led whom to which box.
        activity: Each bat's share of the readings.
        arrivals: When each bat first came to each box.
        chains: The number of chains of each length.
        sensitivity: The number of events under other thresholds.
        dropped: The readings that could not be used.
        notes: What the user should be told.
        accounts: What was read from each source.
    """

    events: pd.DataFrame
    activity: pd.DataFrame
    arrivals: pd.DataFrame
    chains: pd.DataFrame
    sensitivity: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[str]
    accounts: list[Account] = field(repr=False)


def find_events(
    readings: Source,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    boxes: Source | Literal[False] | None = None,
    thresholds: Thresholds | None = None,
) -> FoundEvents:
    """Read RFID readings, and infer who led whom to which box.

    Args:
        readings: Files or a table with an id, a time and a box.
        selection: The part to use. By default, all.
        options: What the files do not say for themselves.
        boxes: When each box first became a day roost. By default, the table called boxes beside
            the readings, if there is one. With False, or none, no readings are dropped.
        thresholds: By default 5 minutes, 3 minutes and 05:00.
    """
    read = read_readings(readings, selection, options)
    table, notes = read.table, read.notes + _coarse_times(read.table["local"])
    accounts = [read.account]
    dates = _boxes(readings, boxes, read, options, accounts, notes)
    if dates is None:
        notes.append(
            "With no dates of first occupation (--boxes) the deadline does not apply, so swarming "
            "at day roosts can pass for leading."
        )
    else:
        _check_deadlines(read, dates, options or ReadOptions())
    if selection and selection.start is not None:
        notes.append(
            "Readings before --start are unseen, so every bat begins as naive at every box. To "
            "keep what the bats knew, give --start to `herdsim nulls` instead."
        )
    events = infer_events(table, dates, thresholds)
    if events.empty:
        notes.append("There are no events: no experienced bat was read close to a naive one.")
    return FoundEvents(
        events=events,
        activity=activity_shares(table),
        arrivals=first_arrivals(table, dates, thresholds),
        chains=chain_lengths(events),
        sensitivity=threshold_sensitivity(table, dates, thresholds),
        dropped=read.dropped,
        notes=notes,
        accounts=accounts,
    )


def _boxes(
    readings: Source,
    boxes: Source | Literal[False] | None,
    read: Readings,
    options: ReadOptions | None,
    accounts: list[Account],
    notes: list[str],
) -> pd.DataFrame | None:
    """The list of boxes. One that only lies beside the readings may be of something else."""
    source = given_or_beside(boxes, "boxes", readings, "readings")
    if source is None:
        return None
    visited = set(read.table["box"].unique())
    try:
        dates = read_boxes(source, options, accounts)
    except MissingColumnError:
        if boxes is not None:
            raise
        read.account.passed_over[str(source)] = "no dates of first occupation"
        return None
    unlisted = sorted(visited - set(dates["box"]))
    if len(unlisted) == len(visited):
        raise InputError(
            f"The list of boxes names {listing(dates['box'])}, but the readings are all from "
            f"others: {listing(unlisted)}. Name the right list with --boxes, or give --no-boxes."
        )
    if boxes is None:
        notes.append(f"The dates of first occupation are from {source}, beside the readings.")
    if unlisted:
        notes.append(f"Not in the list of boxes, so taken as never occupied: {listing(unlisted)}.")
    return dates[dates["box"].isin(visited)]


def _check_deadlines(read: Readings, boxes: pd.DataFrame, options: ReadOptions) -> None:
    """A deadline is a local time, on a date of the readings' own season."""
    dates, local = boxes["first_occupied"].dropna(), read.table["local"]
    numeric = pd.api.types.is_numeric_dtype(local)
    if dates.empty or numeric != pd.api.types.is_numeric_dtype(dates):
        return
    if read.clock.local_name == "UTC" and read.clock.zone is None:
        raise InputError(
            "The readings are in UTC, but the deadline is a local time. Give the colony's zone, as "
            "in --timezone Europe/Berlin, or --timezone UTC if the deadline is meant in UTC."
        )
    season = _SEASON if numeric else pd.Timedelta(hours=_SEASON)
    early, late = dates < local.min() - season, dates > local.max() + season
    if (early.any() or late.all()) and not options.pool:
        row = boxes.loc[dates.index[early | late.all()][0]]
        raise InputError(
            f"Box {row['box']} was first occupied at {row['first_occupied']}, but the readings run "
            f"from {local.min()} to {local.max()}. Check the year. Give this season's dates with "
            "--boxes, or --pool if these are meant."
        )


def _coarse_times(times: pd.Series) -> list[str]:
    """Refuse bare dates, which would pair everyone read on one day, and note lost seconds."""
    if pd.api.types.is_numeric_dtype(times):
        return []
    if (times == times.dt.normalize()).all():
        raise InputError(
            "The readings have dates but no time of day, and events are told by minutes. If the "
            "time is in another column, name it with --column time=NAME."
        )
    if len(times) >= 10 and not times.dt.second.any():
        return [
            "The times have no seconds, so gaps near the thresholds may fall on the wrong side. "
            "Spreadsheets drop seconds when they save CSV: use the readers' own files if you can."
        ]
    return []


def write_events(
    readings: Source,
    out: str | Path,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    boxes: Source | Literal[False] | None = None,
    thresholds: Thresholds | None = None,
    force: bool = False,
) -> FoundEvents:
    """Run `find_events`, and write its tables into a folder."""
    listed = given_or_beside(boxes, "boxes", readings, "readings")
    inputs = paths_of(readings, "readings") + paths_of(listed, "boxes")
    with open_output(out, "events", force=force, inputs=inputs) as folder:
        found = find_events(readings, selection, options, boxes=boxes, thresholds=thresholds)
        for name in ("events", "activity", "arrivals", "chains", "sensitivity", "dropped"):
            folder.write_csv(f"{name}.csv", getattr(found, name))
        settings = {
            "selection": selection or Selection(),
            "options": options or ReadOptions(),
            "thresholds": thresholds or Thresholds(),
        }
        folder.write_run(seed=None, settings=settings, read=found.accounts, notes=found.notes)
    return found
