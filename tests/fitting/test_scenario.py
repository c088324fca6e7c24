import numpy as np
import pandas as pd
import pytest

from herdsim import InputError, read_tracks, simulate_herd
from herdsim.fitting.scenario import FittedHerd


def test_a_simulation_has_the_studys_animals_first_fixes_and_times(posed):
    run = simulate_herd(seed=1, synchronised=False, miss_chance=0.2, duration=40)
    whole = simulate_herd(seed=1, synchronised=False, duration=2).tracks
    table = pd.concat([whole, run.tracks[run.tracks["time"] > 2]])
    real = read_tracks(table.assign(time=table["time"] + 30)).table
    scenario = FittedHerd(posed(read_tracks(real), run.scenario)).draw(3)
    made = simulate_herd(scenario, seed=3).tracks

    assert made["id"].tolist() == real["id"].tolist()
    assert np.allclose(made["time"], real["hours"] - real["hours"][0])
    first = ~real["id"].duplicated()
    assert np.array_equal(made.loc[first, ["x", "y"]], real.loc[first, ["x", "y"]])
    assert not np.isclose(made.loc[~first, "x"], real.loc[~first, "x"]).any()
    assert scenario.start_hour == pytest.approx(real["hours"][0] - 24)


def test_each_seed_takes_one_whole_draw(posed):
    run = simulate_herd(seed=1, duration=20, effects={"lambda12_day_cos": 0.5}, rest_start=0.1)
    fit = posed(read_tracks(run.tracks), run.scenario, time_of_day=True, rest=True)
    herd, chosen = FittedHerd(fit), set()
    for seed in range(40):
        scenario = herd.draw(seed)
        values = scenario.model_dump() | scenario.effects
        at = fit.draws["alpha"] == scenario.alpha
        assert all(draws[at] == values[name] for name, draws in fit.draws.items())
        chosen.add(scenario.alpha)
    assert len(chosen) > 30
    assert herd.draw(1) == herd.draw(1)


def test_a_late_collar_starts_with_the_herd(posed):
    run = simulate_herd(seed=1, lambda12=0, duration=400)
    tracks = read_tracks(run.tracks.query("id != '3' or time >= 380"))
    herd = FittedHerd(posed(tracks, run.scenario, switching=False))
    made = simulate_herd(herd.draw(1), seed=1).tracks
    assert made.query("id == '3'")["time"].min() == 380
    assert made.query("time == 380")[["x", "y"]].std().max() < 2  # The herd is about 100 away.


@pytest.mark.parametrize(("leader_id", "ids"), [("2", "1 leader leader_"), (None, "1 2 leader_")])
def test_only_the_leader_is_called_leader(posed, leader_id, ids):
    run = simulate_herd(seed=1, followers=2, leader_collared=True, duration=20)
    tracks = read_tracks(run.tracks.query("id != '2' or time != 4"))
    herd = FittedHerd(posed(tracks, run.scenario, leader_id=leader_id))
    made = simulate_herd(herd.draw(1), seed=1).tracks
    assert sorted(made["id"].unique()) == ids.split()
    assert len(made) == len(tracks.table)


def test_another_design_keeps_the_parameters(posed):
    run = simulate_herd(seed=1, followers=3, duration=20)
    sex = {"male": {"1": 0, "2": 1, "3": 1}}
    herd = FittedHerd(posed(read_tracks(run.tracks), run.scenario, False, animal_covariates=sex))
    changes = {"followers": 4, "duration": 50, "fix_interval": 1, "effects.lambda12_male": 2}
    scenario = herd.draw(1, changes)
    assert len(simulate_herd(scenario, seed=1).tracks) == 200
    assert scenario.alpha == herd.draw(1).alpha
    assert scenario.animal_covariates == {"male": (0, 1, 1, 0)}
    assert scenario.effects["lambda12_male"] == 2
    assert "not converged" in herd.notes[0]
    with pytest.raises(InputError, match="followers"):
        herd.draw(1, {"followers": "many"})
