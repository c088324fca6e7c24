"""Update paths within blocks of time, with the leader integrated out.

The whole hidden state is drawn at a few random cuts. Given those, the blocks between are
independent, and the filter over one block is its exact likelihood. A proposal costs far more than
a solo move, but it need not suit the leader's present path, and it can change the herd's rest.
"""

import numpy as np

from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.events import paths_of, put
from herdsim.inference.kernel.group_moves import choose_pivot, log_block, survey, swap_groups
from herdsim.inference.kernel.kalman import GAIN, begin, belief_shape, run_filter
from herdsim.inference.kernel.layout import (
    ANIMALS,
    CUT,
    EVENT,
    FIX,
    HERD_SWITCH,
    SWITCH,
    Paths,
    Study,
)
from herdsim.inference.kernel.proposals import ROOM, Window, propose
from herdsim.inference.kernel.rates import Rates
from herdsim.inference.kernel.vectors import blend

_FOCUS = 0.1  # For each fix of the study, the times in focus share this many pivots' swaps.


@kernel
def draw_cuts(rng: np.random.Generator, study: Study) -> np.ndarray:
    """Times of fixes, two or three usual intervals apart."""
    cuts, count = np.empty(len(study.fixes)), 0
    due = study.start[-1] + study.interval * (0.5 + 2.5 * rng.random())
    for index in range(len(study.fixes)):
        time = study.fixes[index].time
        if due <= time < study.end[-1] - 0.5 * study.interval:
            cuts[count], count = time, count + 1
            due = time + study.interval * (1.5 + 1.5 * rng.random())
    return cuts[:count]


@leaf
def _replace(
    block: np.ndarray, slot: int, kind: int, times: np.ndarray, changed: np.ndarray
) -> int:
    """Copy a block's events with new switch times for one slot. Returns their number."""
    size = switch = 0
    for index in range(len(block)):
        event = block[index]
        while switch < len(times) and times[switch] < event.time:
            put(changed, size, times[switch], slot, kind)
            size, switch = size + 1, switch + 1
        if event.slot != slot or event.kind != kind:
            changed[size], size = event, size + 1
    return size


@kernel
def update_blocks(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    rates: Rates,
    paths: Paths,
    events: np.ndarray,
    animal_tries: int,
    herd_tries: int,
    swaps: int,
) -> Paths:
    """Make so many proposals of each kind in each block. The cuts must hold a fresh draw."""
    animals = len(paths.first) - 1
    size = ANIMALS + animals
    room = len(events) + ROOM * (animals * animal_tries + herd_tries + 1) + 50 * animals
    initial, belief = np.empty(belief_shape(animals)), np.empty(belief_shape(animals))
    tape, updated = np.empty((1, GAIN + belief.shape[1])), np.empty(animals)
    block, changed = np.empty(room, EVENT), np.empty(room, EVENT)
    times, trial = np.empty(room), np.empty(room)
    first, states, moving = paths.first.copy(), paths.first.copy(), paths.first.copy()
    switches, written = np.empty(len(paths.times) + ROOM, EVENT), 0
    around = np.empty((4, animals), np.int64)
    begin(initial, theta, study)
    start, read = study.start[animals], 0

    def likelihood(of: np.ndarray) -> float:
        for i in range(size):
            blend(belief[i], 1.0, initial[i], 0.0, initial[i], 0)
        for i in range(animals + 1):
            moving[i] = states[i]
        updated[:] = 0.0
        pinned = np.bool_(True)
        return run_filter(of, theta, study.floor, start, belief, moving, updated, tape, pinned)

    while read < len(events):
        count, end = 0, study.end[animals]
        while read < len(events):
            event = events[read]
            if end < study.end[animals] and not (event.kind == CUT and event.time == end):
                break
            if event.kind == CUT:
                end = event.time
            if event.kind != FIX or event.time > start or start == study.start[animals]:
                block[count], count = event, count + 1  # A fix at the last cut says nothing more.
            read += 1
        now = likelihood(block[:count])
        for walker in range(animals + 1):
            slot, kind = ANIMALS + walker, SWITCH if walker < animals else HERD_SWITCH
            low, high = max(start, study.start[walker]), min(end, study.end[walker])
            open_start = low == study.start[walker]
            open_end = study.end[walker] < end or end == study.end[animals]
            window = Window(walker, low, high, open_start, open_end, study.interval)
            own = 0
            for index in range(count):
                if block[index].slot == slot and block[index].kind == kind:
                    times[own], own = block[index].time, own + 1
            for _ in range((animal_tries if walker < animals else herd_tries) * (low < high)):
                state = states[walker]
                new_state, new_own, ratio = propose(rng, rates, window, state, times[:own], trial)
                if new_own < 0:
                    continue
                new_count = _replace(block[:count], slot, kind, trial[:new_own], changed)
                states[walker] = new_state
                then = likelihood(changed[:new_count])
                if ratio + then - now > -rng.standard_exponential():
                    now, count, own = then, new_count, new_own
                    for index in range(count):
                        block[index] = changed[index]
                    for index in range(own):
                        times[index] = trial[index]
                else:
                    states[walker] = state
            if open_start:
                first[walker] = states[walker]

        log_path = log_block(rates, study, block[:count], states, start, end)
        for number in range(-1, len(study.focus) if swaps else -1):
            if number < 0:
                pivot, need = choose_pivot(rng, theta, study, block[:count], end)
            else:
                pivot, need = study.focus[number], _FOCUS * len(study.fixes) / len(study.focus)
            if not (start < pivot < end or pivot == end == study.end[animals]):
                continue
            survey(block[:count], states, pivot, around)
            for _ in range(int(swaps * need + rng.random())):
                new_count, ratio = swap_groups(
                    rng, study, rates, block[:count], start, pivot, end, around, changed
                )
                if new_count < 0 or new_count + 2 * animals > room:
                    continue
                new_path = log_block(rates, study, changed[:new_count], states, start, end)
                then = likelihood(changed[:new_count])
                if ratio + new_path - log_path + then - now > -rng.standard_exponential():
                    now, count, log_path = then, new_count, new_path
                    for index in range(count):
                        block[index] = changed[index]
                    survey(block[:count], states, pivot, around)

        if written + count > len(switches):
            more = np.empty(2 * (written + count), EVENT)
            for index in range(written):
                more[index] = switches[index]
            switches = more
        initial[:] = 0.0
        for index in range(count):
            event = block[index]
            if event.kind == CUT:
                initial[event.slot, size] = event.place.real
                initial[event.slot, size + 1] = event.place.imag
            elif event.kind > FIX:
                switches[written], written = event, written + 1
                states[event.slot - ANIMALS] ^= 1
        start = end
    return paths_of(first, switches[:written])
