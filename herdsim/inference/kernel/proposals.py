"""Proposals for one walker's path within a window of time."""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.rates import BASE, LOG_FIRST, Rates, log_stretch, rate_at

ROOM = 24  # The most switches that one proposal may take out or put in
NOTHING = (0, -1, 0.0)


class Window(NamedTuple):
    """Part of a walker's path. The state at an end stays as it is, unless the path ends there."""

    walker: int
    start: float
    end: float
    open_start: bool
    open_end: bool
    interval: float  # The usual time between fixes, which sets the size of steps


@leaf
def propose(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, int, float]:
    """Propose a change to the path that starts the window in `state` and switches at `times`.

    Returns:
        The new state at the start; the number of switch times written to `trial`, or -1 if there
        is nothing to try; and the log of the Hastings ratio, all but the likelihood.
    """
    kind = rng.random()
    if kind < 0.4:
        new_state, count, ratio = _shift(rng, window, state, times, trial)
    elif kind < 0.75:
        new_state, count, ratio = _add_or_drop(rng, rates, window, state, times, trial)
    else:
        new_state, count, ratio = _redraw(rng, rates, window, state, times, trial)
    if count >= 0:
        walker, start, end = window.walker, window.start, window.end
        ratio += log_stretch(rates, walker, new_state, trial[:count], start, end)
        ratio -= log_stretch(rates, walker, state, times, start, end)
        ratio += rates.own[walker, LOG_FIRST, new_state] - rates.own[walker, LOG_FIRST, state]
    return new_state, count, ratio


@inline
def propose_within(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, int, float]:
    """As `propose`, for a path that may reach beyond the window."""
    low, high = find_within(times, window.start, window.end)
    first, count, ratio = propose(
        rng, rates, window, (state + low) & 1, times[low:high], trial[low:]
    )
    if count < 0:
        return NOTHING
    return (first + low) & 1, surround(times, low, high, trial, count), ratio


@inline
def find_within(times: np.ndarray, start: float, end: float) -> tuple[int, int]:
    """The slice of increasing times that lie between two others."""
    low = high = 0
    for time in times:
        low, high = low + (time < start), high + (time < end)
    return low, high


@inline
def surround(times: np.ndarray, low: int, high: int, trial: np.ndarray, count: int) -> int:
    """Complete a trial that has `count` times in place of times[low:high]. Returns its length."""
    for index in range(low):
        trial[index] = times[index]
    for index in range(high, len(times)):
        trial[index + low + count - high] = times[index]
    return len(times) + low + count - high


@inline
def _shift(
    rng: np.random.Generator, window: Window, state: int, times: np.ndarray, trial: np.ndarray
) -> tuple[int, int, float]:
    """Move one switch, or two neighbours together, round the gap between the next ones."""
    count = len(times)
    low = int(rng.random() * count)
    high = low + (2 if rng.random() < 0.25 else 1)
    if high > count:
        return NOTHING
    least = (times[low - 1] if low else window.start) - times[low]
    most = (times[high] if high < count else window.end) - times[high - 1]
    step = 4 * (most - least) * (rng.random() - 0.5) ** 3
    step += (most - least) * (int(step <= least) - int(step >= most))
    for index in range(count):
        trial[index] = times[index] + (step if low <= index < high else 0.0)
    return (state, count, 0.0) if in_order(window, trial[:count]) else NOTHING


@inline
def in_order(window: Window, times: np.ndarray) -> bool:
    """Whether the times increase, within the window."""
    last, good = window.start, True
    for time in times:
        last, good = time, good & (last < time)
    return good and last < window.end


@inline
def _add_or_drop(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, int, float]:
    """Put a short spell of the other state in at a random time, or take any spell out."""
    count, length, adding = len(times), window.end - window.start, rng.random() < 0.5
    low = 0
    if adding:
        time = window.start + length * rng.random()
        for earlier in times:
            low += earlier < time
    elif count >= 2:
        low = int(rng.random() * (count - 1))
    else:
        return NOTHING
    rate = rates.own[window.walker, BASE, (state + low + 1) & 1] + 5 / window.interval
    if not adding:
        for index in range(count - 2):
            trial[index] = times[index + 2 * (index >= low)]
        lasted = times[low + 1] - times[low]
        return state, count - 2, math.log(rate * (count - 1) / length) - rate * lasted
    for index in range(count):
        trial[index + 2 * (index >= low)] = times[index]
    wait = rng.standard_exponential()
    trial[low], trial[low + 1] = time, time + wait / rate
    if not in_order(window, trial[: count + 2]):
        return NOTHING
    return state, count + 2, wait - math.log(rate * (count + 1) / length)


@inline
def _redraw(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, int, float]:
    """Redraw a random stretch by uniformization, given the states at its ends.

    The rates are the model's at the middle of the stretch, raised where they would seldom give
    anything new. The bound follows from them, so it cuts nothing off the posterior.
    """
    middle = window.start + (window.end - window.start) * rng.random()
    leave = rate_at(rates, window.walker, 0, middle)
    back = rate_at(rates, window.walker, 1, middle)
    reach = min((window.end - window.start) * rng.random(), 3 / max(leave, back))
    start, end = max(window.start, middle - reach), min(window.end, middle + reach)
    if not start < end:
        return NOTHING
    least = 0.6 / (end - start)
    leaving = (max(leave, least), max(back, least))
    bound = max(leaving)
    low = 0
    while low < len(times) and times[low] < start:
        trial[low] = times[low]
        low += 1
    high = low
    while high < len(times) and times[high] < end:
        high += 1
    if high - low > ROOM:
        return NOTHING
    first, last = (state + low) % 2, (state + high) % 2
    open_start = window.open_start and start == window.start
    open_end = window.open_end and end == window.end
    for _ in range(4):  # Failing as often from either side, this needs no correction.
        new_first = int(rng.random() < 0.5) if open_start else first
        now, count, time = new_first, low, start + rng.standard_exponential() / bound
        while time < end and count <= low + ROOM:
            if leaving[now] == bound or rng.random() * bound < leaving[now]:
                trial[count], count, now = time, count + 1, 1 - now
            time += rng.standard_exponential() / bound
        if count <= low + ROOM and (open_end or now == last):
            break
    else:
        return NOTHING
    if count == high == low and new_first == first:
        return NOTHING
    product, exposure = _density(leaving, first, times[low:high], start, end)
    new_product, new_exposure = _density(leaving, new_first, trial[low:count], start, end)
    for index in range(high, len(times)):
        trial[count], count = times[index], count + 1
    ratio = math.log(product / new_product) + new_exposure - exposure
    return (new_first if open_start else state), count, ratio


@inline
def _density(
    leaving: tuple[float, float], state: int, times: np.ndarray, start: float, end: float
) -> tuple[float, float]:
    """The density of a path at these rates is product * exp(-exposure)."""
    product, exposure = 1.0, 0.0
    for time in times:
        product *= leaving[state]
        exposure += leaving[state] * (time - start)
        start, state = time, 1 - state
    return product, exposure + leaving[state] * (end - start)
