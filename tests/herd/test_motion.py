"""The agents against the herd's joint equations, solved by dense matrix exponentials.

Given the switches and the rests, each step of the whole herd is one multivariate normal. The
oracle knows nothing of trailing points. Whitened by it, the steps must be independent N(0, I).
"""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.linalg import expm

from herdsim.herd import Follower, HerdModel, HerdScenario, simulate_herd

BASE = HerdScenario(followers=3, duration=600, fix_interval=1, lambda12=0.3, lambda21=0.6)
OWN = {"1": {"alpha": 0.4, "sigma": 2}, "2": {"alpha": 3, "sigma_bm": 0.3, "lambda12": 1}}


def dense_transition(scenario, following, span):
    own = scenario.follower_parameters()
    pulls = [one.alpha * follows for one, follows in zip(own, following, strict=True)]
    sds = [one.sigma if f else one.sigma_bm for one, f in zip(own, following, strict=True)]
    drift, noise = -np.diag([scenario.beta, *pulls]), np.diag([scenario.rho, *sds]) ** 2
    drift[1:, 0] = pulls
    size = len(drift)
    van_loan = expm(span * np.block([[-drift, noise], [0 * noise, drift.T]]))
    mean = van_loan[size:, size:].T
    return mean, mean @ van_loan[:size, size:]


def whitened_steps(run, scenario_at):
    """One row for each step and coordinate, one column for the leader and each follower."""
    ids = run.scenario.follower_ids
    wide = run.truth.pivot(index="time", columns="id").dropna(subset=[("x", name) for name in ids])
    places = np.stack([wide[axis][["leader", *ids]].to_numpy(float) for axis in "xy"], axis=-1)
    seen = dict(zip(wide.index, places, strict=True))
    changes = pd.concat([run.switches, run.rest.assign(id="herd")])
    changes = changes.pivot(index="time", columns="id", values="state")
    states = changes.reindex(changes.index.union(wide.index)).ffill().to_dict("index")
    rows, expected, covariance = [], seen[0], 0 * np.eye(len(ids) + 1)
    for start, end in pairwise(states):
        scenario, state = scenario_at(start), states[start]
        pace = scenario.rest_pace if state["herd"] == "resting" else 1
        following = [state[name] == "following" for name in ids]
        mean, noise = dense_transition(scenario, following, pace * (end - start))
        home = np.array([scenario.home_x, scenario.home_y])
        expected, covariance = home + mean @ (expected - home), mean @ covariance @ mean.T + noise
        if end in seen:
            rows.extend(np.linalg.solve(np.linalg.cholesky(covariance), seen[end] - expected).T)
            expected, covariance = seen[end], 0 * covariance
    return np.array(rows)


def is_white(steps):
    """Normal, and with the identity as covariance across animals, axes and neighbouring steps."""
    paired = steps.reshape(len(steps) // 2, -1)
    lagged = np.hstack([paired[:-1], paired[1:]])
    identity = np.eye(lagged.shape[1])
    errors = (lagged.T @ lagged / len(lagged) - identity) / np.sqrt((1 + identity) / len(lagged))
    return abs(errors).max() < 4.5 and stats.kstest(steps.ravel(), "norm").pvalue > 0.0005


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"beta": 0.3, "home_x": 1000, "home_y": -50},
        {"beta": 1.2},
        {"beta": 1e-12},
        {"animals": OWN, "beta": 0.4},
        {"animals": {"1": {"alpha": 1.2 + 1e-9}, "2": {"alpha": 1.2 + 2e-9}}},
        {"rest_start": 0.3, "rest_end": 0.4, "beta": 0.2},
        {"synchronised": False, "fix_jitter": 0.5},
        {"fix_interval": 1e-9, "duration": 6e-7},
    ],
    ids=str,
)
def test_the_herd_obeys_its_joint_equations(changes):
    run = simulate_herd(BASE, seed=1, **changes)
    steps = whitened_steps(run, lambda time: run.scenario)
    assert len(steps) > 1000
    assert is_white(steps)


def test_looking_often_does_not_change_the_law():
    model = HerdModel(BASE, rng=2)
    while model.running:
        model.advance(0.07)
        assert model.spread > 0
    assert is_white(whitened_steps(model.drain(), lambda time: BASE))


def test_new_parameters_act_at_once_and_nobody_jumps():
    changes = {"alpha": 3, "rho": 1, "beta": 0.5, "sigma": 2, "sigma_bm": 0.5, "home_x": 30}
    scenarios = [BASE, BASE.replace(animals=OWN, **changes)]
    model = HerdModel(BASE, rng=3)
    for hour in range(600):
        before = model.agents.get("position")
        model.set_parameters(**scenarios[hour % 2].model_dump())
        assert model.agents.get("position") == pytest.approx(before, abs=1e-10)
        model.advance(1)
    run = model.drain()
    assert is_white(whitened_steps(run, lambda time: scenarios[int(time) % 2]))
    assert not is_white(whitened_steps(run, lambda time: BASE))


def test_control_a_follower_that_loses_its_offset_is_caught():
    class Snapping(Follower):
        def switch(self, time):
            super().switch(time)
            if self.state == "following":
                self.position = self.model.leader.trail(self.parameters.alpha)

    class Wrong(HerdModel):
        follower_class = Snapping

    assert not is_white(whitened_steps(Wrong(BASE, rng=1).run(), lambda time: BASE))


@pytest.mark.parametrize("wrong", [{"alpha": 1.5}, {"rest_pace": 0.2}, {"sigma_bm": 1.5}], ids=str)
def test_control_wrong_parameters_are_caught(wrong):
    run = simulate_herd(BASE, seed=1, rest_start=0.3)
    scenario = run.scenario.replace(**wrong)
    assert not is_white(whitened_steps(run, lambda time: scenario))
