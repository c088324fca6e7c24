"""What the particle filter does with its children's weights."""

import math

import numpy as np

from herdsim.inference.scoring.compiled import leaf

CHILD = np.dtype(
    [
        ("parent", "i8"),
        ("state", "i8"),  # The walker's, at the start of the stretch
        ("exposure", "f8"),  # The integral of its rate of leaving that state
        ("low", "i8"),  # Where its new switch times are
        ("high", "i8"),
        ("log_prior", "f8"),  # Its weight before the fix is seen
        ("log_scale", "f8"),  # The log density of one coordinate at its prediction
        ("x", "f8"),  # How far the fix is from its prediction, in standard deviations
        ("y", "f8"),
        ("share", "f8"),  # Scratch
    ]
)
MOST = 8  # Children that switch, for each particle, at the hardest fixes
_NEGLIGIBLE = 1e-9
_TEMPER = 0.7


@leaf
def share_out(children: np.ndarray, seen: int) -> float:
    """Set the shares of weight once 0, 1 or 2 coordinates are seen. Returns the log total."""
    peak, total = -math.inf, 0.0
    for index in range(len(children)):
        child = children[index]
        child.share = child.log_prior
        if seen:
            child.share += seen * child.log_scale - 0.5 * (child.x**2 + (seen - 1) * child.y**2)
        if child.share > peak:
            peak = child.share
    for index in range(len(children)):
        child = children[index]
        child.share = math.exp(child.share - peak) if child.share > -math.inf else 0.0
        total += child.share
    for index in range(len(children)):
        children[index].share /= total
    return peak + math.log(total)


@leaf
def children_needed(pilot: np.ndarray, alive: int, most: int) -> int:
    """How many switching children would give the fix's density a relative variance of 1 / most."""
    squares = 0.0
    for index in range(alive, len(pilot)):
        squares += pilot[index].share ** 2
    needed = squares * (len(pilot) - alive)
    return int(most * (max(needed, 0.25) if needed < MOST else MOST)) + 1


@leaf
def chance_below(children: np.ndarray, seen: int) -> float:
    """The chance of a lower value of the next coordinate, when so many of the fix's are seen."""
    share_out(children, seen)
    chance = 0.0
    for index in range(len(children)):
        child = children[index]
        if child.share > 0:
            chance += 0.5 * child.share * math.erfc(-(child.y if seen else child.x) / math.sqrt(2))
    return chance


@leaf
def thin(rng: np.random.Generator, children: np.ndarray, most: int) -> int:
    """Keep about `most` children, in order, at the front. Returns their number.

    The chance of being kept grows more slowly than the share, which spares explanations that only
    later fixes can bear out. Each `log_prior` becomes the weight that makes up for this.
    """
    threshold, sure = 0.0, -1
    for index in range(len(children)):
        child = children[index]
        child.log_prior = math.log(child.share)
        child.share = math.exp(_TEMPER * child.log_prior)
        threshold += child.share / most
    while threshold > _NEGLIGIBLE:
        above, others = 0, 0.0
        for index in range(len(children)):
            share = children[index].share
            above += share >= threshold
            others += share if share < threshold else 0.0
        if above <= sure or above >= most:
            break
        threshold, sure = max(others / (most - above), _NEGLIGIBLE), above
    kept, due = 0, rng.random()
    for index in range(len(children)):
        chance = min(1.0, children[index].share / threshold)
        due -= chance
        if due < 0:
            children[kept] = children[index]
            children[kept].log_prior -= math.log(chance)
            kept, due = kept + 1, due + 1
    return kept
