"""The quick fit as its user meets it."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import herdsim
from analysis import quick_coverage
from herdsim import InputError, fit_herd, read_tracks, simulate_herd
from herdsim.fitting.quick import fit_quickly
from herdsim.fitting.results import FitResults
from herdsim.inference.model import Model
from herdsim.inference.quick import fitting


def test_all_that_it_writes_says_that_it_is_approximate(command, tmp_path):
    command("simulate", "resting", "--set", "duration=80", "--seed", 1, "--out", "run")
    words = "fit", "run/tracks.csv", "--truth", "run", "--seed", 1, "--out", "fit"
    said = command(*words, "--method", "quick").stdout
    assert "The herd rests" in said and "approximate" in said and "r_hat" not in said
    folder = tmp_path / "fit"
    for name in "summary", "derived", "states", "leader", "rest", "strays", "checks":
        assert set(pd.read_csv(folder / f"{name}.csv")["status"]) == {"approximate"}
    assert pd.read_csv(folder / "summary.csv")[["r_hat", "ess_bulk"]].isna().all(axis=None)
    record = json.loads((folder / "run.json").read_text())
    assert (record["method"], record["status"]) == ("quick", "approximate")
    text = re.sub(r"<[^>]*>", " ", (folder / "report.html").read_text(encoding="utf-8"))
    assert text.index("is approximate") < text.index("Estimates")
    assert not re.search("R-hat|converged|chains", text)

    stored = herdsim.load_fit(folder)
    direct = fit_herd(tmp_path / "run/tracks.csv", method="quick", seed=1, workers=1)
    assert stored.method == "quick"
    pd.testing.assert_frame_equal(stored.summary, direct.summary)
    with pytest.warns(herdsim.HerdsimWarning, match="approximate"):
        assert len(herdsim.simulate(folder, seed=1).tracks) == len(direct.states)
    assert "cannot be resumed" in command(*words, "--resume", status=2).stderr


def test_it_never_discards_an_unfinished_exact_fit(tmp_path):
    tracks = simulate_herd(seed=1, duration=20).tracks
    assert not fit_herd(tracks, rest=False, max_minutes=1e-6, out=tmp_path).converged
    with pytest.raises(InputError, match="unfinished exact fit"):
        fit_herd(tracks, method="quick", out=tmp_path, resume=True)
    assert (tmp_path / "checkpoint.npz").exists()
    with pytest.raises(InputError, match="exact or quick"):
        fit_herd(tracks, method="fast")


def test_units_of_length_change_no_conclusion():
    tracks = simulate_herd(seed=2, duration=60).tracks
    moved = tracks.assign(x=1000 * tracks["x"] + 5e5, y=1000 * tracks["y"] + 7e6)
    first, second = (
        fit_quickly(read_tracks(t), Model(rest=False), seed=1) for t in (tracks, moved)
    )
    ratios = second.summary["q50"] / first.summary["q50"]
    np.testing.assert_allclose(ratios, [1, 1000, 1000, 1000, 1, 1], rtol=0.01)
    np.testing.assert_allclose(*(f.states["p_independent"] for f in (first, second)), atol=0.02)


def awkward(name):
    tracks = simulate_herd(seed=3, followers=4, duration=60).tracks
    return {
        "two fixes each": tracks[tracks["time"] < 3],
        "an animal with one fix": tracks[(tracks["id"] != "1") | (tracks["time"] == 10)],
        "a gap of a year": tracks.assign(time=tracks["time"] + 9000 * (tracks["time"] > 30)),
        "a coarse grid": tracks.assign(x=5 * (tracks["x"] // 5), y=5 * (tracks["y"] // 5)),
        "one stands still": tracks.assign(**{c: tracks[c] * (tracks["id"] != "2") for c in "xy"}),
        "seconds apart": tracks.assign(time=tracks["time"] + tracks["id"].astype(int) / 3600),
        "never together": tracks[(tracks["id"] < "3") == (tracks["time"] < 30)],
    }[name]


@pytest.mark.parametrize(
    "name",
    [
        *("two fixes each", "an animal with one fix", "a gap of a year", "a coarse grid"),
        *("one stands still", "seconds apart", "never together"),
    ],
)
@pytest.mark.parametrize("model", [{}, {"switching": False, "rest": True, "leader": "ou"}], ids=str)
def test_awkward_tracks_give_whole_and_finite_tables(name, model):
    tracks = read_tracks(awkward(name))
    fit = fit_quickly(tracks, Model(**model), seed=1)
    assert len(fit.states) == len(tracks.table) and fit.states["p_independent"].between(0, 1).all()
    assert list(fit.leader["hours"]) == sorted(set(tracks.table["hours"]))
    assert np.isfinite(fit.leader).all(axis=None) and (fit.leader["sd"] > 0).all()
    assert fit.strays.drop(columns="id").stack().between(0, 1).all()
    assert np.isfinite(fit.summary[["q2.5", "q97.5"]]).all(axis=None)


def test_a_large_herd_is_fitted_in_groups_and_a_bias_is_taken_out(monkeypatch):
    """A filter that takes sigma a tenth too low stands for an approximation that is biased."""
    run = simulate_herd(seed=1, followers=24, duration=200)
    tracks = read_tracks(run.tracks)
    true_run = fitting.Likelihood.run

    def biased(self, number, free, *rest, **more):
        return true_run(self, number, free - 0.1 * (np.arange(6) == 2), *rest, **more)

    monkeypatch.setattr(fitting.Likelihood, "run", biased)
    corrected = fit_quickly(tracks, Model(rest=False), seed=1)
    monkeypatch.setattr(fitting, "LONG", np.inf)
    left_in = fit_quickly(tracks, Model(rest=False), seed=1)
    scores = [np.log(f.draws["sigma"] / 0.7) for f in (corrected, left_in)]
    assert abs(scores[0].mean()) < 3 * scores[0].std() < scores[1].mean()
    labelled = corrected.states.merge(run.truth.rename(columns={"time": "hours"}))
    right = (labelled["p_independent"] > 0.5) == (labelled["state"] == "independent")
    assert len(labelled) == 2400 and right.mean() > 0.9


@pytest.mark.slow
def test_intervals_and_probabilities_are_calibrated():
    found = [quick_coverage.judge("mixed", seed) for seed in range(500, 524, 2)]
    found += [quick_coverage.judge("mixed", seed) for seed in (501, 503)]
    ranks = np.array([rank for one in found for rank in one["ranks"].values()])
    assert 0.78 < np.mean(abs(ranks - 0.5) < 0.45) < 0.98
    assert 0.84 < np.mean([one["leader"] for one in found]) < 0.96

    def calibrated(said, true):
        unsure = (said > 0.1) & (said < 0.9)
        bins = (unsure & (said < 0.5), unsure & (said >= 0.5), said <= 0.1, said >= 0.9)
        return all(abs(said[own].mean() - true[own].mean()) < 0.08 for own in bins)

    said, true = np.concatenate([one["states"] for one in found]).T
    assert calibrated(said, true)
    assert not calibrated(said**2 / (said**2 + (1 - said) ** 2), true)  # Twice as sure
    resting, rested = np.concatenate([one["rest"] for one in found[-2:]]).T
    assert np.mean((resting - rested) ** 2) < 0.7 * rested.var()


@pytest.mark.parametrize("name", ["regular", "irregular", "low_diffusion"])
def test_it_is_near_the_exact_posterior_of_the_reference_sets(field_data, name):
    folder = field_data / "reference"
    fit = fit_quickly(read_tracks(folder / f"{name}_tracks.csv"), Model(rest=False), seed=1)
    exact = pd.read_csv(folder / f"{name}_posterior.csv")
    assert fit.summary["q50"].between(exact["q2.5"], exact["q97.5"]).all()
    states = pd.read_csv(folder / f"{name}_states.csv", dtype={"id": str})
    both = fit.states.merge(states.rename(columns={"time": "hours"}), on=["id", "hours"])
    assert (both["p_independent_x"] - both["p_independent_y"]).abs().mean() < 0.05


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, []),
        (
            {"alpha": 40},
            ["halve their distance to the leader in 1.04 min, and fixes are 2 h apart"],
        ),
        ({"lambda12": 2, "lambda21": 4}, ["estimated to last 30 min and 15 min"]),
    ],
)
def test_what_is_too_fast_for_the_fixes_is_said_at_the_top(posed, keys, said):
    run = simulate_herd(seed=1, duration=30, **keys)
    fit = posed(read_tracks(run.tracks), run.scenario)
    fit.draws.update(
        {
            name: np.full((4, 50), value) * np.exp(np.linspace(-0.01, 0.01, 50))
            for name, value in keys.items()
        }
    )
    results = FitResults(fit)
    assert len(results.cautions) == len(said)
    top = results.report().partition("<h2>")[0]
    assert all(words in top for words in said) and ("cannot show" in top) == bool(said)
