"""From a file of RFID readings to leading-following events."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from herdsim.data.header import listing
from herdsim.data.lists import read_boxes
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.output import OutputFolder
from herdsim.data.readings import read_readings
from herdsim.data.sources import Source, paths_of
from herdsim.errors import InputError
from herdsim.nullmodels.chains import chain_lengths
from herdsim.nullmodels.events import (
    Thresholds,
    activity_shares,
    first_arrivals,
    infer_events,
    threshold_sensitivity,
)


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
    """

    events: pd.DataFrame
    activity: pd.DataFrame
    arrivals: pd.DataFrame
    chains: pd.DataFrame
    sensitivity: pd.DataFrame
    dropped: pd.DataFrame
    notes: list[str]


def find_events(
    readings: Source,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    boxes: Source | None = None,
    thresholds: Thresholds | None = None,
) -> FoundEvents:
    """Read RFID readings, and infer who led whom to which box.

    Args:
        readings: Files or a table with an id, a time and a box.
        selection: The part to use. By default, all.
        options: What the files do not say for themselves.
        boxes: When each box first became a day roost. Without it no readings are dropped.
        thresholds: By default 5 minutes, 3 minutes and 05:00.
    """
    read = read_readings(readings, selection, options)
    table, notes = read.table, read.notes + _coarse_times(read.table["local"])
    dates = None if boxes is None else read_boxes(boxes, options)
    if dates is None:
        notes.append(
            "With no dates of first occupation (--boxes) the deadline does not apply, so swarming "
            "at day roosts can pass for leading."
        )
    elif unlisted := sorted(set(table["box"].unique()) - set(dates["box"])):
        if len(unlisted) == table["box"].nunique():
            raise InputError(
                f"The list of boxes names {listing(dates['box'])}, but the readings are all from "
                f"others: {listing(unlisted)}."
            )
        notes.append(f"Not in the list of boxes, so taken as never occupied: {listing(unlisted)}.")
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
    boxes: Source | None = None,
    thresholds: Thresholds | None = None,
    force: bool = False,
) -> FoundEvents:
    """Run `find_events`, and write its tables into a folder."""
    inputs = paths_of(readings, "readings") + ([] if boxes is None else paths_of(boxes, "boxes"))
    folder = OutputFolder(out, force=force, inputs=inputs)
    found = find_events(readings, selection, options, boxes=boxes, thresholds=thresholds)
    for name in ("events", "activity", "arrivals", "chains", "sensitivity", "dropped"):
        folder.write_csv(f"{name}.csv", getattr(found, name))
    settings = {
        "selection": selection or Selection(),
        "options": options or ReadOptions(),
        "thresholds": thresholds or Thresholds(),
    }
    folder.write_run("events", seed=None, settings=settings, notes=found.notes)
    return found
