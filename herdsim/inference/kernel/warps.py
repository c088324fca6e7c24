"""Changes to all the switch times at once, which let parameters move further than they could alone.

Each is undone by the inverse factor, keeps every switch between the same fixes, and comes with the
log of its Jacobian. That is minus infinity if rounding would make two times meet.
"""

import math

from herdsim.inference.kernel.clock import multiply
from herdsim.inference.kernel.compiled import kernel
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


@kernel
def stretch_travel(study: Study, paths: Paths, factor: float) -> tuple[Paths, float]:
    """Between each two fixes, multiply the herd's odds of travelling by a factor.

    Fixes hardly tell a short, fast spell of travel from a longer, slower one.
    """
    new, old = paths.times.copy(), paths.times
    product, log, fix, low = 1.0, 0.0, 0, paths.offsets[-2]
    odds = (factor, 1.0) if (paths.first[-1] + low) & 1 != RESTING else (1.0, factor)
    while low < len(old):
        while study.fixes[fix + 1].time <= old[low]:
            fix += 1
        start, end = study.fixes[fix].time, study.fixes[fix + 1].time
        high, since, length = low, start, 0.0
        while high < len(old) and old[high] < end:
            length += (old[high] - since) * odds[high & 1]
            since, high = old[high], high + 1
        scale = (end - start) / (length + (end - since) * odds[high & 1])
        since = last = start
        for index in range(low, high):
            new[index] = last + scale * odds[index & 1] * (old[index] - since)
            if not last < new[index] < end:
                return paths, -math.inf
            product, log = multiply(product, log, scale * odds[index & 1])
            since, last = old[index], new[index]
        product, log = multiply(product, log, scale * odds[high & 1])
        low = high
    return Paths(paths.first, paths.offsets, new), log + math.log(product)
