"""What chains have found of the paths, and how the guided particle filter draws by it."""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.gaps import BANDS, CELLS, gap_weights
from herdsim.inference.kernel.guide import BINS, EXPECTED, SEEN
from herdsim.inference.kernel.layout import PACE, REST_END, REST_START
from herdsim.inference.kernel.tally import STRAYING, WEIGHT
from herdsim.inference.scoring.compiled import leaf

_UNSEEN = 0.05  # The share of proposals that owe nothing to the chains
_BLIND = 0.1  # The part of resampling that goes by the weights alone


class Survey(NamedTuple):
    """What chains found of the paths. No chance in it is 0. Rows are by fix."""

    guide: np.ndarray  # BINS rows for each fix, and then as many of ones
    straying: np.ndarray  # The chance that the animal is independent, and before it that it is not
    cells: np.ndarray  # The chance of each cell for the gap that the fix ends,
    ladders: np.ndarray  # and its running sums from 0, given the herd's state at the gap's start


def make_survey(
    turns: np.ndarray, sums: np.ndarray, cells: np.ndarray, order: np.ndarray
) -> Survey:
    """From the chains' tallies, for a filter that takes the fixes in this order."""
    turns = turns[: BINS * len(order)] + 1e-9
    guide = (turns[:, :, SEEN] / turns[:, :, EXPECTED]).reshape(-1, BINS, 2)[order]
    straying = (1 - _UNSEEN) * sums[order, STRAYING] / sums[order, WEIGHT] + _UNSEEN / 2
    blind = np.append(1 / 3, np.full(2 * BANDS, 1 / (3 * BANDS)))
    counts = cells + blind
    chances = (1 - _UNSEEN) * counts / counts.sum(axis=2, keepdims=True) + _UNSEEN * blind
    return Survey(
        np.vstack([*guide, np.ones((BINS, 2))]),
        np.column_stack([1 - straying, straying]),
        counts.sum(axis=1) / counts.sum(axis=(1, 2))[:, None],
        np.pad(chances.cumsum(axis=2), ((0, 0), (0, 0), (1, 0))),
    )


@leaf
def draw_gap(
    theta: np.ndarray, ladder: np.ndarray, particle: np.void, length: float, uniform: float
) -> int:
    """Move a particle on through a gap between fixes. Returns the cell."""
    cell, first = 0, particle["resting"]
    for rung in ladder[1:CELLS]:
        cell += rung <= uniform
    density = ladder[cell + 1] - ladder[cell]
    last, travel = first, length * (1 - first)
    if cell:
        last, band = divmod(cell - 1, BANDS)
        root = (band + (uniform - ladder[cell]) / density) / BANDS
        travel, density = length * root**3, density * BANDS / (3 * root * root * length)
    stop, go, rest = theta[REST_START], theta[REST_END], length - travel
    weight = gap_weights(stop, go, travel, rest)[2 * first + last]
    particle["log_weight"] += math.log(weight / density) - stop * travel - go * rest
    particle["now"] += travel + theta[PACE] * rest
    particle["resting"] = last
    return cell


@leaf
def draw_path(
    rng: np.random.Generator,
    guide: np.ndarray,
    rates: np.ndarray,
    state: int,
    time: float,
    end: float,
    wait: float,
    times: np.ndarray,
) -> tuple[int, float]:
    """Write switch times by BINS rows of a guide. Returns how many, and their log weight."""
    count, weight, width = 0, 0.0, (end - time) / BINS
    for row in range(BINS):
        left = width
        while wait < guide[row, state] * rates[state] * left and count < len(times):
            span = wait / (guide[row, state] * rates[state])
            weight += wait - rates[state] * span - math.log(guide[row, state])
            left, state, wait = left - span, 1 - state, rng.standard_exponential()
            times[count], count = time + (row + 1) * width - left, count + 1
        wait -= guide[row, state] * rates[state] * left
        weight += (guide[row, state] - 1) * rates[state] * left
    return count, weight if count < len(times) else math.nan


@leaf
def look_ahead(
    marks: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    chances: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write particles' chances to be drawn, so that each mark's values get their `wanted` shares.

    `marks` has a row for each particle, and `wanted` one for each mark. `sums` is scratch.
    """
    count, total = len(marks), weights.sum()
    for index in range(count):
        chances[index] = weights[index]
    for column in range(len(wanted)):
        sums[:] = 1e-300
        for index in range(count):
            sums[marks[index, column]] += chances[index]
        share = _BLIND / sums.sum()
        for mark in range(CELLS):
            sums[mark] = share + (1 - _BLIND) * wanted[column, mark] / sums[mark]
        for index in range(count):
            chances[index] *= sums[marks[index, column]]
    for index in range(count):  # Or many marks together could all but rule a particle out.
        chances[index] += _BLIND * weights[index] / total
