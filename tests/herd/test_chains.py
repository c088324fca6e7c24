"""Chains of followers against the herd's joint equations, solved by dense matrix exponentials.

Given who followed whom when, the herd is one linear Gaussian process. The oracle is a Kalman
filter that knows nothing of trailing points, and its innovations must be independent N(0, I).
"""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

import herdsim
from herdsim import Follower, HerdModel, HerdScenario, InputError
from herdsim.dynamics import wake
from tests.herd.test_motion import is_white

BASE = HerdScenario(followers=4, duration=500, fix_interval=1, lambda12=0.2, lambda21=0.6, sigma=3)
CHAIN = {"2": {"follows": "1"}, "3": {"follows": "2"}, "4": {"follows": "3"}}
MIXED = {
    "1": {"alpha": 0.4},
    "2": {"follows": "1", "alpha": 3, "sigma": 1},
    "3": {"follows": "2"},
    "4": {"follows": "1", "alpha": 0.4, "sigma_bm": 0.3},
}
CHOOSING = {"target_rate": 1, "momentum": 2, "speed_sd": 3}


def joint_equations(scenario, names, follows, leading):
    """A and the noise of z = (each name's position, then each leader's velocity)."""
    plans = scenario.leader_plans()
    own = dict(zip(scenario.follower_ids, scenario.follower_parameters(), strict=True))
    size = len(names) + len(plans)
    drift, variances = np.zeros((size, size)), np.zeros(size)
    for velocity, (name, plan) in enumerate(plans.items(), len(names)):
        row = names.index(leading or name)
        drift[row, row], drift[row, velocity], variances[row] = -plan.beta, 1, plan.rho**2
        if plan.momentum:
            drift[velocity, velocity] = -1 / plan.momentum
            variances[velocity] = 2 * plan.speed_sd**2 / plan.momentum
    for name in own.keys() - {leading}:
        row = names.index(name)
        variances[row] = (own[name].sigma if follows[name] else own[name].sigma_bm) ** 2
        if follows[name]:
            drift[row, row] = -own[name].alpha
            drift[row, names.index(follows[name])] = own[name].alpha
    return drift, np.diag(variances)


def innovations(run):
    scenario, stages = run.scenario, dict(run.scenario.stages())
    plans = scenario.leader_plans()
    names = [*(() if scenario.led_by else plans), *scenario.follower_ids]
    wide = run.truth.pivot(index="time", columns="id", values=["x", "y"])
    home = complex(scenario.home_x, scenario.home_y)
    seen = (wide["x"] + 1j * wide["y"] - home)[names].dropna()
    events = [
        run.switches.assign(follows=np.where(run.switches["state"] == "following", "leader", "")),
        run.links.fillna(""),
        run.switches[run.switches["state"] == "leading"].assign(follows=lambda t: t.id, id="lead"),
        run.rest.assign(id="herd", follows=run.rest["state"]),
    ]
    linked_at = run.links["time"].min()
    events[0] = events[0][events[0]["time"] < linked_at]
    latest = pd.concat(events).pivot_table("follows", "time", "id", "last")
    timeline = latest.reindex(latest.index.union(seen.index)).ffill().to_dict("index")

    count = len(names)
    mean = np.append(seen.iloc[0], np.zeros(len(plans)))
    covariance = np.diag([0] * count + [plan.speed_sd**2 for plan in plans.values()])
    rows = []
    for start, end in pairwise(timeline):
        keys, now = stages[max(hour for hour in stages if hour <= start)], timeline[start]
        drift, noise = joint_equations(keys, names, now, now.get("lead"))
        span = (end - start) * (keys.rest_pace if now["herd"] == "resting" else 1)
        block = expm(span * np.block([[-drift, noise], [0 * noise, drift.T]]))
        step = block[len(drift) :, len(drift) :].T
        mean = step @ mean
        covariance = step @ covariance @ step.T + step @ block[: len(drift), len(drift) :]
        if end in seen.index:
            surprise = seen.loc[end].to_numpy() - mean[:count]
            white = np.linalg.solve(np.linalg.cholesky(covariance[:count, :count]), surprise)
            rows += [white.real, white.imag]
            gain = np.linalg.solve(covariance[:count, :count], covariance[:count]).T
            mean, covariance = mean + gain @ surprise, covariance - gain @ covariance[:count]
    return np.array(rows)


