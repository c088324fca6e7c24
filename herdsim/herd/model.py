"""The herd as a Mesa model, in continuous time."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from mesa.agent import AgentSet

from herdsim.core.mesa_model import Seed
from herdsim.data.raster import Raster
from herdsim.herd.chains import chain_of
from herdsim.herd.disturbance import Predator
from herdsim.herd.follower import FLEEING, FOLLOWING, INDEPENDENT, Follower
from herdsim.herd.leader import Leader
from herdsim.herd.rest import Rest
from herdsim.herd.scenario import HerdScenario
from herdsim.herd.tables import CAVEAT, MEANINGS, TABLES, HerdRun, covariate_tables
from herdsim.tracking.scenery import Line
from herdsim.tracking.simulation import TrackedSimulation, ratio

if TYPE_CHECKING:
    from herdsim.herd.society import Society


class HerdModel(TrackedSimulation):
    """A leader, its followers and their collars.

    Args:
        settings: The scenario; by default the built-in `herd`.
        rng: A seed or a Generator. Switching, motion and collars each get their own stream.
        raster: The map of the scenario's habitat, if it has been loaded already.
        **keys: Scenario keys to override, as `mesa.batch_run` passes them.

    Attributes:
        follower_class: Set this in a subclass to use your own kind of `Follower`.
        settings: The keys that are now in force.
        scheduler: Runs the switches, the fixes and any behaviour that you add.
        leader: The `Leader`, or the first of several.
        leaders: All of them, by their ids.
        society: The additions to the paper's herd, or None if it has none.
        raster: The habitat's map, if there is one.
        rest: `rest.resting` says whether the herd is resting.
        noise: Returns a standard normal x + iy from the stream for motion.
        waiting: The followers that will enter at their first fix, and where.
        datacollector: Collects `share_following` and `spread` at each `step`.
    """

    follower_class: type[Follower] = Follower

    scenario_class = HerdScenario
    tables = TABLES
    meanings = MEANINGS
    picture = "herdsim.herd.picture:HerdPicture"
    live = "herdsim.herd.live:LiveHerd"
    analysis = "herdsim.fitting.simulated:HerdAnalysis"
    run_class = HerdRun
    collected = ("clock", "share_following", "spread")
    caveat = CAVEAT

    settings: HerdScenario

    def __init__(
        self,
        settings: HerdScenario | None = None,
        *,
        rng: Seed = None,
        raster: Raster | None = None,
        **keys: Any,
    ) -> None:
        scenario = self.scenario_from(settings, keys)
        self.raster = scenario.checked_raster(raster)
        super().__init__(scenario, rng=rng)

    def setup(self) -> None:
        """Place the leader, and then the followers around it."""
        settings = self.settings
        self._covariate_tables = covariate_tables(settings)
        self.states[FOLLOWING] = None
        self.excursions = 0
        self.excursion_reaches = 0.0  # Their sum
        self.waiting = self.collars.waiting
        self.rest = Rest(self)
        self.society: Society | None = None
        self.leader_plans = settings.leader_plans()
        self.leaders = {
            name: Leader(self, plan.start + settings.leader_sd * self.noise(), name)
            for name, plan in self.leader_plans.items()
        }
        self.leader = next(iter(self.leaders.values()))
        for name in settings.predators:
            Predator(self, name)
            self.states[FLEEING] = None
        everyone = zip(settings.follower_ids, settings.follower_parameters(), strict=True)
        followers = [self.follower_class(self, name, own) for name, own in everyone]
        if not settings.plain:
            self.ensure_society().take_bonds()
            followers.sort(key=lambda follower: len([*chain_of(follower)]))  # Mothers first
        for follower in followers:
            self.waiting[follower] = self._first_position(follower)
        self._retune_animals()
        if self.society:
            self.society.begin()
        for follower in list(self.waiting):
            if settings.start == "together" or not self.collars.watches(follower):
                follower.enter(self.waiting.pop(follower))

    def ensure_society(self) -> "Society":
        """The additions. The paper's herd gets them when it first needs one."""
        if self.society is None:
            from herdsim.herd.society import Society  # The paper's herd need not wait for numba.

            followers = [animal for animal in self.members() if isinstance(animal, Follower)]
            self.society = Society(self)
            self.society.admit(followers)
        return self.society

    def add_animal(self, name: str) -> Follower:
        """Bring in a follower with the herd's parameters, placed as those at the start are."""
        follower = self.follower_class(self, name, self.settings.newcomer_parameters())
        if self.society:
            self.society.admit([follower])
        position = self._around_target(follower)
        follower.retune(follower.parameters, position)
        follower.enter(position)
        return follower

    @property
    def followers(self) -> AgentSet:
        """The followers that are present."""
        return self.agents.select(lambda agent: agent.present, agent_type=Follower)

    @property
    def share_following(self) -> float:
        """The share of the followers that are following now."""
        following = [follower.state == FOLLOWING for follower in self._present()]
        return ratio(sum(following), len(following))

    @property
    def spread(self) -> float:
        """The root mean square distance of the followers from their centroid."""
        positions = [follower.position for follower in self._present()]
        return float(np.std(positions)) if positions else math.nan

    def measures(self) -> dict[str, float]:
        """The run so far, from the truth. NaN where a measure is undefined.

        Returns:
            `spread`, `share_following` and `fixes`, as for any `TrackedSimulation`; `excursions`,
            those that ended; `excursion_hours`, all time spent independent over that number, which
            allows for excursions cut short by the run's ends; and `excursion_reach`, the mean
            distance from its target at which one ended. Additions to the herd bring their own.
        """
        measures = super().measures()
        measures.pop(f"share_{INDEPENDENT}", None)
        measures |= {
            "excursion_hours": ratio(self.state_hours()[INDEPENDENT], self.excursions),
            "excursion_reach": ratio(self.excursion_reaches, self.excursions),
            "excursions": self.excursions,
        }
        return (self.society.measures.so_far() if self.society else {}) | measures

    def scenery(self) -> list[Line]:
        return self.society.scenery() if self.society else []

    def whole_tables(self) -> dict[str, pd.DataFrame]:
        return super().whole_tables() | self._covariate_tables

    def _check_settings(self, settings: HerdScenario) -> None:
        settings.check_events(self.raster)
        settings.check_routes(self.raster)

    def _present(self) -> list[Follower]:
        return [agent for agent in self.agents if isinstance(agent, Follower) and agent.present]

    def _resume_animals(self) -> None:
        self._retune_animals()
        if self.society or not self.settings.plain:
            self.ensure_society().retune()

    def _retune_animals(self) -> None:
        """Bring everyone to the present under the old settings, then take up the new."""
        settings = self.settings
        self.leader.catch_up()
        positions = {animal: animal.position for animal in [*self.members(), *self.outsiders()]}
        self.leave_factor = settings.time_factor("lambda12")
        self.rejoin_factor = settings.time_factor("lambda21")
        self.leave_place = settings.place_factor("lambda12", self.raster)
        self.rejoin_place = settings.place_factor("lambda21", self.raster)
        factors = self.leave_factor, self.rejoin_factor, self.leave_place, self.rejoin_place
        self.rates_vary = any(factor.varies for factor in factors)
        self.rest.retune()
        self.leader_plans = settings.leader_plans()
        for leader in self.leaders.values():
            leader.retune()
        parameters = dict(zip(settings.follower_ids, settings.follower_parameters(), strict=True))
        for alpha in dict.fromkeys(own.alpha for own in parameters.values()):
            self.leader.trail(alpha)
        for animal, position in positions.items():
            if isinstance(animal, Follower):
                own = parameters.get(animal.name) or settings.newcomer_parameters()
                animal.retune(own, position)
            elif animal.present:
                animal.resume(position)

    def _first_position(self, follower: Follower) -> complex:
        settings = self.settings
        animal = settings.animals.get(follower.name)
        if animal is not None and animal.place is not None:
            return animal.place
        if settings.start == "first_fix":
            return settings.start_centre + (settings.start_sd or 0.0) * self.noise()
        return self._around_target(follower)

    def _around_target(self, follower: Follower) -> complex:
        """With the sd `start_sd`, or that of a follower. A leader that has gone stays put."""
        sd = self.settings.start_sd
        if sd is None:
            sd = follower.parameters.sigma / math.sqrt(2 * follower.parameters.alpha)
        target = follower.follow_target
        centre = self.waiting.get(target, target.position)
        return centre + sd * self.noise()


def simulate_herd(
    scenario: HerdScenario | None = None, *, seed: int | None = None, **changes: Any
) -> HerdRun:
    """Simulate a herd from start to end.

    Args:
        scenario: By default the built-in `herd`.
        seed: The same seed gives the same tables.
        **changes: Scenario keys to override, such as `followers=20`.
    """
    return HerdModel(scenario, rng=seed, **changes).run()
