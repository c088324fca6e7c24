"""Marginal likelihoods against integrals over the prior, and standard errors against theory."""

import numpy as np
import pytest
from scipy import signal, stats
from scipy.special import logsumexp

from analysis.reference.likelihood import DenseNormal, log_normal
from analysis.reference.motion import Path
from herdsim import InputError, read_tracks, simulate_herd
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.scoring.evidence import difference, score, sum_error
from herdsim.inference.scoring.filtering import ParticleFilter
from tests.inference.cases import reference_data

pytestmark = pytest.mark.slow

MEDIANS = {"alpha": 1, "rho": 4, "sigma": 0.8, "sigma_bm": 2, "lambda12": 0.2, "lambda21": 0.4}
MEDIANS |= {"rest_start": 0.1, "rest_end": 0.3, "rest_pace": 0.8}
TRACKS = read_tracks(simulate_herd(seed=1, followers=3, duration=8, lambda12=0).tracks)


def problem_of(tracks=TRACKS, sd=0.5, **keys):
    names = prepare(tracks, Model(**keys)).priors
    priors = {name: f"lognormal:{MEDIANS[name]},{sd}" for name in names}
    return prepare(tracks, Model(priors=priors, **keys))


def over_the_prior(problem, count=3000):
    """The mean likelihood of prior draws, its error, and a posterior resampled from them."""
    rng, prior = np.random.default_rng(0), problem.coordinates
    points = np.exp(rng.normal(prior.mean, prior.sd, (count, len(prior.sd))))
    if problem.model.rest:
        points = points[points[:, -3] <= 1]
    tool = ParticleFilter(problem.study, problem.covariates, problem.model)
    thetas = [problem.vector(dict(zip(problem.priors, own, strict=True))) for own in points]
    logs = np.array([tool.log_densities(rng, theta, 15).sum() for theta in thetas])
    weights = np.exp(logs - logsumexp(logs))
    draws = dict(zip(problem.priors, rng.choice(points, 1000, p=weights).T, strict=True))
    return logsumexp(logs) - np.log(len(logs)), stats.sem(weights) * len(weights), draws


@pytest.mark.parametrize("keys", [{"switching": False}, {}, {"rest": True}])
def test_the_score_is_the_likelihood_averaged_over_the_prior(keys):
    problem = problem_of(**{"rest": False} | keys)
    exact, error, draws = over_the_prior(problem)
    found = score(problem, draws, seed=1, effort=4)
    tolerance = 3.5 * np.hypot(error, found.mc_error)
    assert tolerance < 0.4  # Forgetting that the prior of the pace is cut off would cost 0.4.
    assert found.total == pytest.approx(exact, abs=tolerance)
    assert found.rounds.sum() > exact + tolerance  # Scoring the fitted data would flatter.


def test_the_monte_carlo_error_is_the_spread_between_seeds():
    problem = problem_of(rest=False)
    draws = over_the_prior(problem, 1000)[2]
    scores = [score(problem, draws, seed=seed, effort=0.5) for seed in range(20)]
    stated = np.sqrt(np.mean([each.mc_error**2 for each in scores]))
    assert 0.6 < np.std([each.total for each in scores], ddof=1) / stated < 1.6
    assert difference(scores[0], score(problem, draws, seed=0, effort=0.5))[:2] == (0, 0)


def test_a_seen_leaders_first_fix_is_given_like_any_other():
    problem = problem_of(sd=1e-5, rest=False, switching=False, leader_id="2")
    rng = np.random.default_rng(0)
    draws = {name: MEDIANS[name] * rng.lognormal(0, 1e-5, 2000) for name in problem.priors}
    normal = DenseNormal(reference_data(problem), MEDIANS, [Path()] * 3)
    first = log_normal(normal.miss[:1], normal.spread[:1, :1])
    assert first < -2
    found = score(problem, draws, seed=1).total
    assert found == pytest.approx(normal.log_likelihood() - first, abs=0.05)


@pytest.mark.parametrize("memory", [0, 0.6])
def test_the_standard_error_allows_for_dependence_in_time(memory):
    series = signal.lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=(500, 400)))
    stated = np.mean([sum_error(own) for own in series])
    assert stated == pytest.approx(np.sqrt(400) / (1 - memory), rel=0.1)
    if memory:
        assert np.sqrt(400) * series.std() < 0.6 * stated


def test_stuck_draws_and_huge_studies_are_refused():
    problem = problem_of(rest=False)
    with pytest.raises(InputError, match="too few draws"):
        score(problem, {name: np.full(100, MEDIANS[name], float) for name in problem.priors})
    huge = read_tracks(simulate_herd(seed=1, followers=300, duration=40).tracks)
    with pytest.raises(InputError, match="hours to score"):
        score(prepare(huge, Model(rest=False)), {})


def test_a_filter_with_too_few_particles_allows_for_what_it_missed():
    """A herd that often stands still has steps that only rare switch times explain."""
    values = {"alpha": 5, "rho": 5, "sigma": 0.3, "sigma_bm": 0.05, "lambda12": 0.5, "lambda21": 1}
    run = simulate_herd(seed=1, followers=7, duration=60, **values)
    problem, rng = prepare(read_tracks(run.tracks), Model(rest=False)), np.random.default_rng(0)
    draws = {name: value * rng.lognormal(0, 0.02, 200) for name, value in values.items()}
    rough, finer = (score(problem, draws, seed=1, effort=effort) for effort in (0.001, 0.1))
    gained = finer.total - rough.total
    assert gained > 3 * rough.mc_error
    assert finer.missed < gained < rough.missed
