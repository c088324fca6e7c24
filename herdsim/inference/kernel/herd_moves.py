"""Update the herd's rests within a block, while the animals' switches keep their order."""

import math

import numpy as np

from herdsim.inference.kernel.block_tries import Block, Current, copy, likelihood, log_switches
from herdsim.inference.kernel.clock import multiply, reading_at, set_clock
from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.layout import PACE, SWITCH, Paths, Study
from herdsim.inference.kernel.proposals import ROOM, Window, propose
from herdsim.inference.kernel.rates import Rates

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


@leaf
def try_rests(
    rng: np.random.Generator,
    study: Study,
    timed: Study,
    rates: Rates,
    block: Block,
    current: Current,
    paths: Paths,
    done: Done,
    new: np.ndarray,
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
        current: The number of its events, and their log likelihood.
        paths: The paths before any block was updated.
        done: How far the earlier blocks have come.
        new: The herd's new switch times. This block's are added.
        room: For a clock.
        tries: The number of proposals.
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
    events, changed = block.events[0, : current[0]], block.events[1, : current[0]]
    herd, trial = len(block.updated), block.times[1]
    window = Window(
        herd, start, end, start == study.start[-1], end == study.end[-1], study.interval
    )
    now = current[1] + log_switches(rates, block, events)
    for _ in range(tries):
        new_state, new_own, ratio = propose(rng, rates, window, state, times[:own], trial)
        if not 0 <= new_own < len(trial) - ROOM - written:
            continue
        clock = room[: new_own + 1]
        set_clock(clock, block.theta[PACE], new_state, trial[:new_own], start, block.start)
        then = _carry(events, fixes, old, clock, changed) + likelihood(study, block, changed)
        retimed = Rates(rates.own, rates.pieces, rates.series, rates.varying, clock)
        then += log_switches(retimed, block, changed)
        if ratio + then - now > -rng.standard_exponential():
            now, state, own = then, new_state, new_own
            copy(trial[:own], times)
    return (state + written) & 1, high, read, written + own
