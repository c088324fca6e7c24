"""All that the animals show of the herd's path: how long it travels in each gap between fixes.

With the rest of the path integrated out, that time has a density in modified Bessel functions.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.layout import Paths, Study

# The columns for a gap: the fix that ends it, the state at its start, and the time in each state.
FIX, FIRST, SPENT, MEASURES = 0, 1, 2, 4
# A gap is in cell 0 if the herd does not switch. Else its last state picks a run of BANDS cells,
# which are evenly spaced in the cube root of the share of travel.
BANDS = 12
CELLS = 1 + 2 * BANDS


@inline
def series(x: float, offset: int, enough: float) -> tuple[float, int]:
    """Sum x^j / (j! (j + offset)!) until it ends or passes `enough`. Also gives the last j."""
    total, term, j = 1.0, 1.0, 0
    while total <= enough and term > 1e-17 * total:
        j += 1
        term *= x / (j * (j + offset))
        total += term
    return total, j


@inline
def gap_weights(stop: float, go: float, travel: float, rest: float) -> tuple[float, ...]:
    """The density of a gap, over exp(-stop travel - go rest), for 2 * first state + last state."""
    if not (travel and rest):
        return 1.0 * (rest == 0), 0.0, 0.0, 1.0 * (travel == 0)
    x = stop * go * travel * rest
    odd, even = series(x, 0, math.inf)[0], stop * go * series(x, 1, math.inf)[0]
    return even * travel, stop * odd, go * odd, even * rest


@leaf
def measure_gaps(study: Study, paths: Paths, gaps: np.ndarray) -> int:
    """Fill in a row of zeros for each gap. Returns their number."""
    count, since, state, turn = 0, study.start[-1], paths.first[-1], paths.offsets[-2]
    for index in range(len(study.fixes)):
        end = study.fixes[index].time
        if end > since:
            gaps[count, FIX], gaps[count, FIRST] = index, state
            while turn < len(paths.times) and paths.times[turn] < end:
                gaps[count, SPENT + state] += paths.times[turn] - since
                since, state, turn = paths.times[turn], 1 - state, turn + 1
            gaps[count, SPENT + state] += end - since
            since, count = end, count + 1
    return count


@leaf
def add_gaps(cells: np.ndarray, study: Study, paths: Paths, gaps: np.ndarray) -> None:
    """Count each gap in `cells`, by its fix, first state and cell. `gaps` is scratch, of zeros."""
    count, last = (
        measure_gaps(study, paths, gaps),
        paths.first[-1] + len(paths.times) - paths.offsets[-2],
    )
    for gap in gaps[:count][::-1]:
        travel, rest, cell = gap[SPENT], gap[SPENT + 1], 0
        if travel and rest:
            band = min(int(BANDS * (travel / (travel + rest)) ** (1 / 3)), BANDS - 1)
            cell = 1 + BANDS * (last & 1) + band
        last = int(gap[FIRST])
        cells[int(gap[FIX]), last, cell] += 1
