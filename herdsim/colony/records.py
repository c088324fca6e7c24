"""What happens in a season, as it is noted down and as tables."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from herdsim.core.tables import Run

if TYPE_CHECKING:
    from herdsim.colony.bat import Bat
    from herdsim.colony.model import ColonyModel
    from herdsim.colony.scenario import ColonyScenario
    from herdsim.colony.wood import Site

NOON = 12  # The hour of the first day at which the clock stands at 0.


class Reading(NamedTuple):
    """A tag read at a box. Here and below, times are hours on the model's clock."""

    id: str
    time: float
    box: str


class Learning(NamedTuple):
    """A bat's first visit to a box. The source is alone, led or swarming."""

    id: str
    box: str
    time: float
    source: str
    teacher: str | None


class Leading(NamedTuple):
    """One bat leading another to a box, with the time of the first pass of each."""

    leader: str
    follower: str
    leader_time: float
    follower_time: float
    box: str


class Roosting(NamedTuple):
    """A group's choice of a day roost."""

    time: float
    roost: str
    bats: int


@dataclass
class Records:
    """The lists that grow as a model runs.

    Attributes:
        random: The readers' own stream, so that missed reads do not change what the bats do.
    """

    random: Random
    readings: list[Reading] = field(default_factory=list)
    learnings: list[Learning] = field(default_factory=list)
    leadings: list[Leading] = field(default_factory=list)
    roostings: list[Roosting] = field(default_factory=list)

    def add_pass(self, bat: Bat, site: Site, time: float) -> None:
        """Note a pass at an entrance, if there is a reader and it does not miss."""
        if (
            self.random.random() >= bat.model.settings.miss_chance
            and site.has_reader
            and site.present
        ):
            self.readings.append(Reading(bat.id, time, site.id))


class ColonyRun(Run):
    """A season as tables. Times are local stamps, to the second.

    Attributes:
        scenario: The settings at the start, with the changes to them.
        hours: How long the model ran.
        readings: id, time, box: what the readers saw.
        boxes: box, first_occupied, installed, x, y, reader: what a field worker notes.
        true_events: Every leading event, in the columns of events.csv.
        knowledge: id, box, time, source, teacher: each bat's first visit to each box.
        roosts: date, roost, bats: each day's roosting groups, in boxes and trees.
        bats: id, activity, lead_tendency, follow_tendency: the true traits.
    """

    scenario: ColonyScenario
    hours: float
    readings: pd.DataFrame
    boxes: pd.DataFrame
    true_events: pd.DataFrame
    knowledge: pd.DataFrame
    roosts: pd.DataFrame
    bats: pd.DataFrame


def tabulate(model: ColonyModel) -> dict[str, pd.DataFrame]:
    """The tables of all that has happened so far."""
    records, start = model.records, model.settings.start

    def table(rows: list, kind: type[NamedTuple]) -> pd.DataFrame:
        frame = pd.DataFrame(rows, columns=kind._fields)
        times = [name for name in frame if name.endswith("time")]
        return frame.assign(**{name: stamps(frame[name], start) for name in times})

    led = {(row.id, row.box) for row in records.learnings if row.source == "led"}
    events = table(records.leadings, Leading)
    events.columns = ["Leader_ID", "Follower_ID", "Leader_TS", "Follower_TS", "ID"]
    events["Info"] = [
        "social" if (row.leader, row.box) in led else "personal" for row in records.leadings
    ]
    roosts = table(records.roostings, Roosting).astype({"bats": int})
    roosts.insert(0, "date", roosts.pop("time").dt.normalize())
    traits = ["id", "activity", "lead_tendency", "follow_tendency"]
    bats = {name: [getattr(bat, name) for bat in model.all_bats] for name in traits}
    return {
        "readings": table(records.readings, Reading),
        "boxes": _box_table([box for box in model.boxes if box.hung <= model.clock], start),
        "true_events": events,
        "knowledge": table(records.learnings, Learning),
        "roosts": roosts,
        "bats": pd.DataFrame(bats),
    }


def stamps(hours: Iterable[float | None], start: date) -> pd.DatetimeIndex:
    """Times on the model's clock as local stamps, rounded down to the second."""
    seconds = np.floor((np.array(hours, dtype=float) + NOON) * 3600)
    return pd.DatetimeIndex(np.datetime64(start, "s") + seconds.astype("timedelta64[s]"))


def _box_table(boxes: list[Site], start: date) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "box": [box.id for box in boxes],
            "first_occupied": stamps([box.first_occupied for box in boxes], start).normalize(),
            "installed": stamps([box.hung for box in boxes], start).normalize(),
            "x": [round(box.position[0], 1) for box in boxes],
            "y": [round(box.position[1], 1) for box in boxes],
            "reader": [box.has_reader for box in boxes],
        }
    )
