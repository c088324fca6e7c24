"""Lifting the tails: where the lifts go, and that the weights undo them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from herdsim import read_tracks, simulate_herd
from herdsim.inference.chain import advance
from herdsim.inference.diagnostics import diagnose
from herdsim.inference.kernel.tally import LEADER_SQUARE, WEIGHT
from herdsim.inference.mixture import Mixture
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.run import adaptation, start_run
from herdsim.inference.tails import lift_tails

TRACKS = read_tracks(simulate_herd(seed=3, followers=2, duration=8).tracks)
PROBLEM = prepare(TRACKS, Model(rest=False))


def lifts_along(shape):
    """A hidden slow series of this shape, and the lift that each of its draws is given."""
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(6, 4, 4000))
    hidden[0] = shape(lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], hidden[0]))
    draws = np.tensordot(rng.normal(size=(6, 6)), hidden, 1) + 5
    chain = lift_tails(start_run(PROBLEM, 1).chains, draws)[0]
    places = np.tensordot(chain.axis[:-1], draws, 1) + chain.axis[-1]
    return hidden[0], np.exp(np.interp(places, range(len(chain.lifts)), chain.lifts))


def test_a_normal_posterior_is_probed_for_unseen_lobes_at_little_cost():
    slow, lifts = lifts_along(lambda z: z)
    assert min(lifts[slow > 2.7].mean(), lifts[slow < -2.7].mean()) > 5
    assert lifts[abs(slow) < 1].max() == 1 and lifts.mean() < 1.25


def test_a_long_tail_is_lifted_and_the_bulk_is_not():
    slow, lifts = lifts_along(lambda z: z + 4 * np.maximum(z - 1.5, 0))
    assert lifts[slow > 3].mean() > 3 and lifts[abs(slow) < 0.5].mean() < 1.02


def test_a_valley_is_lifted_and_its_lobes_are_not():
    slow, lifts = lifts_along(lambda z: z + 3 * np.tanh(5 * z))
    assert lifts[abs(slow) < 1].mean() > 3 and lifts[abs(slow) > 3.7].mean() < 1.1


def sampled(seed, lifts):
    """A run whose chains are lifted along the log of rho."""
    run, rho = start_run(PROBLEM, seed), list(PROBLEM.priors).index("rho")
    axis = np.zeros(len(PROBLEM.priors) + 1)
    axis[[rho, -1]] = 2, 1 - 2 * PROBLEM.coordinates.mean[rho]
    chains = []
    for chain in run.chains:
        chain = advance(PROBLEM, chain, adaptation(np.arange(400)), np.zeros(400, bool))
        chain = replace(chain.emptied(), axis=axis, lifts=np.array(lifts, float))
        chains.append(advance(PROBLEM, chain, np.zeros(3000), np.ones(3000, bool)))
    return replace(run, chains=tuple(chains))


def test_the_weights_undo_the_lifts():
    plain, lifted = sampled(1, [0]), sampled(2, [0, 0, 1.5, 2.5])

    def largest_z(draws):
        both = plain.draws, draws
        variance = sum(each.var(axis=(1, 2)) / diagnose(each)[1] for each in both)
        return np.max(abs(both[0].mean(axis=(1, 2)) - draws.mean(axis=(1, 2))) / variance**0.5)

    assert largest_z(lifted.draws) < 4
    assert largest_z(np.stack([chain.draws[:, :-1].T for chain in lifted.chains], axis=1)) > 8
    squares = [Mixture([run]).means[:, LEADER_SQUARE].mean() for run in (plain, lifted)]
    assert squares[1] == pytest.approx(squares[0], rel=0.12)
    for chain in lifted.chains:
        assert chain.sums[:, WEIGHT] == pytest.approx(chain.draws[:, -1].sum())
