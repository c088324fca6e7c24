"""Changing the herd's state during a round of fixes must keep its prior and its times of travel."""

import numpy as np
import pandas as pd

from herdsim import read_tracks
from herdsim.inference.kernel.proposals import Window
from herdsim.inference.kernel.rates import make_rates
from herdsim.inference.kernel.rest_proposals import propose_round
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare

EDGES = np.array([0, 0.5, 1.6, 1.75, 2.5, 3])  # The round is the middle one of five stretches.
STOP, GO = 2.5, 1.2


def time_in_state_1(state, times):
    knots = np.array([0, *times, EDGES[-1]])
    spent = np.append(0, np.cumsum((state + np.arange(len(times) + 1)) % 2 * np.diff(knots)))
    return np.diff(np.interp(EDGES, knots, spent))


def statistics(state, times):
    places = np.searchsorted(times, EDGES)
    return [
        *np.diff(places),
        (state + places[2]) % 2,
        *(abs(times - 1.7) ** [[1], [2]]).sum(axis=1),
    ]


def largest_z(stop, go):
    """For paths that are drawn at these rates, and changed at STOP and GO."""
    table = pd.DataFrame({"id": list("aaabbb"), "time": [0, 1, 3] * 2, "x": range(6), "y": 1})
    problem = prepare(read_tracks(table), Model(rest=True))
    theta = problem.vector(
        dict.fromkeys(problem.priors, 1.0) | {"rest_start": STOP, "rest_end": GO}
    )
    rates = make_rates(theta, problem.study, problem.covariates, np.array([[0.0, 0, 1]]))
    window, rng = Window(2, EDGES[1], EDGES[4], False, False, 1.0), np.random.default_rng(1)
    changes, trial, flips = [], np.empty(100), 0
    for _ in range(4000):
        state = int(rng.random() < stop / (stop + go))
        old = np.cumsum(rng.exponential(size=40) / np.roll([stop, go] * 20, state))
        new = old = old[old < EDGES[-1]]
        for _ in range(8):
            count = propose_round(rng, rates, window, EDGES[2], EDGES[3], state, new, trial)
            new, flips = (trial[:count].copy(), flips + 1) if count >= 0 else (new, flips)
        moved = time_in_state_1(state, new) - time_in_state_1(state, old)
        assert np.allclose(np.delete(moved, 2), 0)
        changes.append(np.subtract(statistics(state, new), statistics(state, old)))
    assert flips > 2000
    changes = np.array(changes)[:, np.any(changes, axis=0)]
    return np.abs(changes.mean(axis=0) / changes.std(axis=0)).max() * np.sqrt(len(changes))


def test_the_prior_is_kept():
    assert largest_z(STOP, GO) < 4


def test_paths_at_other_rates_are_caught():
    assert largest_z(1.5 * STOP, 1.5 * GO) > 4
