"""The colony as a Mesa model. Its clock counts hours from noon on the first day."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import mesa
import numpy as np
import pandas as pd

from herdsim.colony.bat import Bat
from herdsim.colony.measures import measure_colony
from herdsim.colony.records import NOON, ColonyRun, Records, Roosting, tabulate
from herdsim.colony.roosts import Groups, choose_roosts
from herdsim.colony.rules import pair_weights, rescaled
from herdsim.colony.scenario import FIXED_KEYS as FIXED_KEYS
from herdsim.colony.scenario import ColonyChange, ColonyScenario
from herdsim.colony.tables import CAVEAT, MEANINGS, TABLES
from herdsim.colony.wood import Point, Site, grow_trees, hang_boxes, names, random_point
from herdsim.core.changes import Choice, check_ids, chosen
from herdsim.core.simulation import Simulation
from herdsim.errors import InputError

_NO_VARIATION = 1e-6


class ColonyModel(Simulation):
    """Bats that find boxes, lead one another to them, and roost in groups.

    It takes the arguments of any `Simulation`. The bats, the wood, switching, choices and readers
    have a random stream each. When a key is set in mid-run, flights under way keep their speed.

    Attributes:
        bat_class: Set this in a subclass to use your own kind of `Bat`.
        settings: The scenario now in force.
        bats: The members, in order of their ids.
        all_bats: The same, with those that have been removed.
        boxes: All boxes, those still to be hung or taken away included.
        trees: The tree roosts.
        groups: The members of each day roost, as chosen at the last dawn.
        records: The readings, learnings, leadings and roostings so far.
        is_night: Whether it is between dusk and dawn.
        homeward: The bats that have yet to enter today's roost.
        leading_weight: Each bat's multiplier of `lead_rate` under the rule. The mean is 1.
        flight_listener: If set, is called with (bat, origin, hours) as each flight begins.
        datacollector: Collects `share_informed` and `leading_events` at each `step`.
    """

    bat_class: type[Bat] = Bat

    scenario_class = ColonyScenario
    tables = TABLES
    meanings = MEANINGS
    picture = "herdsim.colony.picture:ColonyPicture"
    live = "herdsim.colony.live:LiveColony"
    analysis = "herdsim.colony.analysis:ColonyAnalysis"
    run_class = ColonyRun
    collected = ("clock", "share_informed", "leading_events")
    caveat = CAVEAT
    streams = ("traits", "switching", "boxes", "trees", "readers", "choices", "motion", "changes")

    settings: ColonyScenario

    def setup(self) -> None:
        """Lay out the wood, and put the bats in its first tree."""
        settings, traits = self.settings, self.rngs["traits"]
        boxes, trees, readers, self.random = (
            Random(self.rngs[name].bytes(16)) for name in ("boxes", "trees", "readers", "choices")
        )
        self.flight_listener: Callable[[Bat, Point, float], object] | None = None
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
        self.all_bats = list(self.bats)
        self.groups: Groups = {self.trees[0]: list(self.bats)}
        self.is_night = False
        self.homeward: set[Bat] = set()
        self._night_length = settings.night_length
        self._last_dusk = -math.inf
        self._apply_rule()
        self.scheduler.at(self.next_dusk, self._dusk)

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
        """The share of the colony that knows a box, averaged over the boxes now hanging."""
        hung = [box.bats_informed for box in self._hanging()]
        return sum(hung) / (len(hung) * len(self.bats)) if hung and self.bats else math.nan

    @property
    def leading_events(self) -> int:
        """How many times a bat has been led to a box so far."""
        return len(self.records.leadings)

    def darkness(self, time: float) -> float:
        """How far into the present night a time is: half a sine wave from dusk to dawn, else 0."""
        part = (time - self._last_dusk) / self._night_length
        return math.sin(math.pi * part) if 0 < part < 1 else 0.0

    def measures(self) -> dict[str, float]:
        """The season so far, as `measure_colony` gives it."""
        return measure_colony(self._as_run({}))

    def whole_tables(self) -> dict[str, pd.DataFrame]:
        return tabulate(self)

    def rows_an_hour(self) -> float:
        """None that matter: a season is kept whole, and its scenario limits its size."""
        return 0.0

    def retune(self, old: ColonyScenario) -> None:
        self._apply_rule()

    def members(self) -> list[Bat]:
        return list(self.bats)

    def add_animal(self, name: str) -> Bat:
        """Bring in a bat that knows no box. She starts in a tree, and joins the largest group."""
        settings, rng = self.settings, self.rngs["changes"]
        activity, leading, following = (
            rng.gamma(cv**-2, cv**2) if cv >= _NO_VARIATION else 1.0
            for cv in (settings.activity_cv, settings.tendency_cv, settings.tendency_cv)
        )
        bat = self.bat_class(
            self,
            name,
            activity=activity,
            lead_tendency=leading,
            follow_tendency=following,
            patch=random_point(settings.extent, Random(rng.bytes(16))),
            roost=self.trees[0],
        )
        self.bats.append(bat)
        self.all_bats.append(bat)
        self._house([bat], max(self.groups, key=self._group_size, default=self.trees[0]))
        self._apply_rule()
        return bat

    def remove_box(self, box: Site) -> None:
        """Take a box away. All bats know of that at once, and any that roost there take a tree."""
        if not box.present:
            return
        box.present = False
        for bat in box.known_by:
            bat.known.remove(box)
        box.known_by.clear()
        if box in self.groups:
            tree = self.trees[self.rngs["changes"].integers(len(self.trees))]
            self._house(self.groups.pop(box), tree)
            self._set_bounds()
        self._experiment.note("remove_boxes", box.id, replayable=not self._advancing)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        super().deregister_agent(agent)
        if agent not in self._places:
            return
        self.bats = [bat for bat in self.bats if bat is not agent]
        groups = {
            roost: [bat for bat in own if bat is not agent] for roost, own in self.groups.items()
        }
        self.groups = {roost: members for roost, members in groups.items() if members}
        self.homeward.discard(agent)
        others = [self._places[bat] for bat in self.bats]
        self._take_up_weights(rescaled(self._weights[np.ix_(others, others)]))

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
        sites = [site for site in self.boxes + self.trees if site.present]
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

    def _hanging(self) -> list[Site]:
        return [box for box in self.boxes if box.hung <= self.clock and box.present]

    def _group_size(self, roost: Site) -> int:
        return len(self.groups[roost])

    def _house(self, bats: list[Bat], roost: Site) -> None:
        """Make a site the roost of some bats. By day they set out for it."""
        self.groups.setdefault(roost, []).extend(bats)
        for bat in bats:
            bat.roost = roost
            if not (self.is_night or bat.is_home):
                self.homeward.add(bat)

    def _new_name(self, number: int) -> str:
        return f"bat{number:0{len(str(self.settings.bats))}}"

    def _check_change(self, change: ColonyChange) -> None:
        hung = [box.id for box in self.boxes if box.hung <= change.at]
        if not isinstance(change.remove_boxes, Choice):
            check_ids(change.remove_boxes, hung, "hanging box")
        elif change.remove_boxes.count > len(hung):
            raise InputError(f"Cannot remove {change.remove_boxes.count} boxes of {len(hung)}.")
        else:
            change.remove_boxes.check(self.boxes[0])

    def _finish_change(self, change: ColonyChange) -> None:
        by_id = {box.id: box for box in self._hanging()}
        for box in chosen(change.remove_boxes, by_id, self._hanging(), self.rngs["changes"]):
            self.remove_box(box)

    def _apply_rule(self) -> None:
        self._take_up_weights(pair_weights(self.settings.rule, self.bats))

    def _take_up_weights(self, weights: np.ndarray) -> None:
        self._weights = weights
        self._places = {bat: index for index, bat in enumerate(self.bats)}
        self.leading_weight = dict(zip(self.bats, weights.sum(axis=1).tolist(), strict=True))
        self._set_bounds()

    def _set_bounds(self) -> None:
        for bat in self.bats:
            bat.set_bounds()


def _draw_trait(cv: float, count: int, rng: np.random.Generator) -> list[float]:
    """Gamma draws with a coefficient of variation, scaled to a mean of exactly 1."""
    own = rng.spawn(1)[0]  # So that one trait's variation does not alter another's draws.
    return (
        [1.0] * count
        if cv < _NO_VARIATION
        else (count * own.dirichlet(np.full(count, cv**-2))).tolist()
    )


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
