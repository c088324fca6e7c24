"""The marginal likelihood of a model, and the paired difference between two.

The marginal likelihood is the product of each fix's density given only the fixes before it, with
the parameters learned from those alone. So every fix is predicted before it is seen, and a needless
parameter costs. It is found by importance sampling from a smoothed copy of the posterior, each draw
with a particle filter's unbiased likelihood.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import norm

from herdsim.errors import InputError
from herdsim.inference.kernel.layout import LEADER, PACE
from herdsim.inference.problem import Problem
from herdsim.inference.scoring.filtering import ParticleFilter

SECONDS = 20.0  # About the most that one score takes at an effort of 1
LONGEST = 3600.0  # The most that it may take with the fewest runs and particles
_PILOTS = 4
_FEWEST_RUNS, _FEWEST_PARTICLES = 6, 30
_COLLAPSE = 8.0  # A round that gains more had all but no fitting particle, which tells nothing.
_HARMLESS = 3.0  # A gain that mere noise gives, and that averaging the runs makes up for
_CENTRES, _SHRINK = 1000, 0.7


class Score(NamedTuple):
    """A log marginal likelihood.

    Attributes:
        total: The estimate. Like the log of any unbiased estimate, it errs on the low side.
        mc_error: Its Monte Carlo standard error.
        rounds: Each round's log predictive density under the posterior, indexed by the hour at
            which it ends. A round is a stretch of time with about one fix of each animal.
        missed: A generous allowance for its being too low for want of particles. A filter that
            misses the same rare explanations in every run shows no spread for `mc_error` to see.
    """

    total: float
    mc_error: float
    rounds: pd.Series
    missed: float = 0.0

    @property
    def too_low(self) -> float:
        """About the most by which the total errs on the low side."""
        return max(self.missed, min(self.mc_error, 3) * self.mc_error)

    @property
    def doubt(self) -> float:
        """The Monte Carlo error, with what was missed."""
        return math.hypot(self.mc_error, self.missed)


class Difference(NamedTuple):
    """One score less another, its paired standard error, and its Monte Carlo error."""

    value: float
    se: float
    mc_error: float


def score(
    problem: Problem,
    draws: Mapping[str, np.ndarray],
    *,
    seed: int | np.random.SeedSequence | None = None,
    effort: float = 1.0,
    pause: Callable[[], None] = lambda: None,
) -> Score:
    """Score all fixes but each animal's first. An observed leader's first is left out too.

    Args:
        problem: The data, model and priors.
        draws: Posterior draws of each free parameter, in arrays of any one shape.
        seed: The same seed gives the same score.
        effort: Multiplies the work, and so divides the Monte Carlo variance.
        pause: Is called before each run of the filter, and may raise an error to give up.

    Raises:
        InputError: If the study is too large, or the draws cannot be scored.
    """
    rng = np.random.default_rng(seed)
    fixes = problem.study.fixes[filter_order(problem)]
    tool = ParticleFilter(problem.study._replace(fixes=fixes), problem.covariates, problem.model)
    if not tool.exact and tool.cost * (_PILOTS + _FEWEST_RUNS) * _FEWEST_PARTICLES > LONGEST:
        raise InputError(
            f"{len(problem.ids)} animals with {len(fixes):,} fixes would take hours to score. "
            "Compare fits of fewer animals or of a shorter time."
        )
    starts = _round_starts(fixes["time"], len(problem.tracks.ids))
    given = np.flatnonzero(fixes["slot"] == LEADER)[:1]

    def run(free: np.ndarray, particles: float | np.ndarray) -> np.ndarray:
        pause()
        if (theta := problem.vector_at(free)) is None:
            return np.full(len(starts), -np.inf)
        densities = tool.log_densities(rng, theta, particles)
        densities[given] = 0
        return np.add.reduceat(densities, starts)

    sample = np.column_stack([np.ravel(draws[name]) for name in problem.priors])
    sample[:, problem.coordinates.logged] = np.log(sample[:, problem.coordinates.logged])
    if not np.ptp(sample, axis=0).all() or np.linalg.eigvalsh(np.corrcoef(sample.T))[0] < 1e-9:
        raise InputError("The fit has too few draws to be scored. Let it run for longer.")
    budget = effort * SECONDS / tool.cost
    if tool.exact:
        runs, particles = int(np.clip(budget, _FEWEST_RUNS, 400 * effort + 32)), np.ones(1)
    else:
        few = np.clip(budget / 40, _FEWEST_PARTICLES, 100)
        pilots = np.array([run(np.median(sample, axis=0), few) for _ in range(_PILOTS)])
        runs, by_round = _allot(few * np.nan_to_num(pilots.var(axis=0, ddof=1)), budget, effort)
        particles = np.repeat(by_round, np.diff(starts, append=len(fixes)))

    points, log_proposal = propose(rng, sample, runs)
    rounds = np.array([run(point, particles) for point in points])
    weights = rounds.sum(axis=1) + log_prior(problem, points) - log_proposal
    points, rounds = points[np.isfinite(weights)], rounds[np.isfinite(weights)]
    if not len(rounds):
        raise InputError("The fixes are impossible under the fitted parameters.")
    # More particles are unlikely to gain as much again as the last three quarters have.
    fewer = [run(point, particles / 4) for point in points[:_FEWEST_RUNS]]
    gained = np.median(np.clip(rounds[:_FEWEST_RUNS] - fewer, -_COLLAPSE, _COLLAPSE).sum(axis=1))
    again = logsumexp(rng.choice(weights, (1000, runs)), axis=1)
    ends = fixes["time"][np.append(starts[1:], len(fixes)) - 1]
    return Score(
        float(logsumexp(weights) - math.log(runs)),
        float(again[np.isfinite(again)].std()),
        pd.Series(logsumexp(rounds, axis=0) - math.log(len(rounds)), ends),
        max(0.0, float(gained) - _HARMLESS),
    )


def difference(one: Score, other: Score) -> Difference:
    """Compare two scores of the same fixes."""
    se = sum_error((one.rounds - other.rounds).to_numpy())
    return Difference(one.total - other.total, se, math.hypot(one.mc_error, other.mc_error))


def sum_error(series: np.ndarray) -> float:
    """The standard error of a series' sum, by overlapping batches as long as its length's root.

    It is never less than if the terms were independent.
    """
    count = len(series)
    if count < 2:
        return math.inf
    centred, length = series - series.mean(), math.isqrt(count)
    sums = np.convolve(centred, np.ones(length), "valid")
    batched = np.mean(sums**2) * count / (length * (count - length))
    return math.sqrt(count * max(batched, centred.var(ddof=1)))


def filter_order(problem: Problem) -> np.ndarray:
    """Of fixes at one time, the leader's first and then those that have kept closest to the herd.

    Their product is the same in any order, but these tell best where the leader has gone, which
    the filter needs for judging when the others switched.
    """
    fixes = problem.study.fixes
    table = problem.tracks.table
    middle = table.groupby("hours")[["x", "y"]].transform("median")
    away = np.hypot(table["x"] - middle["x"], table["y"] - middle["y"])
    away += away.groupby(table["id"]).shift(fill_value=0)
    return np.lexsort((away, fixes["slot"] != LEADER, fixes["time"]))


def _round_starts(times: np.ndarray, animals: int) -> np.ndarray:
    """Where each round starts. Fixes at one time stay together."""
    return np.unique(np.searchsorted(times, times[:: min(animals, 1 + len(times) // 20)]))


def _allot(variances: np.ndarray, budget: float, effort: float) -> tuple[int, np.ndarray]:
    """The number of runs, and of particles in each round, given one particle's variance in each.

    A few hard rounds cause most of the error, so they and the rounds just before get most of the
    particles. Averaging runs is of little use until each has a variance of about 1.
    """
    need = np.sqrt(np.maximum(variances, np.append(variances[1:], 0) / 2))
    need += 0.5 * need.mean() + 1e-9
    need /= need.mean()
    wanted = max(np.sum(variances / need), 100 * min(effort, 1))
    particles = max(min(wanted, budget / _FEWEST_RUNS), _FEWEST_PARTICLES)
    runs = max(min(budget / particles, 40 * effort), _FEWEST_RUNS)
    return int(runs), particles * need


def propose(
    rng: np.random.Generator, sample: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Draws from a mixture of normals with the sample's mean and covariance, and their density."""
    mean, covariance = sample.mean(axis=0), np.cov(sample.T)
    root = np.linalg.cholesky((1 - _SHRINK**2) * covariance)
    centres = _SHRINK * np.linalg.solve(root, (rng.choice(sample, _CENTRES) - mean).T).T
    points = rng.choice(centres, count) + rng.standard_normal((count, len(mean)))
    densities = [logsumexp(norm.logpdf(point - centres).sum(axis=1)) for point in points]
    return mean + points @ root.T, np.array(densities) - np.log([_CENTRES, *np.diag(root)]).sum()


def log_prior(problem: Problem, points: np.ndarray) -> np.ndarray:
    """The log prior density of each row of free coordinates."""
    priors = problem.coordinates
    pace = priors.position == PACE  # Its prior is cut off at 1.
    kept = norm.logcdf(0, priors.mean[pace], priors.sd[pace]).sum()
    return norm.logpdf(points, priors.mean, priors.sd).sum(axis=1) - kept
