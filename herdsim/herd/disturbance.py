"""Predators and fixed sources of disturbance: startling, flight, alarm and regrouping.

Within a threat's radius an animal takes flight at `startle_rate`. It runs straight away from where
the threat then was, dX = flee_speed u dt + sigma_bm dW, until it calms down at `calm_rate`. Once in
a flight, at `alarm_rate`, it alarms all within `alarm_radius`. Those who have fled since that
sighting take no notice, so each wave of alarm dies out. Rest slows none of these: flight ends it.
"""

import cmath
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from herdsim.dynamics.motions import Motion, Straight, Wander
from herdsim.herd.follower import FLEEING, Follower
from herdsim.scheduler import Action
from herdsim.tracking.animal import Animal

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel
    from herdsim.herd.society import Society

REGROUPED = 2.0  # A herd has regrouped once its spread is within this factor of what it was.


class Sighting(NamedTuple):
    """Where and when an animal saw a threat. An alarm passes it on."""

    place: complex
    time: float


class Predator(Animal):
    """Heads for the nearest animal, and looks again every `look_interval`. It catches none.

    With a speed of 0 it is a fixed source.
    """

    in_group = False
    model: "HerdModel"

    def __init__(self, model: "HerdModel", name: str) -> None:
        super().__init__(model, name)
        keys = model.settings.predators[name]
        model.scheduler.at(keys.arrives, self._arrive)
        if keys.leaves is not None:
            model.scheduler.at(keys.leaves, self._leave)

    @property
    def radius(self) -> float:
        """The distance within which it startles animals."""
        return self.model.settings.predators[self.name].radius

    def motion(self, state: str) -> Motion:
        speed, here = self.model.settings.predators[self.name].speed, self.position
        prey = (animal.position for animal in self.model.followers) if speed else ()
        return Straight(min(prey, key=lambda place: abs(place - here), default=here), speed)

    def remove(self) -> None:
        super().remove()
        self.model.ensure_society().disturbance.retune()

    def _arrive(self, time: float) -> None:
        model = self.model
        society, keys = model.ensure_society(), model.settings.predators[self.name]
        place = keys.place
        if place is None:
            herd = [animal.position for animal in model.followers] or [model.leader.position]
            place = np.mean(herd) + cmath.rect(keys.distance or 0.0, math.tau * society.chance())
        self.enter(place, "predator" if keys.speed else "source")
        society.disturbance.retune()
        model.scheduler.at(time + model.settings.look_interval, self._look)

    def _look(self, time: float) -> None:
        self.resume(self.position)
        self.model.scheduler.at(time + self.model.settings.look_interval, self._look)

    def _leave(self, time: float) -> None:
        self.remove()


class Disturbance:
    """The herd's flights. Three behaviours serve it, and make no candidates while all is quiet.

    Attributes:
        calmed: When each animal that has fled last stopped. It is infinite during a flight.
        regroupings: The hours from each first flight until the herd had regrouped.
    """

    def __init__(self, society: "Society") -> None:
        self.calmed: dict[Follower, float] = {}
        self.regroupings: list[float] = []
        self._society = society
        self._model = society.model
        self._fleeing: dict[Follower, Sighting | None] = {}  # With what it has yet to pass on
        self._scattered: tuple[float, float] | None = None  # Since when, and the spread before
        self._threats: list[Predator] = []
        self._startling = _Steady(self._model, self._startle)
        self._calling = _Steady(self._model, self._call)
        self._calming = _Steady(self._model, self._calm)

    def retune(self) -> None:
        """Take up the settings, the threats that are present and the number of animals."""
        model, settings = self._model, self._model.settings
        size = len(self._society.followers)
        self._threats = [one for one in model.outsiders() if isinstance(one, Predator)]
        self._startling.set(settings.startle_rate * size * len(self._threats))
        fleeing = size if self._fleeing else 0
        self._calling.set(settings.alarm_rate * fleeing if settings.alarm_radius else 0.0)
        self._calming.set(settings.calm_rate * fleeing)
        model.rest.disturb(bool(self._fleeing))

    def forget(self, animal: Follower) -> None:
        """Note that an animal is not fleeing, or has gone."""
        if animal in self._fleeing:
            del self._fleeing[animal]
            self.calmed[animal] = self._model.clock
            if not self._fleeing:
                self.retune()

    def _startle(self, time: float) -> None:
        animal, threat = map(self._society.pick, (self._society.followers, self._threats))
        calm = animal.present and animal.state != FLEEING
        if calm and abs(animal.position - threat.position) < threat.radius:
            self._flee(animal, Sighting(threat.position, time))

    def _call(self, time: float) -> None:
        caller = self._society.pick(self._society.followers)
        if (sighting := self._fleeing.get(caller)) is None:
            return
        self._fleeing[caller] = None
        here, radius = caller.position, self._model.settings.alarm_radius
        for animal in self._society.followers:
            is_news = animal.present and self.calmed.get(animal, -math.inf) < sighting.time
            if is_news and abs(animal.position - here) < radius:
                self._flee(animal, sighting)

    def _calm(self, time: float) -> None:
        if (animal := self._society.pick(self._society.followers)) in self._fleeing:
            animal.rejoin()

    def _flee(self, animal: Follower, sighting: Sighting) -> None:
        model = self._model
        if self._scattered is None:
            self._scattered = model.clock, model.spread
            self._look(model.clock)
        velocity = cmath.rect(
            model.settings.flee_speed or 0.0, cmath.phase(animal.position - sighting.place)
        )
        animal.flight_motion = Wander(animal.parameters.sigma_bm, velocity)
        animal.become(FLEEING)
        self._fleeing[animal] = sighting
        self.calmed[animal] = math.inf
        if len(self._fleeing) == 1:
            self.retune()

    def _look(self, time: float) -> None:
        """See whether the herd has regrouped."""
        model = self._model
        assert self._scattered is not None
        since, spread = self._scattered
        if time > since and not self._fleeing and model.spread <= REGROUPED * spread:
            self.regroupings.append(time - since)
            self._scattered = None
        else:
            model.scheduler.at(time + model.settings.look_interval, self._look)


class _Steady:
    """A behaviour whose every candidate is taken."""

    def __init__(self, model: "HerdModel", action: Action) -> None:
        self._scheduler = model.scheduler
        self._rate = 0.0
        self._behaviour = model.scheduler.add(self._read, action, 0.0, owner=self)

    def set(self, rate: float) -> None:
        self._rate = rate
        self._scheduler.set_bound(self._behaviour, rate)

    def _read(self, time: float) -> float:
        return self._rate
