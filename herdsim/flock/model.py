"""The flock as a Mesa model, in continuous time."""

import cmath
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from herdsim.core.draws import chances
from herdsim.core.tables import Measure
from herdsim.errors import InputError
from herdsim.flock.airspace import Airspace
from herdsim.flock.flocker import FLEEING, INFORMED, NAIVE, RIVAL, Flocker, Hunter, unit
from herdsim.flock.order import centroid, order_of
from herdsim.flock.scenario import FlockScenario
from herdsim.flock.walls import Walls
from herdsim.tracking.scenery import Line
from herdsim.tracking.simulation import TrackedSimulation

_TRIES = 2000  # To find a free place for one animal


class FlockModel(TrackedSimulation):
    """Animals that steer by their neighbours, their predators and their collars.

    Args:
        settings: The scenario; by default the built-in `flock`.
        rng: A seed or a Generator.
        **keys: Scenario keys to override.

    Attributes:
        flocker_class: Set this in a subclass to use your own kind of `Flocker`.
    """

    flocker_class: type[Flocker] = Flocker

    scenario_class = FlockScenario
    meanings: ClassVar[Mapping[str, Measure]] = {
        "polarisation": Measure("Polarisation", "share"),
        "milling": Measure("Milling", "share"),
        "accuracy": Measure("Accuracy toward the goal"),
        "deviation": Measure("Angle between travel and the goal (degrees)", "size"),
        "groups": Measure("Groups at the end", "count"),
        "largest_group": Measure("Share in the largest group", "share"),
        "share_fleeing": Measure("Share of time fleeing", "share"),
        **TrackedSimulation.meanings,
    }
    picture = "herdsim.flock.picture:FlockPicture"
    live = "herdsim.flock.live:LiveFlock"
    caveat = (
        "The animals follow a rule like that of Couzin, Krause, Franks and Levin (2005), at a "
        "steady speed and with random times of decision. It has not been fitted to any species."
    )

    settings: FlockScenario

    def setup(self) -> None:
        """Place the members at random, each with a random heading, and then the predators."""
        settings = self.settings
        self.chance = chances(self.rngs["motion"])
        self.air = Airspace(settings)
        self.predator_air = Airspace(settings)
        self.walls = Walls(settings)
        for number in range(1, settings.members + 1):
            member = self.flocker_class(self, str(number))
            member.role = self._role(number)
            member.enter(self._free_place(settings.start_centre, self._start_radius()), member.role)
        for number in range(1, settings.predators + 1):
            distance = (self._start_radius() or 0.0) + 2 * settings.flee_radius
            place = self._free_place(
                settings.start_centre, 0.0 if settings.box else distance, rim=True
            )
            Hunter(self, f"predator-{number}").enter(place, "predator")
            self.states[FLEEING] = None
        self._order_sums: dict[str, float] = defaultdict(float)
        self._rounds = 0
        self.collars.listeners.append(self._note_order)
        self._start_measuring(0.0)
        self._warm_at = settings.warm_up * settings.duration
        self.scheduler.at(self._warm_at, self._start_measuring)

    def add_animal(self, name: str) -> Flocker:
        """Bring in a naive animal, within sight of a random member if there is one."""
        others = self.members()
        beside = others[int(self.chance() * len(others))].position if others else None
        member = self.flocker_class(self, name)
        centre = self.settings.start_centre if beside is None else beside
        member.enter(self._free_place(centre, self.settings.sight / 2, joined=True), NAIVE)
        return member

    def retune(self, old: Any) -> None:
        self.air.retune(self.settings)
        if (old.informed, old.rivals) != (self.settings.informed, self.settings.rivals):
            for number, member in enumerate(self.members(), 1):
                member.role = self._role(number)
                member.become(FLEEING if member.threat else member.role)
        super().retune(old)

    def scenery(self) -> list[Line]:
        goal = self.settings.goal
        return self.walls.lines + ([Line("goal", "goal", (complex(*goal),))] if goal else [])

    def rows_an_hour(self) -> float:
        """Decisions record nothing, but for a few that start or end a flight."""
        size, settings = len(self.air.animals), self.settings
        switching = self.scheduler.candidate_rate - settings.decision_rate * size
        flights = 0.1 * size * settings.decision_rate if settings.predators else 0.0
        return self.collars.rows_an_hour() + max(switching, 0.0) + flights

    def order(self) -> dict[str, float]:
        """`polarisation`, `milling` and `spread`, at this instant."""
        return order_of(self.air, self.clock)

    def travels(self) -> np.ndarray:
        """Each member's displacement since `warm_up`, as x + iy. Edges do not interrupt it."""
        rows, _, _, travelled = self.air.snapshot(self.clock)
        return travelled - [self._travelled_before.get(row, 0j) for row in rows.tolist()]

    def measures(self) -> dict[str, float]:
        """The run so far, from the truth. NaN where a measure is undefined.

        Returns:
            `polarisation`, `milling` and `spread`, averaged over the rounds of fixes after
            `warm_up`; `accuracy` and `deviation`, the cosine and the angle between the members'
            mean displacement since then and the goal; `groups` and `largest_group` now; and those
            of any `TrackedSimulation`.
        """
        order = {name: total / self._rounds for name, total in self._order_sums.items()}
        travel, sizes = self.travels().sum(), self.air.group_sizes(self.clock)
        goal = self._goal_direction()
        angle = abs(cmath.phase(travel / goal)) if travel and goal else math.nan
        own = (order or self.order()) | {
            "accuracy": math.cos(angle),
            "deviation": math.degrees(angle),
            "groups": len(sizes),
            "largest_group": sizes.max() / sizes.sum() if len(sizes) else math.nan,
        }
        return own | {name: value for name, value in super().measures().items() if name not in own}

    def _role(self, number: int) -> str:
        informed, rivals = self.settings.informed, self.settings.rivals
        return INFORMED if number <= informed else RIVAL if number <= informed + rivals else NAIVE

    def _start_radius(self) -> float:
        """In a box it is 0 by default, which stands for anywhere."""
        settings = self.settings
        elbow_room = max(settings.personal_space, settings.sight / 6)
        by_default = 0.0 if settings.box else elbow_room * math.sqrt(settings.members)
        return settings.start_radius or by_default

    def _free_place(
        self, centre: complex, radius: float, rim: bool = False, joined: bool = False
    ) -> complex:
        """At random in a disc, or on its rim. If `joined`, no wall is between it and the centre."""
        box, chance, walls = self.settings.box, self.chance, self.walls
        for _ in range(_TRIES):
            heading = cmath.rect(1.0, math.tau * chance())
            distance = radius if rim else radius * math.sqrt(chance())
            place = centre + distance * heading
            if not radius:
                place = complex(box.real * chance(), box.imag * chance())
            parted = joined and walls.solid and walls.ahead(centre, heading)[0] <= distance
            if walls.allow(place) and not parted:
                return place
        raise InputError(
            "The obstacles leave no room to start in. Move start_x and start_y, or raise "
            "start_radius."
        )

    def _goal_direction(self) -> complex:
        settings = self.settings
        if settings.goal:
            return unit(complex(self.air.shortest(complex(*settings.goal) - self._measured_from)))
        return cmath.rect(1.0, math.radians(settings.goal_direction))

    def _start_measuring(self, time: float) -> None:
        rows, places, _, travelled = self.air.snapshot(time)
        self._travelled_before = dict(zip(rows.tolist(), travelled.tolist(), strict=True))
        self._measured_from = centroid(self.air, places) if len(rows) else 0j

    def _note_order(self, time: float) -> None:
        if time > self._warm_at and not math.isnan((order := self.order())["spread"]):
            self._rounds += 1
            for name, value in order.items():
                self._order_sums[name] += value
