"""The marginal likelihood of a region, precisely, with the help of chains that have sampled it."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np
from scipy.special import logsumexp, softmax

from herdsim.inference.chain import Chain
from herdsim.inference.kernel.layout import LEADER
from herdsim.inference.problem import Problem
from herdsim.inference.run import Run
from herdsim.inference.scoring.evidence import filter_order, log_prior, propose
from herdsim.inference.scoring.filtering import ParticleFilter
from herdsim.inference.scoring.guided import run_guided
from herdsim.inference.scoring.schedule import schedule
from herdsim.inference.scoring.survey import make_survey

_PILOTS, _RUNS, _FEWEST = 16, 64, 200  # Runs to choose the particles, runs after that, particles
_VARIANCE = 0.5  # Of one run's log likelihood. Much less would be better spent on more parameters.
_LONGEST = 5.0  # About the most seconds that one run takes


class GuidedFilter:
    """The guided particle filter, set up for a problem by what its chains have tallied."""

    def __init__(self, problem: Problem, chains: Sequence[Chain]) -> None:
        order = filter_order(problem)
        tallies = zip(*((each.turns, each.sums, each.cells) for each in chains), strict=True)
        turns, sums, cells = (np.sum(each, axis=0) for each in tallies)
        self._problem, self._survey = problem, make_survey(turns, sums, cells, order)
        study = problem.study._replace(fixes=problem.study.fixes[order])
        self.unguided = ParticleFilter(study, problem.covariates, problem.model)
        self._steps = schedule(study, problem.model.switching, False)

    def log_likelihood(self, rng: np.random.Generator, free: np.ndarray, particles: float) -> float:
        """At these free coordinates, of the fixes that `score` takes."""
        if (theta := self._problem.vector_at(free)) is None:
            return -math.inf
        study, rates = self.unguided.study, self.unguided.rates(theta)
        size = int(min(particles, self.unguided.room(2)))
        found = run_guided(rng, theta, study, rates, self._survey, self._steps, size)
        return float(np.delete(found, np.flatnonzero(study.fixes["slot"] == LEADER)[:1]).sum())


def weigh_region(
    problem: Problem, run: Run, seed: list[int], pool: Executor, pause: Callable[[], None]
) -> tuple[float, float] | None:
    """One estimate of a surveying run's log marginal likelihood, and its error.

    None if the guided filter cannot serve: the rates vary in time, or paths switch hundreds of
    times between two fixes.
    """
    if not problem.model.steady:
        return None
    tool, rng = GuidedFilter(problem, run.chains), np.random.default_rng(seed)

    def filtered(points: np.ndarray, particles: float) -> np.ndarray:
        def one(stream: np.random.Generator, free: np.ndarray) -> float:
            pause()
            return tool.log_likelihood(stream, free, particles)

        return np.array(list(pool.map(one, rng.spawn(len(points)), points)))

    sample = run.free_draws.reshape(len(problem.priors), -1).T
    pilots = filtered(np.tile(np.median(sample, axis=0), (_PILOTS, 1)), _FEWEST)
    if not np.isfinite(pilots).all():
        return None
    most = _LONGEST / tool.unguided.cost
    particles = max(min(_FEWEST * pilots.var(ddof=1) / _VARIANCE, most), _FEWEST)
    points, log_proposal = propose(rng, sample, _RUNS)
    weights = filtered(points, particles) + log_prior(problem, points) - log_proposal
    error = softmax(weights).std(ddof=1) * math.sqrt(_RUNS)
    return float(logsumexp(weights) - math.log(_RUNS)), float(error)
