"""The joint transition of a leader and several trailing points, one for each distinct alpha."""

from collections.abc import Sequence

import numpy as np

from herdsim.dynamics.transitions import leader_transition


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
