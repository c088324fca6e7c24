import dataclasses
import re

import numpy as np
import pytest

from herdsim import InputError, read_tracks, simulate_herd
from herdsim.fitting import meanings
from herdsim.fitting.covariates import Coder
from herdsim.fitting.results import FitResults
from herdsim.fitting.truth import read_truth
from herdsim.runs.simulate import write_simulation

IDS = ["<script>", r"<script>$\frac$", "<script>" * 9]


def test_the_page_has_every_part_and_keeps_ids_as_text(posed):
    effects = {"lambda12_day_cos": 0.0, "lambda12_day_sin": 1.0, "lambda21_male": np.log(2)}
    male = [0, 1, 1]
    run = simulate_herd(
        seed=1,
        followers=3,
        ids=IDS,
        rest_start=0.15,
        effects=effects,
        animal_covariates={"male": male},
    )
    tracks, sexes = read_tracks(run.tracks), {"male": dict(zip(IDS, male, strict=True))}
    wrong = run.scenario.replace(rho=50)
    fit = posed(tracks, wrong, rest=True, time_of_day=True, animal_covariates=sexes)
    fit.draws["sigma_bm"] *= np.random.default_rng(1).lognormal(0, 1, (4, 50))
    page = FitResults(fit, ["<i>A note</i>"], read_truth(run, tracks)).report()

    assert "<script>" not in page and "&lt;script&gt;" in page and "<i>A note" not in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    text = re.sub(r"<[^>]*>", " ", page)
    assert text.index("The model fails") < text.index("What to do") < text.index("Estimates")
    assert "say little about sigma_bm:" in text
    assert "leaving peaks at about 06:00, at 7.4 times" in text
    assert re.search(r"male\s+rejoining\s+(2|1\.99)[\d.]*\s[\d. to]+rises", text)
    assert "The herd rests 23% of the time" in text and "A note of the fit" in text
    assert page.count("<img") == 9


def test_the_plain_quantities_match_a_long_simulation():
    run = simulate_herd(seed=1, followers=30, duration=1000, fix_interval=10, rho=0, sigma_bm=0)
    values = {name: np.array(value) for name, value in run.scenario if isinstance(value, float)}
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = {name: float(each.values) for name, each in meanings.quantities(values).items()}
    followers, switches = run.truth.query("id != 'leader'"), run.switches
    spells = (-switches.groupby("id")["time"].diff(-1)).groupby(switches["state"]).mean()
    found = {
        "herd_spread": np.sqrt((followers["x"] ** 2 + followers["y"] ** 2).mean()),
        "share_following": (followers["state"] == "following").mean(),
        "time_to_leave": spells["following"],
        "time_to_rejoin": spells["independent"],
    }
    assert found == pytest.approx({name: plain[name] for name in found}, rel=0.07)


def test_a_prior_that_the_data_contradict_is_named(posed):
    run = simulate_herd(seed=1, duration=20)
    fit = posed(read_tracks(run.tracks), run.scenario, priors={"rho": "lognormal:0.1,1"})
    assert meanings.at_odds(fit) == ["rho"]
    assert meanings.weakly_informed(fit) == []


def test_the_truth_from_files_is_the_runs_and_no_other_is_taken(tmp_path):
    changes = {"rest_start": 0.2, "fix_interval": 0.05, "followers": 2}
    write_simulation("herd", tmp_path / "herd", overrides=changes, seed=1)
    run = simulate_herd(seed=1, **changes)
    tracks = read_tracks(run.tracks.query("20 <= time < 70"))
    read, own = (read_truth(source, tracks) for source in (tmp_path / "herd" / "truth.csv", run))
    for name in (field.name for field in dataclasses.fields(own)):
        one, other = getattr(read, name), getattr(own, name)
        if isinstance(other, dict):
            assert one == pytest.approx(other)
        else:
            assert np.allclose(one.select_dtypes("number"), other.select_dtypes("number"))
    at_fixes = own.states.groupby("id")["independent"].mean().to_dict()
    assert own.shares == pytest.approx(at_fixes, abs=0.005)
    with pytest.raises(InputError, match="not that of these tracks"):
        read_truth(simulate_herd(seed=2, **changes), tracks)


def test_the_true_rates_are_given_on_the_fits_own_clock_and_covariates():
    effects = {"lambda12_day_cos": 0.8, "lambda12_day_sin": -0.3, "lambda12_mass": 0.02}
    mass = [90.0, 100.0, 140.0]
    run = simulate_herd(
        seed=1, followers=3, start_hour=5, effects=effects, animal_covariates={"mass": mass}
    )
    tracks = read_tracks(run.tracks)
    coder = Coder(tracks, None)
    coder.add_animals(run.tables()["animals"].set_index("id"))
    true = read_truth(run, tracks, coder.centres).parameters
    hours = np.arange(0.0, 48, 5)
    daily = meanings.daily_rate(true, "lambda12", tracks.clock.hour_of_day(hours)).ravel()
    own = np.exp(true["lambda12_mass"] * coder.of_animal["mass"]["1"])
    simulated = (
        0.1 * np.exp(0.02 * 90) * np.array([*map(run.scenario.time_factor("lambda12").at, hours)])
    )
    assert daily * own == pytest.approx(simulated)
