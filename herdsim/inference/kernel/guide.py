"""Draw paths that switch when the posterior's do.

Each of an animal's steps is cut into equal *bins* on the herd's clock, and so is the whole study
for the herd itself. The *guide* has a row for each bin: the factors by which the rates of leaving
each state are raised there. They are the switches seen so far over the number expected.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.layout import Paths, Study
from herdsim.inference.kernel.rates import Rates, rate_at
from herdsim.inference.kernel.window import END, HIGH, LOW, START

BINS = 8  # For each fix. The herd's rows follow those of the fixes.
SEEN, EXPECTED = range(2)
_BLIND = 0.25  # The weight of paths that ignore the fixes, so that none is all but ruled out
Moments = tuple[float, float, float, float]
Bins = tuple[int, float, float]  # The first one's row, its start, and the width of each


def count_bins(study: Study) -> int:
    """The rows of a guide."""
    return BINS * (len(study.fixes) + math.ceil(len(study.fixes) / (len(study.start) - 1)))


@inline
def animal_bins(fix: int, start: float, end: float) -> Bins:
    """The bins of the step to a fix, between two readings."""
    return BINS * fix, start, (end - start) / BINS


@inline
def herd_bins(study: Study, rows: int) -> Bins:
    """The herd's bins, in a guide of so many rows."""
    first = BINS * len(study.fixes)
    return first, study.start[-1], (study.end[-1] - study.start[-1]) / (rows - first)


@inline
def _add_stretch(
    turns: np.ndarray, rates: Rates, paths: Paths, walker: int, switch: int, bins: Bins, count: int
) -> int:
    """Tally so many of a walker's bins, from one of its switches on. Returns the next switch."""
    first, time, width = bins
    state = (paths.first[walker] + switch - paths.offsets[walker]) & 1
    middle = time + 0.5 * count * width
    rate = rate_at(rates, walker, 0, middle), rate_at(rates, walker, 1, middle)
    for row in range(first, first + count):
        edge = time + width
        while switch < paths.offsets[walker + 1] and paths.times[switch] < edge:
            turns[row, state, SEEN] += 1
            turns[row, state, EXPECTED] += rate[state] * (paths.times[switch] - time)
            time, state, switch = paths.times[switch], 1 - state, switch + 1
        turns[row, state, EXPECTED] += rate[state] * (edge - time)
        for each in range(2):
            for kind in (SEEN, EXPECTED):
                turns[row, each, kind] += _BLIND * width * rate[0] * rate[1] / (rate[0] + rate[1])
        time = edge
    return switch


@leaf
def add_turns(turns: np.ndarray, study: Study, timed: Study, rates: Rates, paths: Paths) -> None:
    """Add the switches SEEN and EXPECTED, out of each state in each bin."""
    herd, order, fixes = len(paths.first) - 1, study.by_animal, timed.fixes
    for animal in range(herd):
        switch = paths.offsets[animal]
        for index in range(study.offsets[animal] + 1, study.offsets[animal + 1]):
            bins = animal_bins(order[index], fixes[order[index - 1]].time, fixes[order[index]].time)
            switch = _add_stretch(turns, rates, paths, animal, switch, bins, BINS)
    bins = herd_bins(study, len(turns))
    _add_stretch(turns, rates, paths, herd, paths.offsets[herd], bins, len(turns) - bins[0])


@inline
def draw_path(
    rng: np.random.Generator,
    guide: np.ndarray,
    bins: Bins,
    step: np.void,
    node: np.void,
    moments: Moments,
    shift: float,
    old: np.ndarray,
    times: np.ndarray,
    present: bool,
) -> tuple[float, float, float]:
    """Give a node its switches: the present ones, or new ones in the free part.

    Returns:
        The free part's density at the model's rates is factor * exp(-exposure). Gives those two,
        and the log of how many times greater it is by the guide. The factor is NaN if `times` is
        full.
    """
    (_, time, high, _), rate, index = moments, step["rate"], step["index"]
    used, product = node["low"], 1.0
    if used + index[END] - index[START] >= len(times):
        return math.nan, 0.0, 0.0
    if step["opening"]:
        leave = rate[0] / (rate[0] + rate[1])
        node["first"] = step["first"] if present else rng.random() < leave
        product = leave if node["first"] else 1 - leave
    for switch in range(index[START], index[LOW]):
        times[used], used = old[switch], used + 1
    state, source = (node["first"] + used - node["low"]) & 1, index[LOW]
    (first, origin, width), exposure, guided, odds = bins, 0.0, 0.0, 1.0
    number, wait = int((time - origin) / width) if time < high else 0, rng.standard_exponential()
    while time < high:
        edge = min(high, origin + (number + 1) * width)
        factor = guide[min(first + number, len(guide) - 1), state]
        hazard = factor * rate[state]
        if present:
            until = min(edge, old[source]) if source < index[HIGH] else edge
        else:
            until = time + wait / hazard if wait < hazard * (edge - time) else edge
        exposure, guided = exposure + rate[state] * (until - time), guided + hazard * (until - time)
        if until >= edge:
            number, wait = number + 1, wait - hazard * (edge - time)
        elif used + index[END] - index[HIGH] < len(times):
            times[used], used, source, wait = (
                until,
                used + 1,
                source + 1,
                rng.standard_exponential(),
            )
            product, odds, state = product * rate[state], odds * factor, 1 - state
        else:
            return math.nan, 0.0, 0.0
        time = until
    for switch in range(index[HIGH], index[END]):
        times[used], used, state = old[switch] + shift, used + 1, 1 - state
    node["high"], node["last"] = used, state
    return product, exposure, math.log(odds) + exposure - guided
