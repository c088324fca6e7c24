import numpy as np
import pandas as pd
import pytest

from herdsim import InputError, read_tracks, simulate_herd
from herdsim.core.output import OutputFolder
from herdsim.inference import driver
from herdsim.inference.cost import warn_of_size
from herdsim.inference.excerpt import excerpt
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare

PAPER = Model(rest=False)
TABLE = simulate_herd(seed=3, followers=3, duration=30).tracks
TRACKS = read_tracks(TABLE)


@pytest.fixture(scope="module")
def whole():
    return fit(TRACKS, seed=1, workers=2)


def assert_same(one, other):
    for name in ("summary", "states", "leader", "strays"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)
    assert (one.notes, one.iterations) == (other.notes, other.iterations)


def test_a_fit_stops_only_once_it_has_converged(whole):
    assert whole.converged
    assert (whole.summary["r_hat"] <= 1.01).all() and (whole.summary["ess_bulk"] >= 400).all()
    assert whole.model.rest is False and whole.rest is None
    assert "do not show that the herd rests" in whole.notes[0]


def test_one_worker_interrupted_again_and_again_gives_the_same_draws(whole, tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "_PAUSE", 0.03)
    stages = []

    def interrupt(progress):
        stages.append(progress.stage)
        if len(stages) % 7 == 0 and "deciding" not in progress.stage:
            raise KeyboardInterrupt

    for attempt in range(1000):
        folder, seed = OutputFolder(tmp_path, "fit"), None if attempt else 1
        try:
            found = fit(TRACKS, seed=seed, workers=1, progress=interrupt, checkpoints=folder)
            break
        except KeyboardInterrupt:
            pass
    assert {"trying it with rest", "sampling"} <= set(stages[6::7])
    assert_same(found, whole)


def test_time_running_out_before_rest_is_decided_leaves_the_question_open(whole, tmp_path):
    late = fit(TRACKS, seed=1, max_minutes=1e-6, checkpoints=OutputFolder(tmp_path, "fit"))
    assert not late.converged and "Time ran out before" in late.notes[0]
    assert_same(fit(TRACKS, checkpoints=OutputFolder(tmp_path, "fit")), whole)


def test_a_checkpoint_of_another_fit_is_refused(tmp_path):
    fit(TRACKS, PAPER, seed=1, max_minutes=1e-6, checkpoints=OutputFolder(tmp_path, "fit"))
    for tracks, model, seed, named in (
        (read_tracks(TABLE[1:]), PAPER, 1, "the fixes"),
        (TRACKS, Model(rest=False, leader="ou"), 1, "leader"),
        (TRACKS, PAPER, 2, "the seed"),
    ):
        with pytest.raises(InputError, match=f"differs in: {named}"):
            fit(tracks, model, seed=seed, checkpoints=OutputFolder(tmp_path, "fit"))
    (tmp_path / "checkpoint.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="damaged"):
        fit(TRACKS, PAPER, checkpoints=OutputFolder(tmp_path, "fit"))


def test_units_origin_and_row_order_change_no_conclusion(whole):
    table = TABLE.sample(frac=1, random_state=0)
    table = table.assign(x=1000 * table["x"] + 3e6, y=1000 * table["y"] - 7e6)
    found = fit(read_tracks(table), seed=2)
    assert found.model == whole.model
    for name, ess in zip(whole.draws, whole.summary["ess_bulk"], strict=True):
        scale = 1000 if name in ("rho", "sigma", "sigma_bm") else 1
        assert found.priors[name].centre == pytest.approx(scale * whole.priors[name].centre)
        below = (found.draws[name] < scale * np.median(whole.draws[name])).mean()
        assert below == pytest.approx(0.5, abs=4 * 0.5 * np.sqrt(1 / ess + 1 / 400))
    assert (found.states["p_independent"] - whole.states["p_independent"]).abs().mean() < 0.03
    moved = (found.leader["x"] - 3e6) / 1000 - whole.leader["x"]
    assert (moved.abs() < 0.3 * whole.leader["sd"]).all()


def test_a_resting_herd_is_fitted_with_rest_and_its_rests_are_found():
    run = simulate_herd(seed=1, followers=3, duration=60, rest_start=0.06, rest_end=0.1)

    def stop(progress):  # The choice and rough states are enough.
        if progress.stage in ("warming up", "sampling"):
            monkey.setattr(driver.Driver, "late", True)

    with pytest.MonkeyPatch.context() as monkey:
        found = fit(read_tracks(run.tracks), seed=1, progress=stop)
    assert found.model.rest and found.notes[0].startswith("The herd rests")
    true = run.rest.set_index("time")["state"].reindex(found.rest["hours"], method="ffill")
    assert ((found.rest["p_rest"] > 0.5).to_numpy() == (true == "resting").to_numpy()).mean() > 0.8


def test_repeated_positions_do_not_collapse_a_variance():
    table = TABLE.round({"x": 0, "y": 0})
    table.loc[table["id"] == table["id"][0], ["x", "y"]] = 5.0
    found = fit(read_tracks(table), PAPER, seed=1)
    assert found.converged and found.draws["sigma_bm"].min() > 1e-3


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[TABLE["id"] == TABLE["id"][0]], "one animal"),
        (TABLE[TABLE["time"] == 0], "only one fix"),
        (TABLE.assign(x=1.5, y=2.5), "No animal ever moves"),
    ],
)
def test_too_little_data_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        fit(read_tracks(table))


def test_a_fit_that_needs_days_says_so_and_its_advice_works():
    hours = np.arange(6000) / 2
    walk = np.random.default_rng(0).normal(size=(60, 6000, 2)).cumsum(axis=1).reshape(-1, 2)
    table = pd.DataFrame({"id": np.repeat(np.arange(60), 6000), "time": np.tile(hours, 60)})
    table[["x", "y"]] = walk
    warning = warn_of_size(prepare(read_tracks(table), PAPER), 30, 1)
    assert "days" in warning and "20 of the animals" in warning and "--every" in warning
    kept = float(warning.split(" hours of the")[0].split()[-1])
    fewer = table[(table["id"] < 20) & (table["time"] < kept)]
    assert warn_of_size(prepare(read_tracks(fewer), PAPER), 30, 1) is None


def test_an_excerpt_is_small_and_takes_in_the_rest():
    table = simulate_herd(seed=1, followers=12, duration=1000).tracks
    still = table["time"].between(600, 640)
    start = table[still].groupby("id")[["x", "y"]].transform("first")
    table.loc[still, ["x", "y"]] = start + (table.loc[still, ["x", "y"]] - start) / 50
    part = excerpt(read_tracks(table), 4, 400, None)
    assert len(part.ids) == 4 and len(part.table) <= 410
    assert part.table["hours"].min() < 610 and part.table["hours"].max() > 630
