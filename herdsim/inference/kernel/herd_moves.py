"""Update the herd's rests block by block, while the animals' switches keep their order."""

import math
from typing import Any

import numpy as np

from herdsim.inference.kernel.belief import begin, belief_shape, clear, pin
from herdsim.inference.kernel.blocks import Block, copy, log_block, read_block
from herdsim.inference.kernel.clock import (
    carry,
    make_clock,
    multiply,
    reading_at,
    retime,
    set_clock,
)
from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.layout import ANIMALS, CUT, EVENT, PACE, SWITCH, Paths, Study
from herdsim.inference.kernel.proposals import ROOM, Window, propose
from herdsim.inference.kernel.rates import Rates
from herdsim.inference.kernel.rest_proposals import propose_round, propose_travel

_GENERAL = 0.35  # The share of proposals that take no notice of the fixes' times
_GOLDEN = (math.sqrt(5) - 1) / 2  # The others go round the gaps evenly.
_BRIEF = 0.15  # Fixes that are closer than this, in usual intervals, are in one round.
_LONGEST = 10  # The most intervals that a block counts as
_SPARE = 2000  # Room for the switches that the herd may gain
# The herd's first state, the last fix so far, and the numbers of its old and its new switches.
Done = tuple[int, int, int, int]


@inline
def _carry(
    events: np.ndarray, fixes: np.ndarray, old: np.ndarray, clock: np.ndarray, changed: np.ndarray
) -> float:
    """Do as `carry` does, to a block's events. `old` has its fixes on their present clock."""
    low = new_low = high = new_high = old[0].time
    fix, slope, product, log = 0, 1.0, 1.0, 0.0
    for index in range(len(events)):
        changed[index], time = events[index], events[index].time
        if time > high:
            while old[fix].time <= high:
                fix += 1
            low, high = high, old[fix].time
            new_low, new_high = new_high, reading_at(clock, fixes[fix].time)
            slope = (new_high - new_low) / (high - low)
        changed[index]["time"] = new_high if time == high else new_low + slope * (time - low)
        if events[index].kind == SWITCH:
            product, log = multiply(product, log, slope)
    return log + math.log(product)


@inline
def _end_round(fixes: np.ndarray, first: int, brief: float) -> int:
    """The last fix of a round that begins with this one, lasts a while and is followed. Or 0."""
    if first >= len(fixes) or fixes[first].time - fixes[first - 1].time < brief:
        return 0
    for last in range(first, len(fixes) - 1):
        if fixes[last + 1].time - fixes[last].time >= brief:
            return last if fixes[first].time < fixes[last].time else 0
    return 0


