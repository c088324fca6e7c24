"""All that is added to the paper's herd. A herd without additions never makes one of these."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from herdsim.core.draws import chances
from herdsim.dynamics.motions import Motion
from herdsim.dynamics.wake import Kicks, Wake
from herdsim.herd.chains import Chains
from herdsim.herd.choices import Choices
from herdsim.herd.disturbance import Disturbance
from herdsim.herd.follower import FLEEING, LEADING, Follower
from herdsim.herd.journey import Journey
from herdsim.herd.leader import Leader
from herdsim.herd.measures import SocialMeasures
from herdsim.tracking.scenery import Line, area_lines

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel

One = TypeVar("One")


class Society:
    """Joins a herd's chains, choices, journeys and disturbance.

    Attributes:
        followers: Those that have not been removed.
        leaders: Likewise.
        everyone: Both together.
        chance: Returns a uniform draw, from the stream for switching.
    """

    def __init__(self, model: "HerdModel") -> None:
        self.model = model
        self.chance = chances(model.rngs["switching"])
        self.followers: list[Follower] = []
        self.leaders = [leader for leader in model.leaders.values() if leader.present]
        self.everyone: list[Any] = list(self.leaders)
        self.chains = Chains(model)
        self.choices = Choices(self)
        self.disturbance = Disturbance(self)
        self.measures = SocialMeasures(self)
        self.detours = model.settings.detours(model.raster)
        self._kicks = Kicks(model.rngs["motion"])
        self._holders: dict[Leader, str | None] = dict.fromkeys(self.leaders)
        for leader in model.leaders.values():
            leader.take_wake(Wake(model.movement_clock, self._kicks, leader.position))
        self.journeys = {leader: Journey(leader) for leader in self.leaders}
        model.rest.listeners += [journey.rebook for journey in self.journeys.values()]

    def pick(self, among: Sequence[One]) -> One:
        """One at random."""
        return among[int(self.chance() * len(among))]

    def admit(self, animals: Sequence[Follower]) -> None:
        """Take in followers. Each starts with a leader, which is drawn by its affinity."""
        model = self.model
        model.movement_clock.catch_up(model.clock)
        for animal in animals:
            self._take_traits(animal)
            position = animal.position if animal.present else 0j
            animal.own_wake = Wake(model.movement_clock, self._kicks, position)
            self.chains.retarget(animal, self._some_leader(animal))
        self.followers += animals
        self.everyone += animals
        self._count_anew()

    def take_bonds(self) -> None:
        """Take up the scenario's bonds."""
        self.chains.take_bonds(self.model.settings.bonds(), self._by_name())

    def begin(self) -> None:
        """Let the animals that lead enter, before the others do."""
        for leader in self.leaders:
            if holder := self._by_name().get(leader.plan.led_by or ""):
                holder.lead_role = leader
                holder.enter(self.model.waiting.pop(holder), LEADING)
        self.retune()

    def retune(self) -> None:
        """Take up the model's settings, once the animals are in place."""
        model = self.model
        for animal in self.followers:
            self._take_traits(animal)
        self.take_bonds()
        self.detours = model.settings.detours(model.raster)
        for leader in self.leaders:
            if leader.plan.led_by != self._holders[leader]:
                self._holders[leader] = leader.plan.led_by
                self._appoint(leader, leader.plan.led_by)
        for leader in self.leaders:
            self.journeys[leader].retune(self.detours)
        self._count_anew()

    def take_up(self, animal: Follower, motion: Motion) -> None:
        """Let a follower move in a new way."""
        was_on_course = animal.on_course
        self.chains.take_up(animal, motion)
        if animal.state != FLEEING:
            self.disturbance.forget(animal)
        if animal.lead_role and animal.lead_role.holder and animal.on_course and not was_on_course:
            self.journeys[animal.lead_role].aim_afresh()

    def hand_over(self, leader: Leader, successor: Follower | None) -> None:
        """Let another animal lead, and find the way from where it stands."""
        self.chains.hand_over(leader, successor)
        self.journeys[leader].aim_afresh()

    def lose_follower(self, animal: Follower) -> None:
        """Mend the herd round an animal that is being removed."""
        if animal not in self.followers:
            return
        if leader := animal.lead_role:
            self.hand_over(leader, self.chains.successor(animal))
        self.chains.drop(animal)
        self.followers.remove(animal)
        self.everyone.remove(animal)
        self.disturbance.forget(animal)
        self._count_anew()

    def lose_leader(self, leader: Leader) -> None:
        """Share out the followers of a leader that is being removed, if there are others."""
        if leader not in self.leaders:
            return
        self.leaders.remove(leader)
        self.everyone.remove(leader)
        self.hand_over(leader, None)
        for animal in self.chains.behind(leader) if self.leaders else ():
            self.chains.bonded.pop(animal, None)
            self.chains.retarget(animal, self._some_leader(animal))
        leader.body.take_up(Motion())
        self._count_anew()

    def scenery(self) -> list[Line]:
        """The areas, each leader's route round them, and the reach of the fixed sources."""
        detours = self.detours
        lines = area_lines(detours.areas) if detours else []
        for leader in self.leaders:
            plan = leader.plan
            stops = [plan.start, *(point.place for point in plan.route)]
            stops += stops[1:2] if plan.after_route == "loop" else []
            way = stops[:1]
            for start, goal in pairwise(stops):
                way += (detours and detours.way(start, goal)) or [goal]
            lines += [Line("route", leader.name, tuple(way))] if plan.route else []
        ring = np.exp(1j * np.linspace(0, 2 * np.pi, 49))
        for name, threat in self.model.settings.predators.items():
            if threat.place is not None and not threat.speed:
                lines.append(
                    Line("reach", name, tuple((threat.place + threat.radius * ring).tolist()))
                )
        return lines

    def _take_traits(self, animal: Follower) -> None:
        if own := self.model.settings.animals.get(animal.name):
            animal.rank = animal.rank if own.rank is None else own.rank
            animal.family = animal.family if own.family is None else own.family

    def _appoint(self, leader: Leader, name: str | None) -> None:
        """Take up a new `led_by`. An animal that has been removed cannot be appointed."""
        heir = self._by_name().get(name or "")
        if heir is leader.holder or (name and not heir):
            return
        if heir and heir.lead_role not in (None, leader):
            self.chains.hand_over(heir.lead_role, self.chains.successor(heir))
        self.chains.hand_over(leader, heir)

    def _by_name(self) -> dict[str, Any]:
        return {one.name: one for one in self.everyone}

    def _some_leader(self, animal: Follower) -> Leader:
        leaders = self.leaders or [self.model.leader]
        if len(leaders) == 1:
            return leaders[0]
        edges = np.cumsum([self.choices.standing(animal, leader) for leader in leaders])
        return leaders[edges.searchsorted((1 - self.chance()) * edges[-1])]

    def _count_anew(self) -> None:
        self.choices.retune()
        self.disturbance.retune()
