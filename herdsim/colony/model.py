"""The colony as a Mesa model. Its clock counts hours from noon on the first day."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import mesa
import numpy as np

from herdsim.colony.bat import Bat
from herdsim.colony.records import NOON, ColonyRun, Records, Roosting, tabulate
from herdsim.colony.roosts import Groups, choose_roosts
from herdsim.colony.rules import pair_weights
from herdsim.colony.scenario import ColonyScenario
from herdsim.colony.wood import grow_trees, hang_boxes, names, random_point
from herdsim.core.mesa_model import Model
from herdsim.errors import InputError
from herdsim.scheduler import Scheduler

# The keys that shape the wood, the bats and the calendar. All others can change during a run.
FIXED_KEYS = frozenset(
    {"start", "dusk", "dawn", "bats", "activity_cv", "tendency_cv"}
    | {"extent", "boxes", "hanging_nights", "suitable_share", "trees", "readers"}
)


class ColonyModel(Model):
    """Bats that find boxes, lead one another to them, and roost in groups.

    Args:
        settings: The scenario. By default, the built-in one.
        rng: The seed. The bats, the wood, switching, choices and readers have a stream each.
        **changes: Scenario keys to override, as `mesa.batch_run` passes them.

    Attributes:
        bat_class: Set this in a subclass to use your own kind of `Bat`.
        settings: The scenario now in force.
        bats: The agents, in order of their ids.
        boxes: All boxes, those still to be hung included.
        trees: The tree roosts.
        groups: The members of each day roost, as chosen at the last dawn.
        records: The readings, learnings, leadings and roostings so far.
        is_night: Whether it is between dusk and dawn.
        homeward: The bats that have yet to enter today's roost.
        leading_weight: Each bat's multiplier of `lead_rate` under the rule. The mean is 1.
        datacollector: Collects `share_informed` and `leading_events` at each `step`.
    """

    bat_class: type[Bat] = Bat

    def __init__(
        self,
        settings: ColonyScenario | None = None,
        *,
        rng: int | None = None,
        **changes: Any,
    ) -> None:
        super().__init__(rng=None if rng is None else int(rng))
        self.settings = settings = (settings or ColonyScenario()).replace(**changes)
        traits, switching, *others = self.rng.spawn(6)
        boxes, trees, readers, self.random = (Random(stream.bytes(16)) for stream in others)
        self.scheduler = Scheduler(switching)
        self.records = Records(readers)
        self.boxes = hang_boxes(settings, boxes)
        self.trees = grow_trees(settings, trees)
        activity = _draw_trait(settings.activity_cv, settings.bats, traits)
        leading = _draw_trait(settings.tendency_cv, settings.bats, traits)
        following = _draw_trait(settings.tendency_cv, settings.bats, traits)
        self.bats = [
            self.bat_class(
                self,
                tag,
                activity=activity[index],
                lead_tendency=leading[index],
                follow_tendency=following[index],
                patch=random_point(settings.extent, trees),
                roost=self.trees[0],
            )
            for index, tag in enumerate(names("bat", settings.bats))
        ]
        self.groups: Groups = {self.trees[0]: list(self.bats)}
        self.is_night = False
        self.homeward: set[Bat] = set()
        self._night_length = settings.night_length
        self._last_dusk = -math.inf
        self._places = {bat: index for index, bat in enumerate(self.bats)}
        self._apply_rule()
        self.scheduler.at(self.next_dusk, self._dusk)
        self.datacollector = mesa.DataCollector(
            model_reporters={name: name for name in ("clock", "share_informed", "leading_events")}
        )
        self.datacollector.collect(self)

    @property
    def clock(self) -> float:
        """Hours since noon on the first day."""
        return self.scheduler.now

    @property
    def hour_of_day(self) -> float:
        """The time of day, from 0 to 24."""
        return (self.clock + NOON) % 24

    @property
    def next_dusk(self) -> float:
        """The time of the coming dusk."""
        return max(self._last_dusk + 24, self.settings.dusk - NOON)

    @property
    def share_informed(self) -> float:
        """The share of the colony that knows a box, averaged over the boxes hung so far."""
        hung = [len(box.known_by) for box in self.boxes if box.hung <= self.clock]
        return sum(hung) / (len(hung) * len(self.bats))

    @property
    def leading_events(self) -> int:
        """How many times a bat has been led to a box so far."""
        return len(self.records.leadings)

    def darkness(self, time: float) -> float:
        """How far into the present night a time is: half a sine wave from dusk to dawn, else 0."""
        part = (time - self._last_dusk) / self._night_length
        return math.sin(math.pi * part) if 0 < part < 1 else 0.0

    def step(self) -> None:
        """Advance by one hour, and collect data."""
        self.advance(1.0)
        self.datacollector.collect(self)

    def advance(self, hours: float) -> None:
        """Advance by any time. How a season is cut into advances has no effect on its events."""
        self.scheduler.run_until(self.clock + hours)
        self.running = self.clock < 24 * self.settings.nights

    def set_parameters(self, **changes: Any) -> None:
        """Change settings from this instant on. Flights under way keep their speed.

        Raises:
            InputError: If a value is invalid, or a key in `FIXED_KEYS` would change.
        """
        new = self.settings.replace(**changes)
        fixed = sorted(k for k in FIXED_KEYS if getattr(new, k) != getattr(self.settings, k))
        if fixed:
            raise InputError(f"Cannot change {', '.join(fixed)} during a run. Make a new model.")
        self.settings = new
        self._apply_rule()

    def run(self) -> ColonyRun:
        """Advance to the end of the season, and return its tables."""
        self.advance(max(0, 24 * self.settings.nights - self.clock))
        return self.result()

    def result(self) -> ColonyRun:
        """The tables of all that has happened so far."""
        return tabulate(self)

    def draw_follower(self, leader: Bat, among: Sequence[Bat]) -> Bat | None:
        """Draw a bat by the rule's weights for this leader. None if all of them are 0."""
        weights = self._weights[self._places[leader], [self._places[bat] for bat in among]]
        return self.random.choices(among, weights.tolist())[0] if weights.any() else None

    def count_home(self, bat: Bat) -> None:
        """Note that a bat has gone in. Once all are home, the scheduler rests until dusk."""
        if bat.is_home:
            self.homeward.discard(bat)
            if not self.homeward:
                self._set_bounds()

    def _dusk(self, time: float) -> None:
        self.is_night, self._last_dusk = True, time
        self.homeward.clear()
        self._apply_rule()
        self.scheduler.at(time + self._night_length, self._dawn)

    def _dawn(self, time: float) -> None:
        self.is_night = False
        sites = self.boxes + self.trees
        self.groups = choose_roosts(self.groups, sites, self.settings, self.random)
        for roost, members in self.groups.items():
            self.records.roostings.append(Roosting(time, roost.id, len(members)))
            if roost.first_occupied is None:
                roost.first_occupied = time
            for bat in members:
                bat.roost = roost
        self.homeward = {bat for bat in self.bats if not bat.is_home}
        self._set_bounds()
        self.scheduler.at(self.next_dusk, self._dusk)

    def _apply_rule(self) -> None:
        self._weights = pair_weights(self.settings.rule, self.bats)
        self.leading_weight = dict(zip(self.bats, self._weights.sum(axis=1).tolist(), strict=True))
        self._set_bounds()

    def _set_bounds(self) -> None:
        for bat in self.bats:
            bat.set_bounds()


def _draw_trait(cv: float, count: int, rng: np.random.Generator) -> list[float]:
    """Gamma draws with a coefficient of variation, scaled to a mean of exactly 1."""
    own = rng.spawn(1)[0]  # So that one trait's variation does not alter another's draws.
    return [1.0] * count if cv < 1e-6 else (count * own.dirichlet(np.full(count, cv**-2))).tolist()


def simulate_colony(
    scenario: ColonyScenario | None = None, *, seed: int | None = None, **changes: Any
) -> ColonyRun:
    """Run one season, from noon on the first day to noon after the last night.

    Args:
        scenario: The settings. By default, the built-in scenario `colony`.
        seed: The same seed gives the same tables.
        **changes: Scenario keys to override, such as `bats=40`.
    """
    return ColonyModel(scenario, rng=seed, **changes).run()
