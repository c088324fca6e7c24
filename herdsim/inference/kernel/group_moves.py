"""A proposal that changes several animals' paths at once, within a block.

When a herd is found in two parts, the leader may have dropped off either one and gone on with the
other. No likely chain of single changes leads from one of those stories to the other.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.events import put
from herdsim.inference.kernel.layout import ANIMALS, FIX, INDEPENDENT, RHO, SWITCH, Study
from herdsim.inference.kernel.rates import Rates, rate_at

NO_MOVE = (-1, 0.0)
_USUAL = 0.85  # How often a swap adds and removes whole excursions, rather than parts of them


@inline
def _insert(events: np.ndarray, count: int, time: float, slot: int) -> int:
    index = count
    while index and events[index - 1].time > time:
        events[index] = events[index - 1]
        index -= 1
    put(events, index, time, slot, SWITCH)
    return count + 1


@leaf
def choose_pivot(
    rng: np.random.Generator, theta: np.ndarray, study: Study, block: np.ndarray, end: float
) -> tuple[float, float]:
    """The time of a random fix, and how much it needs swaps, from 0 to 1.

    The need grows with the distance between animals then, next to the leader's usual step.
    """
    seen, pivot, place, furthest = 0, end, 0j, 0.0
    for index in range(len(block)):
        event = block[index]
        if event.kind == FIX and (event.time < end or end == study.end[-1]):
            seen += 1
            if rng.random() * seen < 1:
                pivot, place = event.time, event.place
    for index in range(len(block) if seen else 0):
        event = block[index]
        if event.kind == FIX and abs(event.time - pivot) < 0.5 * study.interval:
            furthest = max(furthest, abs(event.place - place))
    return pivot, min(1.0, furthest / (2 * theta[RHO] * math.sqrt(study.interval)))


@leaf
def survey(block: np.ndarray, states: np.ndarray, pivot: float, around: np.ndarray) -> None:
    """Write each animal's state at the pivot, and the indices of its switches around it, or -1."""
    state, earlier, last, upcoming = around[0], around[1], around[2], around[3]
    for animal in range(len(state)):
        state[animal], earlier[animal], last[animal], upcoming[animal] = states[animal], -1, -1, -1
    for index in range(len(block)):
        animal = block[index].slot - ANIMALS
        if block[index].kind == SWITCH and block[index].time < pivot:
            state[animal], earlier[animal], last[animal] = 1 - state[animal], last[animal], index
        elif block[index].kind == SWITCH and upcoming[animal] < 0:
            upcoming[animal] = index


@inline
def swap_groups(
    rng: np.random.Generator,
    study: Study,
    rates: Rates,
    block: np.ndarray,
    start: float,
    pivot: float,
    end: float,
    around: np.ndarray,
    changed: np.ndarray,
) -> tuple[int, float]:
    """Those that left at about one time stay until the pivot, and those that stayed leave instead.

    Each one's old path takes over again after the pivot, at its next switch or at a new one.
    `around` comes from `survey`.

    Returns:
        The number of events written to `changed`, or -1; and the log ratio of the proposals.
    """
    animals = around.shape[1]
    state, earlier, last, upcoming = around[0], around[1], around[2], around[3]
    anchor = int(rng.random() * animals)
    if state[anchor] != INDEPENDENT or last[anchor] < 0:
        return NO_MOVE
    reach = 0.2 * study.interval * (0.2 + 0.8 * rng.random()) ** 2
    low = block[last[anchor]].time - 2 * reach * rng.random()
    high = low + 2 * reach
    if low <= start or high >= pivot:
        return NO_MOVE

    for index in range(len(block)):
        changed[index] = block[index]
    added, ratio, leaving, staying = len(block), 0.0, 0, 0
    for animal in range(animals):
        away = state[animal] == INDEPENDENT
        joined = earlier[animal] if away else last[animal]
        since = block[joined].time if joined >= 0 else study.start[animal]
        chosen = since < low and pivot <= study.end[animal]
        if away:
            chosen = chosen and last[animal] >= 0 and low <= block[last[animal]].time <= high
        if not chosen:
            if animal == anchor:
                return NO_MOVE
            continue
        if away:
            changed[last[animal]].slot = -1
            ratio, staying = ratio - math.log(2 * reach), staying + 1
        else:
            put(changed, added, low + 2 * reach * rng.random(), ANIMALS + animal, SWITCH)
            ratio, leaving, added = ratio + math.log(2 * reach), leaving + 1, added + 1
        if study.end[animal] == pivot:
            continue
        usual = rng.random() < _USUAL
        back = rate_at(rates, animal, INDEPENDENT, pivot)
        wait = 1 / (back + 1 / study.interval) if usual else reach
        until = min(end, study.end[animal])
        until = block[upcoming[animal]].time if upcoming[animal] >= 0 else until
        if away == usual:
            if upcoming[animal] < 0:
                return NO_MOVE
            changed[upcoming[animal]].slot = -1
            ratio -= math.log(wait) + (until - pivot) / wait
        else:
            time = pivot + wait * rng.standard_exponential()
            if time >= until:
                return NO_MOVE
            put(changed, added, time, ANIMALS + animal, SWITCH)
            ratio, added = ratio + math.log(wait) + (time - pivot) / wait, added + 1
    if leaving == 0:
        return NO_MOVE
    count = 0
    for index in range(added):
        event = changed[index]
        if index >= len(block):
            count = _insert(changed, count, event.time, event.slot)
        elif event.slot >= 0:
            changed[count], count = event, count + 1
    return count, ratio + math.log(leaving / staying)
