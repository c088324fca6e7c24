from itertools import product

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from herdsim.errors import InputError
from herdsim.nullmodels.density import density_table
from herdsim.nullmodels.models import PAPER_MODELS, NullModel
from herdsim.nullmodels.rewiring import rewired_centralities
from herdsim.nullmodels.season import Season

ACTIVITY = np.array([0.55, 0.3, 0.1, 0.05])
SEASON = Season(pd.Index(list("ABCD")), np.array([0, 0, 1]), np.array([1, 2, 2]), ACTIVITY)
PAIRS = [(follower, leader) for follower in range(4) for leader in range(4) if follower != leader]
CHANCES = {
    "M1": lambda follower, leader, was: 1 / 12,
    "M2": lambda follower, leader, was: ACTIVITY[leader] / 3,
    "M3": lambda follower, leader, was: (follower == was[0]) / 3,
    "M4": lambda follower, leader, was: (leader == was[1]) / 3,
    "M5": lambda follower, leader, was: (
        (follower == was[0]) * ACTIVITY[leader] / (1 - ACTIVITY[follower])
    ),
    "M2, redrawing only the leader": lambda follower, leader, was: (
        ACTIVITY[leader] / (1 - ACTIVITY[follower]) / 4
    ),
}


def agreement(model, rule):
    """The p-value of the drawn centralities against their exact joint distribution."""
    exact = {}
    observed = list(zip(SEASON.follower, SEASON.leader, strict=True))
    for network in product(PAIRS, repeat=3):
        chance = np.prod([CHANCES[rule](*p, was) for p, was in zip(network, observed, strict=True)])
        degree = [sum(leader == bat for _, leader in network) for bat in range(4)]
        key = tuple(sum(1 + degree[f] / 2 for f, led in network if led == bat) for bat in range(4))
        if chance:
            exact[key] = exact.get(key, 0) + chance
    drawn = rewired_centralities(SEASON, model, 100_000, np.random.default_rng(1))
    counts = pd.DataFrame(drawn.T).value_counts().to_dict()
    assert set(counts) <= set(exact)
    return stats.chisquare([counts.get(k, 0) for k in exact], [1e5 * p for p in exact.values()])[1]


@pytest.mark.parametrize("model", PAPER_MODELS, ids=lambda model: model.name)
def test_centralities_follow_their_exact_distribution(model):
    assert agreement(model, model.name) > 0.001


def test_that_check_catches_the_wrong_way_of_redrawing():
    assert agreement(PAPER_MODELS[1], "M2, redrawing only the leader") < 1e-9


def test_draws_do_not_depend_on_threads(monkeypatch):
    def draw(threads):
        with monkeypatch.context() as patch:
            patch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
            return rewired_centralities(SEASON, PAPER_MODELS[4], 20_000, np.random.default_rng(1))

    rewired_centralities(SEASON, PAPER_MODELS[4], 1, np.random.default_rng(1))
    assert np.array_equal(draw(1), draw(4))


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 2], "shape"), (-1, "not negative"), (np.nan, "finite"), ([0, 1, 0, 0], "B has no")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InputError, match=message):
        NullModel("own", "", "follower", lambda season: weights).pair_weights(SEASON)


def test_labelled_weights_are_matched_by_id():
    def weigh(weights):
        return NullModel("own", "", weights=lambda season: weights).pair_weights(SEASON)

    pairs = pd.DataFrame(np.arange(25).reshape(5, 5), list("ABCDE"), list("ABCDE"))
    in_order = pairs.to_numpy()[:4, :4]
    assert np.array_equal(weigh(pairs.loc[list("EDCBA"), list("BAEDC")]), weigh(in_order))
    assert np.array_equal(weigh(pairs.loc["B"][::-1]), weigh(in_order[1]))
    for bad in pairs.drop(columns="C"), pairs.loc[list("ABCCD")]:
        with pytest.raises(InputError, match="do not for 'C'"):
            weigh(bad)


def test_density_and_bands_match_a_plain_calculation():
    rng = np.random.default_rng(1)
    simulated = np.array([rng.poisson(40, 500) / 2, rng.random(500) < 0.1, [3] * 500, [0] * 500])
    observed = np.array([31.0, 0, 3, 0])
    largest = max(31, simulated.max())
    table = density_table(observed, simulated)
    scaled = simulated / largest
    spreads = [min(scaled[0].std(ddof=1), stats.iqr(scaled[0]) / 1.34), scaled[1].std(ddof=1)]
    for bat, spread in enumerate([*spreads, 3 / largest, 1]):
        kernels = stats.norm.pdf(observed[bat] / largest, scaled[bat], 1.8 * spread * 500**-0.2)
        assert table["density"][bat] == pytest.approx(kernels.mean())
    assert (
        pytest.approx(np.quantile(simulated, [0.025, 0.975], axis=1))
        == table[["low", "high"]].to_numpy().T
    )
    assert list(table["outside"]) == [True, False, False, False]
