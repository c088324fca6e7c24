"""Grow a tree of paths through a window, one of them the present one, and draw one from it.

This is the conditional particle filter of Andrieu, Doucet and Holenstein (2010), with systematic
resampling. It is reversible for the posterior that the stand-in likelihood gives.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.layout import PACE, RESTING, Paths
from herdsim.inference.kernel.stand_in import Tree, observe
from herdsim.inference.kernel.window import END, HIGH, LOW, START

# A path is drawn at the model's rates or, this often, at a rate of one switch in a step. That gives
# the long stays and the rare switches that a fix may call for.
_PLAIN = 0.35
_TEMPER = 0.7  # Resampling goes by this power of the weights, to spare what later fixes bear out.
Moments = tuple[float, float, float, float]


@inline
def read_clock(tree: Tree, cover: int, time: float) -> float:
    """What the present line's clock reads at a time in one of the herd's steps."""
    if cover < 0:
        return time
    node, pace = tree.nodes[tree.line[cover]], tree.theta[PACE]
    since, state, reading = tree.steps[cover].time[START], int(node.first), node.mass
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
    start = read_clock(tree, cover[START], time[START])
    end = read_clock(tree, cover[END], time[END])
    low = start if time[LOW] == time[START] else read_clock(tree, cover[LOW], time[LOW])
    high = end if time[HIGH] == time[END] else read_clock(tree, cover[HIGH], time[HIGH])
    return start, low, high, end


@inline
def _draw_path(
    rng: np.random.Generator,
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
        and how many times greater it is as a proposal. The factor is NaN if `times` is full.
    """
    (start, time, high, end), rate, index = moments, step["rate"], step["index"]
    used, product = node["low"], 1.0
    if used + index[END] - index[START] >= len(times):
        return math.nan, 0.0, 1.0
    if step["opening"]:
        leave = rate[0] / (rate[0] + rate[1])
        node["first"] = step["first"] if present else rng.random() < leave
        product = leave if node["first"] else 1 - leave
    for switch in range(index[START], index[LOW]):
        times[used], used = old[switch], used + 1
    state, source, exposure = (node["first"] + used - node["low"]) & 1, index[LOW], 0.0
    plain, slow, odds = rng.random() < _PLAIN, 1 / (end - start), 1.0
    while time < high:
        if present:
            until, source = (old[source] if source < index[HIGH] else high), source + 1
        else:
            until = min(high, time + rng.standard_exponential() / (slow if plain else rate[state]))
        exposure, time = exposure + rate[state] * (until - time), until
        if time < high:
            if used + index[END] - index[HIGH] >= len(times):
                return math.nan, 0.0, 1.0
            times[used], used, odds = time, used + 1, odds * slow / rate[state]
            product, state = product * rate[state], 1 - state
    for switch in range(index[HIGH], index[END]):
        times[used], used, state = old[switch] + shift, used + 1, 1 - state
    node["high"], node["last"] = used, state
    odds *= math.exp(exposure - slow * (high - moments[LOW])) if moments[LOW] < high else 1.0
    return product, exposure, 1 - _PLAIN + _PLAIN * odds


@leaf
def _add_up(weights: np.ndarray, sums: np.ndarray, power: float) -> float:
    """Write the running sums of a power of these log weights, which keep the rest of theirs."""
    peak, total = -math.inf, 0.0
    for weight in weights:
        peak = max(peak, weight)
    for index in range(len(weights)):
        total += math.exp(power * (weights[index] - peak))
        sums[index], weights[index] = total, (1 - power) * (weights[index] - peak)
    return total


@leaf
def grow(rng: np.random.Generator, tree: Tree, paths: Paths, room: np.ndarray) -> tuple[int, float]:
    """Leave the drawn paths in the tree's line. `room` has three rows for a step's particles.

    Returns:
        How many steps they share with the present paths, or -1 if there was no room or the present
        ones are impossible; and how much higher their log density is.
    """
    nodes, sums, herd = tree.nodes, room[2], len(paths.first) - 1
    used, count, present, filled, room[0, 0] = 1, 1, 0, 0, 0.0
    for number in range(len(tree.steps)):
        step, before, weights = tree.steps[number], room[number & 1], room[~number & 1]
        # Children come from evenly spaced points. One, the heir, goes on with the present paths.
        spacing = _add_up(before[:count], sums, _TEMPER) / step.size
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
            node, last = nodes[used + child], nodes[used + child - 1]
            old = nodes[used - count + parent]
            node.parent, node.known, node.mean = used - count + parent, old.known, old.mean
            node.low, node.spell, node.spells = last.high, last.spells, last.spells
            node.row, filled = filled - step.band, filled + number - step.band
            node.first = nodes[tree.line[step.previous]].last if step.previous >= 0 else step.first
            shift = 0.0 if step.walker == herd else moments[END] - step.reading[END]
            factor, exposure, odds = _draw_path(
                rng, step, node, moments, shift, paths.times, tree.times, child == heir
            )
            if np.isnan(factor):
                return -1, 0.0
            spread, misfit = 1.0, 0.0
            if step.last == 1 - node.last or not 0 < factor < math.inf:
                misfit = math.inf
            elif step.walker < herd:
                spread, misfit = observe(tree, number, used + child, moments[START], moments[END])
            else:
                node.scale, node.gain, node.surprise, node.mass = 0.0, 0.0, 0j, step.reading[START]
                if step.previous >= 0:
                    node.mass = read_clock(tree, step.previous, moments[START])
            node.factor, node.misfit = factor / spread, exposure + misfit
            weight = before[parent] - misfit - math.log(odds * spread)
            weights[child] = weight if weight == weight else -math.inf
        if weights[heir] == -math.inf:
            return -1, 0.0
        used, count, present = used + step.size, step.size, heir

    point, drawn = _add_up(room[len(tree.steps) & 1, :count], sums, 1.0) * rng.random(), 0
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
