"""A herd's run in a few numbers, gathered as it goes, so that memory stays flat."""

import math
from collections.abc import Iterator

import numpy as np

from herdsim.data.raster import Raster
from herdsim.herd.follower import INDEPENDENT, Follower
from herdsim.herd.model import HerdModel
from herdsim.herd.recorder import Columns
from herdsim.herd.scenario import LEADER_ID, HerdScenario


class _Timed(Follower):
    """Keeps its own accounts. It looks only when it switches, which takes no extra draw."""

    entered = switched = hours_apart = reach = 0.0
    returns = 0

    def enter(self, position: complex) -> None:
        super().enter(position)
        self.entered = self.switched = self.model.clock

    def switch(self, time: float) -> None:
        if self.state == INDEPENDENT:
            self.returns += 1
            self.hours_apart += time - self.switched
            self.reach += abs(self.position - self.model.leader.position)
        self.switched = time
        super().switch(time)


class MeasuredHerd(HerdModel):
    """The same herd as `HerdModel` with the same seed, and its measures."""

    follower_class = _Timed

    def __init__(self, settings: HerdScenario, *, rng: int, raster: Raster | None = None) -> None:
        super().__init__(settings, rng=rng, raster=raster)
        self._fixes = self._rounds = 0
        self._spreads = 0.0

    def stretches(self, rows: int = 200_000) -> Iterator[dict[str, Columns]]:
        """Run to the end, and hand over the tables as columns, about `rows` rows at a time."""
        while self.running:
            self.advance_by_rows(rows)
            tables = self.recorder.drain_columns()
            self._fixes += len(tables["tracks"]["time"])
            self._add_spreads(tables["truth"])
            yield tables

    def measures(self) -> dict[str, float]:
        """What `stretches` saw, from the truth. NaN where a measure is undefined.

        Returns:
            `fixes`; `spread`, the root mean square distance of the followers from their centroid,
            averaged over the rounds after the start; `share_following`, of all the followers'
            time; `excursions`, those that ended; `excursion_hours`, all time spent independent
            over that number, which allows for excursions cut short by the run's ends; and
            `excursion_reach`, the mean distance from the leader at which an animal turned back.
        """
        herd = [one for one in self._followers if isinstance(one, _Timed) and one.present]
        unfinished = sum(self.clock - one.switched for one in herd if one.state == INDEPENDENT)
        apart = unfinished + sum(one.hours_apart for one in herd)
        returns = sum(one.returns for one in herd)
        return {
            "fixes": self._fixes,
            "spread": _ratio(self._spreads, self._rounds),
            "share_following": 1 - _ratio(apart, sum(self.clock - one.entered for one in herd)),
            "excursions": returns,
            "excursion_hours": _ratio(apart, returns),
            "excursion_reach": _ratio(sum(one.reach for one in herd), returns),
        }

    def _add_spreads(self, truth: Columns) -> None:
        """A round is a time at which every follower was recorded."""
        kept = (truth["id"] != LEADER_ID) & (truth["time"] > 0)
        _, counts = np.unique(truth["time"][kept], return_counts=True)
        size = self.settings.followers
        places = (truth["x"] + 1j * truth["y"])[kept][np.repeat(counts == size, counts)]
        self._rounds += len(places) // size
        self._spreads += float(places.reshape(-1, size).std(axis=1).sum())


def _ratio(total: float, count: float) -> float:
    return total / count if count else math.nan
