"""Exact continuous-time events, by uniformization.

Each behaviour declares a bound that its rate never exceeds. Candidate events come from one Poisson
clock that ticks at the sum of the bounds. A candidate goes to a behaviour in proportion to its
bound, and is accepted with probability rate / bound, the rate being read at that instant. So a rate
may depend on the time, the place or anything else, with no time step and no error. A loose bound
costs only rejected candidates.
"""

import heapq
import math
import random
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

Rate = Callable[[float], float]
Action = Callable[[float], object]

_ROUNDING = 1 + 1e-12


class RateError(ValueError):
    """A rate was negative, not a number, or above its declared bound."""


@dataclass(eq=False, slots=True)
class Behaviour:
    """Something that happens at a rate.

    Attributes:
        rate: Gives the rate at a time.
        action: Is called with the time of each accepted candidate.
        owner: Whose behaviour it is, for listeners and error messages.
    """

    rate: Rate
    action: Action
    owner: object = None


class Scheduler:
    """Runs behaviours at their rates, and actions at fixed times.

    Where `run_until` stops and starts has no effect on the events.

    Args:
        rng: Seeds the scheduler's own random stream.
        start: The first time.

    Attributes:
        now: The current time.
        listener: If set, is called with (time, behaviour, accepted) for each candidate, before
            its action.
    """

    def __init__(self, rng: np.random.Generator, start: float = 0.0) -> None:
        self.now = start
        self.listener: Callable[[float, Behaviour, bool], object] | None = None
        self._random = random.Random(rng.bytes(16))
        self._bounds: dict[Behaviour, float] = {}
        self._fixed: list[tuple[float, int, Action]] = []
        self._booked = 0
        self._table: list[tuple[Behaviour, float]] = []
        self._edges: list[float] = []
        self._candidate: float | None = None  # None once the bounds have changed.

    def add(self, rate: Rate, action: Action, bound: float, owner: object = None) -> Behaviour:
        """Start a behaviour whose rate never exceeds `bound`."""
        behaviour = Behaviour(rate, action, owner)
        self.set_bound(behaviour, bound)
        return behaviour

    def set_bound(self, behaviour: Behaviour, bound: float) -> None:
        """Change a bound from now on. The next event then costs one pass over all behaviours."""
        if not 0 <= bound < math.inf:
            raise RateError(f"A bound must be finite and not negative, but {bound} was given.")
        if self._bounds.get(behaviour) != bound:
            self._bounds[behaviour] = bound
            self._candidate = None

    def remove(self, behaviour: Behaviour) -> None:
        """Stop a behaviour."""
        del self._bounds[behaviour]
        self._candidate = None

    def at(self, time: float, action: Action) -> None:
        """Call `action(time)` once at a fixed time. Ties run in the order of booking."""
        if not time >= self.now:
            raise ValueError(f"Cannot book an event at {time}: the time is already {self.now}.")
        self._booked += 1
        heapq.heappush(self._fixed, (time, self._booked, action))

    def run_until(self, end: float) -> None:
        """Run every event up to and including `end`.

        Raises:
            RateError: If a rate is found outside its bound.
        """
        if not self.now <= end < math.inf:
            raise ValueError(f"Cannot run until {end}: the time is {self.now}.")
        fixed = self._fixed
        while True:
            candidate = self._candidate
            if candidate is None:
                candidate = self._restart_clock()
            if fixed and fixed[0][0] <= candidate and fixed[0][0] <= end:
                self.now, _, action = heapq.heappop(fixed)
                action(self.now)
            elif candidate <= end:
                self._try_candidate(candidate)
            else:
                self.now = end
                return

    def _restart_clock(self) -> float:
        """Waiting times have no memory, so a fresh draw at the new total rate is exact."""
        self._table = [entry for entry in self._bounds.items() if entry[1] > 0]
        self._edges = list(accumulate(bound for _, bound in self._table))
        wait = self._random.expovariate(self._edges[-1]) if self._table else math.inf
        self._candidate = self.now + wait
        return self._candidate

    def _try_candidate(self, time: float) -> None:
        uniform, edges = self._random.random, self._edges
        total = edges[-1]
        self.now = time
        self._candidate = time - math.log(1.0 - uniform()) / total
        behaviour, bound = self._table[bisect_right(edges, uniform() * total, 0, len(edges) - 1)]
        rate = behaviour.rate(time)
        if not 0 <= rate <= bound * _ROUNDING:
            name = getattr(behaviour.rate, "__qualname__", "a behaviour")
            raise RateError(
                f"At time {time:g}, {name} gave the rate {rate:g}, which is not between 0 and its "
                f"declared bound of {bound:g}. Declare a bound that the rate never exceeds."
            )
        accepted = uniform() * bound < rate
        if self.listener is not None:
            self.listener(time, behaviour, accepted)
        if accepted:
            behaviour.action(time)
