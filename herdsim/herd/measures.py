"""The measures of a herd with additions. Each is given only where its part is in use."""

import math
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

import numpy as np

from herdsim.herd.chains import chain_of, leader_of
from herdsim.herd.follower import Follower
from herdsim.tracking.simulation import ratio

if TYPE_CHECKING:
    from herdsim.herd.society import Society


class SocialMeasures:
    """Looks at the herd at each round of fixes, when everyone's position has just been drawn."""

    def __init__(self, society: "Society") -> None:
        self._society = society
        self._model = society.model
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()
        self._last: dict[Follower, complex] = {}
        self._widest = -1.0  # The greatest spread of the leaders
        self._parties: dict[str, float] = {}  # Their shares of the followers then
        self._model.collars.listeners.append(self._look)

    def so_far(self) -> dict[str, float]:
        """The measures, as docs/interacting.md defines them."""
        society, settings = self._society, self._model.settings
        found = {name: ratio(total, self._counts[name]) for name, total in self._sums.items()}
        if len(self._model.leaders) > 1:
            parties = self._parties
            found |= {f"share_with_{name}": parties.get(name, 0.0) for name in self._model.leaders}
        if settings.target_rate or society.choices.changes:
            found["target_changes"] = society.choices.changes
        if settings.handover_rate or society.choices.handovers:
            found["handovers"] = society.choices.handovers
        if arrivals := [way.arrival for one, way in society.journeys.items() if one.plan.route]:
            found["arrival_hours"] = float(np.max(arrivals))
            found["arrived"] = int(not math.isnan(found["arrival_hours"]))
        if settings.predators:
            calmed, regroupings = society.disturbance.calmed, society.disturbance.regroupings
            found["share_fled"] = ratio(len(calmed), len({*society.followers, *calmed}))
            found["regroup_hours"] = ratio(sum(regroupings), len(regroupings))
        return found

    def _add(self, name: str, values: list[float]) -> None:
        self._sums[name] += sum(values)
        self._counts[name] += len(values)

    def _look(self, time: float) -> None:
        society, settings = self._society, self._model.settings
        last, places = self._last, {one: one.position for one in society.followers if one.present}
        self._last = places
        self._add("step_length", [abs(at - last[one]) for one, at in places.items() if one in last])
        pairs = ((places.get(one), places.get(one.follow_target)) for one in society.chains.bonded)
        if gaps := [abs(at - ahead) for at, ahead in pairs if at is not None and ahead is not None]:
            self._add("bond_distance", gaps)
        if settings.target_rate and settings.targets == "any":
            chains = ([*chain_of(one)][:-1] for one in places if not one.lead_role)
            self._add("chain_length", [sum(not up.lead_role for up in chain) for chain in chains])
        if settings.handover_rate:
            self._add("leader_rank", [one.holder.rank for one in society.leaders if one.holder])
        if society.detours:
            inside = society.detours.cover(np.fromiter(places.values(), complex))
            self._add("share_in_areas", inside.tolist())
        if len(self._model.leaders) > 1 and society.leaders:
            apart = float(np.std([leader.position for leader in society.leaders]))
            if apart > self._widest:
                self._widest = apart
                sizes = Counter(leader_of(one).name for one in places)
                self._parties = {name: size / len(places) for name, size in sizes.items()}
