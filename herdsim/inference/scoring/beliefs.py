"""The particles' Kalman filters."""

from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.belief import copy_belief
from herdsim.inference.kernel.clock import TIME, set_clock
from herdsim.inference.kernel.events import put
from herdsim.inference.kernel.kalman import run_filter
from herdsim.inference.kernel.layout import ANIMALS, HERD_SWITCH, PACE, SWITCH
from herdsim.inference.scoring.compiled import leaf


class Filters(NamedTuple):
    """Many filters of the same fixes. The first three arrays have a row for each."""

    beliefs: np.ndarray
    states: np.ndarray
    updated: np.ndarray
    tape: np.ndarray  # Of no rows
    fixes: np.ndarray
    theta: np.ndarray
    floor: float


@leaf
def copy_filter(filters: Filters, source: int, target: int) -> None:
    """Make one row the same as another."""
    copy_belief(filters.beliefs[source], filters.beliefs[target])
    for i in range(filters.states.shape[1]):
        filters.states[target, i] = filters.states[source, i]
    for i in range(filters.updated.shape[1]):
        filters.updated[target, i] = filters.updated[source, i]


@leaf
def take_events(
    filters: Filters, row: int, time: float, events: np.ndarray
) -> tuple[complex, float]:
    """Filter events from a time on. Returns the last fix's error, and its variance."""
    belief, states, updated = filters.beliefs[row], filters.states[row], filters.updated[row]
    theta, floor, tape = filters.theta, filters.floor, filters.tape
    pinned = np.bool_(False)  # A plain False would compile the filter anew.
    return run_filter(events, theta, floor, time, belief, states, updated, tape, pinned)[1:]


@leaf
def advance(
    filters: Filters, row: int, low: int, high: int, switches: np.ndarray, events: np.ndarray
) -> tuple[complex, float]:
    """Take fixes[low:high] into a filter, with the switches before them. `events` is scratch.

    Returns:
        The last fix's error, and its variance.
    """
    time = filters.fixes[max(low - 1, 0)].time
    count = switch = 0
    for index in range(low, high):
        while switch < len(switches) and switches[switch].time < filters.fixes[index].time:
            if switches[switch].time >= time:
                events[count], count = switches[switch], count + 1
            switch += 1
        events[count], count = filters.fixes[index], count + 1
    return take_events(filters, row, time, events[:count])


@leaf
def read_clock(
    filters: Filters, row: int, switches: np.ndarray, step: np.void, room: np.ndarray
) -> int:
    """Write a particle's clock for a step into `room`. Returns its number of rows.

    The filter in `row` has taken in the step's fixes, and `switches` are the particle's.
    """
    state, count, times = filters.states[row, -1], 0, room[len(room) // 2 :, TIME]
    for index in range(len(switches)):
        time = switches[index].time
        if switches[index].kind == HERD_SWITCH:
            if (time <= step["start"]) != (time < filters.fixes[max(step["after"] - 1, 0)].time):
                state = 1 - state
            if step["start"] < time < step["end"]:
                times[count], count = time, count + 1
    set_clock(room, filters.theta[PACE], state, times[:count], step["start"], step["start"])
    return count + 1


@leaf
def merge(
    switches: np.ndarray, since: float, walker: int, herd: int, times: np.ndarray, out: np.ndarray
) -> int:
    """Write the switches from `since` on, with a walker's new ones among them. Returns how many."""
    count = old = new = 0
    while old < len(switches) or new < len(times):
        if old == len(switches) or (new < len(times) and times[new] < switches[old].time):
            put(out, count, times[new], ANIMALS + walker, HERD_SWITCH if walker == herd else SWITCH)
            new += 1
        else:
            out[count] = switches[old]
            old += 1
        count += out[count].time >= since
    return count
