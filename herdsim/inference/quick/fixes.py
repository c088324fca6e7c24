"""What a follower's fix does to the mixture.

Given a path, a step is normal with the mean h'z and the variance h'Sh + the path's own, where z
are four combinations of the filter's state and S is their covariance. With the step's error r and
its variance v, paths with the weights w move z's mean by S g and its covariance by -S H S:

    g = sum of w h r / v
    H = sum of w h h' (1 / v - |r|^2 / 2 v^2) + Re(g g*) / 2

Both sums are linear in the paths, so children are merged before the whole state is touched.
"""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.quick import mixture as mixing
from herdsim.inference.quick.compiled import entry, leaf
from herdsim.inference.quick.mixture import Mixture
from herdsim.inference.quick.paths import (
    APART,
    BEND,
    EACH,
    FROM_FOLLOWING,
    FROM_INDEPENDENT,
    GAP,
    PATHS,
    TRAVEL,
    VARIANCE,
    chance_of_change,
    shape_of_decay,
)

# A hypothesis has a child for each last state with no switch, a short last spell or a long one.
KINDS = 6
_STARTS = np.array([0, 1, EACH // 2, EACH, EACH + 1, 3 * EACH // 2, PATHS])
# A child's sums: w, w for paths that began independent, g's x and y, and H's lower triangle.
TOTAL, BEGAN_APART, G_X, G_Y, H, SUMS = 0, 1, 2, 6, 10, 20
_DEEPEST = -64.0  # Paths that are less likely than this, in the log, count as this.


class Rows(NamedTuple):
    """Where a fix's quantities are in the state. Errors with no rows are at -1."""

    leader_then: int
    leader_now: int
    error_then: int
    error_now: int


class Work(NamedTuple):
    """Room for one fix."""

    gain: np.ndarray  # (hypotheses, 4, rows): the covariance of z with the state
    sums: np.ndarray  # (children, SUMS)
    peak: np.ndarray  # The log of the factor by which each hypothesis's sums are too large
    by_path: np.ndarray
    merged: np.ndarray
    mean: np.ndarray
    product: np.ndarray


@entry
def make_work(size: int, rows: int) -> Work:
    """For so many hypotheses and rows of the state."""
    return Work(
        np.zeros((size, 4, rows)),
        np.zeros((size * KINDS, SUMS)),
        np.zeros(size),
        np.zeros((6, PATHS)),
        np.zeros((size, SUMS + 1)),
        np.zeros(rows, np.complex128),
        np.zeros((4, rows)),
    )


@leaf
def _combine(values: np.ndarray, at: Rows, decay: float, mean: float, sd: float) -> tuple:
    """L0 + the old error; L1 - L0; the standardised bend; and the change of error."""
    then, now = at.leader_then, at.leader_now
    travel = values[now] - values[then]
    bend = values[now] - values[now + 1] - decay * (values[then] - values[then + 1])
    old, new = (
        (values[at.error_then], values[at.error_now])
        if at.error_now >= 0
        else (0 * travel, 0 * travel)
    )
    return values[then] + old, travel, (bend - mean * travel) / sd, new - old


@leaf
def split(
    mixture: Mixture,
    parent: int,
    work: Work,
    table: np.ndarray,
    at: Rows,
    places: tuple[complex, complex],
    span: float,
    alpha: float,
    rates: tuple[float, float],
    apart: float,
    noise: float,
) -> None:
    """Fill one hypothesis's gain and its children's sums.

    Args:
        table: The paths of this span.
        places: The animal's previous fix and this one.
        span: The time between them on the herd's clock.
        rates: Of leaving and of rejoining. With no leaving, there is one path.
        apart: The chance that it was independent at the previous fix.
        noise: Added to every path's variance.
    """
    gain, by_path = work.gain[parent], work.by_path
    mean_e, sd_e = shape_of_decay(alpha * span)
    decay = math.exp(-alpha * span)
    for row in range(gain.shape[1]):
        each = _combine(mixture.covariance[parent, row], at, decay, mean_e, sd_e)
        gain[0, row], gain[1, row], gain[2, row], gain[3, row] = each
    s00, s01, s02, s03 = _combine(gain[0], at, decay, mean_e, sd_e)
    _, s11, s12, s13 = _combine(gain[1], at, decay, mean_e, sd_e)
    _, _, s22, s23 = _combine(gain[2], at, decay, mean_e, sd_e)
    s33 = _combine(gain[3], at, decay, mean_e, sd_e)[3]
    gap, travel, bend, error = _combine(mixture.mean[parent], at, decay, mean_e, sd_e)
    gap -= places[0]
    step = places[1] - places[0] - error

    paths = PATHS if rates[0] else 1
    for path in range(paths):
        a, b, c = table[GAP, path], table[TRAVEL, path], table[BEND, path]
        shared = a * (a * s00 + 2 * (b * s01 + c * s02 + s03)) + b * (b * s11 + 2 * (c * s12 + s13))
        shared = max(shared + c * (c * s22 + 2 * s23) + s33, 0.0)
        precision = 1 / (shared + span * table[VARIANCE, path] + noise)
        x = step.real - a * gap.real - b * travel.real - c * bend.real
        y = step.imag - a * gap.imag - b * travel.imag - c * bend.imag
        by_path[0, path] = precision
        by_path[1, path] = x * precision
        by_path[2, path] = y * precision
        by_path[3, path] = (x * x + y * y) * precision / 2
    least = by_path[3, 0]
    for path in range(1, paths):
        least = min(least, by_path[3, path])
    work.peak[parent] = -least
    _weigh_paths(table, by_path, span, rates, apart)
    for path in range(paths):
        density = _exp(max(least - by_path[3, path], _DEEPEST)) * by_path[0, path]
        by_path[4, path] *= density
        by_path[5, path] *= density

    for kind in range(KINDS):
        _sum_paths(
            work.sums[parent * KINDS + kind],
            table,
            by_path,
            _STARTS[kind],
            min(_STARTS[kind + 1], paths),
        )


@leaf
def _weigh_paths(
    table: np.ndarray, by_path: np.ndarray, span: float, rates: tuple[float, float], apart: float
) -> None:
    """Each path's prior chance, and the part of it that began independent, into rows 4 and 5."""
    if not rates[0]:
        by_path[4, 0], by_path[5, 0] = 1.0, 0.0
        return
    stays = math.exp(-rates[0] * span), math.exp(-rates[1] * span)
    leaves = chance_of_change(rates[0], rates[1], span)
    rejoins = leaves * rates[1] / rates[0]
    from_following = max(1 - leaves - stays[0], 0.0), leaves
    from_apart = rejoins, max(1 - rejoins - stays[1], 0.0)
    for last in range(2):
        following, independent = (1 - apart) * from_following[last], apart * from_apart[last]
        for path in range(last * EACH, (last + 1) * EACH):
            by_path[5, path] = independent * table[FROM_INDEPENDENT, path]
            by_path[4, path] = following * table[FROM_FOLLOWING, path] + by_path[5, path]
    by_path[4, 0], by_path[5, 0] = (1 - apart) * stays[0], 0.0
    by_path[4, EACH] = by_path[5, EACH] = apart * stays[1]


@leaf
def _exp(x: float) -> float:
    """For x from _DEEPEST to 0. Unlike the library's, it runs on several paths at once."""
    x *= 1 / 256
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(8):
        value *= value
    return value


@leaf
def _sum_paths(
    sums: np.ndarray, table: np.ndarray, by_path: np.ndarray, first: int, end: int
) -> None:
    sums[:] = 0.0
    total = began_apart = 0.0
    for path in range(first, end):
        total += by_path[4, path]
        began_apart += by_path[5, path]
    sums[TOTAL], sums[BEGAN_APART] = total, began_apart
    for path in range(first, end):
        weight = by_path[4, path]
        if weight > 1e-7 * total:
            h = table[GAP, path], table[TRAVEL, path], table[BEND, path], 1.0
            x, y = weight * by_path[1, path], weight * by_path[2, path]
            curvature = weight * by_path[0, path] * (1 - by_path[3, path])
            cell = H
            for i in range(4):
                sums[G_X + i] += h[i] * x
                sums[G_Y + i] += h[i] * y
                for j in range(i + 1):
                    sums[cell] += curvature * h[i] * h[j]
                    cell += 1


@leaf
def add_time_apart(moments: np.ndarray, table: np.ndarray, work: Work, scale: float) -> None:
    """By first and last state, add the paths' weights times 1, their share apart and its square."""
    for path in range(PATHS):
        share = table[APART, path]
        began_apart = work.by_path[5, path]
        for first, weight in enumerate((work.by_path[4, path] - began_apart, began_apart)):
            moments[first, path // EACH, 0] += scale * weight
            moments[first, path // EACH, 1] += scale * weight * share
            moments[first, path // EACH, 2] += scale * weight * share * share


@leaf
def describe_child(traits: np.ndarray, mixture: Mixture, work: Work, child: int, row: int) -> None:
    """The mean and variance that a child would give one row of the state."""
    parent, sums = child // KINDS, work.sums[child]
    x = y = curvature = 0.0
    cell = H
    for i in range(4):
        gain = work.gain[parent, i, row]
        x += gain * sums[G_X + i]
        y += gain * sums[G_Y + i]
        for j in range(i + 1):
            curvature += (2 - (i == j)) * gain * work.gain[parent, j, row] * sums[cell]
            cell += 1
    scale = 1 / sums[TOTAL]
    before = mixture.covariance[parent, row, row]
    variance = before - curvature * scale - (x * x + y * y) * scale * scale / 2
    traits[child, mixing.TRAIL_X] = mixture.mean[parent, row].real + x * scale
    traits[child, mixing.TRAIL_Y] = mixture.mean[parent, row].imag + y * scale
    traits[child, mixing.TRAIL_VARIANCE] = max(variance, 1e-9 * before + 1e-100)


@leaf
def merge(
    old: Mixture, parent: int, new: Mixture, work: Work, into: np.ndarray, animal: int
) -> None:
    """Merge one hypothesis's children, whose sums are scaled to their weights, into new ones."""
    merged = work.merged
    for kind in range(KINDS):
        hypothesis = into[parent * KINDS + kind]
        if hypothesis >= 0:
            merged[hypothesis] = 0.0
    for kind in range(KINDS):
        hypothesis = into[parent * KINDS + kind]
        if hypothesis >= 0:
            for cell in range(SUMS):
                merged[hypothesis, cell] += work.sums[parent * KINDS + kind, cell]
            if kind >= KINDS // 2:
                merged[hypothesis, SUMS] += work.sums[parent * KINDS + kind, TOTAL]
    for kind in range(KINDS):
        hypothesis = into[parent * KINDS + kind]
        if hypothesis >= 0 and merged[hypothesis, TOTAL] > 0:
            old.apart[parent, animal] = merged[hypothesis, SUMS] / merged[hypothesis, TOTAL]
            _update(old, parent, new, hypothesis, work, merged[hypothesis])
            merged[hypothesis, TOTAL] = 0.0


@leaf
def _update(
    old: Mixture, parent: int, new: Mixture, hypothesis: int, work: Work, sums: np.ndarray
) -> None:
    gain, product, mean = work.gain[parent], work.product, work.mean
    weight, rows = sums[TOTAL], len(mean)
    for cell in range(G_X, SUMS):
        sums[cell] /= weight
    product[:] = 0.0
    for row in range(rows):
        mean[row] = old.mean[parent, row]
    cell = H
    for i in range(4):
        for row in range(rows):
            mean[row] += complex(gain[i, row] * sums[G_X + i], gain[i, row] * sums[G_Y + i])
        for j in range(i + 1):
            curvature = (
                sums[cell] + (sums[G_X + i] * sums[G_X + j] + sums[G_Y + i] * sums[G_Y + j]) / 2
            )
            cell += 1
            for row in range(rows):
                product[i, row] += curvature * gain[j, row]
                product[j, row] += curvature * gain[i, row] * (i != j)
    share = mixing.absorb(new, hypothesis, weight, mean)
    for row in range(rows):
        a, b, c, d = gain[0, row], gain[1, row], gain[2, row], gain[3, row]
        for column in range(row + 1):
            lost = a * product[0, column] + b * product[1, column] + c * product[2, column]
            left = old.covariance[parent, row, column] - lost - d * product[3, column]
            new.covariance[hypothesis, row, column] += share * left
            new.covariance[hypothesis, column, row] = new.covariance[hypothesis, row, column]
    new.resting[hypothesis] = (1 - share) * new.resting[hypothesis] + share * old.resting[parent]
    mixing.blend(new.apart, hypothesis, old.apart, parent, share)
    mixing.blend(new.since, hypothesis, old.since, parent, share)
