"""A flock's members, with the rule of Couzin, Krause, Franks and Levin (2005), and predators."""

import cmath
import math
from typing import TYPE_CHECKING, NamedTuple

from herdsim.errors import InputError, where
from herdsim.flock.flier import Flier

if TYPE_CHECKING:
    from herdsim.flock.model import FlockModel

NAIVE, INFORMED, RIVAL, FLEEING = "naive", "informed", "rival", "fleeing"
_NUMBER = (complex, float, int)


class Neighbours(NamedTuple):
    """What an animal senses of those whom it heeds. Directions are sums of x + iy of length 1.

    Attributes:
        seen: How many they are.
        too_close: How many of them are within its personal space.
        repulsion: The directions away from those.
        attraction: The directions toward the others.
        alignment: The headings of the others, as far as `alignment_radius`.
    """

    seen: int
    too_close: int
    repulsion: complex
    attraction: complex
    alignment: complex


class Flocker(Flier):
    """A member of the flock. To change its rule, override `steer`.

    Attributes:
        role: "naive", "informed" or "rival". That is also its state, unless it is "fleeing".
        threat: The way to the nearest predator within `flee_radius` at its last decision, or 0.
    """

    def __init__(self, model: "FlockModel", name: str) -> None:
        super().__init__(model, name, model.air)
        self.role = NAIVE
        self.threat = 0j

    def steer(self, near: Neighbours) -> complex:
        """The direction that it wishes to take, as x + iy of any length. 0 is straight on."""
        keys = self.model.settings
        if self.threat:
            return -self.threat
        if near.too_close:
            social = near.repulsion
        else:
            headings = near.alignment + self.heading
            social = keys.attraction * near.attraction + keys.alignment * headings
        if self.role == NAIVE:
            return social
        return unit(social or self.heading) + keys.goal_weight * self.preference()

    def preference(self) -> complex:
        """The direction of its goal, of length 1. It is 0 for a naive animal."""
        keys = self.model.settings
        if self.role == NAIVE:
            return 0j
        if self.role == INFORMED and keys.goal:
            return unit(self.way_to(complex(*keys.goal)))
        degrees = keys.goal_direction if self.role == INFORMED else keys.rival_direction
        return cmath.rect(1.0, math.radians(degrees))

    def neighbours(self) -> list["Flocker"]:
        """Those whom it heeds now, for a rule that needs more than their sums."""
        return self._air.neighbours(self._row, self.model.clock)

    def speed_in(self, state: str) -> float:
        keys = self.model.settings
        return keys.flee_speed if state == FLEEING else keys.speed

    def decide(self, time: float) -> None:
        near = tuple.__new__(Neighbours, self._air.sense(self._row, time))
        if self.model.predator_air.animals:
            self._watch_predators(time)
        wish = self.steer(near)
        if not isinstance(wish, _NUMBER):
            raise InputError(f"{where(type(self).steer)} must return x + iy, not {wish!r:.40}.")
        self.turn_toward(wish, time)

    def _watch_predators(self, time: float) -> None:
        radius = self.model.settings.flee_radius
        self.threat = self.model.predator_air.way_to_nearest(self.position, time, radius)
        if self.threat:
            self.become(FLEEING)
        elif self.state == FLEEING:
            self.become(self.role)


class Hunter(Flier):
    """A predator, which steers for the nearest member and catches none."""

    in_group = False

    def __init__(self, model: "FlockModel", name: str) -> None:
        super().__init__(model, name, model.predator_air)

    def speed_in(self, state: str) -> float:
        return self.model.settings.predator_speed

    def decide(self, time: float) -> None:
        self._air.catch_up(self._row, time)
        self.turn_toward(self.model.air.way_to_nearest(self.position, time), time)


def unit(direction: complex) -> complex:
    """The same direction with the length 1, or 0."""
    return direction / abs(direction) if direction else 0j
