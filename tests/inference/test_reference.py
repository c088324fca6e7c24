"""The paper's algorithm, importance sampling and the fast sampler must find one posterior."""

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy.special import softmax

from analysis.reference.sampler import sample
from herdsim import read_tracks
from herdsim.inference.fitting import fit
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from tests.inference.cases import reference_data

pytestmark = pytest.mark.slow

# Animal b stays behind, and then catches up.
FIXES = pd.DataFrame(
    {
        "id": list("aaaabbbb"),
        "time": [0, 2, 4, 6] * 2,
        "x": [0, 3.1, 6.4, 7.2, 0.5, 0.9, 2.3, 6.6],
        "y": [0, 1.2, 0.3, -2.5, 0.4, -0.8, -1.1, -2.1],
    }
)
MEDIANS = {"alpha": 1, "rho": 2, "sigma": 0.6, "sigma_bm": 1, "lambda12": 0.2, "lambda21": 0.3}
MODEL = Model(rest=False, priors={name: f"lognormal:{m},0.5" for name, m in MEDIANS.items()})


@pytest.fixture(scope="module")
def slow():
    problem = prepare(read_tracks(FIXES), MODEL)
    return sample(reference_data(problem), problem.priors, iterations=3000, warm_up=200, seed=1)


def largest_gap(slow, fast):
    """Between the means of the log parameters, in standard errors."""
    gaps = []
    for name, draws in fast.draws.items():
        both = np.log(draws), np.log(slow.draws[name])[None]
        error = np.hypot(*(array_stats.mcse(each, method="mean") for each in both))
        gaps.append(abs(both[0].mean() - both[1].mean()) / error)
    return max(gaps)


def test_the_two_samplers_agree(slow):
    fast = fit(read_tracks(FIXES), MODEL, seed=1)
    assert largest_gap(slow, fast) < 4
    # Single states change too seldom in the slow chain to show their own error; their mean does.
    share = slow.independent.mean(axis=(1, 2))
    error = array_stats.mcse(share[None], method="mean")
    assert fast.states["p_independent"].mean() == pytest.approx(share.mean(), abs=4 * error)


def test_a_fit_of_other_data_does_not(slow):
    stretched = FIXES.assign(x=2 * FIXES["x"], y=2 * FIXES["y"])
    assert largest_gap(slow, fit(read_tracks(stretched), MODEL, seed=1)) > 4


@pytest.fixture(scope="module")
def weighed():
    """Independent draws of each fix's state from the prior, and their log likelihoods."""
    problem, rng = prepare(read_tracks(FIXES), MODEL), np.random.default_rng(1)
    study, hours, states, logs = problem.study, FIXES["time"].unique(), [], []
    for values in rng.lognormal(np.log(list(MEDIANS.values())), 0.5, (60_000, len(MEDIANS))):
        theta, rates = problem.vector(dict(zip(MEDIANS, values, strict=True))), values[-2:]
        first = np.append(rng.random(2) < rates[0] / rates.sum(), 0)
        own = [np.cumsum(rng.exponential(1 / rates[(s + np.arange(30)) % 2])) for s in first[:2]]
        own = [times[times < hours[-1]] for times in own]
        paths = Paths(first, np.cumsum([0, *map(len, own), 0]), np.concatenate(own))
        logs.append(log_likelihood(list_events(study, paths, np.empty(0)), first, theta, study))
        states.append([(first[a] + np.searchsorted(own[a], hours)) % 2 for a in range(2)])
    return np.reshape(states, (len(logs), -1)), np.array(logs)


def largest_state_gap(found, states, logs):
    """Between the mean of several fits and importance sampling, in standard errors."""
    weights = softmax(logs)
    truth = weights @ states
    variance = weights**2 @ (states - truth) ** 2 + found.var(axis=0, ddof=1) / len(found)
    return np.max(abs(found.mean(axis=0) - truth) / np.sqrt(variance))


def test_each_fixs_state_agrees_with_importance_sampling(weighed):
    states, logs = weighed
    fits = [fit(read_tracks(FIXES), MODEL, seed=seed, workers=1).states for seed in range(6)]
    found = np.array([each.sort_values(["id", "hours"])["p_independent"] for each in fits])
    assert largest_state_gap(found, states, logs) < 4
    assert largest_state_gap(found, states, logs / 2) > 4
