"""A move for the few times at which chains stick: Neal's tempered transition, within one block.

Where a herd is split for several fixes, the leader visits its parts in turn, and one change in that
order fits badly until its neighbours change too. A melt weakens the block's likelihood little by
little while the paths move, brings it back as slowly, and accepts or rejects the whole journey.
"""

import numpy as np

from herdsim.inference.kernel.block_tries import Block, Current, copy, try_path, try_swaps
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import FIX, Study
from herdsim.inference.kernel.rates import Rates

_WEAKEST, _STRONGEST = 0.12, 0.5  # The range of the least power. No one value suits all times.


@kernel
def cut_around(rng: np.random.Generator, study: Study, timed: Study) -> tuple[np.ndarray, float]:
    """Cuts a little before and after one of the spans in focus, and a moment between them.

    All are readings of the herd's clock. There is no cut where the study ends first.
    """
    span = study.focus[int(rng.random() * len(study.focus))]
    cuts, count, low, high = np.empty(2), 0, 0, len(study.fixes) - 1
    before = span[0] - study.interval * (0.3 + rng.random())
    after = span[1] + study.interval * (0.3 + rng.random())
    while study.fixes[low + 1].time <= before:
        low += 1
    while study.fixes[high - 1].time >= after:
        high -= 1
    start, end = timed.fixes[low].time, timed.fixes[high].time
    for time in (start, end):
        if timed.start[-1] < time < timed.end[-1]:
            cuts[count], count = time, count + 1
    return cuts[:count], 0.5 * (start + end)


@leaf
def melt(
    rng: np.random.Generator,
    study: Study,
    rates: Rates,
    block: Block,
    current: Current,
    levels: int,
) -> Current:
    """Go down and up through so many powers of the likelihood in all, moving paths at each."""
    before, events, animals = current, block.events[0], len(block.updated)
    copy(events[: before[0]], block.events[2])
    copy(block.states[0], block.states[2])
    pivots, fixes = block.times[2], 0
    for index in range(before[0]):
        if events[index].kind == FIX:
            pivots[fixes], fixes = events[index].time, fixes + 1
    least, power, gain = _WEAKEST * (_STRONGEST / _WEAKEST) ** rng.random(), 1.0, 0.0
    for level in range(1, (levels + 1) * (fixes > 0)):
        last, power = power, least ** (1 - abs(2 * level / (levels + 1) - 1))
        gain += (power - last) * current[1]
        if rng.random() < 0.5:
            pivot = pivots[int(rng.random() * fixes)]
            current = try_swaps(rng, study, rates, block, current, pivot, 14, power)
        else:
            walker = int(rng.random() * animals)
            current = try_path(rng, study, rates, block, current, walker, 6, power)
    if gain + (1 - power) * current[1] > -rng.standard_exponential():
        return current
    copy(block.events[2, : before[0]], events)
    copy(block.states[2], block.states[0])
    return before
