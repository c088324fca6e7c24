import math

import numpy as np
import pytest

from herdsim.herd import HerdModel, HerdScenario, simulate_herd


def measured(scenario, seed, rows=200_000):
    model = HerdModel(scenario, rng=seed)
    for _ in model.chunks(rows):
        pass
    return model.measures()


@pytest.mark.parametrize("keys", [{}, {"synchronised": False, "start": "first_fix"}])
def test_measures_equal_those_from_the_tables_however_the_run_is_cut(keys):
    scenario = HerdScenario(**keys)
    run, found = simulate_herd(scenario, seed=1), measured(scenario, 1, rows=37)
    ends = run.switches.groupby("id")["time"].shift(-1)
    hours, apart = ends.fillna(100) - run.switches["time"], run.switches["state"] == "independent"
    rounds = (
        run.truth.dropna(subset="state")
        .query("time > 0 and time % 2 == 0")
        .groupby("time")[["x", "y"]]
    )
    assert found["fixes"] == len(run.tracks)
    assert found["spread"] == pytest.approx(np.sqrt(rounds.var(ddof=0).sum(axis=1)).mean())
    assert found["share_following"] == pytest.approx(hours[~apart].sum() / hours.sum())
    assert found["excursions"] == ends[apart].count()
    assert found["excursion_hours"] == pytest.approx(hours[apart].sum() / ends[apart].count())


def test_excursions_have_the_length_and_reach_of_theory_whatever_the_collars():
    # An animal starts at a still leader. After a time t its distance has the mean
    # sigma_bm sqrt(pi t / 2), and the root of an exponential time has the mean sqrt(pi / 4 rate).
    keys = {"rho": 0, "sigma": 0, "alpha": 1e4, "duration": 8000, "fix_interval": 4000}
    found = measured(HerdScenario(**keys), 1)
    error = 3.5 / math.sqrt(found["excursions"])  # Neither has a relative sd above 1.
    assert error < 0.07
    assert found["excursion_hours"] == pytest.approx(2.5, rel=error)
    assert found["excursion_reach"] == pytest.approx(2 * math.pi / math.sqrt(8 * 0.4), rel=error)


def test_a_herd_with_no_excursion_has_no_length_of_one():
    found = measured(HerdScenario(lambda12=0), 1)
    assert (found["share_following"], found["excursions"]) == (1, 0)
    assert math.isnan(found["excursion_hours"])
