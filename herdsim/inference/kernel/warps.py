"""Changes to all the switch times at once, which let parameters move further than they could alone.

Each is undone by the inverse factor, keeps every switch between the same fixes, and comes with the
log of its Jacobian. That is minus infinity if rounding would make two times meet.
"""

import math

import numpy as np

from herdsim.inference.kernel.clock import multiply
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import RESTING, Paths, Study


@kernel
def stretch_rejoins(study: Study, paths: Paths, factor: float) -> tuple[Paths, float]:
    """Stretch the time from each rejoining to the animal's next fix or switch.

    A fix tells how far an animal has caught up, which is alpha times that time.
    """
    times, product, log = paths.times.copy(), 1.0, 0.0
    for animal in range(len(paths.first) - 1):
        begin, stop, fix = paths.offsets[animal], paths.offsets[animal + 1], study.offsets[animal]
        for index in range(begin + 1 - paths.first[animal], stop, 2):
            while study.fixes[study.by_animal[fix + 1]].time <= times[index]:
                fix += 1
            low = study.fixes[study.by_animal[fix]].time
            high = study.fixes[study.by_animal[fix + 1]].time
            low = max(low, times[index - 1]) if index > begin else low
            high = min(high, times[index + 1]) if index + 1 < stop else high
            after = factor * (high - times[index])
            scale = (high - low) / (after + times[index] - low)
            times[index] = high - scale * after
            if not low < times[index] < high:
                return paths, -math.inf
            product, log = multiply(product, log, factor * scale * scale)
    return Paths(paths.first, paths.offsets, times), log + math.log(product)


@leaf
def stretch_gap(old: np.ndarray, new: np.ndarray, start: float, end: float, factor: float) -> float:
    """Multiply the odds of the state that a gap starts in. Writes its switches to `new`."""
    odds, since, length, product, log = (factor, 1.0), start, 0.0, 1.0, 0.0
    for index, time in enumerate(old):
        length, since = length + (time - since) * odds[index & 1], time
    scale = (end - start) / (length + (end - since) * odds[len(old) & 1])
    since = last = start
    for index, time in enumerate(old):
        new[index] = last + scale * odds[index & 1] * (time - since)
        if not last < new[index] < end:
            return -math.inf
        product, log = multiply(product, log, scale * odds[index & 1])
        since, last = time, new[index]
    return log + math.log(product * scale * odds[len(old) & 1])


@kernel
def stretch_travel(study: Study, paths: Paths, factor: float) -> tuple[Paths, float]:
    """Between each two fixes, multiply the herd's odds of travelling by a factor.

    Fixes hardly tell a short, fast spell of travel from a longer, slower one.
    """
    new, old = paths.times.copy(), paths.times
    log, fix, low = 0.0, 0, paths.offsets[-2]
    while low < len(old):
        while study.fixes[fix + 1].time <= old[low]:
            fix += 1
        start, end, high = study.fixes[fix].time, study.fixes[fix + 1].time, low
        while high < len(old) and old[high] < end:
            high += 1
        resting = (paths.first[-1] + low - paths.offsets[-2]) & 1 == RESTING
        odds = 1 / factor if resting else factor
        log += stretch_gap(old[low:high], new[low:high], start, end, odds)
        if log == -math.inf:
            return paths, log
        low = high
    return Paths(paths.first, paths.offsets, new), log
