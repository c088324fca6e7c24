"""Motions and users' own states, against theory."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from herdsim import Attracted, Follower, HerdModel, Straight, Switch, Wander
from herdsim.core.draws import planar_noise
from herdsim.dynamics.trails import joint_transition, move_with_trails


class Euler(Attracted):
    def advance(self, position, span, noise):
        return position + (self.centre - position) * self.pull * span + 3 * span**0.5 * noise()


def follows_its_law(motion, mean, variance, spans):
    noise, ends = planar_noise(np.random.default_rng(1)), []
    for _ in range(2000):
        position = 4 + 0j
        for span in spans:
            position = motion.advance(position, span, noise)
        ends.append((position - mean) / variance**0.5)
    return stats.kstest(np.array(ends).view(float), "norm").pvalue > 0.001


@pytest.mark.parametrize("spans", [[1], [0.1, 0.6, 0.3]])
def test_motions_are_exact_over_any_spans(spans):
    assert follows_its_law(Wander(3, 2j), 4 + 2j, 9, spans)
    law = 1j + (4 - 1j) * np.exp(-2), 9 * (1 - np.exp(-4)) / 4
    assert follows_its_law(Attracted(1j, 2, 3), *law, spans)
    assert not follows_its_law(Euler(1j, 2, 3), *law, spans)


def test_a_straight_flight_stops_where_it_is_bound():
    flight = Straight(3 + 4j, speed=2)
    assert flight.advance(0j, 1.25, None) == pytest.approx(1.5 + 2j)
    assert flight.advance(0j, 9, None) == 3 + 4j


@pytest.mark.parametrize("beta", [0, 0.4])
@pytest.mark.parametrize("span", [1e-6, 0.3, 50])
@pytest.mark.parametrize(
    "alphas", [[1, 3], [1, 1 + 1e-9, 2], list(range(1, 9)), list(range(1, 12))]
)
def test_trails_move_with_the_covariance_of_theory(alphas, beta, span):
    def response(kick):
        trails, kicks = dict.fromkeys(alphas, 0j), iter(np.eye(len(alphas) + 1)[kick] + 0j)
        return [move_with_trails(0j, trails, 0j, beta, 1, span, kicks.__next__), *trails.values()]

    root = np.real([response(kick) for kick in range(len(alphas) + 1)])
    _, covariance = joint_transition(alphas, beta, span)
    sds = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(
        root.T @ root / np.outer(sds, sds), covariance / np.outer(sds, sds), atol=1e-3
    )


class Grazer(Follower):
    def motion(self, state):
        return Wander(0) if state == "grazing" else super().motion(state)

    def switches(self):
        return [Switch("following", "grazing", 0.3), Switch("grazing", "following", lambda t: 1, 2)]


class Grazers(HerdModel):
    follower_class = Grazer


def test_a_state_of_ones_own_has_its_motion_and_its_share_of_time():
    model = Grazers(rng=1, followers=50, duration=1000, fix_interval=0.5)
    run, measures = model.run(), model.measures()
    # In balance, following : independent : grazing is 1 : 0.1 / 0.4 : 0.3 / 1.
    assert measures["share_grazing"] == pytest.approx(0.3 / 1.55, rel=0.05)
    assert measures["share_following"] == pytest.approx(1 / 1.55, rel=0.03)
    assert measures["excursion_hours"] == pytest.approx(2.5, rel=0.07)
    spells = run.switches.assign(spell=range(len(run.switches)))[["id", "time", "spell"]]
    rows = pd.merge_asof(run.truth.query("state == 'grazing'"), spells, on="time", by="id")
    assert rows.groupby("spell")["x"].nunique().max() == 1 < rows.groupby("spell").size().max()


def test_no_switch_of_ones_own_leads_back_to_a_leader_that_has_gone():
    run = Grazers(rng=1, followers=50, changes=[{"at": 10, "remove": ["leader"]}]).run()
    assert "grazing" in set(run.truth.query("time == 10")["state"])
    assert set(run.switches.query("time >= 10")["state"]) == {"independent"}
