"""A leader and its trailing points, one for each distinct alpha, in the form that draws need."""

from collections.abc import Sequence
from math import copysign, expm1, sqrt
from operator import mul

import numpy as np

from herdsim.core.draws import Noise
from herdsim.dynamics.transitions import leader_transition

_FEW_TRAILS = 8  # Up to here, plain arithmetic is quicker than calls to numpy.
_ROUNDING = 1e-13


def single_transition(
    alpha: float, beta: float, span: float
) -> tuple[float, float, float, float, float, float]:
    """`leader_transition` over a positive span, with the noise split into two independent kicks.

    A Brownian leader has a shorter form, which matters as a herd needs this at every switch.

    Returns:
        (keep_l, pull, keep_g, sd_l, slope, sd_g). For rho = 1 the leader's kick has the sd sd_l.
        The trailing point gets slope times that kick, and one of its own with the sd sd_g.
    """
    if beta:
        keep_l, pull, keep_g, var_l, cov, var_g = leader_transition(alpha, beta, span)
        slope = cov / var_l
        return keep_l, pull, keep_g, sqrt(var_l), slope, sqrt(max(var_g - slope * cov, 0.0))
    x = alpha * span
    pull = -expm1(-x)
    if x > 0.01:
        slope = 1.0 - pull / x
        unshared = pull / x * (slope - 0.5 * pull)
    else:  # The same two lines as Taylor series, which do not cancel.
        slope = x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x / 720))))
        unshared = x * x / 12 * (1.0 - x * (1.0 - x * (17 / 30 - x * (7 / 30 - x * (43 / 560)))))
    return 1.0, pull, 1.0 - pull, sqrt(span), slope, sqrt(span * unshared)


def move_with_trails(
    leader: complex,
    trails: dict[float, complex],
    home: complex,
    beta: float,
    rho: float,
    span: float,
    noise: Noise,
) -> complex:
    """Move a leader and its trailing points, which are changed in place. Returns the leader."""
    if len(trails) > _FEW_TRAILS:
        mean, covariance = joint_transition(list(trails), beta, span)
        away = np.array([leader, *trails.values()]) - home
        kicks = np.array([noise() for _ in away])
        leader, *moved = (home + mean @ away + rho * square_root(covariance) @ kicks).tolist()
        trails.update(zip(list(trails), moved, strict=True))
        return leader

    # Cholesky's method, a row at a time: a trailing point shares in the leader's kick and in
    # those of the points before it, and what is left of its variance is its own kick.
    away, kick = leader - home, noise() * rho
    earlier: list[tuple[float, float, float, list[float], float, complex]] = []
    for alpha, trail in trails.items():
        keep_l, pull, keep_g, sd_l, slope, sd_g = single_transition(alpha, beta, span)
        shared = slope * sd_l
        trail = home + away * pull + (trail - home) * keep_g + kick * shared
        left = sd_g * sd_g
        row: list[float] = []
        for alpha_j, pull_j, shared_j, row_j, own_j, kick_j in earlier:
            both = (sd_l * (alpha * shared_j + alpha_j * shared) - pull * pull_j) / (
                alpha + alpha_j
            )
            both -= shared * shared_j + (sum(map(mul, row, row_j)) if row else 0.0)
            weight = both / own_j if own_j else 0.0
            if weight * weight > left:  # Close alphas leave so little that rounding can do this.
                weight = copysign(sqrt(left), weight)
            left = left - weight * weight if weight * weight < left else 0.0
            trail += kick_j * weight
            row.append(weight)
        own = sqrt(left) if left > _ROUNDING * shared * shared else 0.0
        own_kick = noise() * rho
        trails[alpha] = trail + own_kick * own
        earlier.append((alpha, pull, shared, row, own, own_kick))
    return home + away * keep_l + kick * sd_l


def joint_transition(
    alphas: Sequence[float], beta: float, span: float
) -> tuple[np.ndarray, np.ndarray]:
    """How (L, G_1, ..., G_k), measured from the leader's home, moves over a span.

    With g_i the response of G_i to a kick of the leader, (g_i g_j)' is
    alpha_i l g_j + alpha_j l g_i - (alpha_i + alpha_j) g_i g_j. Integrating that gives the
    covariance of two trailing points from the covariance of each with the leader.

    Returns:
        The matrix that gives the means, and the covariance of the noise for rho = 1.
    """
    keep_l, pull, keep_g, var_l, cov, var_g = np.array(
        [leader_transition(alpha, beta, span) for alpha in alphas]
    ).T
    mean = np.diag([keep_l[0], *keep_g])
    mean[1:, 0] = pull
    mixed = np.outer(alphas, cov)
    covariance = np.empty_like(mean)
    covariance[1:, 1:] = (mixed + mixed.T - np.outer(pull, pull)) / np.add.outer(alphas, alphas)
    covariance[0, 1:] = covariance[1:, 0] = cov
    np.fill_diagonal(covariance, [var_l[0], *var_g])
    return mean, covariance


def square_root(covariance: np.ndarray) -> np.ndarray:
    """A matrix R with R R' = covariance. Close alphas make it too near singular for Cholesky."""
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(values.clip(min=0))) @ vectors.T
