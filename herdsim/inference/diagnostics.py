"""Whether chains have converged."""

import warnings

import numpy as np
from arviz_stats.base import array_stats

MAX_R_HAT = 1.01
MIN_ESS = 400


def diagnose(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each parameter's R-hat and bulk ESS, from (parameters, chains, draws). NaN if too few."""
    if draws.shape[2] < 8:
        return np.full(len(draws), np.nan), np.full(len(draws), np.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A chain never moved.
        return array_stats.rhat(draws), array_stats.ess(draws, method="bulk")


def shortfall(r_hat: np.ndarray, ess: np.ndarray) -> float:
    """About how many times more draws convergence takes: 1 or less once it is reached."""
    worst = np.maximum((r_hat - 1) / (MAX_R_HAT - 1), MIN_ESS / ess)
    return float(np.nan_to_num(worst, nan=MIN_ESS).max())


def group_chains(draws: np.ndarray) -> list[list[int]]:
    """The chains whose draws overlap, from free coordinates as (parameters, chains, draws)."""
    means, variances = draws.mean(axis=2), draws.var(axis=2)
    groups: list[list[int]] = []
    for chain in range(draws.shape[1]):
        apart = (means - means[:, [chain]]) ** 2 > 9 * (variances + variances[:, [chain]])
        near = [group for group in groups if not apart[:, group].any(axis=0).all()]
        groups = [group for group in groups if group not in near]
        groups.append(sorted([chain, *(each for group in near for each in group)]))
    return groups