@pytest.mark.parametrize(
    "keys",
    [
        {"animals": CHAIN},
        {"animals": MIXED, "beta": 0.4, "home_x": 5e5, "momentum": 1, "speed_sd": 2},
        {"animals": MIXED, "beta": 0.4, "home_y": -7e6},
        {"animals": CHAIN, "synchronised": False, "rest_start": 0.3},
        {"calves": 2, "calf": {"alpha": 5}, "momentum": 3, "speed_sd": 2},
        CHOOSING,
        CHOOSING | {"animals": {"1": {"alpha": 3}}, "target_reach": 10},
        CHOOSING | {"led_by": "2", "handover_rate": 0.3, "beta": 0.05},
        CHOOSING | {"leaders": {"a": {"beta": 0.5}, "b": {"rho": 1, "momentum": 0.5}}},
        {"changes": [{"at": 100, "set": {"animals": CHAIN}}, {"at": 300, "set": {"alpha": 0.5}}]},
    ],
    ids=str,
)
def test_the_herd_obeys_its_joint_equations(keys):
    run = HerdModel(BASE.replace(**keys), rng=1).run()
    assert is_white(innovations(run))


def test_control_a_herd_that_ignores_the_own_noise_of_those_ahead_is_caught(monkeypatch):
    def place(point, reading, true_place=wake._place):
        total = true_place(point, reading)
        while point := point.ahead:
            total -= point.wake._values[point.row] if point.ahead else 0
        return total

    monkeypatch.setattr(wake, "_place", place)
    assert not is_white(innovations(HerdModel(BASE, rng=1, animals=CHAIN).run()))


def test_control_trailing_points_that_jump_at_a_change_of_target_are_caught(monkeypatch):
    true_take_up = wake.Wake.take_up

    def take_up(self, *way):
        self.start(self.position)
        trails = self._values[wake.POSITION + 1 :]
        true_take_up(self, *way)
        self._values[wake.POSITION + 1 :] = trails

    monkeypatch.setattr(wake.Wake, "take_up", take_up)
    assert not is_white(innovations(HerdModel(BASE, rng=1, **CHOOSING).run()))


def test_with_equal_noises_no_step_length_gives_the_leader_away():
    """A follower of a Brownian motion with its own sigma is that same Brownian motion."""
    keys = {"animals": CHAIN, "led_by": "1", "rho": 3, "lambda12": 0, "duration": 4000}
    tracks = HerdModel(BASE, rng=2, **keys).run().tracks
    variances = tracks.groupby("id")[["x", "y"]].diff().pow(2).groupby(tracks["id"]).mean()
    assert variances.mean(axis=1).to_numpy() == pytest.approx(9, rel=4 / np.sqrt(4000))


def check_truth(truth):
    """At each round, following leads without a loop to the head of one's party."""
    for _, rows in truth.groupby("time"):
        follows = rows.dropna(subset="follows").set_index("id")["follows"].to_dict()
        everyone = rows.set_index("id")
        assert set(follows) == set(rows["id"][rows["state"] == "following"])
        for name, party in everyone["party"].dropna().items():
            for _ in range(len(rows)):
                name = follows.get(name, name)
            assert name not in follows
            assert everyone.loc[name, "party"] == party
            assert name == party or everyone.loc[name, "state"] in ("leading", "fleeing")


ACTIONS = st.one_of(
    st.builds(lambda count: {"remove": {"count": count}}, st.integers(1, 2)),
    st.just({"add": 2}),
    st.just({"remove": ["a"]}),
    st.builds(lambda name: {"set": {"leaders.b.led_by": name}}, st.sampled_from([*"1234", None])),
    st.builds(
        lambda name, target: {"set": {f"animals.{name}.follows": target}},
        st.sampled_from("2345"),
        st.sampled_from([*"123456ab", None]),
    ),
)


@given(st.lists(ACTIONS, max_size=6), st.integers(0, 99))
def test_after_any_changes_the_truth_is_a_forest_and_no_one_jumps(actions, seed):
    wolf = {"distance": 1, "speed": 5, "radius": 2, "leaves": 4}
    keys = {"leaders": {"a": {"led_by": "1", "route": [[9, 9]]}, "b": {}}, "speed": 1, "calves": 2}
    keys |= {"predators": {"wolf": wolf}, "flee_speed": 5, "startle_rate": 2, "alarm_radius": 2}
    model = HerdModel(BASE, rng=seed, followers=8, duration=8, handover_rate=2, **CHOOSING, **keys)
    for action in actions:
        model.advance(0.7)
        before = {one: one.position for one in model.followers}
        try:
            model.change(**action)
        except InputError:
            continue
        assert all(abs(one.position - at) < 1e-9 for one, at in before.items())
    check_truth(model.run().truth)
    carried = [one.own_wake for one in model.society.everyone]
    assert max(len(one._points) for one in carried) <= 1 + len(model.society.followers)


