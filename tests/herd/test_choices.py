"""Changes of target and of leader, against the rates that the manual gives."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from herdsim import HerdModel, HerdScenario
from herdsim.herd.choices import Choices

STILL = HerdScenario(rho=0, sigma=0, lambda12=0, fix_interval=100, duration=4000)
ANIMALS = {"1": {"rank": 1, "family": "A"}, "2": {"rank": 0, "family": "A"}, "3": {"rank": -0.5}}


def agrees(table, column, rates, hours):
    """Whether the jumps of a chain are as many as its rates and its times in each state predict."""
    states, spells = table[column].to_numpy(), np.diff([*table["time"], hours])
    scores = []
    for (source, target), rate in rates.items():
        expected = rate * spells[states == source].sum()
        jumps = np.sum((states[:-1] == source) & (states[1:] == target))
        scores.append((jumps - expected) ** 2 / expected)
    return stats.chi2.sf(sum(scores), len(scores)) > 0.001


def handovers_agree():
    keys = {"led_by": "1", "handover_rate": 0.9, "rank_effect": 1.5, "kin_effect": 0.7}
    switches = HerdModel(STILL, rng=1, followers=3, animals=ANIMALS, **keys).run().switches
    rates = {
        (i, j): 0.9
        / 3
        * 2
        * expit(1.5 * (b["rank"] - a["rank"]))
        * math.exp(0.7 * ({i, j} == {"1", "2"}))
        for i, a in ANIMALS.items()
        for j, b in ANIMALS.items()
        if i != j
    }
    return agrees(switches[switches["state"] == "leading"], "id", rates, STILL.duration)


def test_the_lead_passes_by_rank_and_kinship():
    assert handovers_agree()


def test_control_rank_taken_the_wrong_way_round_is_caught(monkeypatch):
    standing = Choices.standing
    monkeypatch.setattr(Choices, "standing", lambda self, a, b: standing(self, b.holder or b, a))
    assert not handovers_agree()


@pytest.mark.parametrize(("reach", "right"), [(4, True), (3, False)])
def test_a_follower_changes_leader_by_rank_and_distance(reach, right):
    leaders = {"a": {"x": 0, "y": 0, "rank": 1}, "b": {"x": 4, "y": 0}}
    keys = {"targets": "leaders", "target_rate": 3, "rank_effect": 1, "target_reach": reach}
    run = HerdModel(STILL, rng=1, followers=1, alpha=1e4, leaders=leaders, **keys).run()
    rates = {("a", "b"): 3 / 2 / math.e, ("b", "a"): 3 / 2 * 2 * expit(1) / math.e}
    assert agrees(run.links, "follows", rates, STILL.duration) == right


def test_with_no_preferences_every_tree_of_three_is_as_likely():
    """The rates are symmetric, and 16 trees join three animals to a leader (Cayley's formula)."""
    truth = HerdModel(STILL, rng=1, followers=3, target_rate=2, fix_interval=5).run().truth
    trees = truth.dropna(subset="follows").groupby("time")["follows"].agg(tuple).value_counts()
    assert len(trees) == 16 and stats.chisquare(trees).pvalue > 0.001


@pytest.mark.parametrize("longest", [1, 3])
def test_no_chain_grows_past_the_longest_and_bonds_hold(longest):
    keys = {"followers": 12, "target_rate": 2, "duration": 60, "fix_interval": 1}
    bond = {"5": {"follows": "leader"}}
    truth = HerdModel(STILL, rng=1, longest_chain=longest, animals=bond, **keys).run().truth
    lengths = set()
    for _, rows in truth.dropna(subset="follows").groupby("time"):
        follows = dict(zip(rows["id"], rows["follows"], strict=True))
        assert follows["5"] == "leader"
        for name in follows:
            chain = [name]
            while chain[-1] in follows:
                chain.append(follows[chain[-1]])
            lengths.add(len(chain) - 1)
    assert max(lengths) == longest


def test_the_shares_of_two_leaders_are_those_when_they_were_furthest_apart():
    leaders = {"a": {"route": [[0, 5], [0, 0]]}, "b": {"route": [[0, -5], [0, 0]]}}
    keys = {"followers": 40, "duration": 20, "fix_interval": 1, "speed": 1, "target_rate": 1}
    model = HerdModel(STILL, rng=1, leaders=leaders, targets="leaders", **keys)
    parties = model.run().truth.query("time == 5 and state == 'following'")["party"]
    assert model.measures()["share_with_a"] == (parties == "a").mean()
