"""The paper's algorithm and the fast sampler must find the same posterior."""

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

from analysis.reference.sampler import sample
from herdsim import read_tracks
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from tests.inference.cases import reference_data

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
    states = fast.states.pivot(index="id", columns="hours", values="p_independent")
    for animal, fix in np.ndindex(states.shape):
        draws = slow.independent[None, :, animal, fix].astype(float)
        error = array_stats.mcse(draws, method="mean")
        assert states.iloc[animal, fix] == pytest.approx(draws.mean(), abs=4 * error + 0.01)


def test_a_fit_of_other_data_does_not(slow):
    stretched = FIXES.assign(x=2 * FIXES["x"], y=2 * FIXES["y"])
    assert largest_gap(slow, fit(read_tracks(stretched), MODEL, seed=1)) > 4
