"""A simulation of animals in the plane, with collars and with the truth beside their fixes."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import pandas as pd

from herdsim.core.scenario import Scenario
from herdsim.core.simulation import Simulation
from herdsim.core.tables import Measure, Table
from herdsim.dynamics.clock import MovementClock
from herdsim.tracking.animal import Animal
from herdsim.tracking.collars import Collars
from herdsim.tracking.scenario import TrackedScenario
from herdsim.tracking.scenery import SCENERY, Line, SceneryLog

ID = {"id": (str, "The animal")}
HOURS = {"time": (float, "Hours since the start")}
PLACE = {"position": (complex, "The position, in the scenario's unit")}


class TrackedSimulation(Simulation):
    """A model whose agents are `Animal`s. It records `tracks`, `truth` and `switches` for them.

    Attributes:
        states: The states that any `Switch` has named.
        hours_in: The hours that animals have spent in each state, in spells that have ended.
    """

    scenario_class: ClassVar[type[Scenario]] = TrackedScenario
    tables: ClassVar[Mapping[str, Table]] = {
        "tracks": Table("Observed: a collar's fix.", ID | HOURS | PLACE),
        "truth": Table(
            "Truth: an animal's position and state. Join it to `tracks` on run, id and time to "
            "label every fix.",
            ID | HOURS | PLACE | {"state": (str, "What it is doing")},
        ),
        "switches": Table(
            "Truth: an animal's first state, or a change of state at its exact time.",
            ID | HOURS | {"state": (str, "The state entered")},
        ),
        "scenery": SCENERY,
    }
    meanings: ClassVar[Mapping[str, Measure]] = {
        "spread": Measure("Spread of the group", "size"),
        "fixes": Measure("Fixes", "count"),
    }

    def members(self) -> list[Any]:
        """The group's animals that have not been removed."""
        return [agent for agent in self.agents if isinstance(agent, Animal) and agent.in_group]

    def outsiders(self) -> list[Any]:
        """The other animals, such as predators, that are present."""
        return [one for one in self.collars.references if isinstance(one, Animal) and one.present]

    def scenery(self) -> Sequence[Line]:
        """The areas, routes and walls that pictures should draw. It is asked when a key changes."""
        return ()

    def whole_tables(self) -> dict[str, pd.DataFrame]:
        return self.scenery_log.tables()

    def state_hours(self) -> dict[str, float]:
        """The hours that all the animals together have spent in each state so far."""
        hours = defaultdict(float, self.hours_in)
        for animal in self.members():
            if animal.present:
                hours[animal.state] += animal.hours_in_state
        return hours

    def measures(self) -> dict[str, float]:
        """The run so far, from the truth. NaN where a measure is undefined.

        Returns:
            `spread`, the root mean square distance of the animals from their centroid, averaged
            over the rounds of fixes after the start; `share_STATE`, the share of the animals' time
            spent in each of `states`; and `fixes`.
        """
        hours = self.state_hours()
        total = sum(hours.values())
        shares = {f"share_{state}": ratio(hours[state], total) for state in self.states}
        return {
            "spread": self.collars.spread.mean(),
            **shares,
            "fixes": self.recorder.count("tracks"),
        }

    def retune(self, old: Any) -> None:
        """Bring everyone to the present, and then ask each for its motion and switches anew."""
        self._resume_animals()
        self.collars.retune()
        self.scenery_log.note(self.clock, self.scenery())

    def drain(self) -> Any:
        self.collars.spread.sum_up()
        return super().drain()

    def rows_an_hour(self) -> float:
        return super().rows_an_hour() + self.collars.rows_an_hour()

    def _build(self) -> None:
        self.movement_clock = MovementClock()
        self.hours_in: dict[str, float] = defaultdict(float)
        self.states: dict[str, None] = {}
        self.collars = Collars(self)
        self.setup()
        self.scenery_log = SceneryLog()
        self.scenery_log.note(0.0, self.scenery())
        self.collars.start()

    def _resume_animals(self) -> None:
        everyone = [*self.members(), *self.outsiders()]
        positions = {animal: animal.position for animal in everyone if animal.present}
        for animal, position in positions.items():
            animal.resume(position)


def ratio(total: float, count: float) -> float:
    """A mean, which is NaN if there is nothing to count."""
    return total / count if count else math.nan
