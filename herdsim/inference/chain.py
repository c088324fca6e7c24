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


def start_chain(problem: Problem, seed: np.random.SeedSequence, stray: float = 0.0) -> Chain:
    """A chain at a random point among the priors, with every animal following throughout.

    sigma_bm starts `stray` prior standard deviations from its median, as it picks the mode.
    """
    rng, priors, animals = np.random.default_rng(seed), problem.coordinates, len(problem.ids)
    spread = np.where(
        priors.position == layout.SIGMA_BM, stray, rng.uniform(-1, 1, len(priors.mean))
    )
    free = priors.mean + priors.sd * spread
    pace = priors.position == layout.PACE
    free[pace] = np.minimum(free[pace], math.log(0.9))
    of_rates = priors.position >= layout.LAMBDA12
    return Chain(
        dict(rng.bit_generator.state),
        free,
        np.zeros(animals + 1, np.int64),
        np.zeros(animals + 2, np.int64),
        np.empty(0),
        np.array([np.diag(0.2 * priors.sd * moved) for moved in (of_rates, ~of_rates, ~of_rates)]),
        np.empty((0, len(free) + animals)),
        np.zeros((len(problem.study.fixes), tally.SUMS)),
    )


def can_swap(problem: Problem) -> bool:
    """Whether swaps are tried. In a large herd, one would hardly ever suit every animal."""
    return problem.model.switching and len(problem.ids) <= 10


def plan_moves(problem: Problem) -> np.ndarray:
    """How many moves of each kind an iteration makes, in the columns that `sweep` names."""
    model, animals = problem.model, len(problem.ids)
    rates, herd = 4 * bool(model.switching or model.rest), 20 * bool(model.rest)
    if not model.switching:
        return np.array([[rates, 4, 0, 0, 0, herd, 0]])
    # A block's cost grows with the herd.
    alone, swaps = 2 * (animals <= 6 and not herd), (150 if herd else 400) * can_swap(problem)
    solo = 5 * (herd + swaps == 0)
    return np.array([[rates, 0, 3, 5, 0, 0, 0], [rates, 2, 0, solo, alone, herd, swaps]])


def advance(
    problem: Problem,
    chain: Chain,
    adaptation: np.ndarray,
    kept: np.ndarray,
    plan: np.ndarray | None = None,
) -> Chain:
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
        plan_moves(problem) if plan is None else plan,
        chain.free,
        Paths(chain.first, chain.offsets, chain.times),
        shapes,
        adaptation,
        draws,
        sums,
    )
    stream = dict(rng.bit_generator.state)
    return Chain(stream, free, *paths, shapes, np.vstack([chain.draws, draws[kept]]), sums)
