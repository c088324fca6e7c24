"""The stretches of paths that fixes forget, and the moves that integrate them out."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from herdsim.inference.kernel.forgotten import (
    STRETCH,
    find_forgotten,
    log_ends,
    memory,
    redraw_forgotten,
)
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.kernel.lulls import update_lulls
from tests.inference.cases import random_case

pytestmark = pytest.mark.slow


def following(paths, animal, start, end):
    """How long an animal follows between two times."""
    own = paths.times[paths.offsets[animal] : paths.offsets[animal + 1]]
    edges = np.clip([-np.inf, *own, np.inf], start, end)
    return np.diff(edges)[paths.first[animal] :: 2].sum()


@given(st.integers(0, 2**32), st.floats(0.05, 2))
def test_a_step_is_forgotten_up_to_its_last_spell_of_memory(seed, needed):
    case = random_case(seed, "rest", lambda12=2.0, lambda21=3.0)
    study, paths, wanted = case.timed, case.kernel_paths, []
    for animal in range(3):
        times = study.fixes["time"][study.fixes["slot"] == 2 + animal]
        steps = pairwise(times)
        wanted += [(animal, *step) for step in steps if following(paths, animal, *step) > needed]
    found = find_forgotten(needed, study, paths)
    redrawn = redraw_forgotten(np.random.default_rng(seed), case.theta, found, paths)
    for own, (animal, start, fix) in zip(found, wanted, strict=True):
        assert (own["animal"], own["start"]) == (animal, start)
        assert following(redrawn, animal, own["end"], fix) == pytest.approx(needed)
    again = find_forgotten(needed, study, redrawn)
    assert again["end"] == pytest.approx(found["end"]) and (again["state"] == found["state"]).all()


@pytest.mark.parametrize("state", [0, 1])
def test_a_redrawn_stretch_is_a_bridge_of_the_switching_chain(state):
    theta, rng = random_case(1, "paper", lambda12=2.0, lambda21=0.7).theta, np.random.default_rng(1)
    half = expm(0.4 * np.array([[-2, 2], [0.7, -0.7]]))
    stretch = np.array([(0, state, 0, state, 0.0, 0.8)], STRETCH)
    paths = Paths(np.array([state, 0]), np.array([0, state, state]), np.full(state, 0.1))
    ending = (half @ half)[state, 0]
    assert log_ends(stretch, 2.0, 0.7, 0.0) == pytest.approx(np.log(ending))
    drawn = [redraw_forgotten(rng, theta, stretch, paths).times for _ in range(4000)]
    midway = np.mean([(state + (times < 0.4).sum()) % 2 for times in drawn])
    assert midway == pytest.approx(half[state, 1] * half[1, 0] / ending, abs=0.03)
    assert midway != pytest.approx(half[state, 1], abs=0.03)  # Were its end free


def test_lulls_change_the_herds_travel_only_where_followers_are_quick():
    def changes(alpha):
        rng, count = np.random.default_rng(1), 0
        for seed in range(100):
            case = random_case(seed, "rest", animals=2, alpha=alpha)
            study, old = case.problem.study, case.kernel_paths
            new = update_lulls(rng, case.theta, study, case.problem.covariates, old)
            count += not np.array_equal(new.times[new.offsets[-2] :], old.times[old.offsets[-2] :])
        return count, memory(case.theta, study)

    (slow, long), (quick, short) = changes(0.3), changes(40.0)
    assert slow == 0 and long > 6 and quick > 10 and short < 0.2
