"""The peak of the quick posterior, and the normal law about it."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from herdsim.errors import InputError
from herdsim.inference.quick.filtering import Merges
from herdsim.inference.quick.likelihood import Likelihood

_NUDGE = 1e-3  # For derivatives, in logs or in prior sds
_NEAR = 20.0  # Below this Newton decrement, the recorded merges serve for a whole step.
_ARRIVED = 1.0
_MOST_STEPS, _PATIENCE = 40, 4
_FLATTEST = 0.1  # The least curvature, as a share of what the scores suggest
_CHANCE = 15.0  # Over the root of the fixes, about the most that its log differs by chance
_BLOCKS = 30
_TOP_PACE = -0.05  # The log of rest_pace stays below this.


class Peak(NamedTuple):
    """Where a climb ended.

    Attributes:
        free: The free coordinates.
        height: The log posterior there, but for a constant.
        scores: Each fix's derivatives of its log density, as (coordinates, fixes).
        information: The scores' outer product, plus the prior's precision.
        merges: The filter's.
    """

    free: np.ndarray
    height: float
    scores: np.ndarray
    information: np.ndarray
    merges: list[Merges]

    @property
    def evidence(self) -> float:
        """Laplace's approximation to the log marginal likelihood."""
        return self.height - np.linalg.slogdet(self.information / math.tau)[1] / 2

    def holds(self, free: np.ndarray, sds: float) -> bool:
        """Whether a point is within so many standard deviations."""
        return (free - self.free) @ self.information @ (free - self.free) < sds**2


def climb(
    likelihood: Likelihood,
    free: np.ndarray,
    pause: Callable[[], object],
    known: Sequence[Peak] = (),
    rival: float = -math.inf,
) -> Peak:
    """Newton's method, with the curvature of Berndt, Hall, Hall and Hausman (1974).

    Args:
        likelihood: Of the problem.
        free: The start.
        pause: Is called before each step.
        known: It stops on nearing one of these.
        rival: It also stops once it has no hope of this evidence.
    """
    best, stale = None, 0
    densities, merges = likelihood.record(free)
    for number in range(_MOST_STEPS):
        pause()
        here = survey(likelihood, free, densities, merges)
        if not np.isfinite(here.information).all():  # A step has gone where the filter breaks down.
            break
        stale = 0 if best is None or here.height > best.height + 0.1 else stale + 1
        best = here if best is None or here.height > best.height else best
        slope = gradient(likelihood, here)
        step = np.linalg.solve(here.information, slope)
        decrement = slope @ step
        if decrement < _ARRIVED:
            return here if here.height > best.height - 2 else best
        hopeless = number > 2 and here.evidence + 5 * decrement + 3 < rival
        if stale == _PATIENCE or hopeless or any(peak.holds(free, 2.5) for peak in known):
            break

        step /= max(1.0, abs(step / _scales(likelihood)).max())
        for _ in range(4):
            trial = bounded(likelihood, free + step)
            if decrement < _NEAR:
                gain = _heights(likelihood, [trial], merges)[0] - here.height
            else:
                height = likelihood.record(trial)[0].sum() + _log_prior(likelihood, trial)
                gain = height - here.height
            # The top of the parabola that has this slope and this gain
            promised = slope @ step
            stretch = promised / (2 * max(promised - gain, promised / 6)) if gain > -math.inf else 0
            step *= max(min(stretch, 1.5 / abs(step / _scales(likelihood)).max()), 0.25)
            if gain > -promised:
                break
        free = bounded(likelihood, free + step)
        densities, merges = likelihood.record(free)
    if best is None:
        raise InputError(
            "The quick fit cannot work out the likelihood of these tracks at the priors' centres. "
            "Look for wild fixes with herdsim inspect, check any --prior, or use --method exact."
        )
    return best


def survey(
    likelihood: Likelihood, free: np.ndarray, densities: np.ndarray, merges: list[Merges]
) -> Peak:
    """The scores at a point where the filter has just been run."""
    nudges = _NUDGE * _scales(likelihood)
    scores = (likelihood.replay(free + np.diag(nudges), merges) - densities) / nudges[:, None]
    information = scores @ scores.T + np.diag(likelihood.problem.coordinates.sd**-2.0)
    return Peak(free, densities.sum() + _log_prior(likelihood, free), scores, information, merges)


def gradient(likelihood: Likelihood, peak: Peak) -> np.ndarray:
    """Of the log posterior."""
    prior = likelihood.problem.coordinates
    return peak.scores.sum(axis=1) - (peak.free - prior.mean) / prior.sd**2


class Normal(NamedTuple):
    """The posterior as a normal law.

    Attributes:
        response: The inverse of the curvature: how the peak moves for a change in the scores.
        short_by: How many sds from the top the climb seems to have ended.
    """

    centre: np.ndarray
    covariance: np.ndarray
    response: np.ndarray
    short_by: float


