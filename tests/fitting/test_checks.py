from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from herdsim import read_tracks, simulate_herd
from herdsim.fitting.checks import check_fit, judge_residuals
from herdsim.fitting.findings import MEASURES, findings
from herdsim.fitting.measures import Ruler
from herdsim.inference.model import Model

REST = {"rest_start": 0.15, "rest_end": 0.35, "rest_pace": 0.05}


def measured(table, interval=2):
    tracks = read_tracks(table)
    places = (tracks.table["x"] + 1j * tracks.table["y"]).to_numpy()
    return Ruler(tracks, interval).measure(places)


def test_the_measures_are_what_plain_loops_give():
    table = simulate_herd(seed=1, duration=60).tracks
    wide = table.assign(z=table["x"] + 1j * table["y"]).pivot(index="time", columns="id")["z"]
    places = wide.to_numpy(complex)
    moves, apart = np.diff(places, axis=0), abs(places - places.mean(axis=1, keepdims=True))
    ranks = stats.zscore(stats.rankdata(abs(moves))).reshape(moves.shape)
    pairs = list(combinations(range(5), 2))
    plain = {
        "short_steps": np.quantile(abs(moves), 0.1),
        "usual_steps": np.median(abs(moves)),
        "long_steps": np.quantile(abs(moves), 0.9),
        "straightness": np.cos(np.diff(np.angle(moves), axis=0)).mean(),
        "usual_spread": np.median(apart),
        "wide_spread": np.quantile(apart, 0.9),
        "same_way": np.mean([np.cos(np.angle(moves[:, a] / moves[:, b])) for a, b in pairs]),
        "same_pace": np.mean([ranks[:, a] * ranks[:, b] for a, b in pairs]),
    }
    assert measured(table) == pytest.approx(plain)


def test_unsynchronised_animals_are_compared_at_one_time_and_not_across_gaps():
    times = {"a": np.arange(0, 40, 2.0), "b": np.arange(0.6, 40, 2)}
    rows = [(n, t, 10 * t, 6.0 * (n == "b")) for n, own in times.items() for t in own]
    table = pd.DataFrame(rows, columns=["id", "time", "x", "y"])
    table.loc[table["time"].between(10, 30), "y"] += 500  # A detour that only a is seen on
    found = measured(table[(table["id"] == "a") | ~table["time"].between(7, 33)])
    assert found["usual_spread"] == pytest.approx(3)
    assert found["wide_spread"] < 10


def test_residual_tests_have_their_stated_law_and_catch_each_fault():
    rng = np.random.default_rng(1)

    def judge(scores):
        table = pd.DataFrame({"id": np.arange(600) % 3, "x": scores[0], "y": scores[1]})
        return {row[0]: row for row in judge_residuals(table)}

    rows = [judge(rng.normal(size=(2, 600))).values() for _ in range(150)]
    inside = np.mean([[low <= real <= high for _, real, _, low, high, *_ in r] for r in rows], 0)
    assert np.all(abs(inside - 0.95) < 0.05)
    normal = rng.normal(size=(2, 600))
    faults = {
        "small_residuals": normal * 0.6,
        "large_residuals": normal * 1.4,
        "residual_direction": (normal + np.roll(normal, 3, axis=1)) / np.sqrt(2),
        "residual_spells": normal * np.repeat([0.4, 1.35] * 10, 30),
    }
    assert not any(judge(scores)[name][-1] for name, scores in faults.items())


@pytest.mark.slow
def test_a_resting_herd_passes_with_rest_and_fails_without(posed):
    run = simulate_herd(seed=1, duration=200, fix_jitter=0.2, miss_chance=0.05, **REST)
    tracks = read_tracks(run.tracks)
    right = check_fit(posed(tracks, run.scenario, rest=True))
    assert right.table["measure"].tolist() == list(MEASURES)
    assert right.table["passed"].all() and not right.failures
    wrong = check_fit(posed(tracks, run.scenario))
    assert "Try --rest" in wrong.failures[0].remedy
    assert any("shortest steps are shorter" in text for text in wrong.failures[0].problems)


def test_what_cannot_be_checked_is_said(posed):
    run = simulate_herd(seed=1, followers=2, duration=4)
    fit = posed(read_tracks(run.tracks), run.scenario)
    fit.draws["lambda21"][:] = 1e11
    fit.draws["lambda12"][:] = 1e-11
    checks = check_fit(fit)
    assert checks.table.empty
    assert "could not be simulated" in checks.notes[0] and "Not checked" in checks.notes[1]


@pytest.mark.parametrize("real", [-1.0, 1.0])
def test_no_remedy_is_one_that_the_fit_already_has(real):
    table = pd.DataFrame({"measure": [*MEASURES], "real": real, "expected": 0.0, "passed": False})
    full = Model(rest=True, location_error="estimate", leader="ou")
    found = findings(table, full, "m", 30 / 3600)
    assert sum(len(each.problems) for each in found) == len(MEASURES)
    advice = " ".join(each.remedy for each in found)
    assert "--every 90s" in advice
    assert not any(flag in advice for flag in ["--rest", "--location", "--leader", "--no-"])
