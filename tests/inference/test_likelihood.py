"""The compiled filter and smoother against one dense multivariate normal."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.reference import motion
from analysis.reference.likelihood import DenseNormal, filtered_log_likelihood
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood, make_tape
from herdsim.inference.kernel.layout import CUT, HOME_X, HOME_Y
from herdsim.inference.kernel.smoother import draw_hidden
from tests.inference.cases import VARIANTS, random_case

NO_CUTS = np.empty(0)


def fast(case, cuts=NO_CUTS):
    paths, study = case.kernel_paths, case.timed
    return log_likelihood(list_events(study, paths, cuts), paths.first, case.theta, study)


def dense(case):
    return DenseNormal(case.data, case.values, case.paths).log_likelihood()


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


@pytest.mark.parametrize("variant", VARIANTS)
def test_both_filters_match_the_dense_normal(variant):
    for seed in range(5):
        case = random_case(seed, variant, animals=4, fixes=6)
        exact = pytest.approx(dense(case), rel=1e-8)
        assert fast(case) == exact
        assert filtered_log_likelihood(case.data, case.values, case.paths) == exact


@given(
    seed=st.integers(0, 2**32),
    variant=st.sampled_from(list(VARIANTS)),
    animals=st.integers(2, 5),
    changes=st.fixed_dictionaries(
        {
            "alpha": powers_of_ten(-3, 3),
            "beta": powers_of_ten(-9, 2),
            "rest_pace": powers_of_ten(-3, 0),
            **dict.fromkeys(["rho", "sigma", "sigma_bm", "location_error"], powers_of_ten(-1, 1)),
        }
    ),
)
def test_any_parameters_match_the_dense_normal(seed, variant, animals, changes):
    case = random_case(seed, variant, animals, **changes)
    assert fast(case) == pytest.approx(dense(case), rel=1e-6)


def test_equal_attractions_and_switches_next_to_fixes():
    case = random_case(1, "all", alpha=0.8, beta=0.8)
    study = case.problem.study
    times = study.fixes["time"][study.by_animal[:4]]
    close = motion.Path(0, (times[0] + 1e-9, times[1] - 1e-9, times[1] + 1e-12, times[2]))
    case = case._replace(paths=[close, *case.paths[1:]])
    assert fast(case) == pytest.approx(dense(case), rel=1e-9)


@given(seed=st.integers(0, 2**32), variant=st.sampled_from(list(VARIANTS)))
def test_cuts_and_undone_switches_change_nothing(seed, variant):
    case = random_case(seed, variant)
    assert fast(case, np.unique(case.timed.fixes["time"])[1::2]) == pytest.approx(fast(case))
    study = case.problem.study
    doubled = [
        path._replace(times=tuple(sorted([*path.times, middle, middle])))
        for path, middle in zip(case.paths, 0.49 * study.start + 0.51 * study.end, strict=True)
    ]
    assert fast(case._replace(paths=doubled)) == pytest.approx(fast(case))


def test_the_papers_independent_variance_is_told_apart(monkeypatch):
    """The paper gives an independent animal the variance sigma_bm^2, whatever the span."""
    right = motion.transition

    def wrong(drift, noise, span):
        return right(drift, np.where(noise == 1.5, noise / np.sqrt(span), noise), span)

    case = random_case(0, "paper", sigma_bm=1.5)
    monkeypatch.setattr(motion, "transition", wrong)
    assert fast(case) != pytest.approx(dense(case), rel=1e-3)


@pytest.mark.parametrize("name", ["beta", "home_y", "location_error", "rest_pace"])
def test_each_addition_matters_to_the_comparison(name):
    case = random_case(0, "all")
    without = {key: value for key, value in case.values.items() if key != name}
    assert fast(case) != pytest.approx(dense(case._replace(values=without)), rel=1e-4)


def smoother_p_values(case, believed, count=2000):
    """Test the mean and covariance of the leader, its trail and the cut slots, all together."""
    paths, study = case.kernel_paths, case.timed
    times = np.unique(study.fixes["time"])
    events = list_events(study, paths, times[[2, -2]])
    tape = make_tape(events, paths.first, case.theta, study)
    knots = np.flatnonzero(np.diff(events["time"], prepend=-1) > 0)
    cuts = np.flatnonzero(events["kind"] == CUT)
    rng, draws = np.random.default_rng(1), []
    for _ in range(count):
        drawn = draw_hidden(rng, events, tape, case.theta, study, 0)[knots]
        draws.append([*drawn["leader"], *drawn["trail"], *events["place"][cuts]])

    origin = {"home_x": case.theta[HOME_X], "home_y": case.theta[HOME_Y]}
    normal = DenseNormal(case.data, origin | believed, case.paths)
    mean, covariance = normal.posterior()
    picks = np.eye(len(mean)).reshape(len(normal.times), -1, len(mean))
    real = np.abs(events["time"][:, None] - case.reading(normal.times)).argmin(axis=1)
    at = real[knots]
    rows = [*picks[at, 0], *picks[at, 1]]
    for moment, slot in zip(real[cuts], events["slot"][cuts], strict=True):
        pick, time = picks[moment], normal.times[moment]
        offset = slot >= 2 and not case.paths[slot - 2].at(time)
        rows.append(pick[slot] - offset * pick[1])
    rows = np.array(rows)
    variances, axes = np.linalg.eigh(rows @ covariance @ rows.T)
    misses, free = (np.array(draws) - rows @ mean) @ axes, variances > 1e-10
    assert np.abs(misses[:, ~free]).max() < 1e-4
    white = misses[:, free] / np.sqrt(variances[free])
    white, size = np.hstack([white.real, white.imag]), 2 * free.sum()
    off = white.T @ white / count - np.eye(size)
    return (
        stats.chi2.sf(count * np.sum(white.mean(axis=0) ** 2), size),
        stats.chi2.sf(count * np.sum(off**2) / 2, size * (size + 1) / 2),
    )


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_smoother_draws_from_the_dense_posterior(variant):
    case = random_case(2, variant)
    assert min(smoother_p_values(case, case.values)) > 1e-3


def test_a_slightly_wrong_posterior_is_told_apart():
    case = random_case(2, "all")
    assert max(smoother_p_values(case, case.values | {"rho": 2.2})) < 1e-6
