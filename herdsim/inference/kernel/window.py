"""A window of a few fixes of each animal, laid out as the steps in which its paths are regrown.

A step is one walker's path from one fix to its next. Only the part within the window is *free*.
Steps on either side of the window have no free part, and just show how well the rest fits in.
"""

import math

import numpy as np

from herdsim.inference.kernel.clock import reading_at
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import ALPHA, ANIMALS, ERROR, FIX, PACE, Paths, Study
from herdsim.inference.kernel.rates import Rates, rate_at

START, LOW, HIGH, END = range(4)  # A step's moments: its free part is from LOW to HIGH.
STEP = np.dtype(
    [
        ("walker", "i8"),
        ("fix", "i8"),  # The fix that it ends at. For the herd, the one that comes next.
        ("previous", "i8"),  # The walker's last step, or -1
        ("band", "i8"),  # No step before this one overlaps it.
        ("first", "i8"),  # The present state at its start
        ("last", "i8"),  # The state that it must end in, or -1
        ("opening", "i8"),  # Whether the walker's first state is free
        ("size", "i8"),  # The number of particles
        ("time", "f8", 4),  # At each moment: the time,
        ("cover", "i8", 4),  # the herd's step then, or -1,
        ("index", "i8", 4),  # and the place of the walker's next switch in the present paths
        ("reading", "f8", 4),  # and the present clock.
        ("rate", "f8", 2),  # Of leaving each state
        ("origin", "c16"),  # The fixes at its ends
        ("place", "c16"),
    ],
    align=True,
)
_TOGETHER = 0.3  # Fixes within this share of the usual interval may be taken in any order.


@kernel
def _order_fixes(rng: np.random.Generator, study: Study, low: int, high: int) -> np.ndarray:
    """The places in `by_animal` of the fixes that a window bears on, in the order to take them.

    Of fixes at about one time, the next is far from those taken, so that each part of a split herd
    soon has its say.
    """
    fixes, animals, order = study.fixes, len(study.start) - 1, study.by_animal
    chosen, count, together = np.empty(len(order), np.int64), 0, _TOGETHER * study.interval
    for index in range(len(order)):
        fix, before = fixes[order[index]], fixes[order[index - 1]]
        inside = fixes[low].time < fix.time and before.time < fixes[high].time
        if fix.kind == FIX and (
            inside or low - 2 * animals <= order[index] <= high + 1.3 * animals
        ):
            chosen[count], count = index, count + 1
    apart, taken = np.empty(count), np.empty(count, np.int64)  # Fixes that are taken get -1.
    for number in range(count):
        apart[number] = 1e300 * rng.random()
    for turn in range(count):
        earliest, best = math.inf, -1
        for number in range(count):
            if apart[number] >= 0:
                earliest = min(earliest, fixes[order[chosen[number]]].time)
        for number in range(count):
            waiting = number and chosen[number - 1] + 1 == chosen[number] and apart[number - 1] >= 0
            due = not waiting and fixes[order[chosen[number]]].time <= earliest + together
            if due and apart[number] >= 0 and (best < 0 or apart[number] > apart[best]):
                best = number
        taken[turn], apart[best], last = chosen[best], -1.0, fixes[order[chosen[best]]]
        for number in range(count):
            fix = fixes[order[chosen[number]]]
            if abs(fix.time - last.time) <= together:
                apart[number] = min(apart[number], abs(fix.place - last.place) * (1 + rng.random()))
    return taken


@kernel
def list_steps(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    rates: Rates,
    paths: Paths,
    low: int,
    high: int,
) -> np.ndarray:
    """The STEP records for the window between two fixes. The later is no animal's first."""
    fixes, herd, order = study.fixes, len(paths.first) - 1, study.by_animal
    start, end = fixes[low].time, fixes[high].time
    chosen, front = _order_fixes(rng, study, low, high), start
    for index in chosen:
        front = min(front, fixes[order[index - 1]].time)
    steps, size = np.empty(2 * len(chosen), STEP), 0
    for index in chosen:
        before, fix = fixes[order[index - 1]], fixes[order[index]]
        for walker in (herd, fix.slot - ANIMALS):
            since, until = before.time, fix.time
            if walker == herd:  # Its path is drawn ahead of the animals, which go by its clock.
                if theta[PACE] == 1 or until <= front:
                    continue
                for other in chosen:
                    if until < fixes[order[other]].time < fix.time + _TOGETHER * study.interval:
                        until = fixes[order[other]].time
                since, front = front, until
            step, size = steps[size], size + 1
            step.walker, step.fix = walker, order[index]
            step.origin = before.place - fixes[low].place
            step.place = fix.place - fixes[low].place
            step.time[START], step.time[LOW] = since, min(max(since, start), until)
            step.time[HIGH], step.time[END] = max(min(until, end), since), until
            _describe(theta, rates, paths, steps[:size])
            step.opening = start <= since == study.start[walker] < end
            if until < end or study.end[walker] <= end:
                step.last = -1
    return steps[:size]


@leaf
def _describe(theta: np.ndarray, rates: Rates, paths: Paths, steps: np.ndarray) -> None:
    """Fill in what the last step takes from the present paths, and from the steps before it."""
    step, herd = steps[-1], len(paths.first) - 1
    walker = step.walker
    index = paths.offsets[walker]
    for moment in range(4):
        step.reading[moment] = reading_at(rates.clock, step.time[moment])
        until = step.time[moment] if walker == herd else step.reading[moment]
        while index < paths.offsets[walker + 1] and paths.times[index] < until:
            index += 1
        step.index[moment], step.cover[moment] = index, -1
    step.first = (paths.first[walker] + step.index[START] - paths.offsets[walker]) & 1
    step.last = (step.first + index - step.index[START]) & 1
    middle = reading_at(rates.clock, 0.5 * (step.time[START] + step.time[END]))
    for state in range(2):
        step.rate[state] = rate_at(rates, walker, state, middle)
    step.previous, step.band = -1, len(steps) - 1
    for number in range(len(steps) - 1):
        other = steps[number]
        if other.walker == walker:
            step.previous = number
        if other.walker == herd:
            for moment in range(4):
                if other.time[START] <= step.time[moment]:
                    step.cover[moment] = number
        elif other.time[END] > step.time[START] + 0.1 / theta[ALPHA] and walker < herd:
            step.band = min(step.band, number)
    if theta[ERROR] and step.previous >= 0 and walker < herd:  # The two share one fix's error.
        step.band = min(step.band, step.previous)
