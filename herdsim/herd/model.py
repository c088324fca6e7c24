"""The herd as a Mesa model, in continuous time."""

import math
from collections.abc import Iterator
from typing import Any

import mesa
import numpy as np
from mesa.agent import AgentSet

from herdsim.core.mesa_model import Model
from herdsim.data.raster import Raster
from herdsim.dynamics.clock import MovementClock
from herdsim.dynamics.noise import planar_noise
from herdsim.errors import InputError
from herdsim.herd.collars import Collars
from herdsim.herd.follower import FOLLOWING, Follower
from herdsim.herd.leader import Leader
from herdsim.herd.recorder import HerdRun, Recorder
from herdsim.herd.rest import Rest
from herdsim.herd.scenario import HerdScenario
from herdsim.scheduler import Scheduler

MAX_ROWS_IN_MEMORY = 20_000_000

_FIXED_AT_START = (
    *("followers", "ids", "collared", "leader_collared", "leader_fix_times", "habitat"),
    *("start", "start_sd", "leader_x", "leader_y", "leader_sd"),
)


class HerdModel(Model):
    """A leader, its followers and their collars.

    Args:
        settings: The scenario; by default the built-in `herd`.
        rng: The seed. Switching, motion and collars each get their own stream from it.
        raster: The map of the scenario's habitat, if it has been loaded already.
        **changes: Scenario keys to override, as `mesa.batch_run` passes them.

    Attributes:
        follower_class: Set this in a subclass to use your own kind of `Follower`.
        settings: The current scenario.
        scheduler: Runs the switches, the fixes and any behaviour that you add.
        leader: The `Leader`.
        raster: The habitat's map, if there is one.
        rest: `rest.resting` says whether the herd is resting.
        noise: Returns a standard normal x + iy from the stream for motion.
        waiting: The followers that will enter at their first fix, and where.
        datacollector: Collects `share_following` and `spread` at each `step`.
    """

    follower_class: type[Follower] = Follower

    def __init__(
        self,
        settings: HerdScenario | None = None,
        *,
        rng: int | None = None,
        raster: Raster | None = None,
        **changes: Any,
    ) -> None:
        super().__init__(rng=None if rng is None else int(rng))
        self.settings = settings = (settings or HerdScenario()).replace(**changes)
        self.raster = settings.checked_raster(raster)
        self.switching_rng, motion_rng, collar_rng = self.rng.spawn(3)
        self.noise = planar_noise(motion_rng)
        self.scheduler = Scheduler(self.switching_rng)
        self.movement_clock = MovementClock()
        self.recorder = Recorder()
        self.rest = Rest(self)
        self.leader = Leader(self, settings.start_centre + settings.leader_sd * self.noise())
        everyone = zip(settings.follower_ids, settings.follower_parameters(), strict=True)
        self._followers = [self.follower_class(self, name, own) for name, own in everyone]
        self._collars = Collars(self, self._followers, collar_rng)
        self.waiting = {follower: self._first_position(follower) for follower in self._followers}
        self._retune(settings)
        for follower in self._followers:
            if settings.start == "together" or not self._collars.watches(follower):
                follower.enter(self.waiting.pop(follower))
        self.datacollector = mesa.DataCollector(
            model_reporters={name: name for name in ("clock", "share_following", "spread")}
        )
        self.datacollector.collect(self)

    @property
    def clock(self) -> float:
        """The time, in hours."""
        return self.scheduler.now

    @property
    def followers(self) -> AgentSet:
        """The followers that are present."""
        return self.agents.select(lambda agent: agent.present, agent_type=Follower)

    @property
    def share_following(self) -> float:
        """The share of the followers that are following now."""
        following = [
            follower.state == FOLLOWING for follower in self._followers if follower.present
        ]
        return sum(following) / len(following) if following else math.nan

    @property
    def spread(self) -> float:
        """The root mean square distance of the followers from their centroid."""
        positions = [follower.position for follower in self._followers if follower.present]
        return float(np.std(positions)) if positions else math.nan

    def step(self) -> None:
        """Advance by one hour, and collect data."""
        self.advance(1.0)
        self.datacollector.collect(self)

    def advance(self, hours: float) -> None:
        """Advance by any span. Past the duration the animals move on, but the collars stop."""
        self._advance_to(self.clock + hours)

    def drain(self) -> HerdRun:
        """The rows recorded since the last drain, which the model then forgets."""
        return self.recorder.drain(self.settings)

    def run(self) -> HerdRun:
        """Advance to the end of the scenario, and drain.

        Raises:
            InputError: If the tables would be too large to hold in memory.
        """
        if (rows := self._implied_rows()) > MAX_ROWS_IN_MEMORY:
            raise InputError(
                f"This run may record {rows:.3g} rows, and the limit in memory is "
                f"{MAX_ROWS_IN_MEMORY:,}. Use `herdsim simulate` or HerdModel.chunks(), which "
                "hand the rows over as they come."
            )
        self._advance_to(max(self.clock, self.settings.duration))
        return self.drain()

    def chunks(self, rows: int = 200_000) -> Iterator[HerdRun]:
        """The run in stretches of about `rows` rows. End to end they equal `run()` exactly."""
        while True:
            self.advance_by_rows(rows)
            yield self.drain()
            if not self.running:
                return

    def advance_by_rows(self, rows: int) -> None:
        """Advance until about this many rows are recorded, but not past the end."""
        end = self.settings.duration
        span = end * rows / self._implied_rows()
        self._advance_to(max(self.clock, min(self.clock + span, end)))

    def set_parameters(self, **changes: Any) -> None:
        """Change scenario keys from this instant on. No animal jumps, and the bounds follow.

        Raises:
            InputError: If a value is bad, or a key only describes the start. Nothing changes then.
        """
        old, new = self.settings, self.settings.replace(**changes)
        fixed = [key for key in _FIXED_AT_START if getattr(old, key) != getattr(new, key)]
        if _starts_and_timetables(old) != _starts_and_timetables(new):
            fixed.append("an animal's x, y or fix_times")
        if fixed:
            raise InputError(f"Cannot change {', '.join(fixed)} during a run. Make a new model.")
        new.check_events(self.raster)
        self._retune(new)
        if new.fix_interval != old.fix_interval:
            self._collars.restart(self.clock + new.fix_interval)
        self.running = self.clock < new.duration

    def _retune(self, settings: HerdScenario) -> None:
        """Bring everyone to the present under the old settings, then take up the new."""
        followers = [one for one in self._followers if one.present or one in self.waiting]
        positions = [follower.position for follower in followers]
        self.settings = settings
        self.leave_factor = settings.time_factor("lambda12")
        self.rejoin_factor = settings.time_factor("lambda21")
        self.leave_place = settings.place_factor("lambda12", self.raster)
        self.rejoin_place = settings.place_factor("lambda21", self.raster)
        factors = self.leave_factor, self.rejoin_factor, self.leave_place, self.rejoin_place
        self.rates_vary = any(factor.varies for factor in factors)
        self.rest.retune()
        self.leader.retune()
        parameters = dict(zip(settings.follower_ids, settings.follower_parameters(), strict=True))
        self.leader.trail(next(iter(parameters.values())).alpha)  # Even if all have been removed.
        for follower, position in zip(followers, positions, strict=True):
            follower.retune(parameters[follower.name], position)

    def _first_position(self, follower: Follower) -> complex:
        settings = self.settings
        animal = settings.animals.get(follower.name)
        if animal is not None and animal.x is not None and animal.y is not None:
            return complex(animal.x, animal.y)
        if settings.start == "first_fix":
            return settings.start_centre + (settings.start_sd or 0.0) * self.noise()
        sd = settings.start_sd
        if sd is None:
            sd = follower.parameters.sigma / math.sqrt(2 * follower.parameters.alpha)
        return self.leader.position + sd * self.noise()

    def _advance_to(self, time: float) -> None:
        self.scheduler.run_until(time)
        self.running = time < self.settings.duration

    def _implied_rows(self) -> float:
        return self.settings.implied_positions() + self.settings.implied_events(self.raster)


def _starts_and_timetables(settings: HerdScenario) -> dict[str, tuple]:
    given = {name: (one.x, one.y, one.fix_times) for name, one in settings.animals.items()}
    return {name: values for name, values in given.items() if values != (None, None, None)}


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
