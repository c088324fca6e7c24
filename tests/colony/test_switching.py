"""Switching against theory. Each test has a wrong variant that it must catch."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import integrate, stats

from herdsim.colony import Bat, ColonyModel, State

DUSK, NIGHT = 9.5, 7.5  # On the model's clock, for 21:30 and 05:00.


class LoggedBat(Bat):
    def __setattr__(self, name, value):
        if name == "behaviour":
            vars(self).setdefault("log", []).append((self.model.clock, value))
        super().__setattr__(name, value)


class Logged(ColonyModel):
    bat_class = LoggedBat


class FlatNight(Logged):
    def darkness(self, time):
        return 2 / math.pi if self.is_night else 0.0  # The right mean, but the wrong shape.


def spells(bat, state):
    for (start, now), (end, then) in zip(bat.log, bat.log[1:], strict=False):
        if now is state:
            yield start, end, then


def darkness_until(time):
    nights, into = divmod(time - DUSK, 24)
    return NIGHT / math.pi * (2 * nights + 1 - math.cos(math.pi * min(into / NIGHT, 1)))


def rescaled_waits(model, peak_rate):
    """By the time-rescaling theorem these are standard exponential."""
    for bat in model.bats:
        hazard = 0.0
        for start, end, then in spells(bat, State.FORAGING):
            hazard += peak_rate(bat) * (darkness_until(end) - darkness_until(start))
            if then is State.EXPLORING:
                yield hazard
                hazard = 0.0


def p_exponential(waits):
    waits = list(waits)
    assert len(waits) > 1000
    return stats.kstest(waits, "expon").pvalue


def test_searches_follow_the_night_and_each_bats_activity():
    right, flat = (
        kind(rng=1, nights=40, search_rate=2, revisit_rate=0) for kind in (Logged, FlatNight)
    )
    right.run()
    flat.run()
    assert p_exponential(rescaled_waits(right, lambda bat: 2 * bat.activity)) > 0.01
    assert p_exponential(rescaled_waits(right, lambda bat: 2)) < 1e-4
    assert p_exponential(rescaled_waits(flat, lambda bat: 2 * bat.activity)) < 1e-4


def test_revisits_add_their_rate_to_searches():
    model = Logged(rng=2, nights=30, search_rate=0.5, revisit_rate=1)
    for bat in model.bats:
        bat.learn(model.boxes[0], "alone")
    model.run()
    assert p_exponential(rescaled_waits(model, lambda bat: 1.5 * bat.activity)) > 0.01
    assert p_exponential(rescaled_waits(model, lambda bat: 1.2 * bat.activity)) < 1e-4


@pytest.mark.parametrize(
    ("state", "after", "rate"), [(State.ROOSTING, DUSK, 3), (State.FORAGING, DUSK + NIGHT, 4)]
)
def test_waits_to_emerge_and_to_return_are_exponential(state, after, rate):
    model = Logged(rng=3, nights=100, search_rate=0, revisit_rate=0, lead_rate=0)
    model.run()
    waits = np.array([(end - after) % 24 for bat in model.bats for _, end, _ in spells(bat, state)])
    assert p_exponential(waits * rate) > 0.01
    assert p_exponential(waits * rate * 1.2) < 1e-4


class CountingBat(Bat):
    def lead(self, followers, box):
        self.model.pairs.update((self, follower) for follower in followers)
        return iter(())  # Nobody goes anywhere, so every pair stays free to meet.


class Counting(ColonyModel):
    bat_class = CountingBat


WEIGHTS = {
    "M1": lambda leader, follower: 1,
    "M2": lambda leader, follower: leader.activity,
    "M3": lambda leader, follower: follower.follow_tendency,
    "M4": lambda leader, follower: leader.lead_tendency,
    "M5": lambda leader, follower: leader.activity * follower.follow_tendency,
}


@pytest.mark.parametrize("rule", WEIGHTS)
def test_pairs_meet_at_the_rates_of_their_rule_and_no_other(rule):
    quiet = {"search_rate": 0, "revisit_rate": 0, "suitable_share": 0, "join_chance": 0}
    model = Counting(rng=4, rule=rule, bats=6, nights=60, lead_rate=3, **quiet)
    model.pairs = Counter()
    for bat, box in zip(model.bats, model.boxes, strict=False):
        bat.learn(box, "alone")
    model.run()

    def both_out(hours):
        return math.sin(math.pi * hours / NIGHT) * (1 - math.exp(-3 * hours)) ** 2

    total = 6 * 60 * 3 * integrate.quad(both_out, 0, NIGHT)[0]
    pairs = [(a, b) for a in model.bats for b in model.bats if a is not b]
    seen = np.array([model.pairs[pair] for pair in pairs])
    assert seen.sum() == model.pairs.total()
    for name, weight in WEIGHTS.items():
        weights = np.array([weight(*pair) for pair in pairs])
        expected = total * weights / weights.sum()
        p = stats.chi2.sf(((seen - expected) ** 2 / expected).sum(), len(pairs))
        assert p > 0.001 if name == rule else p < 1e-6


def test_a_search_finds_a_box_as_often_as_its_range_covers_it():
    found = searches = 0
    for seed in range(30):
        model = Logged(rng=seed, bats=100, nights=2, boxes=1, suitable_share=0, extent=400)
        model.set_parameters(detection_range=100, revisit_rate=0, lead_rate=0)
        model.boxes[0].position = (200, 200)
        model.advance(48)
        when = {row.id: row.time for row in model.records.learnings}
        found += len(when)
        searches += sum(
            start < when.get(bat.id, math.inf)
            for bat in model.bats
            for start, _, _ in spells(bat, State.EXPLORING)
        )
    assert stats.binomtest(found, searches, math.pi / 16).pvalue > 0.01
    assert stats.binomtest(found, searches, 4 / 16).pvalue < 1e-6  # A square range.
