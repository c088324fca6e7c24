"""A flock's walls, predators, measures and tables."""

import cmath
import re
import tomllib

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

import herdsim
from herdsim import Flocker, FlockModel, FlockScenario, InputError
from herdsim.flock import walls
from herdsim.runs.scenarios import built_in_scenarios

OBSTACLES = {
    "wedge": [[2, 2], [9, 2.2], [3, 2.6], [9, 4], [2, 6]],
    "fence": [[12, 0], [12, 11]],
    "on the edge": [[0, 12], [5, 12], [0, 15]],
}


def crossings(seed, **keys):
    """How many of the straight flights between turns touch an obstacle or leave the space."""
    turns = {}

    class Traced(Flocker):
        def _fly(self, heading, time):
            turns.setdefault(self, []).append((time, self._air.position(self._row, time), heading))
            super()._fly(heading, time)

    flock = type("Flock", (FlockModel,), {"flocker_class": Traced})
    flock(rng=seed, members=12, duration=30, width=15, speed=3, obstacles=OBSTACLES, **keys).run()
    starts, ends = np.hstack(
        [
            [places[:-1], places[:-1] + 3 * headings[:-1] * np.diff(times.real)]
            for times, places, headings in (np.array(own).T for own in turns.values())
        ]
    )
    flights = shapely.linestrings(np.c_[starts, ends].view(float).reshape(-1, 2, 2))
    shifts = [-15, 0, 15] if keys["space"] == "periodic" else [0]
    solid = [
        (shapely.Polygon if len(corners) > 2 else shapely.LineString)(np.add(corners, [x, y]))
        for corners in OBSTACLES.values()
        for x in shifts
        for y in shifts
    ]
    solid += [shapely.box(0, 0, 15, 15).boundary] * (keys["space"] == "bounded")
    return sum(shapely.intersects(shape, flights).sum() for shape in solid)


@given(
    st.integers(0, 999),
    st.sampled_from(["open", "bounded", "periodic"]),
    st.sampled_from([0.05, 10]),
    st.sampled_from([{}, {"informed": 12, "goal": [2.5, 2.5], "goal_weight": 50, "max_turn": 180}]),
)
def test_walls_and_obstacles_are_never_crossed(seed, space, rate, goal):
    assert crossings(seed, space=space, decision_rate=rate, **goal) == 0


def test_control_walls_that_can_be_seen_only_from_near_are_caught(monkeypatch):
    def ahead(self, place, heading, true_ahead=walls.Walls.ahead):
        free, wall = true_ahead(self, place, heading)
        return (free if free < 1.5 else np.inf), wall

    monkeypatch.setattr(walls.Walls, "ahead", ahead)
    assert crossings(1, space="bounded", decision_rate=2) > 0


def test_between_walls_an_animal_that_never_turns_is_a_billiard_ball():
    model = FlockModel(rng=1, members=1, max_turn=0, space="bounded", width=7, height=4)
    (ball,) = model.members()
    free = ball.position + ball.heading * np.arange(200)
    truth = model.run().truth
    np.testing.assert_allclose(truth["x"], 7 - abs(free.real % 14 - 7), atol=1e-6)
    np.testing.assert_allclose(truth["y"], 4 - abs(free.imag % 8 - 4), atol=1e-6)


def test_in_periodic_space_positions_wrap_and_travel_does_not():
    keys = {"space": "periodic", "width": 7, "warm_up": 0.25, "goal_direction": 40}
    model = FlockModel(rng=1, members=1, max_turn=0, **keys)
    (one,) = model.members()
    truth = model.run().truth
    assert truth[["x", "y"]].stack().between(0, 7).all()
    assert model.travels() == pytest.approx([150 * one.heading])
    assert model.measures()["accuracy"] == pytest.approx(
        np.cos(cmath.phase(one.heading) - np.radians(40))
    )


@pytest.mark.parametrize(("turn", "expected"), [(1j, (0, 1)), (1, (0, 0)), (None, (1, 0))])
@pytest.mark.parametrize("space", ["open", "periodic"])
def test_order_is_told_from_milling_also_across_an_edge(turn, expected, space):
    model = FlockModel(rng=1, members=12, space=space)
    for number, one in enumerate(model.members()):
        outward = cmath.rect(1, cmath.tau * number / 12)
        one.heading = turn * outward if turn else 1j
        one.position = 5 * outward
    assert list(model.order().values()) == pytest.approx([*expected, 5], abs=1e-9)


