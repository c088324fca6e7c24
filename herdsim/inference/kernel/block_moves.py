"""Update paths within blocks of time, with the leader integrated out.

The whole hidden state is drawn at a few random cuts. Given those, the blocks between are
independent, and the filter over one block is its exact likelihood. A proposal costs far more than
a solo move, but it need not suit the leader's present path, and it can change the herd's rest.
"""

import numpy as np

from herdsim.inference.kernel.block_tries import Block, copy, likelihood, try_path, try_swaps
from herdsim.inference.kernel.clock import carry, make_clock, retime
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.events import paths_of
from herdsim.inference.kernel.group_moves import choose_pivot
from herdsim.inference.kernel.herd_moves import try_rests
from herdsim.inference.kernel.kalman import GAIN, begin, belief_shape
from herdsim.inference.kernel.layout import ANIMALS, CUT, EVENT, FIX, Paths, Study
from herdsim.inference.kernel.melts import melt
from herdsim.inference.kernel.rates import Rates

_SPARE = 2000  # Room for the switches that a block may gain


@kernel
def draw_cuts(rng: np.random.Generator, study: Study, timed: Study) -> np.ndarray:
    """The times in `timed` of fixes that are two or three usual intervals apart in `study`."""
    cuts, count = np.empty(len(study.fixes)), 0
    due = study.start[-1] + study.interval * (0.5 + 2.5 * rng.random())
    for index in range(len(study.fixes)):
        time = study.fixes[index].time
        if due <= time < study.end[-1] - 0.5 * study.interval:
            cuts[count], count = timed.fixes[index].time, count + 1
            due = time + study.interval * (1.5 + 1.5 * rng.random())
    return cuts[:count]


@leaf
def _read_block(
    study: Study, events: np.ndarray, read: int, start: float, block: np.ndarray
) -> tuple[int, int, float]:
    """Copy events up to the next cut. Returns how many are now read, how many copied, the end."""
    count, end = 0, study.end[-1]
    while read < len(events):
        event = events[read]
        if end < study.end[-1] and not (event.kind == CUT and event.time == end):
            break
        if event.kind == CUT:
            end = event.time
        if event.kind != FIX or event.time > start or start == study.start[-1]:
            block[count], count = event, count + 1  # A fix at the last cut says nothing more.
        read += 1
    return read, count, end


@kernel
def update_blocks(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    timed: Study,
    rates: Rates,
    paths: Paths,
    events: np.ndarray,
    tries: tuple[int, int, int, int],
    focus: float,
) -> Paths:
    """Move the paths in each block, or just melt the one at `focus` unless that is NaN.

    `timed` is the study on the herd's clock, as the events are. The cuts must hold a fresh draw.
    `tries` has the numbers of proposals for each animal and for the herd, that of swaps, and the
    levels of a melt.
    """
    animal_tries, herd_tries, swaps, levels = tries
    animals, rests = len(paths.first) - 1, paths.times[paths.offsets[-2] :]
    room, (size, width) = len(events) + len(rests) + _SPARE, belief_shape(animals)
    rows, states = np.empty((3, room), EVENT), np.empty((3, animals + 1), np.int64)
    times, beliefs = np.empty((3, room)), np.empty((2, size, width))
    updated, tape = np.empty(animals), np.empty((1, GAIN + width))
    around = np.empty((4, animals), np.int64)
    first, switches, written = paths.first.copy(), np.empty(room, EVENT), 0
    new_rests, clock, done = np.empty(2 * room), np.empty((room, 3)), (first[animals], 0, 0, 0)
    copy(first, states[0])
    states[0, animals] = 0  # The events are on the herd's clock.
    begin(beliefs[0], theta, timed)
    start, read = timed.start[animals], 0
    while read < len(events):
        read, count, end = _read_block(timed, events, read, start, rows[0])
        block = Block(start, end, theta, rows, times, states, beliefs, updated, tape, around)
        current = count, likelihood(timed, block, rows[0, :count])
        if start < focus < end:
            current = melt(rng, timed, rates, block, current, levels)
        elif np.isnan(focus):
            for animal in range(animals if animal_tries else 0):
                current = try_path(rng, timed, rates, block, current, animal, animal_tries, 1.0)
            if swaps:
                pivot, need = choose_pivot(rng, theta, timed, rows[0, : current[0]], end)
                own = int(swaps * need + rng.random())
                current = try_swaps(rng, timed, rates, block, current, pivot, own, 1.0)
        if herd_tries:
            done = try_rests(
                rng, study, timed, rates, block, current, paths, done, new_rests, clock, herd_tries
            )

        for animal in range(animals):
            if timed.start[animal] >= start:
                first[animal] = states[0, animal]
        if written + current[0] > len(switches):
            full, switches = switches, np.empty(2 * (written + current[0]), EVENT)
            copy(full[:written], switches)
        beliefs[0] = 0.0
        for index in range(current[0]):
            event = rows[0, index]
            if event.kind == CUT:
                beliefs[0, event.slot, size] = event.place.real
                beliefs[0, event.slot, size + 1] = event.place.imag
            elif event.kind > FIX:
                switches[written], written = event, written + 1
                states[0, event.slot - ANIMALS] ^= 1
        start = end
    if not herd_tries:
        return paths_of(first, switches[:written], rests)
    first[animals] = done[0]
    paths = paths_of(first, switches[:written], new_rests[: done[3]])
    return carry(timed, retime(study, make_clock(theta, study, paths)), paths)[0]
