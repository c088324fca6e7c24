"""One exact step of a linear system in which each row is driven by one row before it.

Each coordinate of the state z obeys dz_i = (gain_i z_source(i) - rate_i z_i) dt + noise, which is
dz = A z dt + noise of covariance S dt. Over a span h, z becomes F z plus a normal with covariance

    Q = integral from 0 to h of exp(A s) S exp(A s)' ds,    F = exp(A h)

Both come from their Taylor series over a short span, which is then doubled, as in Van Loan (1978).
That divides by no difference of rates, so equal rates along a chain need no special case.
"""

import math

import numpy as np

from herdsim.caching import cached_jit

SOURCE, GAIN, RATE, VARIANCE = range(4)  # The columns of a system. VARIANCE is the diagonal of S.
MEAN, COVARIANCE, _MEAN_TERM, _TERM = range(4)

_SHORT, _TERMS = 0.25, 15  # The most that a rate times the short span may be, and enough terms
_TINY, _FEW_TERMS = 0.01, 10
_ROUNDING = 1e-13


@cached_jit
def transition(system: np.ndarray, span: float) -> np.ndarray:
    """F and Q, at MEAN and COVARIANCE. In `system`, a row's source comes before it."""
    size = len(system)
    work = np.zeros((4, size, size))
    fastest = 0.0
    for i in range(size):
        fastest = max(fastest, system[i, RATE])
    short, doublings = span, 0
    while fastest * short > _SHORT:
        short /= 2
        doublings += 1
    for i in range(size):
        work[MEAN, i, i] = work[_MEAN_TERM, i, i] = 1.0
        work[COVARIANCE, i, i] = work[_TERM, i, i] = system[i, VARIANCE] * short

    # From the last entry back, so that each is replaced only after those that read it.
    for order in range(1, _TERMS if fastest * short > _TINY else _FEW_TERMS):
        mean_scale = short / order
        scale = short / (order + 1)
        for i in range(size - 1, -1, -1):
            source, gain, rate = int(system[i, SOURCE]), system[i, GAIN], system[i, RATE]
            for j in range(i, -1, -1):
                change = gain * work[_MEAN_TERM, source, j] - rate * work[_MEAN_TERM, i, j]
                work[_MEAN_TERM, i, j] = change * mean_scale
                work[MEAN, i, j] += change * mean_scale
                change = gain * work[_TERM, max(source, j), min(source, j)]
                change += system[j, GAIN] * work[_TERM, i, int(system[j, SOURCE])]
                change -= (rate + system[j, RATE]) * work[_TERM, i, j]
                work[_TERM, i, j] = change * scale
                work[COVARIANCE, i, j] += change * scale
    for i in range(size):
        for j in range(i):
            work[COVARIANCE, j, i] = work[COVARIANCE, i, j]

    for _ in range(doublings):
        _double(work)
    return work


@cached_jit
def _double(work: np.ndarray) -> None:
    """Q becomes Q + F Q F', and F becomes F F. F is lower triangular."""
    size = work.shape[1]
    for i in range(size):
        for j in range(size):
            total = 0.0
            for k in range(i + 1):
                total += work[MEAN, i, k] * work[COVARIANCE, j, k]
            work[_TERM, i, j] = total
    for i in range(size):
        for j in range(i + 1):
            total = work[COVARIANCE, i, j]
            for k in range(j + 1):
                total += work[_TERM, i, k] * work[MEAN, j, k]
            work[COVARIANCE, i, j] = work[COVARIANCE, j, i] = total
    for i in range(size - 1, -1, -1):
        for j in range(i + 1):
            total = 0.0
            for k in range(j, i + 1):
                total += work[MEAN, i, k] * work[MEAN, k, j]
            work[MEAN, i, j] = total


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
def step(state: np.ndarray, system: np.ndarray, span: float, kicks: np.ndarray, used: int) -> int:
    """Move the last rows of a state, those that the system has, in place.

    `kicks` are standard normals, x + iy, of which some are used. Returns how many then are.
    """
    work = transition(system, span)
    factorise(work[COVARIANCE])
    first = len(state) - len(system)
    for i in range(len(system) - 1, -1, -1):
        moved = 0j
        for j in range(i + 1):
            moved += work[MEAN, i, j] * state[first + j] + work[COVARIANCE, i, j] * kicks[used + j]
        state[first + i] = moved
    return used + len(system)
