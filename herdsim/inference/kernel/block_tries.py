"""Metropolis steps for the paths within one block of time, with the leader integrated out.

Each takes and returns the number of the block's events and their log likelihood, and weighs that
likelihood by a power, which is 1 but in a melt.
"""

from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.events import put
from herdsim.inference.kernel.group_moves import survey, swap_groups
from herdsim.inference.kernel.kalman import run_filter
from herdsim.inference.kernel.layout import ANIMALS, ENTER, SWITCH, Study
from herdsim.inference.kernel.proposals import ROOM, Window, propose
from herdsim.inference.kernel.rates import Rates, log_stretch
from herdsim.inference.kernel.vectors import blend

Current = tuple[int, float]


class Block(NamedTuple):
    """A block, and room to work on it."""

    start: float
    end: float
    theta: np.ndarray
    events: np.ndarray  # Rows for the present events, those proposed, and those before a melt
    times: np.ndarray  # For one animal's present switch times, and those proposed
    states: np.ndarray  # For the walkers' states at the start, in the filter, and before a melt
    beliefs: np.ndarray  # For the belief at the start, and in the filter
    updated: np.ndarray
    tape: np.ndarray
    around: np.ndarray


@leaf
def likelihood(study: Study, block: Block, events: np.ndarray) -> float:
    """The log density of the fixes among these events, and of the state at the closing cut."""
    initial, belief, states = block.beliefs[0], block.beliefs[1], block.states[1]
    for i in range(len(belief)):
        blend(belief[i], 1.0, initial[i], 0.0, initial[i], 0)
    copy(block.states[0], states)
    block.updated[:] = 0.0
    theta, start, updated, pinned = block.theta, block.start, block.updated, np.bool_(True)
    return run_filter(
        events, theta, study.floor, start, belief, states, updated, block.tape, pinned
    )


@leaf
def log_switches(rates: Rates, block: Block, events: np.ndarray) -> float:
    """The log density of the switches among these events."""
    total, states, since, switch = 0.0, block.states[1], block.updated, block.tape[0]
    copy(block.states[0], states)
    since[:] = block.start
    for index in range(len(events)):
        event = events[index]
        animal = event.slot - ANIMALS
        if animal >= 0:
            if event.kind != ENTER:
                switch[0], count = event.time, int(event.kind == SWITCH)
                state, start = states[animal], since[animal]
                total += log_stretch(rates, animal, state, switch[:count], start, event.time)
                states[animal] ^= count
            since[animal] = event.time
    return total


@inline
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Copy an array to the start of another."""
    for index in range(len(source)):
        target[index] = source[index]


@inline
def _replace(events: np.ndarray, slot: int, times: np.ndarray, changed: np.ndarray) -> int:
    """Copy a block's events with new switch times for one slot. Returns their number."""
    size = switch = 0
    for index in range(len(events)):
        event = events[index]
        while switch < len(times) and times[switch] < event.time:
            put(changed, size, times[switch], slot, SWITCH)
            size, switch = size + 1, switch + 1
        if event.slot != slot or event.kind != SWITCH:
            changed[size], size = event, size + 1
    return size


@leaf
def try_path(
    rng: np.random.Generator,
    study: Study,
    rates: Rates,
    block: Block,
    current: Current,
    walker: int,
    tries: int,
    power: float,
) -> Current:
    """Propose changes to one animal's path."""
    (count, now), states, own = current, block.states[0], 0
    events, changed, times, trial = block.events[0], block.events[1], block.times[0], block.times[1]
    slot = ANIMALS + walker
    low, high = max(block.start, study.start[walker]), min(block.end, study.end[walker])
    open_end = study.end[walker] < block.end or block.end == study.end[-1]
    window = Window(walker, low, high, low == study.start[walker], open_end, study.interval)
    for index in range(count):
        if events[index].slot == slot and events[index].kind == SWITCH:
            times[own], own = events[index].time, own + 1
    for _ in range(tries * (low < high)):
        state = states[walker]
        new_state, new_own, ratio = propose(rng, rates, window, state, times[:own], trial)
        if new_own < 0 or count - own + new_own + ROOM > len(events):
            continue
        new_count = _replace(events[:count], slot, trial[:new_own], changed)
        states[walker] = new_state
        then = likelihood(study, block, changed[:new_count])
        if ratio + power * (then - now) > -rng.standard_exponential():
            now, count, own = then, new_count, new_own
            copy(changed[:count], events)
            copy(trial[:own], times)
        else:
            states[walker] = state
    return count, now


@leaf
def try_swaps(
    rng: np.random.Generator,
    study: Study,
    rates: Rates,
    block: Block,
    current: Current,
    pivot: float,
    tries: int,
    power: float,
) -> Current:
    """Propose swaps of the animals that are with the leader at the time of a fix."""
    (count, now), start, end, states = current, block.start, block.end, block.states[0]
    events, changed, around = block.events[0], block.events[1], block.around
    if not (tries and (start < pivot < end or pivot == end == study.end[-1])):
        return current
    log_path = log_switches(rates, block, events[:count])
    survey(events[:count], states, pivot, around)
    for _ in range(tries):
        new_count, ratio = swap_groups(
            rng, study, rates, events[:count], start, pivot, end, around, changed
        )
        if new_count < 0 or new_count + ROOM + 2 * len(states) > len(events):
            continue
        new_path = log_switches(rates, block, changed[:new_count])
        then = likelihood(study, block, changed[:new_count])
        if ratio + new_path - log_path + power * (then - now) > -rng.standard_exponential():
            now, count, log_path = then, new_count, new_path
            copy(changed[:count], events)
            survey(events[:count], states, pivot, around)
    return count, now
