"""The marginal likelihood of the pairings under a null model.

A model that keeps a role gives each bat an unknown tendency for it. These have a Dirichlet prior,
whose concentration per bat is log-uniform from 0.3 to 10, and are integrated out. So a model pays
for its freedom, which the density score does not make it do.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import gammaln, logsumexp

from herdsim.nullmodels.choices import Choices
from herdsim.nullmodels.models import NullModel
from herdsim.nullmodels.season import Season

CONCENTRATIONS = (0.3, 10.0)


def log_evidence(season: Season, choices: Choices, model: NullModel) -> float:
    """The log probability of the pairings, in their order, given their situations."""
    weights = model.pair_weights(season)
    if not weights[choices.follower, choices.leader].all():
        return -np.inf
    partners = 1 if model.keeps == "follower" else 0  # The axis along which a kept bat chooses.
    if model.keeps:  # Her tendency alone says how often she pairs, where all pairs are open.
        totals = weights.sum(axis=partners, keepdims=True)
        weights = weights / np.where(totals > 0, totals, 1)

    chosen, repeats, exposures = 0.0, [], []
    for situation in choices.situations():
        followers, leaders, pairings = situation.followers, situation.leaders, situation.pairings
        chances = weights[np.ix_(followers, leaders)] * situation.openings
        rows = followers.searchsorted(choices.follower[pairings])
        columns = leaders.searchsorted(choices.leader[pairings])
        chosen += np.log(chances[rows, columns] / chances.sum()).sum()
        if model.keeps:
            exposure = np.zeros(len(weights))
            exposure[followers if partners else leaders] = chances.sum(partners) / chances.sum()
            exposures.append(exposure)
            repeats.append(len(pairings))
    if not model.keeps:
        return float(chosen)
    counts = np.bincount(getattr(choices, model.keeps), minlength=len(weights))
    return float(
        chosen + _average_over_concentrations(counts, np.array(exposures), np.array(repeats))
    )


def _average_over_concentrations(
    counts: np.ndarray, exposures: np.ndarray, repeats: np.ndarray
) -> float:
    """The log evidence is smooth in the log concentration, so a spline fills in a fine grid."""
    low, high = np.log(CONCENTRATIONS)
    knots = np.linspace(low, high, 15)
    values = [tendency_evidence(counts, exposures, repeats, np.exp(knot)) for knot in knots]
    steps = 4000
    midpoints = low + (np.arange(steps) + 0.5) * (high - low) / steps
    return logsumexp(CubicSpline(knots, values)(midpoints)) - np.log(steps)


def tendency_evidence(
    counts: np.ndarray, exposures: np.ndarray, repeats: np.ndarray, concentration: float
) -> float:
    """The log mean, over Dirichlet tendencies t, of the product of t[chosen] / (exposure @ t).

    This is Laplace's approximation in the log tendencies, written as independent gamma variables.
    Where all bats are equally exposed, its error is a known sum of remainders of Stirling's
    formula. Adding that sum gives the Dirichlet-multinomial exactly, and mends most of the error
    elsewhere.

    Args:
        counts: How often each bat was chosen.
        exposures: For each situation, what multiplies each bat's tendency.
        repeats: How many choices were made in each situation.
        concentration: The prior's concentration per bat.
    """
    bats = len(counts)
    shape, mass = concentration + counts, concentration * bats
    tendency = shape * mass / shape.sum()
    for _ in range(10_000):  # Hunter's (2004) iteration, which climbs to the one mode.
        previous, tendency = tendency, shape / (1 + repeats / (exposures @ tendency) @ exposures)
        tendency *= mass / tendency.sum()
        if np.abs(np.log(tendency / previous)).max() < 1e-7:
            break
    totals = exposures @ tendency
    peak = (
        shape @ np.log(tendency) - mass - bats * gammaln(concentration) - repeats @ np.log(totals)
    )
    chances = exposures * tendency * (np.sqrt(repeats) / totals)[:, None]
    curvature = np.linalg.slogdet((np.diag(shape) - chances.T @ chances) / (2 * np.pi))[1]
    remainders = _stirling(shape).sum() + _stirling(mass) - _stirling(shape.sum())
    return float(peak - curvature / 2 + remainders)


def _stirling(x: np.ndarray | float) -> np.ndarray:
    return gammaln(x) - (x - 0.5) * np.log(x) + x - 0.5 * np.log(2 * np.pi)
