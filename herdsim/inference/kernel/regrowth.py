"""Redraw all paths in a window at once, with a particle filter.

Where a herd is split, the leader must visit its parts in turn, and no likely chain of small changes
leads from one order of visits to another. New paths that are grown fix by fix find either.
"""

import math

import numpy as np

from herdsim.inference.kernel.clock import make_clock, reading_at, retime
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.effort import MOST, Effort, adapt_sizes, choose_window, count_windows
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.growth import grow, line_reading
from herdsim.inference.kernel.guide import herd_bins
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import ERROR, RHO, Covariates, Paths, Study
from herdsim.inference.kernel.rates import log_paths, make_rates
from herdsim.inference.kernel.stand_in import NODE, SPELL, Tree
from herdsim.inference.kernel.window import END, HIGH, LOW, START, list_steps

_ROOM = 3e6  # The most switches that a tree has room for. It then takes up to about 70 MB.
# A guide that suits the explanations seen so far hides the others. So some windows scout: they do
# without it, and have more particles. These are their shares in warm-up and after it.
_SCOUTS, _LATE_SCOUTS, _MORE = 0.12, 0.015, 8.0


@kernel
def log_density(theta: np.ndarray, study: Study, covariates: Covariates, paths: Paths) -> float:
    """The log density of the paths and the fixes."""
    clock = make_clock(theta, study, paths)
    timed, rates = retime(study, clock), make_rates(theta, study, covariates, clock)
    events = list_events(timed, paths, np.empty(0))
    return log_paths(rates, study, paths) + log_likelihood(events, paths.first, theta, timed)


@leaf
def _expected(step: np.void) -> float:
    """Ample room for one particle's switches. It owes nothing to the present ones that are free."""
    time, index, rate = step["time"], step["index"], step["rate"]
    free = (time[HIGH] - time[LOW]) * rate[0] * rate[1] / (rate[0] + rate[1])
    return 8 + 3 * free + index[END] - index[HIGH] + index[LOW] - index[START]


@kernel
def plant(
    theta: np.ndarray, study: Study, steps: np.ndarray, sizes: np.ndarray, more: float
) -> Tree:
    """Give each step `more` times its number of particles, and make room for them."""
    size, room, earliest = 1.0, 0.0, math.inf
    for number in range(len(steps)):
        step = steps[number]
        wanted = min(more * sizes[step.fix], MOST)
        size = wanted if step.time[LOW] < step.time[HIGH] else min(size, wanted)
        step.size, room = size, room + size * _expected(step)
        earliest = min(earliest, step.reading[START])
    share, count, switches, width = min(1.0, _ROOM / room), 1, 0, 0
    line = np.empty(len(steps), np.int64)
    for number in range(len(steps)):
        step, line[number] = steps[number], -1
        step.size = math.ceil(step.size * share)
        count, switches = count + step.size, switches + int(step.size * _expected(step))
        width += step.size * (number - step.band)
    nodes, spells = np.empty(count, NODE), np.empty(count + switches // 2, SPELL)
    root, error2 = nodes[0], study.floor**2 + theta[ERROR] ** 2
    root.high, root.spells, root.niche = 0, 0, 0
    root.known, root.mean, root.favour = 0.0, 0j, 0.0
    wide = theta[RHO] ** 2 * (100 * study.interval - earliest)
    return Tree(
        steps, nodes, line, np.empty(switches), spells, np.empty(width), theta, error2, wide
    )


@kernel
def splice(tree: Tree, paths: Paths, clock: np.ndarray, start: float, end: float) -> Paths:
    """The paths, with those of the tree's line between two times."""
    herd, cover, count = len(paths.first) - 1, -1, len(paths.times)
    for number in range(len(tree.steps)):
        step, node = tree.steps[number], tree.nodes[tree.line[number]]
        count += node.high - node.low
        if step.walker == herd and step.time[START] <= end:
            cover = number
    low, high = reading_at(clock, start), reading_at(clock, end)
    shift = 0.0 if cover < 0 else line_reading(tree, cover, end) - high
    first, offsets, times, count = paths.first.copy(), paths.offsets.copy(), np.empty(count), 0
    for walker in range(herd + 1):
        if walker == herd:
            low, high, shift = start, end, 0.0
        own = paths.times[paths.offsets[walker] : paths.offsets[walker + 1]]
        for time in own:
            times[count], count = time, count + (time < low)
        for number in range(len(tree.steps)):
            step, node = tree.steps[number], tree.nodes[tree.line[number]]
            if step.walker == walker:
                first[walker] = node.first if step.opening else first[walker]
                stop = node.high - step.index[END] + step.index[HIGH]
                for time in tree.times[node.low + step.index[LOW] - step.index[START] : stop]:
                    times[count], count = time, count + 1
        for time in own:
            if time >= high:
                times[count], count = time + shift, count + 1
        offsets[walker + 1] = count
    return Paths(first, offsets, times[:count])


@kernel
def regrow(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    covariates: Covariates,
    paths: Paths,
    effort: Effort,
    work: int,
    adaptation: float,
) -> Paths:
    """Regrow random windows. The numbers of particles adapt in place."""
    fixes, animals = study.fixes, len(paths.first) - 1
    sizes, visits = effort.sizes, effort.visits
    bins, now = herd_bins(study, len(effort.guide)), math.nan
    for _ in range(int(count_windows(animals, sizes, visits, work) + rng.random())):
        low, high = choose_window(rng, study, sizes, visits)
        if fixes[low].time >= fixes[high].time:
            continue
        clock = make_clock(theta, study, paths)
        rates = make_rates(theta, study, covariates, clock)
        steps = list_steps(rng, theta, study, rates, paths, low, high)
        scout = rng.random() < (_SCOUTS if adaptation else _LATE_SCOUTS)
        tree = plant(theta, study, steps, sizes, _MORE if scout else 1.0)
        guide = np.ones(effort.guide.shape) if scout else effort.guide
        shared, gain = grow(rng, tree, paths, guide, bins, np.empty((4, MOST)))
        if shared >= 0 and not scout:
            adapt_sizes(sizes, tree.steps, shared, animals, math.sqrt(adaptation))
        if gain:
            new = splice(tree, paths, clock, fixes[low].time, fixes[high].time)
            now = log_density(theta, study, covariates, paths) if np.isnan(now) else now
            then = log_density(theta, study, covariates, new)
            if then - now - gain > -rng.standard_exponential():
                paths, now = new, then
    return paths
