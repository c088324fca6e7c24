"""When warm-up ends, and when it starts again."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from herdsim import read_tracks, simulate_herd
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.run import LEAST_WARM_UP, MOST_WARM_UPS_AGAIN, STRAYS, go_on, start_run


@pytest.fixture
def pool():
    with ThreadPoolExecutor(1) as threads:
        yield threads


def problem_of(animals):
    tracks = read_tracks(simulate_herd(seed=3, followers=animals, duration=10).tracks)
    return prepare(tracks, Model(rest=False))


def before_a_check(problem, phase, since, lean=0.0):
    """A run with 999 of a stretch's 1,000 draws, in which chains differ by `lean` sds."""
    run, rng = start_run(problem, 1), np.random.default_rng(1)
    chains = []
    for number, chain in enumerate(run.chains):
        draws = rng.normal(lean * number, 1, (999, chain.draws.shape[1]))
        draws[:, -1] = 1  # Their weights
        chains.append(replace(chain, draws=draws))
    return replace(
        run, chains=tuple(chains), phase=phase, since=since, done=since + 999, check=since + 1000
    )


def test_warm_up_does_not_end_while_chains_may_be_copies(pool):
    problem = problem_of(2)
    run = go_on(problem, before_a_check(problem, "warm-up", LEAST_WARM_UP), 1, pool)
    assert run.phase == "warm"
    run = replace(run, phase="settled", since=run.done - 200)
    phases = []
    for _ in range(2):
        run = go_on(problem, run, 10_000, pool)
        phases.append(run.phase)
    assert phases == ["warm-up", "warm"]


@pytest.mark.parametrize(
    ("animals", "since", "lean", "again"),
    [(4, 900, 0.8, True), (4, 900, 0.2, False), (4, 1100, 0.8, False), (3, 900, 0.8, False)],
    ids=["slow", "quick enough", "too early to say", "nothing to learn"],
)
def test_a_run_that_proves_slow_warms_up_again(pool, animals, since, lean, again):
    problem = problem_of(animals)
    run = go_on(problem, before_a_check(problem, "sampling", since, lean), 1, pool)
    run = go_on(problem, run, 5, pool)
    assert (run.phase, run.draws.shape[2]) == (("warm-up", 5) if again else ("sampling", 1005))


def test_chains_keep_sigma_bm_far_out_for_the_first_window_alone(pool):
    problem = problem_of(3)
    run, index = start_run(problem, 1), list(problem.priors).index("sigma_bm")
    starts, inward = np.array([[chain.free[index]] for chain in run.chains]), []
    for _ in range(2):
        run = go_on(problem, run, 10_000, pool)
        inward.append(((run.free_draws[index] - starts) * np.c_[list(STRAYS)] < 0).any(axis=1))
    assert not inward[0].any() and inward[1][[0, -1]].all()


def test_warming_up_again_has_a_limit(pool):
    problem, phases, run = problem_of(4), [], None
    for _ in range(MOST_WARM_UPS_AGAIN + 1):
        slow = before_a_check(problem, "sampling", 900, 0.8)
        run = go_on(problem, replace(slow, warmed_again=run.warmed_again if run else 0), 1, pool)
        phases.append(run.phase)
    assert phases == ["slow"] * MOST_WARM_UPS_AGAIN + ["sampling"]
