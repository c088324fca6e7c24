"""The particle filter against exact values, brute force and the simulator."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.reference.likelihood import DenseNormal
from analysis.reference.motion import Path
from analysis.reference.sampler import leaving_rates, log_paths, redraw
from herdsim import read_tracks, simulate_herd
from herdsim.dynamics.rates import StepFunction
from herdsim.inference.kernel import rates
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.scoring import residuals
from herdsim.inference.scoring.filtering import ParticleFilter
from herdsim.inference.scoring.residuals import one_step_residuals
from herdsim.inference.scoring.schedule import NOBODY, schedule
from tests.inference.cases import VALUES, VARIANTS, Case, random_case, scattered_tracks

pytestmark = pytest.mark.slow

TABLE_1 = {"alpha": 1.2, "rho": 5, "sigma": 0.7, "sigma_bm": 2, "lambda12": 0.1, "lambda21": 0.4}
REST = {"rest_start": 0.075, "rest_end": 0.175, "rest_pace": 0.05}


def filter_of(problem):
    return ParticleFilter(problem.study, problem.covariates, problem.model)


@pytest.mark.parametrize("variant", ["paper", "error", "home", "seen leader"])
def test_without_switching_it_is_exact(variant):
    tracks = scattered_tracks(np.random.default_rng(1), 4, 6)
    problem = prepare(tracks, Model(switching=False, rest=False, **VARIANTS[variant]))
    case = Case(problem, {name: VALUES[name] for name in problem.priors}, [Path()] * 5)
    normal = DenseNormal(case.data, case.values, case.paths[: len(problem.ids) + 1])
    found = filter_of(problem).residuals(np.random.default_rng(0), case.theta, 100)
    assert found[:, 0].sum() == pytest.approx(normal.log_likelihood(), rel=1e-8)
    white = np.linalg.solve(np.linalg.cholesky(normal.spread), normal.miss)
    scores = np.clip([white.real, white.imag], -5, 5).T
    assert np.clip(found[found[:, 0] != 0, 1:], -5, 5) == pytest.approx(scores, abs=1e-6)


def brute_force(case, count=3000):
    """Likelihoods at whole paths drawn ahead at constant rates, with their importance weights."""
    rng, study, theta = np.random.default_rng(1), case.problem.study, case.theta
    constant, covariates = (
        leaving_rates(case.values, len(case.problem.ids)),
        case.problem.covariates,
    )
    awake = rates.make_rates(theta, study, covariates, np.array([[0.0, 0, 1]]))
    for walker, state in np.ndindex(constant.shape if case.problem.model.covariates else (0, 0)):
        constant[walker, state] = rates.rate_at(awake, walker, state, 2.0)
    found = []
    for _ in range(count):
        herd = redraw(rng, constant[-1:], None, study.start[-1], study.end[-1])
        alone = case._replace(paths=[Path()] * len(case.problem.ids) + herd)
        timed, clock = alone.timed, alone.clock
        spans = list(zip(constant[:-1, None], timed.start, timed.end, strict=False))
        paths = [redraw(rng, own, None, start, end)[0] for own, start, end in spans] + herd
        laid = Paths(
            np.array([path.first for path in paths]),
            np.cumsum([0, *(len(path.times) for path in paths)]),
            np.array([time for path in paths for time in path.times], float),
        )
        events = list_events(timed, laid, np.empty(0))
        found.append(log_likelihood(events, laid.first, theta, timed))
        if case.problem.model.covariates:
            spans.append((constant[-1:], study.start[-1], study.end[-1]))
            true = rates.make_rates(theta, study, covariates, clock)
            found[-1] += rates.log_paths(true, study, laid)
            for path, (own, start, end) in zip(paths, spans, strict=True):
                found[-1] -= log_paths(own, [path], start, end)
    return np.exp(found)


def filtered(case, count=1000, **changes):
    """Likelihoods from so few particles that any bias would show."""
    rng, tool = np.random.default_rng(2), filter_of(case.problem)
    theta = case.problem.vector(case.values | changes)
    return np.exp([tool.log_densities(rng, theta, 12).sum() for _ in range(count)])


def gap(one, other):
    return abs(one.mean() - other.mean()) / np.hypot(stats.sem(one), stats.sem(other))


def small_case(fix_times, **model):
    values = VALUES | {"location_error": 1.0}
    animals = {name: {"fix_times": times} for name, times in fix_times.items()}
    run = simulate_herd(
        seed=3, ids=list(animals), followers=len(animals), animals=animals, duration=6, **VALUES
    )
    problem = prepare(read_tracks(run.tracks), Model(location_error="estimate", **model))
    effects = {name: 0.4 if "12" in name else -0.4 for name in problem.priors}
    return Case(problem, {name: values.get(name, effects[name]) for name in effects}, [])


TOGETHER = dict.fromkeys("abc", (0, 2, 4))
APART = {"a": (0, 1.5, 4), "b": (0.5, 3, 4.5), "c": (2, 3.5)}
GAP = {"a": tuple(np.linspace(0, 3, 16)), "b": (0, 3)}
SNOW = {"snow": StepFunction(times=(0, 2.5), values=(1, 2.5))}
SMALL = {
    "together": (TOGETHER, {"rest": False}),
    "rest alone": (TOGETHER, {"rest": True, "switching": False}),
    "gap": (GAP, {"rest": False}),
    "gap and rest": (GAP, {"rest": True}),
    "seen leader": (APART, {"rest": True, "leader": "ou", "leader_id": "b"}),
    "covariates": (APART, {"rest": True, "time_of_day": True, "time_covariates": SNOW}),
}


@pytest.mark.parametrize("name", SMALL)
def test_the_likelihood_is_unbiased(name):
    case = small_case(SMALL[name][0], **SMALL[name][1])
    exact = brute_force(case)
    assert gap(filtered(case), exact) < 3.5
    wrong = "rest_start" if name == "rest alone" else "lambda12"
    changes = {key: 0 for key in case.values if key not in VALUES} or {wrong: 4 * VALUES[wrong]}
    assert gap(filtered(case, 500, **changes), exact) > 5


def test_a_long_gap_is_drawn_unseen():
    steps = schedule(small_case(GAP, rest=False).problem.study, True, False)
    assert ((steps["before"] == steps["after"]) & (steps["walker"] == 1)).any()


@given(st.integers(0, 2**32), st.lists(st.integers(2, 40), min_size=2, max_size=5))
def test_the_schedule_draws_each_path_once_and_never_into_the_settled_past(seed, counts):
    rng = np.random.default_rng(seed)
    rows = [
        (str(name), time, *rng.normal(size=2))
        for name, count in enumerate(counts)
        for time in rng.choice(50, count, replace=False) / 2
    ]
    study = prepare(
        read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"])), Model()
    ).study
    steps, times = schedule(study, True, True), study.fixes["time"]
    for walker, (start, end) in enumerate(zip(study.start, study.end, strict=True)):
        own = steps[steps["walker"] == walker]
        assert [start, *own["end"]] == [*own["start"], end]
        assert (own["start"] < own["end"]).all()
    drawing = steps["walker"][1:] != NOBODY
    assert (times[steps["settled"][:-1] - 1] <= steps["start"][1:])[drawing].all()


def test_very_frequent_switches_have_room():
    case = random_case(0, "rest", lambda12=300, lambda21=300, rest_start=50)
    found = filter_of(case.problem).log_densities(np.random.default_rng(0), case.theta, 20)
    assert np.isfinite(found).all()


def normality(table):
    """The smallest p value among tests of shape, spread and serial dependence."""
    scores = table[["x", "y"]].to_numpy().ravel()
    spread = stats.chi2.sf(np.sum(scores**2), len(scores))
    serial = stats.pearsonr(scores[2:], scores[:-2]).pvalue
    return min(stats.kstest(scores, "norm").pvalue, 2 * min(spread, 1 - spread), serial)


@pytest.mark.parametrize(
    "keys",
    [
        {"followers": 5, "duration": 200},
        {"followers": 6, "synchronised": False, "miss_chance": 0.2, "location_error": 0.3},
        {"followers": 16, "duration": 60, "lambda12": 0.005, "lambda21": 0.05},
    ],
)
def test_residuals_are_standard_normal_under_the_true_model(keys, monkeypatch):
    monkeypatch.setattr(residuals, "_SECONDS", 0.3)
    values = TABLE_1 | REST | keys
    tracks = read_tracks(simulate_herd(seed=1, **values).tracks)
    model = Model(rest=True, location_error=keys.get("location_error", 0))
    found = one_step_residuals(tracks, model, values, seed=1)
    assert found.note is None
    assert len(found.table) == len(tracks.table) - len(tracks.ids)
    assert normality(found.table) > 1e-3
    wrong = one_step_residuals(tracks, model, values | {"sigma": 1.0, "rho": 7}, seed=1)
    assert normality(wrong.table) < 1e-3


def test_a_large_study_is_cut_down(monkeypatch):
    monkeypatch.setattr(residuals, "MOST_ANIMALS", 4)
    monkeypatch.setattr(residuals, "MOST_FIXES", 300)
    ages = dict(enumerate(np.linspace(-1, 1, 12), 1))
    run = simulate_herd(
        seed=2,
        followers=12,
        duration=200,
        miss_chance=0.1,
        leader_collared=True,
        animal_covariates={"age": list(ages.values())},
        effects={"lambda12_age": 1},
    )
    covariates = {"age": {str(name): age for name, age in ages.items()}}
    model = Model(rest=False, leader_id="leader", animal_covariates=covariates)
    values = TABLE_1 | {"lambda12_age": 1, "lambda21_age": 0}
    found = one_step_residuals(read_tracks(run.tracks), model, values, seed=1)
    assert "first 300 fixes of 5 animals" in found.note
    assert len(found.table) == 295
    assert normality(found.table) > 1e-3
