"""Proposals of a stretch of one walker's path, with their importance weights.

Every walker is taken to begin in state 0, and one that begins in state 1 to switch at that very
moment. Its first state is then drawn as late as the rest of its first stretch.
"""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.rates import LOG_FIRST, Rates, log_stretch, rate_at
from herdsim.inference.scoring.compiled import leaf, part

_LEAST = 0.5  # Further switches are proposed at least so often in a stretch, however rare they are.
_REFRESH = 1.0  # Hours after which a proposal looks again at a rate that varies


class Stretch(NamedTuple):
    """Part of a walker's path. An animal's times are on the herd's clock."""

    walker: int
    start: float
    end: float
    opening: bool  # Whether the path starts here


@leaf
def log_prior(rates: Rates, stretch: Stretch, state: int, times: np.ndarray) -> float:
    """The log density of switching at just these times in the stretch."""
    total, (walker, start, end, opening) = 0.0, stretch
    if opening:
        state = 1 if len(times) and times[0] == start else 0
        total, times = rates.own[walker, LOG_FIRST, state], times[state:]
    return total + log_stretch(rates, walker, state, times, start, end)


@part
def draw_switches(
    rng: np.random.Generator,
    rates: Rates,
    stretch: Stretch,
    state: int,
    exposure: float,
    uniform: float,
    times: np.ndarray,
    used: int,
) -> tuple[np.ndarray, int, float]:
    """Draw a stretch with at least one switch.

    Args:
        rng: The generator.
        rates: The model's rates.
        stretch: What is drawn.
        state: Its state at the start.
        exposure: The integral over the stretch of the rate of leaving that state.
        uniform: Sets the first switch, so that the caller can spread those evenly.
        times: Takes the switch times,
        used: after this many that it holds already.

    Returns:
        `times` or a longer copy, how many it now holds, and the log density of the proposal.
    """
    walker, time, end, opening = stretch
    length = end - time
    density = math.log(0.5) if opening else 0.0
    if not opening or uniform >= 0.5:
        uniform = 2 * uniform - 1 if opening else uniform
        chance = -math.expm1(-exposure)
        spent = -math.log1p(-uniform * chance)
        time += length * spent / exposure
        density += math.log(exposure / (length * chance)) - spent
    switched = True
    while time < end:
        if switched:
            if used == len(times):
                full, times = times, np.empty(2 * used)
                for index in range(used):
                    times[index] = full[index]
            times[used], used, state = time, used + 1, 1 - state
        until = min(end, time + _REFRESH) if walker < rates.varying else end
        rate = max(rate_at(rates, walker, state, 0.5 * (time + until)), _LEAST / length)
        wait = rng.standard_exponential() / rate
        switched = time + wait < until
        density += math.log(rate) - rate * wait if switched else -rate * (until - time)
        time = time + wait if switched else until
    return times, used, density