def test_a_copy_and_a_run_in_chunks_equal_the_whole_run():
    scenario = herdsim.load_scenario("hierarchy", {"duration": 30})
    whole = HerdModel(scenario, rng=1).run()
    model = HerdModel(scenario, rng=1)
    model.advance(7.3)
    twin = model.copy()
    chunks = list(model.chunks(rows=200))
    for stem, table in twin.run().histories().items():
        pd.testing.assert_frame_equal(table, getattr(whole, stem))
        pieces = [getattr(chunk, stem) for chunk in chunks]
        assert pd.concat(pieces).to_csv(index=False) == table.to_csv(index=False)


def test_an_orphan_follows_whom_its_mother_followed():
    changes = [{"at": 5, "remove": ["2"]}]
    truth = HerdModel(BASE, rng=1, animals=CHAIN, lambda12=0, changes=changes).run().truth
    assert truth.query("id == '3'").groupby("follows")["time"].min().to_dict() == {"2": 0, "1": 5}


def test_the_highest_in_rank_succeeds_a_leader_that_is_removed():
    keys = {"led_by": "1", "animals": {"3": {"rank": 2}}, "changes": [{"at": 5, "remove": ["1"]}]}
    switches = HerdModel(BASE, rng=1, duration=9, **keys).run().switches
    assert switches.query("state == 'leading'")[["id", "time"]].values.tolist() == [
        ["1", 0],
        ["3", 5],
    ]


def test_a_users_follower_can_choose_its_target_but_not_close_a_loop():
    model = HerdModel(BASE, rng=1, lambda12=0, duration=3)
    first, second, *_ = model.followers
    model.advance(1)
    assert second.follow(first) and not first.follow(second)
    assert model.run().truth.query("id == '2'")["follows"].tolist() == ["leader", "leader", "1"]


def test_a_subclass_may_have_its_own_attributes_and_its_own_rank_counts():
    class Ranked(Follower):
        def __init__(self, *given):
            super().__init__(*given)
            self.rank = int(self.name)
            self.target = self.status = self.ahead = self.leads = "its own"

    class Herd(HerdModel):
        follower_class = Ranked

    pd.testing.assert_frame_equal(Herd(rng=1).run().truth, HerdModel(rng=1).run().truth)
    run = Herd(rng=1, led_by="1", changes=[{"at": 5, "remove": ["1"]}]).run()
    assert run.switches.query("state == 'leading'")["id"].tolist() == ["1", "5"]


def test_an_animal_with_a_motion_that_is_not_linear_can_follow_but_not_be_followed():
    class Homing(Follower):
        def motion(self, state):
            return herdsim.Straight(0j, 1) if state == "independent" else super().motion(state)

    class Herd(HerdModel):
        follower_class = Homing

    assert len(Herd(BASE, rng=1, momentum=1, duration=50).run().tracks) == 200
    with pytest.raises(InputError, match="that is followed cannot move by"):
        Herd(BASE, rng=1, calves=2).run()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"animals": CHAIN | {"1": {"follows": "3"}}}, "loop: 2 follows 1 follows 3 follows 2"),
        ({"animals": {"1": {"follows": "1"}}}, "loop: 1 follows 1"),
        ({"calves": 2, "animals": {"1": {"follows": "3"}}}, "loop"),
        ({"changes": [{"at": 9, "set": {"animals.1.follows": "1"}}]}, "hour 9: The bonds make"),
        ({"animals": {"1": {"follows": "Leader"}}}, "Did you mean 'leader'"),
        ({"calves": 3}, "needs a mother"),
        ({"animals": CHAIN, "led_by": "2"}, "bound to follow 1"),
        ({"handover_rate": 1}, "needs led_by"),
        ({"leaders": {"1": {}}}, "needs its own"),
        ({"target_rate": 1e6}, "candidate switches"),
        ({"target_rate": 1, "kin_effect": 20}, "candidate switches"),
        ({"route": [[1, 1]], "speed": 1, "look_interval": 1e-7}, "raise look_interval"),
        ({"route": [[0, 0], [0, 1e-7]], "speed": 1, "after_route": "loop"}, "candidate switches"),
        ({"route": [[1, 1]]}, "needs speed"),
        ({"speed_sd": 1}, "needs momentum"),
        ({"active_hours": [6]}, "rest_start above 0"),
        ({"predators": {"wolf": {"radius": 1}}}, "either x and y, or its distance"),
        ({"predators": {"wolf": {"radius": 1, "distance": 2}}}, "give flee_speed"),
    ],
    ids=str,
)
def test_what_cannot_be_run_is_refused_with_its_cause(keys, message):
    with pytest.raises(InputError, match=message):
        BASE.replace(**keys)
