"""The pairings that models are judged on, and which other pairs had the chance.

A bare list of events is taken as the paper takes it: any two bats could have paired in any event,
and events are independent. Neither holds in a colony. Only a bat that knows a box can lead there,
and only one that does not can follow, so a busy explorer leads much under any rule. And one party
at a box yields several events. Given who arrived at each box when, each party therefore counts
once, as a choice among the pairs of an informed and a naive bat.

A pair's opening at a box may also depend on the other boxes that the one could show the other. If
the two meet first and then pick a box, it is that box's share of the appeal of them all. If each
box prompts leading by itself, the others do not matter. The share is raised to a power, the
`rivalry`, which is 1 in the first case and 0 in the second, and the data weigh these views.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from herdsim.errors import InputError
from herdsim.nullmodels.season import Season

PLACE_AND_TIMES = ["ID", "Leader_TS", "Follower_TS"]
RIVALRIES = (0.0, 0.5, 1.0)
_SAME_PARTY = 5 / 60  # Most hours between a leader's readings with two followers of one party.


@dataclass(frozen=True)
class Situation:
    """The pairs that were open to some pairings.

    Attributes:
        pairings: The pairings made in this situation, as places in `Choices`.
        followers: The bats that could follow, in ascending order.
        leaders: The bats that could lead, in ascending order.
        openings: What multiplies a model's weight for each of these followers (row) and leaders.
    """

    pairings: np.ndarray
    followers: np.ndarray
    leaders: np.ndarray
    openings: np.ndarray


@dataclass(frozen=True)
class Choices:
    """Pairings that are independent, given their situations.

    Attributes:
        follower: The follower of each pairing.
        leader: The leader of each pairing.
        situations: Yields the situations one by one, since together they may not fit in memory.
        rivalry: How the openings were worked out; NaN for a bare list.
    """

    follower: np.ndarray
    leader: np.ndarray
    situations: Callable[[], Iterator[Situation]]
    rivalry: float = np.nan


def among_all(season: Season) -> Choices:
    """Every event, with every pair equally open."""
    bats = np.arange(len(season.ids))
    anyone = Situation(np.arange(len(season.leader)), bats, bats, np.ones((len(bats), len(bats))))
    return Choices(season.follower, season.leader, lambda: iter([anyone]))


def among_informed(season: Season, events: pd.DataFrame, arrivals: pd.DataFrame) -> list[Choices]:
    """One event of each party, with only the informed open to lead, for each of `RIVALRIES`.

    Args:
        season: The season made from `events`.
        events: The events, with the columns `PLACE_AND_TIMES`.
        arrivals: `id`, `box`, `arrived` and `closed`, as from `first_arrivals`.
    """
    if not set(PLACE_AND_TIMES) <= set(events) or events[PLACE_AND_TIMES].isna().any(axis=None):
        raise InputError(
            "To use arrivals, every event needs its Leader_TS, Follower_TS and ID (the box). "
            "--as-list does without them."
        )
    knowledge = _Knowledge(season, events, arrivals)
    return [
        Choices(knowledge.follower, knowledge.leader, partial(knowledge.situations, power), power)
        for power in RIVALRIES
    ]


class _Knowledge:
    """Who knew what as each party arrived. Only boxes with an event play a part."""

    def __init__(self, season: Season, events: pd.DataFrame, arrivals: pd.DataFrame) -> None:
        box, boxes = pd.factorize(events["ID"], sort=True)
        table = arrivals.pivot_table("arrived", "id", "box", aggfunc="min")
        self.arrived = table.reindex(index=season.ids, columns=boxes).to_numpy(float)
        self.closed = arrivals.groupby("box")["closed"].min().reindex(boxes).to_numpy(float)
        for bats in season.follower, season.leader:
            if len(unknown := np.flatnonzero(np.isnan(self.arrived[bats, box]))):
                raise InputError(
                    f"The arrivals do not belong to these events: they lack "
                    f"{season.ids[bats[unknown[0]]]} at box {boxes[box[unknown[0]]]}. Name the "
                    "right file with --arrivals, or do without by --as-list."
                )
        chosen = _one_of_each_party(events)
        self.follower, self.leader = season.follower[chosen], season.leader[chosen]
        self.box = box[chosen]
        self.appeal = self._estimate_appeal()

    def situations(self, rivalry: float) -> Iterator[Situation]:
        """The situation of each party."""
        for party, box in enumerate(self.box):
            knows = self._knows(party)
            followers, leaders = np.flatnonzero(~knows[:, box]), np.flatnonzero(knows[:, box])
            news = (~knows[followers] * self.appeal) @ knows[leaders].T
            openings = (self.appeal[box] / news) ** rivalry
            yield Situation(np.array([party]), followers, leaders, openings)

    def _knows(self, party: int) -> np.ndarray:
        """Whether each bat knew each box that was still open, just before a party arrived."""
        box = self.box[party]
        now = self.arrived[self.follower[party], box]
        knows = (self.arrived < now) & ~(self.closed <= now)
        knows[self.leader[party], box] = True
        return knows

    def _estimate_appeal(self) -> np.ndarray:
        """How readily a pair picks each box of those on offer, with one imagined pick of each."""
        on_offer = np.empty((len(self.box), len(self.closed)))
        for party, (follower, leader) in enumerate(zip(self.follower, self.leader, strict=True)):
            knows = self._knows(party)
            on_offer[party] = knows[leader] & ~knows[follower]
        picks = 1 + np.bincount(self.box, minlength=len(self.closed))
        appeal = np.ones(len(picks))
        for _ in range(50):
            appeal = picks / (1 + 1 / (on_offer @ appeal) @ on_offer)
            appeal /= appeal.mean()
        return appeal


def _one_of_each_party(events: pd.DataFrame) -> np.ndarray:
    """The row of each party's first follower, with the leader that was read closest to her.

    Events at one box are one party if they share their follower, or one visit of their leader.
    """
    table = pd.DataFrame(
        {
            "box": events["ID"].to_numpy(),
            "leader": events["Leader_ID"].to_numpy(),
            "follower": events["Follower_ID"].to_numpy(),
            "led": _hours(events["Leader_TS"], events["Leader_TS"].min()),
            "followed": _hours(events["Follower_TS"], events["Leader_TS"].min()),
        }
    ).sort_values(["box", "leader", "led"])
    visit = (~(table.groupby(["box", "leader"])["led"].diff() <= _SAME_PARTY)).cumsum().to_numpy()
    arrival = table.groupby(["box", "follower"]).ngroup().to_numpy() + visit.max() + 1
    links = coo_array((np.ones(len(table)), (visit, arrival)), shape=(arrival.max() + 1,) * 2)
    table["party"] = connected_components(links, directed=False)[1][visit]
    table["arrived"] = table.groupby(["box", "follower"])["followed"].transform("min")
    table["gap"] = (table["led"] - table["followed"]).abs()
    first = table.sort_values(["arrived", "gap"]).drop_duplicates("party")
    return first.index.to_numpy()


def _hours(times: pd.Series, origin: pd.Timestamp | float) -> np.ndarray:
    hour = 1.0 if pd.api.types.is_numeric_dtype(times) else pd.Timedelta(hours=1)
    return ((times - origin) / hour).to_numpy(float)
