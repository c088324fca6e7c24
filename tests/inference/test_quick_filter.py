"""The quick filter against exact values, matrix exponentials and the particle filter."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from analysis.reference.likelihood import DenseNormal
from analysis.reference.motion import Path
from herdsim import read_tracks, simulate_herd
from herdsim.fitting.simulated import fit_settings
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.quick import paths
from herdsim.inference.quick.likelihood import Likelihood
from herdsim.inference.quick.rest import rest_classes
from herdsim.inference.scoring.filtering import ParticleFilter
from tests.inference.cases import VALUES, VARIANTS, Case, scattered_tracks


def quick_densities(problem, values):
    natural = np.array([values[name] for name in problem.priors], float)
    logged = problem.coordinates.logged
    free = np.where(logged, np.log(np.where(logged, natural, 1)), natural)
    with ThreadPoolExecutor(1) as pool:
        likelihood = Likelihood(problem, pool)
        densities, merges = likelihood.record(free)
        np.testing.assert_array_equal(likelihood.replay(free[None], merges)[0], densities)
    return densities


@given(st.integers(0, 10**6), st.sampled_from(["paper", "error", "home", "seen leader"]))
def test_without_switching_it_is_exact(seed, variant):
    tracks = scattered_tracks(np.random.default_rng(seed), 4, 6)
    problem = prepare(tracks, Model(switching=False, rest=False, **VARIANTS[variant]))
    case = Case(problem, {name: VALUES[name] for name in problem.priors}, [Path()] * 5)
    exact = DenseNormal(case.data, case.values, case.paths[: len(problem.ids) + 1]).log_likelihood()
    assert quick_densities(problem, case.values).sum() == pytest.approx(exact, rel=1e-4)


def chain(leaving, returning):
    return np.array([[-leaving, leaving], [returning, -returning]])


def mean_keep(alpha, rates, span):
    """Feynman and Kac: E[exp(-alpha x time following)], given a switch and both end states."""
    stays, pull = np.diag(np.exp(-np.array(rates) * span)), np.diag([alpha, 0])
    kept = expm((chain(*rates) - pull) * span) - stays @ expm(-pull * span)
    return kept / (expm(chain(*rates) * span) - stays)


@pytest.mark.parametrize("rates", [(0.1, 0.4), (0.6, 0.3), (1.0, 3.0)])
@pytest.mark.parametrize(("alpha", "span"), [(1.2, 2), (0.3, 0.5), (8, 1), (0.2, 12)])
def test_the_paths_average_as_the_switching_chain_does(alpha, span, rates):
    table = np.zeros((paths.FIELDS, paths.PATHS))
    paths.fill_table(table, span, alpha, (1.0, 1.0, 1.0), rates)
    weights = table[[paths.FROM_FOLLOWING, paths.FROM_INDEPENDENT]].reshape(2, 2, -1)
    found = (weights * (1 - table[paths.GAP].reshape(2, -1))).sum(axis=2)
    assert found == pytest.approx(mean_keep(alpha, rates, span), abs=0.07)
    assert found != pytest.approx(mean_keep(3 * alpha, rates, span), abs=0.07)


@given(st.floats(0.01, 3), st.floats(0.01, 3), st.floats(0.002, 0.9), st.floats(0.1, 4))
def test_the_classes_of_rest_have_the_chains_chances_and_mean_pace(start, end, pace, gap):
    (paces,), (chances,) = rest_classes(np.array([gap]), start, end, pace)
    rates = chain(start, end)
    block = expm(gap * np.block([[rates, np.diag([1, pace])], [0 * rates, rates]]))
    np.testing.assert_allclose(chances.sum(axis=0), block[:2, :2], atol=1e-12)
    edges = pace ** np.linspace(1, 0, 7)
    slowest, fastest = np.append([1, pace], edges[:-1]), np.append([1, pace], edges[1:])
    assert ((slowest <= paces) & (paces <= fastest)).all()
    assert (np.tensordot(slowest, chances, 1) <= block[:2, 2:] / gap).all()
    assert (np.tensordot(fastest, chances, 1) >= block[:2, 2:] / gap).all()
    if pace > 0.5:  # The classes are then narrow.
        np.testing.assert_allclose(np.tensordot(paces, chances, 1), block[:2, 2:] / gap, atol=0.003)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "wrong"),
    [
        ({}, {"alpha": 0.6}),
        ({"synchronised": False, "miss_chance": 0.3, "beta": 0.2}, {"sigma_bm": 3.5}),
        ({"location_error": 0.6, "leader_collared": True}, {"sigma": 1.5}),
        ({"rest_start": 0.15, "rest_end": 0.3}, {"rest_pace": 0.3}),
        ({"effects": {"lambda12_day_cos": 1.5}}, {"lambda12_day_cos": -1.5}),
        (
            {"animal_covariates": {"male": [0, 1, 0, 1]}, "effects": {"lambda12_male": 1.5}},
            {"lambda12_male": -1.5},
        ),
        (
            {
                "time_covariates": {"snow": {"times": [0, 75, 201], "values": [0, 1, 0]}},
                "effects": {"lambda21_snow": -1.5},
            },
            {"lambda21_snow": 1.5},
        ),
    ],
    ids=str,
)
def test_it_forecasts_nearly_as_well_as_the_particle_filter(keys, wrong):
    """The loss for a fix is under 0.03 in the log, and a wrong parameter's is over that."""
    run = simulate_herd(seed=1, followers=4, duration=300, **keys)
    problem = prepare(read_tracks(run.tracks), fit_settings(run.scenario, {})[0])
    values = dict.fromkeys(problem.priors, 0.0) | dict(run.scenario) | run.scenario.effects
    particles = ParticleFilter(problem.study, problem.covariates, problem.model)
    exact = particles.log_densities(np.random.default_rng(1), problem.vector(values), 3000)
    assert abs(np.mean(exact - quick_densities(problem, values))) < 0.03
    assert np.mean(exact - quick_densities(problem, values | wrong)) > 0.03