def test_members_flee_from_a_predator_which_is_in_the_truth_and_has_no_collar():
    model = FlockModel(rng=1, members=20, predators=1, duration=60, fix_interval=0.5)
    run = model.run()
    truth = run.truth.assign(z=run.truth["x"] + 1j * run.truth["y"])
    hunter = truth[truth["id"] == "predator-1"].set_index("time")["z"]
    prey = truth[truth["id"] != "predator-1"]
    distances = abs(prey["z"] - hunter[prey["time"]].to_numpy())
    fleeing = prey["state"] == "fleeing"
    assert fleeing[distances < 4].mean() > 0.95 and fleeing[distances > 6].mean() < 0.01
    steps = prey.groupby("id")["z"].diff().abs()
    assert steps.max() == pytest.approx(1.5 * 0.5, rel=0.01)
    assert run.tracks["id"].nunique() == 20 and model.measures()["share_fleeing"] > 0


def test_neither_looking_nor_copying_nor_cutting_changes_a_flock():
    keys = {"members": 15, "predators": 1, "space": "bounded", "duration": 20}
    whole = FlockModel(rng=1, **keys).run().truth
    model = FlockModel(rng=1, **keys)
    for _ in range(7):
        model.advance(0.77)
        model.measures()
        assert all(np.isfinite(one.position) for one in model.members())
    pd.testing.assert_frame_equal(model.copy().run().truth, whole, check_exact=True)
    pd.testing.assert_frame_equal(model.run().truth, whole, check_exact=True)


def test_animals_can_be_informed_in_mid_run():
    changes = [{"at": 50, "set": {"informed": 10, "goal_direction": 180}}]
    model = FlockModel(rng=1, members=20, warm_up=0.5, changes=changes)
    informed = model.run().switches.query("state == 'informed'")
    assert (len(informed), set(informed["time"])) == (10, {50})
    assert model.measures()["accuracy"] > 0.99


def test_a_flocks_tracks_are_read_as_any_others(command, tmp_path):
    command(
        "simulate",
        "flock",
        "--set",
        "members=6",
        "--set",
        "miss_chance=0.1",
        "--out",
        "run",
        "--seed",
        1,
    )
    command("inspect", "run/tracks.csv", "--out", "seen")
    written, seen = (pd.read_csv(tmp_path / folder / "tracks.csv") for folder in ("run", "seen"))
    assert len(seen) == len(written) > 1000


def test_the_built_in_file_holds_every_key_at_its_default():
    text = built_in_scenarios()["flock"]
    assert FlockScenario(**tomllib.loads(text)).model_dump() == FlockScenario().model_dump()
    named = set(re.findall(r"^(?:# )?(\w+) = ", text, re.MULTILINE))
    assert set(FlockScenario.model_fields) - named == {"changes"}


@pytest.mark.parametrize(("wish", "message"), [(None, "must return x"), (np.nan, "not a number")])
def test_a_rule_that_gives_no_direction_is_named(wish, message):
    class Lost(Flocker):
        def steer(self, near):
            return wish

    with pytest.raises(InputError, match=f"Lost.*{message}"):
        type("Flock", (FlockModel,), {"flocker_class": Lost})(rng=1).run()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"informed": 51}, "informed is 51, but members is 50"),
        ({"informed": 30, "rivals": 30}, "together"),
        ({"decision_rate": 1e6}, "decisions"),
        ({"space": "bounded", "width": 1e-6}, "turns at borders"),
        ({"obstacles": {"all": [[-99, -99], [99, -99], [0, 99]]}}, "no room to start"),
        ({"space": "periodic", "obstacles": {"a": [[1, 1], [70, 1]]}}, "must lie within"),
        ({"changes": [{"at": 1, "set": {"width": 5}}]}, "Cannot change width"),
    ],
    ids=str,
)
def test_what_cannot_be_run_is_refused_with_its_cause(keys, message):
    with pytest.raises(InputError, match=message):
        herdsim.simulate("flock", **keys)
