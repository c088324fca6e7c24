"""Update the rates of rest with the herd's path integrated out, and then redraw that path.

Unless the animals' rates vary in time, all that they show of the herd's path is how long it
travelled between each two fixes. Given those lengths, the herd's states at the fixes are a hidden
Markov chain.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.gaps import FIX, MEASURES, SPENT, gap_weights, measure_gaps, series
from herdsim.inference.kernel.layout import REST_END, REST_START, Paths, Priors, Study
from herdsim.inference.kernel.parameter_moves import parameters

# More columns for a gap: the chance that the herd rests at its start given the gaps before, and
# the weight of each pair of states at its ends.
RESTS, WEIGHT, COLUMNS = MEASURES, MEASURES + 1, MEASURES + 5


@leaf
def _forward(gaps: np.ndarray, stop: float, go: float) -> tuple[float, float]:
    """The log density of the gaps' times in each state, and the chance of rest at the end."""
    rests, total = stop / (stop + go), 0.0
    for gap in gaps:
        travel, rest = gap[SPENT], gap[SPENT + 1]
        weights = gap_weights(stop, go, travel, rest)
        gap[RESTS] = rests
        for index in range(4):
            gap[WEIGHT + index] = weights[index]
        resting = (1 - rests) * weights[1] + rests * weights[3]
        either = resting + (1 - rests) * weights[0] + rests * weights[2]
        rests, total = resting / either, total + math.log(either) - stop * travel - go * rest
    return total, rests


@kernel
def update_rests(
    rng: np.random.Generator,
    study: Study,
    priors: Priors,
    free: np.ndarray,
    paths: Paths,
    steps: int,
) -> tuple[np.ndarray, Paths]:
    """Make so many steps of rest_start and rest_end. The clock stays as it is at every fix."""
    gaps = np.zeros((len(study.fixes), COLUMNS))
    gaps, now = gaps[: measure_gaps(study, paths, gaps)], -math.inf
    for step in range(steps + 1):
        new_free, scale = free.copy(), 0.3 ** (3 * rng.random()) * (step > 0)
        both = 2 * rng.standard_normal()
        for index in range(len(free)):
            if REST_START <= priors.position[index] <= REST_END:
                new_free[index] += scale * (both + rng.standard_normal())
        theta, then = parameters(new_free, priors)
        then += _forward(gaps, theta[REST_START], theta[REST_END])[0]
        if math.isfinite(then) and then - now > -rng.standard_exponential():
            free, now = new_free, then
        elif step == 0:  # Hundreds of switches in one gap overflow the series.
            return free, paths

    theta = parameters(free, priors)[0]
    state = int(rng.random() < _forward(gaps, theta[REST_START], theta[REST_END])[1])
    times = [0.0][:0]  # From the last to the first
    for gap in gaps[::-1]:
        last, resting = state, gap[RESTS] * gap[WEIGHT + 2 + state]
        state = int(rng.random() * (resting + (1 - gap[RESTS]) * gap[WEIGHT + state]) < resting)
        if gap[SPENT] and gap[SPENT + 1]:
            x, even = (
                theta[REST_START] * theta[REST_END] * gap[SPENT] * gap[SPENT + 1],
                state == last,
            )
            more = series(x, int(even), rng.random() * series(x, int(even), math.inf)[0])[1]
            time, own, other = (
                study.fixes[int(gap[FIX])].time,
                gap[SPENT + last],
                gap[SPENT + 1 - last],
            )
            for left in range(2 * more + 1 + even, 0, -1):  # Break each state's time up at random.
                spell = own * (1 - rng.random() ** (1 / (left // 2))) if left > 1 else own
                time, own, other = time - spell, other, own - spell
                times.append(time)
    first, offsets = paths.first.copy(), paths.offsets.copy()
    first[-1], offsets[-1] = state, offsets[-2] + len(times)
    new = np.empty(offsets[-1])
    for index in range(len(new)):
        new[index] = paths.times[index] if index < offsets[-2] else times[len(new) - 1 - index]
    return free, Paths(first, offsets, new)
