"""Redraw all paths in a window at once, with a particle filter.

Where a herd is split, the leader must visit its parts in turn, and no likely chain of small changes
leads from one order of visits to another. New paths that are grown fix by fix find either.
"""

import math

import numpy as np

from herdsim.inference.kernel.clock import make_clock, reading_at, retime
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.growth import grow, read_clock
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import ERROR, FIX, RHO, Covariates, Paths, Study
from herdsim.inference.kernel.rates import log_paths, make_rates
from herdsim.inference.kernel.stand_in import NODE, SPELL, Tree
from herdsim.inference.kernel.window import END, HIGH, LOW, START, list_steps

FEWEST, MOST = 16.0, 16_000.0  # Particles for a fix
_ROOM = 3e6  # The most switches that a tree has room for. It then takes up to about 70 MB.
_SHORTEST, _LONGEST, _WIDEST = 3, 8, 14  # Fixes of each animal in a window, and once it is widened
_WAIT = 20  # The average fix is regrown at most about once in so many iterations.
# Particles are added at a fix, and less so around it, when the drawn paths fall back on the present
# ones there. They dwindle elsewhere, though more slowly once they are few.
_HERE, _AROUND, _DWINDLE, _FEW = 0.8, 0.2, 0.06, 900


@kernel
def log_density(theta: np.ndarray, study: Study, covariates: Covariates, paths: Paths) -> float:
    """The log density of the paths and the fixes."""
    clock = make_clock(theta, study, paths)
    timed, rates = retime(study, clock), make_rates(theta, study, covariates, clock)
    events = list_events(timed, paths, np.empty(0))
    return log_paths(rates, study, paths) + log_likelihood(events, paths.first, theta, timed)[0]


@leaf
def _expected(step: np.void) -> float:
    """Ample room for one particle's switches. It owes nothing to the present ones that are free."""
    time, index, rate = step["time"], step["index"], step["rate"]
    free = (time[HIGH] - time[LOW]) * rate[0] * rate[1] / (rate[0] + rate[1])
    return 8 + 3 * free + index[END] - index[HIGH] + index[LOW] - index[START]


@kernel
def plant(theta: np.ndarray, study: Study, steps: np.ndarray, sizes: np.ndarray) -> Tree:
    """Give each step its number of particles, and make room for them."""
    size, room, earliest = 1.0, 0.0, math.inf
    for number in range(len(steps)):
        step = steps[number]
        free = step.time[LOW] < step.time[HIGH]
        size = sizes[step.fix] if free else min(size, sizes[step.fix])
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
    root.high, root.spells, root.known, root.mean = 0, 0, 0.0, 0j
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
    shift = 0.0 if cover < 0 else read_clock(tree, cover, end) - high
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


@leaf
def _adapt(sizes: np.ndarray, steps: np.ndarray, shared: int, animals: int, rate: float) -> None:
    """Change the numbers of particles, after a draw that kept so many of the present steps."""
    fall = -2 * animals
    for number in range(shared):
        if steps[number].time[LOW] < steps[number].time[HIGH]:
            fall = number
    for number in range(len(steps)):
        step, change = steps[number], _HERE * (number == fall)
        if step.walker < animals and step.time[LOW] < step.time[HIGH]:
            change += _AROUND * (-1.3 * animals < number - fall < 0.5 * animals)
            if number > fall - 0.5 * animals:
                change -= _DWINDLE * math.sqrt(min(sizes[step.fix] / _FEW, 1))
            sizes[step.fix] = min(max(sizes[step.fix] * math.exp(rate * change), FEWEST), MOST)


@leaf
def _hard(sizes: np.ndarray, fix: int, animals: int, level: float) -> bool:
    """Whether the fixes on either side of this one get over so many particles on average."""
    total = 0.0
    for size in sizes[max(fix - animals // 2, 0) : fix + animals]:
        total += size
    return total > 1.5 * animals * level


@leaf
def _choose_window(
    rng: np.random.Generator, study: Study, sizes: np.ndarray, visits: np.ndarray
) -> tuple[int, int]:
    """The first and last fix of a window, around one that is drawn by `visits`.

    It is widened to where fixes need few particles, so as to take in a whole split of the herd.
    """
    animals, last, inside, ahead = len(study.start) - 1, len(sizes) - 1, 0, rng.random()
    while inside < last and ahead > visits[inside]:
        inside, ahead = inside + 1, ahead - visits[inside]
    length = animals * (_SHORTEST + (_LONGEST - _SHORTEST) * rng.random())
    before = length * (0.2 + 0.6 * rng.random())
    low, high = max(int(inside - before), 0), min(int(inside - before + length), last)
    level = MOST * 0.03 ** rng.random()
    while high - low < _WIDEST * animals:
        earlier = low > 0 and _hard(sizes, low, animals, level)
        later = high < last and _hard(sizes, high, animals, level)
        if not (earlier or later):
            break
        low, high = low - earlier, high + later
    while high > low and study.fixes[high].kind != FIX:
        high -= 1
    return low, high


@kernel
def regrow(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    covariates: Covariates,
    paths: Paths,
    sizes: np.ndarray,
    visits: np.ndarray,
    work: int,
    adaptation: float,
) -> Paths:
    """Regrow as many random windows as take, on average, up to `work` particles for each fix.

    `sizes` has the number of particles for each fix, and adapts in place. `visits` has each fix's
    share of the windows.
    """
    fixes, animals, usual = study.fixes, len(paths.first) - 1, 0.0
    for index in range(len(fixes)):
        usual += visits[index] * sizes[index]
    length = min(len(fixes), 0.5 * (_SHORTEST + _LONGEST) * animals)
    cost = 1.5 * usual * length + len(fixes)  # Each also needs the filter over all fixes.
    windows = min(work / cost, 1 / (length * _WAIT)) * len(fixes)
    for _ in range(int(windows + rng.random())):
        low, high = _choose_window(rng, study, sizes, visits)
        if fixes[low].time >= fixes[high].time:
            continue
        clock = make_clock(theta, study, paths)
        rates = make_rates(theta, study, covariates, clock)
        tree = plant(theta, study, list_steps(rng, theta, study, rates, paths, low, high), sizes)
        shared, gain = grow(rng, tree, paths, np.empty((3, int(MOST))))
        if shared >= 0:
            _adapt(sizes, tree.steps, shared, animals, math.sqrt(adaptation))
            new = splice(tree, paths, clock, fixes[low].time, fixes[high].time)
            ratio = log_density(theta, study, covariates, new) - gain
            if ratio - log_density(theta, study, covariates, paths) > -rng.standard_exponential():
                paths = new
    return paths
