"""Grow a tree of paths through a window, one of them the present one, and draw one from it.

This is the conditional particle filter of Andrieu, Doucet and Holenstein (2010), with systematic
resampling. It is reversible for the posterior that the stand-in likelihood gives.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.guide import Bins, Moments, animal_bins, draw_path
from herdsim.inference.kernel.layout import PACE, RESTING, Paths
from herdsim.inference.kernel.stand_in import Tree, observe
from herdsim.inference.kernel.window import END, HIGH, LOW, START

# Resampling spares what later fixes may bear out. It goes by a power of the weights. It favours
# paths as the guide does, by a power that fades with each round of fixes. And it partly evens out
# the niches: the states in which a particle's last five steps end.
_TEMPER, _FAVOUR, _FADE, _EVEN, _NICHES = 0.7, 0.7, 0.2, 0.6, 32


@inline
def line_reading(tree: Tree, cover: int, time: float) -> float:
    """What the present line's clock reads at a time in one of the herd's steps."""
    if cover < 0:
        return time
    node, pace = tree.nodes[tree.line[cover]], tree.theta[PACE]
    since, state, reading = tree.steps[cover].time[START], int(node.first), node.reading
    for switch in tree.times[node.low : node.high]:
        if switch > time:
            break
        reading += (switch - since) * (pace if state == RESTING else 1.0)
        since, state = switch, 1 - state
    return reading + (time - since) * (pace if state == RESTING else 1.0)


@inline
def _trace(tree: Tree, number: int, index: int) -> None:
    """Make the line that of a node in this step."""
    while number >= 0 and tree.line[number] != index:
        tree.line[number], index, number = index, tree.nodes[index].parent, number - 1


@inline
def _moments(tree: Tree, step: np.void, herd: bool) -> Moments:
    """A step's moments as its walker counts time, on the present line."""
    time, cover = step["time"], step["cover"]
    if herd or cover[START] < 0:
        return time[START], time[LOW], time[HIGH], time[END]
    start = line_reading(tree, cover[START], time[START])
    end = line_reading(tree, cover[END], time[END])
    low = start if time[LOW] == time[START] else line_reading(tree, cover[LOW], time[LOW])
    high = end if time[HIGH] == time[END] else line_reading(tree, cover[HIGH], time[HIGH])
    return start, low, high, end


@leaf
def _add_up(
    nodes: np.ndarray, weights: np.ndarray, room: np.ndarray, power: float, even: float
) -> float:
    """Write the running sums of these nodes' chances to be drawn, and return their total.

    Their log weights keep what the chances leave out.
    """
    peak, total, sums, totals, logs = -math.inf, 0.0, room[2], room[3, :_NICHES], room[3, _NICHES:]
    totals[:] = 1e-300
    for weight in weights:
        peak = max(peak, weight)
    for index in range(len(weights)):
        sums[index] = math.exp(power * (weights[index] - peak))
        totals[nodes[index].niche] += sums[index]
    for niche in range(_NICHES):
        logs[niche] = even * math.log(totals[niche])
        totals[niche] = math.exp(-logs[niche])
    for index in range(len(weights)):
        total += sums[index] * totals[nodes[index].niche]
        left = (1 - power) * (weights[index] - peak) + logs[nodes[index].niche]
        sums[index], weights[index] = total, left
    return total


@leaf
def grow(
    rng: np.random.Generator,
    tree: Tree,
    paths: Paths,
    guide: np.ndarray,
    herd_bins: Bins,
    room: np.ndarray,
) -> tuple[int, float]:
    """Leave the drawn paths in the tree's line. `room` has four rows for a step's particles.

    Returns:
        How many steps they share with the present paths, or -1 if there was no room or the present
        ones are impossible; and how much higher their log density is.
    """
    nodes, sums, herd = tree.nodes, room[2], len(paths.first) - 1
    used, count, present, filled, room[0, 0] = 1, 1, 0, 0, 0.0
    for number in range(len(tree.steps)):
        favour = _FAVOUR if number + 1 < len(tree.steps) else 0.0
        fade, bins = _FADE ** (1 / herd) if favour else 0.0, herd_bins
        step, before, weights = tree.steps[number], room[number & 1], room[~number & 1]
        # Children come from evenly spaced points. One, the heir, goes on with the present paths.
        spacing = _add_up(nodes[used - count :], before[:count], room, _TEMPER, _EVEN) / step.size
        below = sums[present - 1] if present else 0.0
        point = (below + (sums[present] - below) * rng.random()) / spacing
        heir, ahead, parent, moments = min(int(point), step.size - 1), 0, -1, (0.0, 0.0, 0.0, 0.0)
        for child in range(step.size):
            while ahead + 1 < count and sums[ahead] <= (point + child - heir) * spacing:
                ahead += 1
            if parent != (present if child == heir else ahead):
                parent = present if child == heir else ahead
                _trace(tree, number - 1, used - count + parent)
                moments = _moments(tree, step, step.walker == herd)
                if step.walker < herd:
                    bins = animal_bins(step.fix, moments[START], moments[END])
            node, last = nodes[used + child], nodes[used + child - 1]
            old = nodes[used - count + parent]
            node.parent, node.known, node.mean = used - count + parent, old.known, old.mean
            node.low, node.spell, node.spells = last.high, last.spells, last.spells
            node.row, filled = filled - step.band, filled + number - step.band
            node.first = nodes[tree.line[step.previous]].last if step.previous >= 0 else step.first
            shift = 0.0 if step.walker == herd else moments[END] - step.reading[END]
            factor, exposure, odds = draw_path(
                rng, guide, bins, step, node, moments, shift, paths.times, tree.times, child == heir
            )
            if np.isnan(factor):
                return -1, 0.0
            spread, misfit = 1.0, 0.0
            if step.last == 1 - node.last or not 0 < factor < math.inf:
                misfit = math.inf
            elif step.walker < herd:
                spread, misfit = observe(tree, number, used + child, moments[START], moments[END])
            else:
                node.scale, node.gain, node.surprise, node.mass = 0.0, 0.0, 0j, 0.0
                node.reading = step.reading[START]
                if step.previous >= 0:
                    node.reading = line_reading(tree, step.previous, moments[START])
            node.factor, node.misfit = factor / spread, exposure + misfit
            node.niche = (2 * old.niche + node.last) % _NICHES
            node.favour = fade * old.favour + favour * odds
            weight = before[parent] - misfit - math.log(spread) - odds + node.favour - old.favour
            weights[child] = weight if weight == weight else -math.inf
        if weights[heir] == -math.inf:
            return -1, 0.0
        used, count, present = used + step.size, step.size, heir

    weights = room[len(tree.steps) & 1, :count]
    point, drawn = _add_up(nodes[used - count :], weights, room, 1.0, 0.0) * rng.random(), 0
    while sums[drawn] <= point and drawn + 1 < count:
        drawn += 1
    drawn, present, shared = used - count + drawn, used - count + present, len(tree.steps)
    _trace(tree, shared - 1, drawn)
    gain = 0.0
    while drawn != present:
        new, old = nodes[drawn], nodes[present]
        gain += math.log(new.factor / old.factor) - new.misfit + old.misfit
        drawn, present, shared = new.parent, old.parent, shared - 1
    return shared, gain
