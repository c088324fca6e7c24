from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import gammaln, logsumexp

from analysis.pairing_samples import listed_events, spreading_events
from herdsim.errors import InputError
from herdsim.nullmodels.choices import among_all, among_informed
from herdsim.nullmodels.evidence import log_evidence
from herdsim.nullmodels.goodness import goodness_of_fit
from herdsim.nullmodels.models import PAPER_MODELS
from herdsim.nullmodels.season import Season

MODELS = {model.name: model for model in PAPER_MODELS}


def dirichlet_multinomial(chosen, bats):
    counts = np.bincount(chosen, minlength=bats)

    def chance(log_concentration):
        each = np.exp(log_concentration)
        terms = gammaln(bats * each) - gammaln(bats * each + len(chosen))
        terms += (gammaln(each + counts) - gammaln(each)).sum()
        return np.exp(terms + len(chosen) * np.log(bats))

    area = quad(chance, np.log(0.3), np.log(10))[0] / np.log(10 / 0.3)
    return np.log(area) - len(chosen) * np.log(bats)


def test_evidence_of_a_list_is_the_closed_form():
    season = Season.from_tables(*listed_events("M5", np.random.default_rng(1)))
    bats, events, share = len(season.ids), len(season.leader), season.activity
    partner = -events * np.log(bats - 1)
    followers = dirichlet_multinomial(season.follower, bats)
    expected = [
        partner - events * np.log(bats),
        partner + np.log(share[season.leader]).sum(),
        partner + followers,
        partner + dirichlet_multinomial(season.leader, bats),
        followers + np.log(share[season.leader] / (1 - share[season.follower])).sum(),
    ]
    found = [log_evidence(season, among_all(season), model) for model in PAPER_MODELS]
    assert found == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("rule", ["M3", "M4"])
def test_evidence_given_knowledge_matches_averaging_over_the_prior(rule):
    rng = np.random.default_rng(1)
    events, activity, arrivals = spreading_events(rule, rng, bats=6, boxes=10)
    season = Season.from_tables(events, activity)
    bats, samples = len(season.ids), 100_000
    concentration = np.exp(rng.uniform(np.log(0.3), np.log(10), (samples, 1)))
    tendency, even = rng.gamma(concentration, size=(samples, bats)), np.ones((samples, bats))
    leads, follows = (even, tendency) if rule == "M3" else (tendency, even)
    likelihood = np.zeros(samples)
    for event, leader, follower in zip(
        events.itertuples(), season.leader, season.follower, strict=True
    ):
        earlier = arrivals[
            (arrivals["box"] == event.ID) & (arrivals["arrived"] < event.Follower_TS)
        ]
        knows = season.ids.isin(earlier["id"])
        likelihood += np.log(leads[:, leader] / (leads @ knows))
        likelihood += np.log(follows[:, follower] / (follows @ ~knows))
    choices = among_informed(season, events, arrivals)[0]
    expected = logsumexp(likelihood) - np.log(samples)
    assert log_evidence(season, choices, MODELS[rule]) == pytest.approx(expected, abs=0.1)
    assert abs(log_evidence(season, among_all(season), MODELS[rule]) - expected) > 5


def small_colony():
    """A leads C and D to x together, as B passes by. Then A leads E there, and C leads E to y."""
    events = pd.DataFrame(
        [
            ("A", "C", 10, 10.01, "x"),
            ("B", "C", 10.05, 10.01, "x"),
            ("A", "D", 10.01, 10.02, "x"),
            ("A", "E", 20, 20, "x"),
            ("C", "E", 30, 30, "y"),
        ],
        columns=["Leader_ID", "Follower_ID", "Leader_TS", "Follower_TS", "ID"],
    )
    arrivals = pd.DataFrame(
        {
            "id": list("ABCDECAE"),
            "box": list("xxxxxyyy"),
            "arrived": [1, 2, 10.01, 10.02, 20, 3, 25, 30],
            "closed": [24] * 5 + [np.nan] * 3,
        }
    )
    return Season.from_tables(events), events, arrivals


def test_each_party_counts_once_among_the_informed():
    by_box, _, by_meeting = among_informed(*small_colony())
    assert (list(by_box.leader), list(by_box.follower)) == ([0, 0, 2], [2, 4, 4])
    assert [list(each.leaders) for each in by_box.situations()] == [[0, 1], [0, 1, 2, 3], [0, 2]]
    assert [list(each.followers) for each in by_box.situations()] == [[2, 3, 4], [4], [1, 3, 4]]
    assert all((each.openings == 1).all() for each in by_box.situations())
    # Only C has a second box to offer E, and only until x closes.
    first, second, third = (each.openings for each in by_meeting.situations())
    assert (first == 1).all() and (third == 1).all()
    assert list(second[0] < 1) == [False, False, True, False]


def test_arrivals_must_belong_to_the_events():
    season, events, arrivals = small_colony()
    with pytest.raises(InputError, match="lack E at box y"):
        among_informed(season, events, arrivals[:-1])
    with pytest.raises(InputError, match="every event needs"):
        among_informed(season, events.drop(columns="ID"), arrivals)


@pytest.mark.parametrize("rule", MODELS)
def test_fit_p_is_uniform_under_the_true_model(rule):
    rng = np.random.default_rng(1)
    values = []
    for _ in range(100):
        events, activity = listed_events(rule, rng, bats=8, events=50)
        season = Season.from_tables(events, activity, activity["id"])
        values.append(goodness_of_fit(season, among_all(season), MODELS[rule], rng)[0])
    assert np.mean(values) == pytest.approx(0.5, abs=0.09)  # Three standard errors.
    assert np.mean(np.array(values) <= 0.05) <= 0.12


def test_fit_p_is_near_uniform_given_knowledge_and_not_without():
    rng = np.random.default_rng(1)
    informed, bare = [], []
    for _ in range(30):
        events, activity, arrivals = spreading_events("M1", rng, bats=10, boxes=25)
        season = Season.from_tables(events, activity)
        choices = among_informed(season, events, arrivals)[0]
        informed.append(goodness_of_fit(season, choices, MODELS["M1"], rng)[0])
        bare.append(goodness_of_fit(season, among_all(season), MODELS["M1"], rng)[0])
    assert np.mean(informed) == pytest.approx(0.5, abs=0.16)  # Three standard errors.
    assert np.mean(bare) < 0.34


def test_fit_p_sees_pairs_where_totals_are_as_expected():
    rng = np.random.default_rng(1)
    season = Season.from_tables(*listed_events("M1", rng, bats=20, events=200))
    leaders = np.where(rng.random(200) < 0.3, (season.follower + 1) % 20, season.leader)
    season = replace(season, leader=leaders)
    p, worst = goodness_of_fit(season, among_all(season), MODELS["M1"], rng)
    assert p == 0.001 and "same pairs recur" in worst


def test_fit_p_sees_reciprocity():
    rng = np.random.default_rng(1)
    season = Season.from_tables(*listed_events("M1", rng, bats=30, events=60))
    there, back = (
        np.append(season.leader, season.follower),
        np.append(season.follower, season.leader),
    )
    season = replace(season, leader=there, follower=back)
    fit = goodness_of_fit(season, among_all(season), MODELS["M1"], rng)
    assert fit == (0.001, "how often two bats lead each other")
