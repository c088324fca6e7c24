"""One Markov chain. It is a value: advancing gives a new one, so any that exists can be saved."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from herdsim.inference.kernel import layout, tally
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.kernel.sweep import iterate
from herdsim.inference.problem import Problem


@dataclass(frozen=True, eq=False)
class Chain:
    """A chain's whole state.

    Attributes:
        stream: The state of its random generator.
        free: The free coordinates of the parameters.
        first: With `offsets` and `times`, the discrete paths.
        shapes: The proposals for the parameters.
        draws: The kept rows of free coordinates and shares of time independent.
        sums: The hidden states at each fix, summed over iterations.
    """

    stream: dict[str, Any]
    free: np.ndarray
    first: np.ndarray
    offsets: np.ndarray
    times: np.ndarray
    shapes: np.ndarray
    draws: np.ndarray
    sums: np.ndarray

    def emptied(self) -> "Chain":
        """The same chain, without the draws that it has made."""
        return replace(self, draws=self.draws[:0], sums=np.zeros_like(self.sums))


def start_chain(problem: Problem, seed: np.random.SeedSequence) -> Chain:
    """A chain at a random point among the priors, with every animal following throughout."""
    rng, priors, animals = np.random.default_rng(seed), problem.coordinates, len(problem.ids)
    free = priors.mean + priors.sd * rng.uniform(-1, 1, len(priors.mean))
    pace = priors.index == layout.PACE
    free[pace] = np.minimum(free[pace], math.log(0.9))
    of_rates = priors.index >= layout.LAMBDA12
    return Chain(
        dict(rng.bit_generator.state),
        free,
        np.zeros(animals + 1, np.int64),
        np.zeros(animals + 2, np.int64),
        np.empty(0),
        np.array([np.diag(0.2 * priors.sd * moved) for moved in (of_rates, ~of_rates)]),
        np.empty((0, len(free) + animals)),
        np.zeros((len(problem.study.fixes), tally.SUMS)),
    )


def plan_moves(problem: Problem) -> np.ndarray:
    """How many moves of each kind an iteration makes."""
    switching, rest = problem.model.switching, bool(problem.model.rest)
    stages = [[4 * (switching or rest), 3, 3 * switching, 0, 0]]
    if rest:
        stages.append([4, 1, 0, 0, 8])
    return np.array(stages)


def advance(problem: Problem, chain: Chain, adaptation: np.ndarray, kept: np.ndarray) -> Chain:
    """Make an iteration for each rate of `adaptation`, and keep the draws marked in `kept`."""
    rng = np.random.default_rng(0)
    rng.bit_generator.state = chain.stream
    shapes, sums = chain.shapes.copy(), chain.sums.copy()
    draws = np.empty((len(kept), chain.draws.shape[1]))
    free, paths = iterate(
        rng,
        problem.study,
        problem.covariates,
        problem.coordinates,
        plan_moves(problem),
        chain.free,
        Paths(chain.first, chain.offsets, chain.times),
        shapes,
        adaptation,
        draws,
        sums,
    )
    stream = dict(rng.bit_generator.state)
    return Chain(stream, free, *paths, shapes, np.vstack([chain.draws, draws[kept]]), sums)
