"""One Markov chain. It is a value: advancing gives a new one, so any that exists can be saved."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from herdsim.inference.kernel import layout, sweep, tally
from herdsim.inference.kernel.effort import Effort
from herdsim.inference.kernel.gaps import CELLS
from herdsim.inference.kernel.guide import count_bins
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.kernel.parameter_moves import (
    ALPHA_STEPS,
    MOTION_STEPS,
    RATE_STEPS,
    TRAVEL_STEPS,
)
from herdsim.inference.problem import Problem

# The directions in which the logs of parameters move while spells of travel are stretched.
_SPEED = {"alpha": 1, "beta": 1, "rho": 0.5, "sigma": 0.5, "sigma_bm": 0.5}
_SPEED |= {"lambda12": 1, "lambda21": 1, "rest_pace": -1}
_TRAVEL = {"rest_start": _SPEED | {"rest_start": 1}, "alpha": _SPEED, "rest_end": {"rest_end": 1}}
_TRAVEL |= {"rest_pace": {"rest_pace": 1}}
# The herds that may split into groups. In a smaller one, a split leaves an animal alone, which solo
# moves can shift unless the herd's rest must change too. In a larger one, few new paths would suit
# every animal.
_SPLITTING = range(4, 11)


@dataclass(frozen=True, eq=False)
class Chain:
    """A chain's whole state.

    Attributes:
        stream: The state of its random generator.
        free: The free coordinates of the parameters.
        first: With `offsets` and `times`, the discrete paths.
        shapes: The proposals for the parameters.
        sizes: The number of particles that regrow the paths to each fix.
        visits: Each fix's share of the windows that are regrown.
        guide: The factors on the rates by which regrowth draws paths.
        turns: The switches seen and expected so far, for the next guide.
        cells: If it is surveying, how often each gap between fixes has been in each cell.
        axis: With `lifts`, where it spends more time than the posterior gives.
        draws: The kept rows of free coordinates, shares of time independent and a weight.
        sums: The hidden states at each fix, summed over iterations with their weights.
    """

    stream: dict[str, Any]
    free: np.ndarray
    first: np.ndarray
    offsets: np.ndarray
    times: np.ndarray
    shapes: np.ndarray
    sizes: np.ndarray
    visits: np.ndarray
    guide: np.ndarray
    turns: np.ndarray
    cells: np.ndarray
    axis: np.ndarray
    lifts: np.ndarray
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
    pace, fixes = priors.position == layout.PACE, len(problem.study.fixes)
    free[pace] = np.minimum(free[pace], math.log(0.9))
    bins = count_bins(problem.study) if regrowth(problem) else 0
    return Chain(
        dict(rng.bit_generator.state),
        free,
        np.zeros(animals + 1, np.int64),
        np.zeros(animals + 2, np.int64),
        np.empty(0),
        _first_shapes(problem),
        np.full(fixes, 60.0),
        np.full(fixes, 1 / fixes),
        np.ones((bins, 2)),
        np.zeros((bins, 2, 2)),
        np.zeros((0, 2, CELLS)),
        priors.axis,
        priors.lifts,
        np.empty((0, len(free) + animals + 1)),
        np.zeros((fixes, tally.SUMS)),
    )


def surveying(problem: Problem, chain: Chain) -> Chain:
    """The same chain, which from now on tallies what the guided particle filter needs."""
    turns, fixes = np.zeros((count_bins(problem.study), 2, 2)), len(problem.study.fixes)
    return replace(
        chain, turns=chain.turns if len(chain.turns) else turns, cells=np.zeros((fixes, 2, CELLS))
    )


def _first_shapes(problem: Problem) -> np.ndarray:
    """The proposals for each kind of step. Adaptation keeps each to the span of its columns."""
    priors, names = problem.coordinates, list(problem.priors)
    of_rates = priors.position >= layout.LAMBDA12
    groups = of_rates, ~of_rates, ~of_rates & (priors.position != layout.PACE)
    shapes = [np.diag(0.2 * priors.sd * moved) for moved in groups]
    travel = pd.DataFrame(_TRAVEL).reindex(index=names, columns=names).fillna(0)
    shapes.append(0.1 * travel.to_numpy(float))
    return np.array([[shape, np.diag(shape.any(axis=0))] for shape in shapes])


def regrowth(problem: Problem) -> int:
    """The particles for each fix that an iteration spends on regrowing paths."""
    model, animals = problem.model, len(problem.ids)
    if not model.switching or model.leader_id is not None:  # A seen leader's way is not in doubt.
        return 0
    if animals in _SPLITTING:  # A hard split needs as much work in a short study as in a long one.
        return min(max(6000 // len(problem.study.fixes), 12), 24) if model.rest else 50
    return 4 if model.rest and 1 < animals < _SPLITTING.start else 0


def plan_moves(problem: Problem) -> np.ndarray:
    """How many moves of each kind an iteration makes, in the columns that `sweep` names."""
    model, animals, stages = problem.model, len(problem.ids), []
    work = regrowth(problem)
    dear = bool(model.rest and work) and animals in _SPLITTING  # Then more steps add little cost.
    if model.switching:
        stages.append({ALPHA_STEPS: 4 + 3 * dear, sweep.REGROWTH: work, sweep.SOLO_TRIES: 6})
    if model.rest:
        steps = {MOTION_STEPS: 3, TRAVEL_STEPS: 3 + 2 * dear, sweep.REST_STEPS: 6 * model.steady}
        stages.append(steps | {sweep.HERD_TRIES: 4 if animals <= 10 else 6})
    elif model.switching:
        stages.append({MOTION_STEPS: 2, sweep.SOLO_TRIES: 5})
    for number, stage in enumerate(stages):  # Once for each change of the animals' paths
        stage[sweep.REFLECT] = not model.covariates and (number == 0 or not model.rest)
        stage[RATE_STEPS] = 10 * bool(model.covariates)
    stages = stages or [{MOTION_STEPS: 4}]
    return np.array([[stage.get(column, 0) for column in range(sweep.COLUMNS)] for stage in stages])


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
    shapes, sums, cells = chain.shapes.copy(), chain.sums.copy(), chain.cells.copy()
    effort = Effort(chain.sizes.copy(), chain.visits, chain.guide, chain.turns.copy())
    draws = np.empty((len(kept), chain.draws.shape[1]))
    free, paths = sweep.iterate(
        rng,
        problem.study,
        problem.covariates,
        problem.coordinates._replace(axis=chain.axis, lifts=chain.lifts),
        plan_moves(problem) if plan is None else plan,
        chain.free,
        Paths(chain.first, chain.offsets, chain.times),
        shapes,
        effort,
        adaptation,
        draws,
        sums,
        cells,
    )
    stream, draws = dict(rng.bit_generator.state), np.vstack([chain.draws, draws[kept]])
    return Chain(stream, free, *paths, shapes, *effort, cells, chain.axis, chain.lifts, draws, sums)