@leaf
def _try_rests(
    rng: np.random.Generator,
    study: Study,
    timed: Study,
    rates: Rates,
    block: Block,
    paths: Paths,
    done: Done,
    new: np.ndarray,
    trial: np.ndarray,
    room: np.ndarray,
    tries: int,
) -> Done:
    """Propose changes to the herd's path. The block's own events stay on the old clock.

    Args:
        rng: The chain's random stream.
        study: The data.
        timed: The same on the old clock.
        rates: The rates.
        block: The block.
        paths: The paths before any block was updated.
        done: How far the earlier blocks have come.
        new: The herd's new switch times. This block's are added.
        trial: Room for proposed ones.
        room: For a clock.
        tries: The number of proposals for each usual interval.
    """
    (first, low, read, written), high, own = done, done[1], 0
    while high + 1 < len(timed.fixes) and timed.fixes[high + 1].time <= block.end:
        high += 1
    fixes, old, times = study.fixes[low : high + 1], timed.fixes[low : high + 1], new[written:]
    start, end, state = fixes[0].time, fixes[-1].time, (first + written) & 1
    for time in paths.times[paths.offsets[-2] + read :]:
        if time >= end:
            break
        times[own], own, read = time, own + 1, read + 1
    events, changed, herd = block.events, block.changed, len(block.updated)
    window = Window(
        herd, start, end, start == study.start[-1], end == study.end[-1], study.interval
    )
    now = log_block(study, rates, block, events)
    share, pace, fix = rng.random(), block.theta[PACE], 1
    for turn in range(
        2 * int(tries * min((end - start) / study.interval, _LONGEST) + rng.random())
    ):
        new_state, new_own, ratio = state, -1, 0.0
        if turn & 1:
            last = _end_round(fixes, fix, _BRIEF * study.interval)
            if last:
                both = Window(herd, fixes[fix - 1].time, fixes[last + 1].time, False, False, 0.0)
                since, until = fixes[fix].time, fixes[last].time
                new_own = propose_round(rng, rates, both, since, until, state, times[:own], trial)
        elif rng.random() < _GENERAL:
            new_state, new_own, ratio = propose(rng, rates, window, state, times[:own], trial)
        else:
            share, fix = (share + _GOLDEN) % 1, 1
            while fix + 1 < len(fixes) and fixes[fix].time <= start + share * (end - start):
                fix += 1
            gap = Window(herd, fixes[fix - 1].time, fixes[fix].time, False, False, study.interval)
            new_own, ratio = propose_travel(rng, rates, gap, pace, state, times[:own], trial)
        if not 0 <= new_own < len(trial) - ROOM - written:
            continue
        clock = room[: new_own + 1]
        set_clock(clock, pace, new_state, trial[:new_own], start, block.start)
        retimed = Rates(rates.own, rates.pieces, rates.series, rates.varying, clock)
        then = _carry(events, fixes, old, clock, changed) + log_block(
            study, retimed, block, changed
        )
        if ratio + then - now > -rng.standard_exponential():
            now, state, own = then, new_state, new_own
            copy(trial[:own], times)
    return (state + written) & 1, high, read, written + own


@kernel
def update_herd(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    timed: Study,
    rates: Rates,
    paths: Paths,
    events: np.ndarray,
    tries: int,
) -> Paths:
    """Make so many proposals for each usual interval between fixes.

    `timed` is the study on the herd's clock, as the events are. The cuts must hold a fresh draw.
    """
    animals, kept = len(paths.first) - 1, paths.offsets[-2]
    room, (size, width) = len(events) + len(paths.times) + _SPARE, belief_shape(animals)
    own, changed = np.empty(len(events), EVENT), np.empty(len(events), EVENT)
    states, beliefs = np.empty((2, animals + 1), np.int64), np.empty((2, size, width))
    updated, scratch = np.empty(animals), np.empty((1, 1))
    times, trial, clock = np.empty(kept + 2 * room), np.empty(room), np.empty((room, 3))
    copy(paths.times[:kept], times)
    copy(paths.first, states[0])
    states[0, animals] = 0  # The events are on the herd's clock.
    begin(beliefs[0], theta, timed)
    read: Any = np.int64(0)  # A plain 0 would compile its users twice.
    start, new, done = timed.start[animals], times[kept:], (paths.first[animals], read, read, read)
    while read < len(events):
        read, count, end = read_block(timed, events, read, start, own)
        block = Block(
            start, end, theta, own[:count], changed[:count], states, beliefs, updated, scratch
        )
        done = _try_rests(rng, study, timed, rates, block, paths, done, new, trial, clock, tries)
        start = end
        clear(beliefs[0])
        for index in range(count):
            event = own[index]
            if event.kind == CUT:
                pin(beliefs[0], event.slot, event.place)
            elif event.kind == SWITCH:
                states[0, event.slot - ANIMALS] ^= 1
    first, offsets = paths.first.copy(), paths.offsets.copy()
    first[animals], offsets[-1] = done[0], kept + done[3]
    paths = Paths(first, offsets, times[: offsets[-1]])
    return carry(timed, retime(study, make_clock(theta, study, paths)), paths)[0]