def normal_law(likelihood: Likelihood, peak: Peak) -> Normal:
    """Laplace's approximation, widened wherever the scores vary more than the curvature implies.

    That is the sandwich of Huber (1967), with the scores summed over spans of time. It allows for
    groups that share one leader, and for a model that is wrong. If the model is right, the
    curvature and the scores' spread both equal the information. Their estimates are noisy, so each
    is drawn toward it by as much as chance could explain.
    """
    axes = np.linalg.inv(np.linalg.cholesky(peak.information))  # Along them the information is I.
    slope, curvature = _shape(likelihood, peak, axes)
    values, vectors = np.linalg.eigh(curvature)
    logs = np.log(values.clip(_FLATTEST))
    chance = _CHANCE / math.sqrt(peak.scores.shape[1])
    logs = np.sign(logs) * np.maximum(abs(logs) / 4, abs(logs) - chance)
    root = (vectors * np.exp(-logs / 2)).T  # root' root is the inverse of the curvature.

    spread = _widened(np.eye(len(root)), root @ _spread(likelihood, peak, axes) @ root.T, 1.0)
    move = root @ slope
    short_by = math.sqrt(move @ np.linalg.solve(spread, move))
    move /= max(1.0, np.linalg.norm(move))
    root = root @ axes
    centre = bounded(likelihood, peak.free + root.T @ move)
    return Normal(centre, root.T @ spread @ root, root.T @ root, short_by)


def _shape(likelihood: Likelihood, peak: Peak, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log posterior's slope and curvature, over about one sd along each axis."""
    size = len(axes)
    pairs = list(combinations(range(size), 2))
    steps = [*axes, *-axes, *((axes[i] + axes[j]) / 2 for i, j in pairs)]
    points = [bounded(likelihood, peak.free + step) for step in steps]
    heights = _heights(likelihood, points, peak.merges) - peak.height
    ahead, behind, across = np.split(heights, [size, 2 * size])
    slope, curvature = (ahead - behind) / 2, np.diag(-(ahead + behind))
    for (i, j), height in zip(pairs, across, strict=True):
        bend = 2 * (slope[i] + slope[j]) - 4 * height - (curvature[i, i] + curvature[j, j]) / 2
        curvature[i, j] = curvature[j, i] = bend
    return slope, curvature


def _spread(likelihood: Likelihood, peak: Peak, axes: np.ndarray) -> np.ndarray:
    """The covariance of the total score, from its sums over short spans and over long ones."""
    problem, hours = likelihood.problem, likelihood.hours - likelihood.hours.min()
    short = 5 * problem.study.interval
    spans = [short] * (len(likelihood.groups) > 1) + [max(hours.max() / _BLOCKS, 1.5 * short)]
    spread = np.eye(len(axes))
    for span in spans:
        _, blocks = np.unique(hours // span, return_inverse=True)
        sums = axes @ np.array([np.bincount(blocks, score) for score in peak.scores])
        parts = np.hstack([sums - sums.mean(axis=1, keepdims=True), axes / problem.coordinates.sd])
        # Few spans give large values by chance alone, up to Marchenko and Pastur's (1967) bound.
        chance = (1 + math.sqrt(len(axes) / sums.shape[1])) ** 2 if span > short else 1.0
        spread = _widened(spread, parts @ parts.T, chance)
    return spread


def _widened(covariance: np.ndarray, other: np.ndarray, factor: float) -> np.ndarray:
    """The first, but the other in each direction in which that is over so many times as large."""
    values, vectors = eigh(other, covariance)
    directions = covariance @ vectors
    return (directions * np.where(values > factor, values, 1)) @ directions.T


def bounded(likelihood: Likelihood, free: np.ndarray) -> np.ndarray:
    """Within 8 sds of the prior's centre, and with rest slower than travel."""
    prior = likelihood.problem.coordinates
    top = np.minimum(prior.mean + 8 * prior.sd, prior.bounds[1] + _TOP_PACE)
    return np.clip(free, prior.mean - 8 * prior.sd, top)


def _scales(likelihood: Likelihood) -> np.ndarray:
    prior = likelihood.problem.coordinates
    return np.where(prior.logged, 1.0, prior.sd)


def _log_prior(likelihood: Likelihood, free: np.ndarray) -> float:
    prior = likelihood.problem.coordinates
    return float(
        -np.sum(((free - prior.mean) / prior.sd) ** 2 / 2 + np.log(prior.sd * math.tau**0.5))
    )


def _heights(likelihood: Likelihood, points: list[np.ndarray], merges: list[Merges]) -> np.ndarray:
    return np.array(
        [likelihood.total(points, merges), [_log_prior(likelihood, p) for p in points]]
    ).sum(0)
