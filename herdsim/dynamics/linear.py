"""One exact step of an animal with momentum, and of any tree of trailing points behind it.

Each coordinate of the state z obeys dz_i = (gain_i z_source(i) - rate_i z_i) dt + noise, which is
dz = A z dt + noise of covariance S dt. Over a span h, z becomes F z plus a normal with covariance

    Q = integral from 0 to h of exp(A s) S exp(A s)' ds,    F = exp(A h)

Both come from their Taylor series over a short span, which is then doubled, as in Van Loan (1978).
That divides by no difference of rates, so equal rates along a chain need no special case.
"""

import math

import numpy as np

from herdsim.caching import cached_jit

PREFERRED, VELOCITY, POSITION = 0, 1, 2  # The first rows of z. The trailing points come after.

_SHORT = 0.25  # The most that any rate times the short span may be
_TERMS = 15  # Enough for double precision there
_ROUNDING = 1e-13


@cached_jit
def transition(
    sources: np.ndarray, gains: np.ndarray, rates: np.ndarray, variances: np.ndarray, span: float
) -> tuple[np.ndarray, np.ndarray]:
    """F and Q. A row's source comes before it, and `variances` is the diagonal of S."""
    size = len(rates)
    doublings = max(0, math.frexp(rates.max() * span / _SHORT)[1])
    short = math.ldexp(span, -doublings)
    work = np.zeros((4, size, size))
    mean, mean_term, covariance, term = work[0], work[1], work[2], work[3]
    for i in range(size):
        mean[i, i] = mean_term[i, i] = 1.0
        covariance[i, i] = term[i, i] = variances[i] * short

    # From the last entry back, so that each is replaced only after those that read it.
    for order in range(1, _TERMS):
        mean_scale = short / order
        scale = short / (order + 1)
        for i in range(size - 1, -1, -1):
            for j in range(i, -1, -1):
                inflow = gains[i] * mean_term[sources[i], j]
                mean_term[i, j] = (inflow - rates[i] * mean_term[i, j]) * mean_scale
                mean[i, j] += mean_term[i, j]
                inflow = gains[i] * term[max(sources[i], j), min(sources[i], j)]
                inflow += gains[j] * term[i, sources[j]]
                term[i, j] = (inflow - (rates[i] + rates[j]) * term[i, j]) * scale
                covariance[i, j] += term[i, j]
    for i in range(size):
        for j in range(i):
            covariance[j, i] = covariance[i, j]

    for _ in range(doublings):
        _double(mean, covariance, term)
    return mean, covariance


@cached_jit
def _double(mean: np.ndarray, covariance: np.ndarray, spare: np.ndarray) -> None:
    """Q becomes Q + F Q F', and F becomes F F. F is lower triangular."""
    size = len(mean)
    for i in range(size):
        for j in range(size):
            total = 0.0
            for k in range(i + 1):
                total += mean[i, k] * covariance[j, k]
            spare[i, j] = total
    for i in range(size):
        for j in range(i + 1):
            total = covariance[i, j]
            for k in range(j + 1):
                total += spare[i, k] * mean[j, k]
            covariance[i, j] = covariance[j, i] = total
    for i in range(size - 1, -1, -1):
        for j in range(i + 1):
            total = 0.0
            for k in range(j, i + 1):
                total += mean[i, k] * mean[k, j]
            mean[i, j] = total


@cached_jit
def factorise(covariance: np.ndarray) -> None:
    """Overwrite the lower triangle with Cholesky's factor. The matrix may be singular."""
    for i in range(len(covariance)):
        variance = left = max(covariance[i, i], 0.0)
        for j in range(i):
            shared = covariance[i, j]
            for k in range(j):
                shared -= covariance[i, k] * covariance[j, k]
            weight = shared / covariance[j, j] if covariance[j, j] else 0.0
            if weight * weight > left:  # Points that move almost alike leave only rounding.
                weight = math.copysign(math.sqrt(left), weight)
            covariance[i, j] = weight
            left = max(left - weight * weight, 0.0)
        covariance[i, i] = math.sqrt(left) if left > _ROUNDING * variance else 0.0


@cached_jit
def step(
    state: np.ndarray,
    kicks: np.ndarray,
    tree: np.ndarray,
    span: float,
    sd: float,
    pull: float,
    centre: complex,
    memory: float,
    speed_sd: float,
) -> None:
    """Move a state in place. The last five arguments are as in a `Law`.

    Args:
        state: z, as x + iy.
        kicks: A standard normal x + iy for each row from VELOCITY on.
        tree: For each trailing point, the row that it trails and its alpha.
    """
    # Rows that stay at 0 are left out, which makes the common case several times cheaper.
    first = PREFERRED if memory else VELOCITY if state[VELOCITY] else POSITION
    size = len(state) - first
    sources = np.zeros(size, np.int64)
    system = np.zeros((3, size))
    gains, rates, variances = system[0], system[1], system[2]
    if memory:
        gains[VELOCITY] = rates[VELOCITY] = 1 / memory
        variances[VELOCITY] = 2 * speed_sd**2 / memory
    position = POSITION - first
    if position:
        sources[position] = position - 1
        gains[position] = 1.0
    rates[position] = pull
    variances[position] = sd**2
    for point in range(len(tree)):
        row = position + 1 + point
        sources[row] = int(tree[point, 0]) - first
        gains[row] = rates[row] = tree[point, 1]

    mean, root = transition(sources, gains, rates, variances, span)
    factorise(root)
    origin = centre if pull else state[POSITION]
    for row in range(POSITION, len(state)):
        state[row] -= origin
    for i in range(size - 1, -1, -1):
        moved = origin if i >= position else 0j
        for j in range(i + 1):
            moved += mean[i, j] * state[first + j]
            if first + j >= VELOCITY:
                moved += root[i, j] * kicks[first + j - VELOCITY]
        state[first + i] = moved
