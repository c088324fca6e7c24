import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from herdsim import Measure, compare_nulls, find_events, load_scenario, simulate, sweep
from herdsim.core.output import OutputFolder
from herdsim.fitting import simulated as analyses
from herdsim.fitting.folder import fit_files
from herdsim.inference import fitting
from herdsim.sweeps.report import _Axis, _measures_figure, sweep_report
from herdsim.sweeps.results import judge_design, mean_and_interval


def test_intervals_are_those_of_scipy():
    table = pd.DataFrame({"group": 1, "spread": [11, 12, 14, np.nan], "converged": [1, 1, 0, 1]})
    student = stats.ttest_1samp([11, 12, 14], 0).confidence_interval()
    wilson = stats.binomtest(3, 4).proportion_ci(method="wilson")
    for name, kind, expected in ("spread", "size", student), ("converged", "yes_or_no", wilson):
        found = mean_and_interval(table, name, ["group"], Measure(name, kind)).loc[
            1, ["low", "high"]
        ]
        assert found.tolist() == pytest.approx(list(expected))


def test_fits_that_did_not_converge_count_only_against_power():
    rows = [
        analyses.Estimate("alpha", 2, 3, 2.5, 3.5, 0.5, covered=0, success=1),
        analyses.Estimate("alpha", 2, 1.8, 1.5, 2.5, -0.1, covered=1, success=1),
        analyses.Estimate("alpha", 2, 50, 1, 99, 24, covered=1, success=0, converged=False),
    ]
    design = judge_design(pd.DataFrame(rows).assign(run=[1, 2, 3]), ["parameter"]).iloc[0]
    names = ["runs", "converged", "bias", "relative_bias", "rmse", "coverage", "power"]
    assert design[names].tolist() == pytest.approx([3, 2, 0.4, 0.2, math.sqrt(0.52), 0.5, 2 / 3])


def test_the_fit_is_the_model_that_made_the_data_unless_it_is_changed():
    scenario = load_scenario("varying-rates", {"beta": 0.1, "location_error": 0.2})
    model, _ = analyses.fit_settings(scenario, {})
    assert (model.leader, model.location_error, model.rest) == ("ou", 0.2, False)
    assert model.covariates == ["day_cos", "day_sin", "male", "snow"]
    assert model.time_covariates["snow"].times == (6, 246)
    model, minutes = analyses.fit_settings(scenario, {"switching": False, "max_minutes": 2})
    assert (model.switching, model.covariates, minutes) == (False, [], 2)


@pytest.fixture
def fits(monkeypatch):
    """The fits that a sweep makes."""
    made, fit = [], fitting.fit
    monkeypatch.setattr(fitting, "fit", lambda *a, **k: made.append(fit(*a, **k)) or made[-1])
    return made


def test_a_herd_is_fitted_and_judged_against_its_truth(tmp_path, in_process, fits):
    keys = {"duration": 40, "followers": 4, "start_hour": 7, "synchronised": False}
    found = sweep("no-switching", overrides=keys, replicates=1, analyse=True, seed=1)
    (fit,) = fits
    run = simulate("no-switching", seed=found.runs["seed"][0], **keys)
    assert fit.tracks.table["x"].tolist() == run.tracks["x"].tolist()
    estimates = found.estimates.set_index("parameter")
    assert estimates["true"].to_dict() == {"alpha": 1.2, "rho": 5, "sigma": 0.7}
    for name, row in estimates.iterrows():
        low, middle, high = np.quantile(fit.draws[name], [0.025, 0.5, 0.975])
        assert row[["low", "estimate", "high"]].tolist() == pytest.approx([low, middle, high])
        assert row["covered"] == (low <= row["true"] <= high)
        assert row["success"] == (row["true"] / 2 <= low and high <= 2 * row["true"])
    assert found.runs.loc[0, ["converged", "state_accuracy"]].tolist() == [1, 1]

    # A fit's folder is a scenario too, from which each run takes its own draw.
    folder = OutputFolder(tmp_path / "fit", "fit")
    folder.write_run(seed=fit.seed, settings={})
    for name, content in fit_files(fit).items():
        (folder.path / name).write_bytes(content)
    again = sweep(tmp_path / "fit", {"sigma": [0.5, 2]}, replicates=1, seed=1, out=tmp_path / "out")
    alone = simulate(tmp_path / "fit", seed=again.runs["seed"][1], sigma=2)
    assert alone.scenario.alpha in fit.draws["alpha"]
    assert (
        pd.read_parquet(tmp_path / "out/tables/tracks").query("run == 2")["x"].tolist()
        == alone.tracks["x"].tolist()
    )


