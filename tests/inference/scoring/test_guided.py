"""The guided particle filter against brute force and the plain filter."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from herdsim import read_tracks, simulate_herd
from herdsim.inference.chain import advance, start_chain, surveying
from herdsim.inference.kernel.layout import LEADER
from herdsim.inference.model import Model
from herdsim.inference.modes import weigh
from herdsim.inference.problem import prepare
from herdsim.inference.regions import GuidedFilter, weigh_region
from herdsim.inference.run import adaptation, start_run
from tests.inference.cases import VALUES
from tests.inference.scoring.test_particles import (
    APART,
    REST,
    SMALL,
    TABLE_1,
    brute_force,
    filter_of,
    gap,
    small_case,
)

pytestmark = pytest.mark.slow

CASES = {name: SMALL[name] for name in SMALL if name not in ("covariates", "gap")}
CASES["traits"] = APART, {"rest": True, "animal_covariates": {"sex": {"a": 0, "b": 1, "c": 1}}}


def surveyed(problem, chain, count):
    chain = advance(problem, chain, adaptation(np.arange(300)), np.zeros(300, bool))
    return advance(
        problem, surveying(problem, chain.emptied()), np.zeros(count), np.ones(count, bool)
    )


def free_of(problem, values):
    free = np.array([values[name] for name in problem.priors])
    return np.log(free, out=free, where=problem.coordinates.logged)


@pytest.mark.parametrize("name", CASES)
def test_the_likelihood_is_unbiased(name):
    """With few particles, and a survey at other parameters."""
    case, rng = small_case(CASES[name][0], **CASES[name][1]), np.random.default_rng(2)
    problem, exact = case.problem, brute_force(case)
    chain = surveyed(problem, start_chain(problem, np.random.SeedSequence(1)), 1000)
    tool = GuidedFilter(problem, [chain])
    if (problem.study.fixes["slot"] == LEADER).any():  # Its first fix is not scored.
        first = np.argmax(problem.study.fixes["slot"] == LEADER)
        given = [filter_of(problem).log_densities(rng, case.theta, 500)[first] for _ in range(20)]
        exact = exact / np.exp(given).mean()

    def filtered(count, **changes):
        free = free_of(problem, case.values | changes)
        return np.exp([tool.log_likelihood(rng, free, 24) for _ in range(count)])

    assert gap(filtered(3000), exact) < 3.5
    wrong = "rest_start" if name == "rest alone" else "lambda12"
    assert gap(filtered(1000, **{wrong: 4 * VALUES[wrong]}), exact) > 5


@pytest.fixture(scope="module")
def resting():
    tracks = simulate_herd(seed=5, followers=3, duration=60, **TABLE_1 | REST).tracks
    problem = prepare(read_tracks(tracks), Model(rest=True))
    run = start_run(problem, 1)
    return problem, replace(run, chains=tuple(surveyed(problem, each, 500) for each in run.chains))


def weighed(problem, run, workers=2):
    with ThreadPoolExecutor(workers) as pool:
        return weigh_region(problem, run, [1], pool, lambda: None)


def test_a_region_weighs_what_the_plain_filter_finds(resting):
    problem, run = resting
    total, error = weighed(problem, run)
    assert weighed(problem, run, workers=1) == (total, error)
    plain = weigh(problem, run.free_draws, [2], 2.0, lambda: None)
    assert error < 0.2 and abs(total - plain.total) < 3.5 * np.hypot(error, plain.mc_error)
    # The control: a region with over half of the draws weighs as much less as it should.
    cut = 1, True, np.quantile(run.free_draws[1], 0.55)
    part, its_error = weighed(problem.within([cut]), run)
    assert abs(part - total - np.log(0.55)) < 3.5 * np.hypot(error, its_error)
    assert total - part > 2 * np.hypot(error, its_error)


def test_it_stands_aside_where_it_cannot_serve(resting):
    problem, run = resting
    assert weighed(replace(problem, model=Model(rest=True, time_of_day=True)), run) is None
    restless = [
        replace(chain, draws=chain.draws + 9 * (np.arange(13) // 2 == 2)) for chain in run.chains
    ]
    assert weighed(problem, replace(run, chains=tuple(restless))) is None
