"""Proposals for the herd that go by what fixes show of it: how long it travels between each two."""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.layout import RESTING
from herdsim.inference.kernel.proposals import Window, find_within, in_order, surround
from herdsim.inference.kernel.rates import Rates, log_stretch
from herdsim.inference.kernel.warps import stretch_gap

_DROP = 0.25  # The chance of trying to drop a gap's only spell


@leaf
def propose_travel(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    pace: float,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, float]:
    """Change the herd's path in a window that is one gap. `state` and `times` reach beyond it.

    Returns:
        The number of switch times written to `trial`, or -1 if there is nothing to try; and the
        log of the Hastings ratio, all but the likelihood.
    """
    herd, start, end = window.walker, window.start, window.end
    low, high = find_within(times, start, end)
    state, length, added = (state + low) & 1, end - start, 0
    if high == low or (high == low + 2 and rng.random() < _DROP):
        # A lone spell's length is drawn so that it changes the clock by any factor alike.
        least, added = pace if state == RESTING else 1.0, 2 if high == low else -2
        reach = math.log1p(1 / least)
        if added > 0:
            share = least * math.expm1(reach * rng.random())
            trial[low] = start + length * (1 - share) * rng.random()
            trial[low + 1] = trial[low] + length * share
            if not start < trial[low] < trial[low + 1] < end:
                return -1, 0.0
        else:
            share = (times[low + 1] - times[low]) / length
        ratio = 0.5 * added * math.log(_DROP * (least + share) * reach * (1 - share) * length**2)
    else:
        step = math.copysign(2.4 * (0.5 + rng.random()) / math.sqrt(herd), rng.random() - 0.5)
        ratio = stretch_gap(times[low:high], trial[low:high], start, end, math.exp(step))
        if ratio == -math.inf:
            return -1, 0.0
    ratio += log_stretch(rates, herd, state, trial[low : high + added], start, end)
    ratio -= log_stretch(rates, herd, state, times[low:high], start, end)
    return surround(times, low, high, trial, high - low + added), ratio


@inline
def _swap_edge(
    rng: np.random.Generator, times: np.ndarray, edge: float, far: float, trial: np.ndarray
) -> tuple[int, float]:
    """Give a gap the other state at one edge, and the same time in each state.

    Part of the second spell moves to the edge, or the first moves in with the third. `times` are
    the gap's switches from that edge towards the `far` one, and `trial` gets the new ones.

    Returns:
        Their number, or -1 if there is no such spell; and the log of the Jacobian.
    """
    added = 1 if rng.random() < 0.5 else -1
    moved = int(added < 0)  # The switch that begins the spell which is split or joined
    if moved >= len(times):
        return -1, 0.0
    end = times[moved + 1] if moved + 1 < len(times) else far
    for index in range(moved, len(times)):
        trial[index + added] = times[index]
    if added < 0:
        trial[0] -= times[0] - edge
        return len(times) - 1, -math.log(abs(end - trial[0]))
    part = (end - times[0]) * rng.random()
    trial[0], trial[1] = edge + part, times[0] + part
    return len(times) + 1, math.log(abs(end - times[0]))


@leaf
def propose_round(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    start: float,
    end: float,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> int:
    """Give the herd the other state during a round of fixes, from `start` to `end`.

    Collars on one schedule take their fixes a little apart. The brief gaps between them show the
    herd's state, and so hold it in the other moves. The window is the round and the gap on either
    side, in which the herd travels as long as before. `state` and `times` reach beyond it.

    Returns:
        The number of switch times written to `trial`, or -1 if there is nothing to try. They have
        passed a Metropolis test of all but the likelihood, so as to save most of its cost.
    """
    low, high = find_within(times, window.start, window.end)
    middle, later = find_within(times, start, end)
    if middle < later:
        return -1
    room = trial[low : middle + 1]
    before, left = _swap_edge(rng, times[low:middle][::-1], start, window.start, room[::-1])
    if before < 0:
        return -1
    for index in range(before):
        room[index] = room[index + len(room) - before]
    after, right = _swap_edge(rng, times[middle:high], end, window.end, trial[low + before :])
    new, herd, state = trial[low : low + before + after], window.walker, (state + low) & 1
    if after < 0 or not in_order(window, new):
        return -1
    ratio = left + right + log_stretch(rates, herd, state, new, window.start, window.end)
    ratio -= log_stretch(rates, herd, state, times[low:high], window.start, window.end)
    return (
        surround(times, low, high, trial, len(new)) if ratio > -rng.standard_exponential() else -1
    )
