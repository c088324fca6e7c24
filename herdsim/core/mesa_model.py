"""A Mesa model whose time is that of the exact scheduler, on Mesa 3.3 and 3.5 alike."""

import heapq
import math
import warnings
from typing import Any, ClassVar

import mesa
import numpy as np

from herdsim.scheduler import Scheduler

Seed = int | np.random.Generator | None


class MesaModel(mesa.Model):
    """Mesa's `time`, `run_until`, `run_for` and events, and herdsim's `clock` and `advance`.

    Attributes:
        streams: The names of the model's random streams, each of which comes from the seed.
        rngs: Those streams, by name. Draws from one never alter another.
        seed: The seed, which a Generator is asked for and which is otherwise fresh.
        scheduler: Runs all that happens.
    """

    streams: ClassVar[tuple[str, ...]] = ("switching", "motion", "collars", "changes")

    def __init__(self, *, rng: Seed = None) -> None:
        seed = _as_seed(rng)
        root = np.random.default_rng(seed)
        self.rngs = dict(zip(self.streams, root.spawn(len(self.streams)), strict=True))
        self.scheduler = Scheduler(self.rngs["switching"])
        super().__init__(rng=seed)
        self.rng = root
        self.seed = seed
        self.step = self._step_an_hour  # type: ignore[method-assign]
        self._event_list = _MesaEvents(self.scheduler)
        self._agents_made = 0
        self._advancing = False

    @property
    def clock(self) -> float:
        """The time, in hours. Mesa's `time` is the same."""
        return self.scheduler.now

    @property
    def _time(self) -> float:
        """Where Mesa 3.5 keeps its observable `time`."""
        return self.scheduler.now

    @_time.setter
    def _time(self, time: float) -> None:
        self.scheduler.run_until(time)

    if not hasattr(mesa.Model, "time"):
        time = _time

    def step(self) -> None:
        """Advance by one hour, and then collect data.

        If a subclass adds to this, that is done at every whole hour, however the model is run.
        """
        self.datacollector.collect(self)

    def advance(self, hours: float) -> None:
        """Advance by any span. Where a run is cut into advances has no effect on its events."""
        self._advance_to(self.clock + hours)

    def run_for(self, duration: float) -> None:
        """As `advance`, with a step at each whole hour."""
        self.run_until(self.clock + duration)

    def run_until(self, end_time: float) -> None:
        """Advance to a time, with a step at each whole hour."""
        if end_time < self.clock:
            message = f"Cannot run until {end_time}: the time is {self.clock}."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            self._advance_to(end_time, stepping=True)

    def register_agent(self, agent: mesa.Agent) -> None:
        """Add an agent. Mesa calls this as the agent is made."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)  # There Mesa 3.3 keeps every model alive.
        self._agents_made += 1
        agent.unique_id = self._agents_made
        super().register_agent(agent)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        """Take an agent out, and stop its behaviours. An agent's `remove` calls this."""
        super().deregister_agent(agent)
        self.scheduler.retire(agent)

    def _advance_to(self, end: float, stepping: bool = False) -> None:
        if stepping or type(self).step is not MesaModel.step:
            for hour in range(math.floor(self.clock) + 1, math.floor(end) + 1):
                self._move_time(hour)
                was_running = self.running
                self._take_step()
                if was_running and not self.running:  # The model has stopped itself.
                    return
        self._move_time(end)

    def _step_an_hour(self) -> None:
        self._move_time(self.clock + 1)
        self._take_step()

    def _take_step(self) -> None:
        self.steps += 1
        self._advancing = True
        try:
            type(self).step(self)
        finally:
            self._advancing = False

    def _move_time(self, end: float) -> None:
        if self._advancing:
            raise RuntimeError("A model cannot be advanced from inside its own step or event.")
        self._advancing = True
        try:
            self.time = float(end)
        finally:
            self._advancing = False


class _MesaEvents:
    """Stands in for the event list of Mesa 3.5, so that its events run among the scheduler's."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._events: list[Any] = []

    def add_event(self, event: Any) -> None:
        heapq.heappush(self._events, event)  # Mesa orders them by time and then by priority.
        self._scheduler.at(float(event.time), self._run_next)

    def _run_next(self, time: float) -> None:
        heapq.heappop(self._events).execute()


def _as_seed(rng: Any) -> int:
    """A Generator gives a draw, as its state has no part in the streams that it would spawn."""
    return int(
        rng
        if isinstance(rng, int | float | np.number)
        else np.random.default_rng(rng).integers(2**63)
    )
