"""Fit the herd model to tracks quickly, and approximately."""

import os
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from herdsim.core.seeds import chosen_seed
from herdsim.data.tracks import Tracks
from herdsim.inference.driver import Progress
from herdsim.inference.model import Model
from herdsim.inference.quick.likelihood import Likelihood
from herdsim.inference.quick.peak import Normal, bounded, normal_law, survey
from herdsim.inference.quick.search import search
from herdsim.inference.quick.tables import smoothed_tables
from herdsim.inference.rest_choice import candidate_problems
from herdsim.inference.result import QUICK, Fit

# For a fit, a function of a seed that simulates its study's positions, in the order of its fixes
Replicate = Callable[[Fit], Callable[[int], np.ndarray]]

_FAR = 3.0  # Sds
_STALLED = (
    "The quick fit's climb stalled short of the peak, so its estimates may be further off than "
    "their intervals say. The model may not suit these tracks."
)

DRAWS = 4000
LONG = 2000  # From this many fixes on, the approximation's bias may matter beside the uncertainty.


def quick_fit(
    tracks: Tracks,
    model: Model,
    replicate: Replicate,
    *,
    seed: int | None = None,
    workers: int | None = None,
    progress: Callable[[Progress], None] = lambda progress: None,
) -> Fit:
    """A normal law about the peak of an approximate posterior. The workers change no result.

    Raises:
        InputError: If the model does not suit the data.
    """
    problems = candidate_problems(tracks, model)
    seed = chosen_seed(seed)
    rng = np.random.default_rng([seed, 3])
    pool = ThreadPoolExecutor(workers or os.cpu_count() or 1)
    try:
        likelihood, peak, notes = search(problems, pool, lambda stage: progress(Progress(stage)))
        progress(Progress("measuring the uncertainty"))
        law = normal_law(likelihood, peak)
        notes += [_STALLED] * (law.short_by > _FAR)
        if len(tracks.table) >= LONG:
            progress(Progress("removing the approximation's bias"))
            at_peak = _result(likelihood, law.centre[None], rng, seed, notes, pool)
            law = _unbiased(likelihood, law, replicate(at_peak), rng, pool)
        progress(Progress("working out the states"))
        draws = bounded(
            likelihood, rng.multivariate_normal(law.centre, law.covariance, DRAWS, method="eigh")
        )
        return _result(likelihood, draws, rng, seed, notes, pool)
    finally:
        pool.shutdown(cancel_futures=True)


def _unbiased(
    likelihood: Likelihood,
    law: Normal,
    simulate: Callable[[int], np.ndarray],
    rng: np.random.Generator,
    pool: Executor,
) -> Normal:
    """Subtract the mean error of refits to herds that are simulated from the estimate.

    An exact likelihood's scores have the mean 0 there, so what is left is the approximation's own.
    Each refit is one Newton step, as in the bootstrap of Davidson and MacKinnon (1999).
    """
    problem = likelihood.problem
    count = 6 if len(problem.study.fixes) < 100_000 else 2
    errors = []
    for seed in rng.integers(2**32, size=count).tolist():
        fixes = problem.study.fixes.copy()
        fixes["place"] = simulate(seed)
        like = Likelihood(replace(problem, study=problem.study._replace(fixes=fixes)), pool)
        errors.append(
            law.response @ survey(like, law.centre, *like.record(law.centre)).scores.sum(1)
        )
    centre = bounded(likelihood, law.centre - np.mean(errors, axis=0))
    return law._replace(centre=centre, covariance=law.covariance * (1 + 1 / count))


def _result(
    likelihood: Likelihood,
    draws: np.ndarray,
    rng: np.random.Generator,
    seed: int,
    notes: list[str],
    pool: Executor,
) -> Fit:
    problem = likelihood.problem
    return Fit(
        tracks=problem.tracks,
        model=problem.model,
        priors=problem.priors,
        draws=dict(zip(problem.priors, problem.natural(draws).T[:, None], strict=True)),
        **smoothed_tables(likelihood, draws, rng, pool)._asdict(),
        converged=True,
        iterations=0,
        seed=seed,
        notes=notes,
        method=QUICK,
    )
