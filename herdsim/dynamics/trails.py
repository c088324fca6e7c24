"""A leader and its trailing points, one for each distinct alpha, in the form that draws need."""

from collections.abc import Sequence
from math import expm1, sqrt

import numpy as np

from herdsim.dynamics.transitions import leader_transition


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
