"""Proposals that change how long the herd travels between two fixes, which is what they show."""

import math

import numpy as np

from herdsim.inference.kernel.compiled import leaf
from herdsim.inference.kernel.layout import RESTING
from herdsim.inference.kernel.proposals import Window
from herdsim.inference.kernel.rates import Rates, log_stretch
from herdsim.inference.kernel.warps import stretch_gap

_DROP = 0.25  # The chance of trying to drop a gap's only spell


@leaf
def propose_travel(
    rng: np.random.Generator,
    rates: Rates,
    window: Window,
    pace: float,
    state: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, float]:
    """Change the herd's path in a window that is one gap. `state` and `times` reach beyond it.

    Returns:
        The number of switch times written to `trial`, or -1 if there is nothing to try; and the
        log of the Hastings ratio, all but the likelihood.
    """
    herd, start, end, count, low, high = window.walker, window.start, window.end, len(times), 0, 0
    for time in times:
        low, high = low + (time < start), high + (time < end)
    state, length, added = (state + low) & 1, end - start, 0
    if high == low or (high == low + 2 and rng.random() < _DROP):
        # A lone spell's length is drawn so that it changes the clock by any factor alike.
        least, added = pace if state == RESTING else 1.0, 2 if high == low else -2
        reach = math.log1p(1 / least)
        if added > 0:
            share = least * math.expm1(reach * rng.random())
            trial[low] = start + length * (1 - share) * rng.random()
            trial[low + 1] = trial[low] + length * share
            if not start < trial[low] < trial[low + 1] < end:
                return -1, 0.0
        else:
            share = (times[low + 1] - times[low]) / length
        ratio = 0.5 * added * math.log(_DROP * (least + share) * reach * (1 - share) * length**2)
    else:
        step = math.copysign(2.4 * (0.5 + rng.random()) / math.sqrt(herd), rng.random() - 0.5)
        ratio = stretch_gap(times[low:high], trial[low:high], start, end, math.exp(step))
        if ratio == -math.inf:
            return -1, 0.0
    for index in range(low):
        trial[index] = times[index]
    for index in range(high, count):
        trial[index + added] = times[index]
    ratio += log_stretch(rates, herd, state, trial[low : high + added], start, end)
    return count + added, ratio - log_stretch(rates, herd, state, times[low:high], start, end)
