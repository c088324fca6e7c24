"""A mixture of Gaussians that is kept small by merging, as in Salmond (1990).

Each *hypothesis* splits into *children*, of which the most unlike become the next hypotheses. The
others are merged into those, with their means and covariances kept.
"""

from typing import NamedTuple

import numpy as np

from herdsim.inference.quick.compiled import entry, leaf

DROPPED = -1

# What tells children apart: their weight, the trailing point's mean and variance, the chance of
# rest, and then the time on the herd's clock since each slot.
WEIGHT, TRAIL_X, TRAIL_Y, TRAIL_VARIANCE, RESTING, SINCE = range(6)

_LEAST_WEIGHT = 1e-7
_MATTERS = 2e-3  # A child's weight times its divergence from the nearest hypothesis


class Mixture(NamedTuple):
    """Room for some hypotheses. Only the first so many are in use."""

    weight: np.ndarray
    mean: np.ndarray  # As x + iy. Both coordinates have the same covariance.
    covariance: np.ndarray
    resting: np.ndarray  # The chance that the herd rests now
    apart: np.ndarray  # The chance that each animal was independent at its last fix
    since: np.ndarray  # The time on the herd's clock since each slot


@entry
def make_mixture(size: int, rows: int, animals: int, slots: int) -> Mixture:
    """With all at 0."""
    return Mixture(
        np.zeros(size),
        np.zeros((size, rows), np.complex128),
        np.zeros((size, rows, rows)),
        np.zeros(size),
        np.zeros((size, animals)),
        np.zeros((size, slots)),
    )


@leaf
def assign(
    traits: np.ndarray, children: int, most: int, into: np.ndarray, loss: np.ndarray
) -> None:
    """Choose a hypothesis for each child. The child that would lose most by merging starts one."""
    seed = 0
    for child in range(children):
        into[child] = DROPPED
        loss[child] = np.inf
        if traits[child, WEIGHT] > traits[seed, WEIGHT]:
            seed = child
    for hypothesis in range(most):
        neediest, need = -1, _MATTERS
        for child in range(children):
            if traits[child, WEIGHT] > _LEAST_WEIGHT:
                divergence = _divergence(traits, child, seed)
                if divergence < loss[child]:
                    loss[child] = divergence
                    into[child] = hypothesis
                if traits[child, WEIGHT] * loss[child] > need:
                    neediest, need = child, traits[child, WEIGHT] * loss[child]
        if neediest < 0:
            return
        seed = neediest


@leaf
def count_hypotheses(into: np.ndarray, children: int) -> int:
    """How many hypotheses these children go into."""
    last = 0
    for child in range(children):
        last = max(last, into[child])
    return last + 1


@leaf
def _divergence(traits: np.ndarray, a: int, b: int) -> float:
    """Kullback and Leibler's symmetric divergence, with like terms for rest."""
    x = traits[a, TRAIL_X] - traits[b, TRAIL_X]
    y = traits[a, TRAIL_Y] - traits[b, TRAIL_Y]
    first, second = traits[a, TRAIL_VARIANCE], traits[b, TRAIL_VARIANCE]
    total = ((x * x + y * y) * (first + second) / 2 + (first - second) ** 2) / (first * second)
    for column in range(SINCE, traits.shape[1]):
        first, second = traits[a, column], traits[b, column]
        total += 4 * (first - second) ** 2 / (first * second)
    return total + 8 * (traits[a, RESTING] - traits[b, RESTING]) ** 2


@leaf
def absorb(mixture: Mixture, hypothesis: int, weight: float, mean: np.ndarray) -> float:
    """Merge in a child's weight and mean. Its covariance is to be added with the share returned."""
    mixture.weight[hypothesis] += weight
    share = weight / mixture.weight[hypothesis]
    for row in range(len(mean)):
        mean[row] -= mixture.mean[hypothesis, row]
        mixture.mean[hypothesis, row] += share * mean[row]
    if share == 1:
        mixture.covariance[hypothesis] = 0.0
        return share
    for row in range(len(mean)):
        x, y = share * mean[row].real / 2, share * mean[row].imag / 2
        for column in range(len(mean)):
            spread = x * mean[column].real + y * mean[column].imag
            mixture.covariance[hypothesis, row, column] += spread
            mixture.covariance[hypothesis, row, column] *= 1 - share
    return share


@leaf
def blend(into: np.ndarray, row: int, values: np.ndarray, source: int, share: float) -> None:
    """Move one row of an array toward a row of another."""
    for column in range(into.shape[1]):
        into[row, column] = (1 - share) * into[row, column] + share * values[source, column]


@leaf
def empty(mixture: Mixture) -> None:
    """Make ready to absorb."""
    mixture.weight[:] = 0.0
    mixture.mean[:] = 0.0