def test_a_fit_that_runs_out_of_time_is_recorded_as_that(in_process, fits):
    keys = {"duration": 48}
    options = {"replicates": 1, "analyse": True, "fit": {"max_minutes": 1e-9}, "seed": 1}
    found = sweep(
        "varying-rates", overrides=keys | {"time_covariates.snow.times": [0, 20]}, **options
    )
    assert found.runs["converged"].tolist() == [0]
    assert found.design["coverage"].isna().all()
    assert (found.design["power"] == 0).all()
    true = found.estimates.set_index("parameter")["true"]
    assert (true["lambda12_male"], true["lambda21_male"]) == (0.7, 0)
    assert "alpha" not in true  # One animal has its own.
    assert "1 of the fits ran out of time" in sweep_report(found, "A sweep", "")


def test_a_colony_gets_the_verdict_that_the_commands_give(in_process):
    keys = {"bats": 8, "nights": 12, "hanging_nights": 0, "boxes": 8, "lead_rate": 0.2}
    found = sweep("colony-design", {"readers": [0, 8]}, overrides=keys, replicates=1, seed=1)
    blind, row = found.runs.to_dict("records")
    run = simulate("colony-design", seed=row["seed"], readers=8, **keys)
    seen = find_events(run.readings, boxes=run.boxes)
    nulls = compare_nulls(
        seen.events, activity=seen.activity, arrivals=seen.arrivals, draws=100, seed=row["seed"]
    )
    verdict = nulls.groups[""].verdict
    assert (row["events"], row["verdict"]) == (len(seen.events), verdict.model or verdict.outcome)
    assert (blind["verdict"], blind["recall"]) == ("no events", 0)
    design = found.design.set_index(["readers", "parameter"])
    assert design.loc[(0, "events"), "relative_bias"] == -1
    assert design.loc[(8, "events"), "bias"] == len(seen.events) - len(run.true_events)
    assert design.loc[(8, "rule"), "power"] == (verdict.model == "M5")


def test_a_logarithmic_range_is_drawn_in_bins_with_plain_numbers(in_process):
    found = sweep(
        "herd", {"rho": "0.01..100:log"}, samples=16, replicates=1, overrides={"duration": 4}
    )
    axes = _measures_figure(found, _Axis(found, "rho"), None).axes[0]
    assert {"0.1", "10"} <= {label.get_text() for label in axes.get_xticklabels()}
    means = found.runs.sort_values("rho")["spread"].to_numpy().reshape(4, 4).mean(axis=1)
    assert axes.lines[-1].get_ydata() == pytest.approx(means)


def test_a_sweep_in_which_every_run_fails_still_has_a_report(in_process):
    found = sweep(
        "herd", {"duration": [4, 6]}, overrides={"collared": 1}, replicates=1, analyse=True
    )
    assert "A herd needs at least two" in sweep_report(found, "A sweep", "")


def test_the_report_shows_users_text_as_text(in_process):
    keys = {"followers": 1, "duration": 4}
    found = sweep("herd", {"ids": [["<b>$"], ["$x_"]]}, overrides=keys, replicates=1)
    page = sweep_report(replace(found, runs=found.runs.assign(error=["<i>", None])), "A sweep", "")
    assert "&lt;b&gt;" in page and "&lt;i&gt;" in page
    assert "<i>" not in page
