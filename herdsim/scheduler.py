"""Exact continuous-time events, by uniformization.

Each behaviour declares a bound that its rate never exceeds. Candidate events come from one Poisson
clock that ticks at the sum of the bounds. A candidate goes to a behaviour in proportion to its
bound, and is accepted with probability rate / bound, the rate being read at that instant. So a rate
may depend on the time, the place or anything else, with no time step and no error. A loose bound
costs only rejected candidates.
"""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from herdsim.errors import InputError, is_users, where

Rate = Callable[[float], float]
Action = Callable[[float], object]

_ROUNDING = 1 + 1e-12
_FIRST_BLOCK, _LARGEST_BLOCK = 32, 512


class RateError(InputError):
    """A rate was negative, not a number, or above its declared bound."""


@dataclass(eq=False, slots=True)
class Behaviour:
    """Something that happens at a rate.

    Attributes:
        rate: Gives the rate at a time.
        action: Is called with the time of each accepted candidate.
        owner: Whose behaviour it is. It stops when its owner is removed.
    """

    rate: Rate
    action: Action
    owner: object = None


# Time, behaviour, bound, and the level that the rate must exceed.
_Candidate = tuple[float, Behaviour, float, float]
_NOTHING = Behaviour(float, float)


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
        self._rng = np.random.default_rng(rng.integers(2**63, size=2))
        self._bounds: dict[Behaviour, float] = {}
        self._fixed: list[tuple[float, int, Action]] = []
        self._booked = 0
        self._retired: list[object] = []
        self._forget_candidates()

    @property
    def candidate_rate(self) -> float:
        """The rate at which candidates come: the sum of the bounds."""
        return sum(self._bounds.values())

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
            self._forget_candidates()

    def remove(self, behaviour: Behaviour) -> None:
        """Stop a behaviour."""
        self._bounds.pop(behaviour, None)
        self._forget_candidates()

    def retire(self, owner: object) -> None:
        """Stop all of an owner's behaviours, and any of its methods that are booked."""
        self._retired.append(owner)
        self._forget_candidates()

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
        fixed, next_fixed = self._fixed, heapq.heappop
        while True:
            upcoming = self._upcoming or self._draw_candidates()
            time, behaviour, bound, level = upcoming[-1]
            if fixed and time >= fixed[0][0] <= end:
                self.now, _, action = next_fixed(fixed)
                action(self.now)
                continue
            if time > end:
                self.now = end
                return
            del upcoming[-1]
            self.now = time
            rate = behaviour.rate(time)
            if not (0.0 <= rate <= bound or bound < rate <= bound * _ROUNDING):
                raise RateError(_describe_breach(behaviour, time, rate, bound))
            if self.listener is not None:
                self.listener(time, behaviour, level < rate)
            if level < rate:
                behaviour.action(time)

    def _forget_candidates(self) -> None:
        """Waiting times have no memory, so drawing afresh under new bounds is exact."""
        self._upcoming: list[_Candidate] = []
        self._table: tuple[list[Behaviour], np.ndarray, np.ndarray] | None = None
        self._block = _FIRST_BLOCK

    def _draw_candidates(self) -> list[_Candidate]:
        """The next candidates, last first. Blocks grow for as long as the bounds hold."""
        if self._retired:
            self._drop_retired()
        if self._table is None:
            bounds = np.array(list(self._bounds.values()), dtype=float)
            # A list, as the garbage collector cannot see a cycle through an array of objects.
            self._table = list(self._bounds), bounds, bounds.cumsum()
        behaviours, bounds, edges = self._table
        if not (edges.size and edges[-1]):
            self._upcoming = [(math.inf, _NOTHING, 0.0, 0.0)]
            return self._upcoming
        size, self._block = self._block, min(2 * self._block, _LARGEST_BLOCK)
        times = self.now + self._rng.exponential(1 / float(edges[-1]), size).cumsum()
        # A draw in (0, total] can fall neither past the end nor on a bound of zero.
        chosen = edges.searchsorted((1 - self._rng.random(size)) * edges[-1])
        levels = self._rng.random(size) * bounds[chosen]
        whose = itemgetter(*chosen.tolist())(behaviours)
        columns = (times.tolist(), whose, bounds[chosen].tolist(), levels.tolist())
        self._upcoming = list(zip(*columns, strict=True))
        self._upcoming.reverse()
        return self._upcoming

    def _drop_retired(self) -> None:
        """One pass serves all the owners that have left since the last event."""
        gone = set(map(id, self._retired))
        self._bounds = {one: top for one, top in self._bounds.items() if id(one.owner) not in gone}
        self._fixed[:] = sorted(
            (time, number, action)
            for time, number, action in self._fixed
            if id(getattr(action, "__self__", None)) not in gone
        )
        self._retired.clear()


def _describe_breach(behaviour: Behaviour, time: float, rate: float, bound: float) -> str:
    code = getattr(behaviour.rate, "__code__", None)
    owned = behaviour.owner is not None and not (code and is_users(code.co_filename))
    whose = f"a behaviour of {where(type(behaviour.owner))}" if owned else where(behaviour.rate)
    return (
        f"At time {time:g}, {whose} had the rate {rate:g}, which is not between 0 and its "
        f"declared bound of {bound:g}. Declare a bound that the rate never exceeds."
    )
