"""Changes of target and of leader, at rates that depend on rank, kinship and distance.

Animal i takes j, one of m possible targets, at the rate target_rate a(i, j) / m. An animal i that
leads hands over to j, one of n followers, at the rate handover_rate a(i, j) / n. The affinity is

    a(i, j) = 2 logistic(rank_effect (rank_j - rank_i)) exp(kin_effect kin(i, j) - d(i, j) / reach)

Its first factor is twice the chance that j outranks i, as in Bradley and Terry (1952). Both rates
slow with the movement clock.
"""

import math
from typing import TYPE_CHECKING, Any

from herdsim.herd.chains import chain_of
from herdsim.herd.checks import affinity_bound
from herdsim.herd.follower import FLEEING, FOLLOWING

if TYPE_CHECKING:
    from herdsim.herd.society import Society


class Choices:
    """Two behaviours serve the whole herd. Each candidate is a random pair, which may refuse it.

    Attributes:
        changes: How many times an animal has chosen another target.
        handovers: How many times the lead has passed by chance.
    """

    def __init__(self, society: "Society") -> None:
        self.changes = 0
        self.handovers = 0
        self._society = society
        self._model = model = society.model
        self._choosing = model.scheduler.add(self._choosing_rate, self._choose, 0.0, owner=self)
        self._handing = model.scheduler.add(self._handing_rate, self._hand_over, 0.0, owner=self)

    def retune(self) -> None:
        """Take up the model's settings, and the number of animals."""
        society, settings = self._society, self._model.settings
        self._most = affinity_bound(settings)
        pairs = bool(society.followers and society.leaders)
        self._choosing_bound = settings.target_rate * self._most * len(society.followers) * pairs
        self._handing_bound = settings.handover_rate * self._most * len(society.leaders) * pairs
        self._model.scheduler.set_bound(self._choosing, self._choosing_bound)
        self._model.scheduler.set_bound(self._handing, self._handing_bound)

    def standing(self, animal: Any, other: Any) -> float:
        """The affinity, but for distance. A leader that is an animal has that animal's traits."""
        settings, other = self._model.settings, other.holder or other
        kin = animal.family is not None and animal.family == other.family
        twice_logistic = 1 + math.tanh(settings.rank_effect * (other.rank - animal.rank) / 2)
        return twice_logistic * math.exp(settings.kin_effect * kin)

    def _accepts(self, animal: Any, other: Any) -> bool:
        level = self._society.chance() * self._most
        affinity, reach = self.standing(animal, other), self._model.settings.target_reach
        if reach and level < affinity:  # Only then need the two be looked at.
            affinity *= math.exp(-abs(animal.position - other.position) / reach)
        return level < affinity

    def _choosing_rate(self, time: float) -> float:
        return self._model.movement_clock.pace * self._choosing_bound

    def _handing_rate(self, time: float) -> float:
        return self._model.movement_clock.pace * self._handing_bound

    def _choose(self, time: float) -> None:
        society, settings = self._society, self._model.settings
        chains, animal = society.chains, society.pick(society.followers)
        other = society.pick(society.everyone if settings.targets == "any" else society.leaders)
        if not (animal.present and other.present) or animal.state == FLEEING:
            return
        if (
            animal in chains.bonded
            or other is animal.follow_target
            or getattr(other, "lead_role", None)
        ):
            return
        links = len(list(chain_of(other))) - 1 + chains.length_behind(animal)
        fits = links <= settings.longest_chain or other in society.leaders
        if fits and self._accepts(animal, other):
            self.changes += chains.retarget(animal, other)

    def _hand_over(self, time: float) -> None:
        society = self._society
        leader, heir = society.pick(society.leaders), society.pick(society.followers)
        if not (leader.holder and leader.on_course and heir.state == FOLLOWING):
            return
        if society.chains.may_lead(heir, leader) and self._accepts(leader.holder, heir):
            self.handovers += 1
            society.hand_over(leader, heir)
