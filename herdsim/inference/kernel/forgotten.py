"""Stretches of the animals' paths that the fixes all but forget.

An animal that has followed for long enough before a fix has caught up, wherever it was before. So
its path from its previous fix until then hardly changes the likelihood. The stretch ends where the
later path says, so redrawing it does not move its end.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.layout import (
    ALPHA,
    FOLLOWING,
    LAMBDA12,
    LAMBDA21,
    RHO,
    SIGMA,
    SIGMA_BM,
    Paths,
    Study,
)

# It begins in `state`, ends in FOLLOWING, and holds the paths' switches from `low` to `high`.
STRETCH = np.dtype(
    [*((name, "i8") for name in ("animal", "state", "low", "high")), ("start", "f8"), ("end", "f8")]
)


@inline
def memory(theta: np.ndarray, study: Study) -> float:
    """The time of following after which all fixes together seldom reject a new past."""
    wander = (theta[RHO] ** 2 + theta[SIGMA_BM] ** 2) * study.interval * len(study.fixes)
    return 0.5 * math.log(100 + 0.1 * wander * theta[ALPHA] / theta[SIGMA] ** 2) / theta[ALPHA]


@kernel
def find_forgotten(needed: float, study: Study, paths: Paths) -> np.ndarray:
    """The STRETCH records in the paths' order, given the `memory` and the study on their clock."""
    found, count = np.empty(len(study.fixes), STRETCH), 0
    for animal in range(len(paths.first) - 1):
        high = paths.offsets[animal]
        for fix in range(study.offsets[animal] + 1, study.offsets[animal + 1]):
            start, end = (
                study.fixes[study.by_animal[fix - 1]].time,
                study.fixes[study.by_animal[fix]].time,
            )
            low, parity, left = high, paths.first[animal] - paths.offsets[animal], needed
            while high < paths.offsets[animal + 1] and paths.times[high] < end:
                high += 1
            for spell in range(high, low - 1, -1):
                since = paths.times[spell - 1] if spell > low else start
                if (parity + spell) & 1 == FOLLOWING:
                    if end - since > left:
                        own, count = found[count], count + 1
                        own.animal, own.state, own.low, own.high = (
                            animal,
                            (parity + low) & 1,
                            low,
                            spell,
                        )
                        own.start, own.end = start, end - left
                        break
                    left -= end - since
                end = since
    return found[:count]


@leaf
def log_ends(stretches: np.ndarray, leave: float, back: float, longer: float) -> float:
    """The log chance that the stretches end as they do, if each is so much longer."""
    total = 0.0
    for each in stretches:
        mixed = -math.expm1((leave + back) * (each.start - each.end - longer)) / (leave + back)
        total += math.log(1 - leave * mixed if each.state == FOLLOWING else back * mixed)
    return total


@kernel
def redraw_forgotten(
    rng: np.random.Generator, theta: np.ndarray, stretches: np.ndarray, paths: Paths
) -> Paths:
    """The paths, with each stretch drawn at the rates until it ends as it must."""
    times, offsets, read = [0.0][:0], paths.offsets.copy(), 0
    for each in stretches:
        for time in paths.times[read : each.low]:
            times.append(time)
        low, read = len(times), each.high
        while True:
            time = each.start
            if each.state != FOLLOWING:  # It must rejoin.
                chance = -math.expm1(theta[LAMBDA21] * (each.start - each.end))
                time -= math.log1p(-chance * rng.random()) / theta[LAMBDA21]
                times.append(time)
            state = np.int64(FOLLOWING)
            while (time := time + rng.standard_exponential() / theta[LAMBDA12 + state]) < each.end:
                times.append(time)
                state = 1 - state
            if state == FOLLOWING:
                break
            while len(times) > low:
                times.pop()
        for later in range(each.animal + 1, len(offsets)):
            offsets[later] += len(times) - low - each.high + each.low
    new = np.empty(offsets[-1])
    for index in range(len(new)):
        new[index] = times[index] if index < len(times) else paths.times[index - len(times) + read]
    return Paths(paths.first, offsets, new)
