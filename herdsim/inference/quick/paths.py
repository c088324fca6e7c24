"""A quadrature over the ways in which an animal may switch between two of its fixes.

Let the step last tau on the herd's clock, and let Q(u) be exp(-alpha x the time spent following
between u and the step's end). With U = L - G, the leader's lead on its trailing point,

    F1 - F0 = (1 - Q(0)) (L0 - F0) + integral of (1 - Q) dL + the animal's own noise

Q is fitted by least squares with 1 and e(u) = exp(-alpha (tau - u)), whose integrals against dL are
L1 - L0 and U1 - e(0) U0. The residual of that fit is given its right variance, but is treated as
the animal's own noise. That is the one approximation of the model, and it is exact for an animal
that does not switch.
"""

import math

import numpy as np

from herdsim.inference.kernel.layout import FOLLOWING
from herdsim.inference.quick.compiled import leaf

# What a table holds for each path. A step's mean is GAP (L0 - F0) + TRAVEL (L1 - L0) + BEND z,
# where z is the integral of e, standardised, against dL. VARIANCE is per hour. The weights are
# given the first state, the last state and that there was a switch. APART is the share independent.
GAP, TRAVEL, BEND, VARIANCE, FROM_FOLLOWING, FROM_INDEPENDENT, APART = range(7)
FIELDS = 7
EACH = 64  # Paths for each last state. The first has no switch.
PATHS = 2 * EACH
TABLE_RATIO = 1.25  # Between the durations of two tables

_MANY = 3  # This many switches or more are one stratum.
_MOST_SPELLS = 24


def _lattice() -> tuple[np.ndarray, np.ndarray]:
    """Each path's number of switches and point of the unit cube, from short last spells on."""
    switches, points = [], []
    steps = np.sqrt([5, 8, 12, *range(13, 12 + _MOST_SPELLS)]) / 2
    for count, size in (1, 16), (2, 21), (_MANY, 26):
        index = np.arange(size)[:, None]
        own = (index * (steps + np.pi * (steps % 0.5 == 0)) + 0.37) % 1
        own = (own.argsort(axis=0).argsort(axis=0) + 0.5) / size  # A Latin hypercube
        points.append(np.hstack([(index + 0.5) / size, own[:, : _MOST_SPELLS - 1]]))
        switches += [count] * size
    cube = np.vstack(points)
    order = cube[:, 0].argsort(kind="stable")
    return np.array(switches)[order], cube[order]


_SWITCHES, _POINTS = _lattice()
_SIZES = np.bincount(_SWITCHES)


@leaf
def shape_of_decay(x: float) -> tuple[float, float]:
    """The mean and the sd of e over a step, for x = alpha tau."""
    mean = -math.expm1(-x) / x
    if x < 0.01:
        return mean, x * math.sqrt((1 - x + 17 / 30 * x * x) / 12) + 1e-8
    return mean, math.sqrt(mean * (1 + math.exp(-x)) / 2 - mean * mean)


@leaf
def chance_of_change(leaving: float, returning: float, span: float) -> float:
    """That a two-state chain is in the other state after a span."""
    total = leaving + returning
    return -math.expm1(-total * span) * leaving / total


@leaf
def fill_table(
    table: np.ndarray, span: float, alpha: float, variances: tuple, rates: tuple[float, float]
) -> None:
    """The paths of a step. `variances` are of following, of independence and of the leader."""
    for last in range(2):
        for index in range(EACH - 1):
            _fill_path(table, last * EACH + 1 + index, last, index, span, alpha, variances, rates)
        for field in FROM_FOLLOWING, FROM_INDEPENDENT:
            total = 1e-300
            for path in range(last * EACH + 1, (last + 1) * EACH):
                total += table[field, path]
            for path in range(last * EACH + 1, (last + 1) * EACH):
                table[field, path] /= total


@leaf
def fill_unswitched(table: np.ndarray, span: float, alpha: float, variances: tuple) -> None:
    """The two paths that have no switch, exactly."""
    x = alpha * span
    mean, sd = shape_of_decay(x)
    table[GAP, 0] = -math.expm1(-x)
    table[TRAVEL, 0] = 1 - mean
    table[BEND, 0] = -sd
    table[VARIANCE, 0] = variances[0] * mean * (1 + math.exp(-x)) / 2
    table[APART, 0] = 0.0
    table[GAP, EACH] = table[TRAVEL, EACH] = table[BEND, EACH] = 0.0
    table[VARIANCE, EACH] = variances[1]
    table[APART, EACH] = 1.0


@leaf
def _fill_path(
    table: np.ndarray,
    path: int,
    state: int,
    index: int,
    span: float,
    alpha: float,
    variances: tuple,
    rates: tuple[float, float],
) -> None:
    """Lay spells backward from the end. Each is a smooth function of the parameters."""
    switches = _SWITCHES[index]
    weight = 1.0 / _SIZES[switches]
    left = span
    kept = decay = 1.0  # Q and e where the spell ends
    sum_q = sum_qe = sum_qq = own = apart = 0.0
    for spell in range(_MOST_SPELLS + 1):
        rate = rates[state]
        if spell < switches:
            # Points crowd where following is brief, as the step then changes fastest.
            u = _POINTS[index, spell]
            if state == FOLLOWING:
                weight *= 2 * u
                u *= u
            elif spell == switches - 1 and switches < _MANY:
                weight *= 2 * (1 - u)
                u = 1 - (1 - u) ** 2
            ends_in_time = -math.expm1(-rate * left)
            weight *= ends_in_time
            length = -math.log1p(-u * ends_in_time) / rate
        else:
            if spell == switches:
                changed = (
                    chance_of_change(rate, rates[1 - state], left) if switches == _MANY else 0.0
                )
                weight *= 1.0 if switches == _MANY else math.exp(-rate * left)
                table[FROM_FOLLOWING + state, path] = weight * (1 - changed)
                table[FROM_INDEPENDENT - state, path] = weight * changed
            length = left
            if switches == _MANY and spell < _MOST_SPELLS - 1:
                length = min(left, -math.log(_POINTS[index, spell]) / rate)
            elif (
                switches == _MANY and spell < _MOST_SPELLS
            ):  # Two more spells stand for all the rest.
                length = left * rates[1 - state] / (rates[0] + rates[1])

        lost = -math.expm1(-alpha * length)
        if state == FOLLOWING:
            squared = lost * (1 - lost / 2) / alpha
            sum_q += kept * lost / alpha
            sum_qe += kept * decay * squared
            squared *= kept * kept
            kept *= 1 - lost
        else:
            squared = kept * kept * length
            sum_q += kept * length
            sum_qe += kept * decay * lost / alpha
            apart += length
        sum_qq += squared
        own += variances[state] * squared
        decay *= 1 - lost
        left = max(left - length, 0.0)
        state = 1 - state
        if spell >= switches and not left:
            break

    mean_e, sd_e = shape_of_decay(alpha * span)
    mean_q = sum_q / span
    slope = (sum_qe / span - mean_q * mean_e) / sd_e
    residual = max(sum_qq / span - mean_q * mean_q - slope * slope, 0.0)
    table[GAP, path] = 1 - kept
    table[TRAVEL, path] = 1 - mean_q
    table[BEND, path] = -slope
    table[VARIANCE, path] = own / span + variances[2] * residual
    table[APART, path] = apart / span
