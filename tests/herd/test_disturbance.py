"""Startling, flight, alarm and regrouping, against their distributions."""

import numpy as np
import pytest
from scipy import stats

from herdsim import HerdModel, HerdScenario

QUIET = HerdScenario(
    rho=0,
    sigma=0,
    sigma_bm=0,
    alpha=1e-9,
    lambda12=0,
    lambda21=0,
    flee_speed=1e-6,
    predators={"rig": {"x": 0, "y": 0, "radius": 1.5}},
    duration=20,
    fix_interval=1,
)


def in_a_row(count):
    places = {str(n): {"x": n, "y": 0} for n in range(1, count + 1)}
    return {"followers": count, "animals": places}


def spells(switches, name, state):
    own = switches[switches["id"] == name]
    return np.diff(own["time"])[own["state"].iloc[:-1] == state]


def is_exponential(hours, rate):
    return stats.kstest(hours, "expon", args=(0, 1 / rate)).pvalue > 0.001


def test_only_those_within_the_radius_flee_and_they_start_and_stop_at_their_rates():
    keys = {"startle_rate": 20, "calm_rate": 8, "duration": 200, "rest_start": 5, "rest_end": 0.01}
    run = HerdModel(QUIET, rng=1, **in_a_row(2), **keys).run()
    assert is_exponential(spells(run.switches, "1", "following"), 20)
    assert is_exponential(spells(run.switches, "1", "fleeing"), 8)
    assert not is_exponential(spells(run.switches, "1", "fleeing"), 10)
    assert run.switches.query("id == '2'")["state"].tolist() == ["following"]
    flights = run.truth.query("state == 'fleeing'")["time"]
    resting = run.rest["state"].to_numpy()[run.rest["time"].searchsorted(flights, "right") - 1]
    assert set(resting) == {"travelling"} and "resting" in set(run.rest["state"])


@pytest.mark.parametrize(("alarm_rate", "right"), [(30, True), (20, False)])
def test_an_alarm_runs_down_a_row_as_far_as_a_geometric_law_says(alarm_rate, right):
    """Each passes it on before it calms with the chance 30 / (30 + 10), and none flees twice."""
    reached = []
    for seed in range(300):
        model = HerdModel(
            QUIET,
            rng=seed,
            **in_a_row(8),
            alarm_radius=1.2,
            alarm_rate=alarm_rate,
            calm_rate=10,
            duration=2,
            look_interval=1,
        )
        first = next(iter(model.followers))
        while first.state != "fleeing" and not model.society.disturbance.calmed:
            model.advance(0.001)
        model.set_parameters(startle_rate=0)
        fled = model.run().switches.query("state == 'fleeing'")["id"]
        assert fled.is_unique
        assert model.measures()["share_fled"] == len(fled) / 8
        reached.append(len(fled))
    chances = np.append(0.75 ** np.arange(7) * 0.25, 0.75**7)
    counts = np.bincount(reached, minlength=9)[1:]
    assert (stats.chisquare(counts, 300 * chances).pvalue > 0.001) == right


def test_an_animal_runs_straight_from_a_predator_that_chases_it():
    wolf = {"x": -3, "y": -4, "radius": 1, "speed": 2, "arrives": 1, "leaves": 8}
    keys = {"startle_rate": 2e3, "calm_rate": 1e-9, "flee_speed": 3, "duration": 10}
    run = HerdModel(QUIET, rng=1, followers=1, start_sd=0, predators={"wolf": wolf}, **keys).run()
    truth = run.truth.assign(z=run.truth["x"] + 1j * run.truth["y"])
    wolf, prey = (truth[truth["id"] == name].set_index("time")["z"] for name in ("wolf", "1"))
    away = (3 + 4j) / 5
    np.testing.assert_allclose(wolf, (2 * (np.arange(1, 8) - 1) - 5) * away, atol=1e-9)
    np.testing.assert_allclose(prey, 3 * (np.arange(10) - 3).clip(0) * away, atol=0.02)
    assert set(run.tracks["id"]) == {"1"}


def test_the_time_to_regroup_is_that_in_the_truth():
    wolf = {"distance": 0, "radius": 1, "arrives": 1, "leaves": 1.02}
    keys = {"alpha": 1, "sigma": 1, "flee_speed": 50, "fix_interval": 0.01, "look_interval": 0.01}
    model = HerdModel(QUIET, rng=1, followers=30, predators={"wolf": wolf}, duration=8, **keys)
    run = model.run()
    herd = run.truth.query("state in ['following', 'fleeing']").groupby("time")
    spread = np.sqrt(herd[["x", "y"]].var(ddof=0).sum(axis=1))
    calm = herd["state"].agg(lambda states: "fleeing" not in set(states))
    back = spread.index[(spread.index > 1.02) & calm & (spread <= 2 * spread[1.0])][0]
    assert model.measures()["regroup_hours"] == pytest.approx(back - 1, abs=0.1)
    assert back > 1.5
