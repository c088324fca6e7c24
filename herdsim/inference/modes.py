"""Chains that have settled on different explanations of the data.

Real tracks often allow several: "independent" may mean standing still, or dashing off. Thousands of
switch times hold a chain in its own, so no local move crosses over. Instead a particle filter,
which needs no paths, weighs each mode. Chains in negligible ones move to the best. If two matter,
the parameter space is cut between them, and each side gets four chains of its own.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from herdsim.inference.chain import surveying
from herdsim.inference.diagnostics import group_chains
from herdsim.inference.excerpt import excerpt, within_size
from herdsim.inference.problem import Problem, prepare_part
from herdsim.inference.run import CHAINS, PATIENCE, Run
from herdsim.inference.scoring.evidence import Score, difference, score

NEGLIGIBLE = 5.0  # A mode is dropped if its log probability is surely this far below the best's.
_ANIMALS, _FIXES = 20, 10_000  # The most that are weighed
_WORK = 5e6  # Iterations times fixes that take about as long as weighings at an effort of 1


class Mode(NamedTuple):
    """Chains that agree, the log marginal likelihood of their region, and whether it is beaten."""

    chains: list[int]
    score: Score
    negligible: bool


def weigh(
    problem: Problem, draws: np.ndarray, seed: list[int], effort: float, pause: Callable[[], None]
) -> Score:
    """The marginal likelihood around free coordinates given as (parameters, chains, draws)."""
    values = dict(zip(problem.priors, problem.natural(draws.T).T, strict=True))
    return score(problem, values, seed=np.random.SeedSequence(seed), effort=effort, pause=pause)


def weigh_modes(
    problem: Problem, run: Run, pool: Executor, pause: Callable[[], None]
) -> list[Mode]:
    """Each group of chains, the most probable first."""
    tracks = excerpt(problem.tracks, _ANIMALS, _FIXES, problem.model.leader_id)
    whole, draws = tracks is problem.tracks, run.recent_draws
    part = (problem if whole else prepare_part(problem, tracks)).within(run.cuts)

    def weigh_group(group: list[int]) -> Score:
        return weigh(part, draws[:, group], [run.seed, run.done, *group], run.effort, pause)

    groups = group_chains(draws)
    scores = list(pool.map(weigh_group, groups))
    best = max(scores, key=lambda each: each.total)
    modes = []
    for group, own in zip(groups, scores, strict=True):
        gap = difference(best, own)
        doubt = gap.mc_error + (0 if whole else gap.se)
        modes.append(Mode(group, own, gap.value - own.missed > NEGLIGIBLE + 2 * doubt))
    return sorted(modes, key=lambda mode: -mode.score.total)


def settle(problem: Problem, run: Run, modes: list[Mode]) -> tuple[list[Run], list[str]]:
    """The run or runs that take over from one whose chains are apart, and what to tell the user."""
    best, *others = modes
    chains, sources = list(run.chains), cycle(best.chains)
    notes, rivals = [], []
    for mode in others:
        coordinate, value, found = _contrast(problem, run.recent_draws, best, mode)
        if mode.negligible:
            notes.append(f"{found}, so those chains were moved to the better one during warm-up.")
            for chain in mode.chains:  # Each keeps its own random stream.
                chains[chain] = replace(chains[next(sources)], stream=chains[chain].stream)
        else:
            rivals.append((coordinate, value, mode, f"{found}, too little to rule it out."))
    settled = replace(run, chains=tuple(chains), phase="settled", undecided=())
    # More effort goes to a mode that may yet prove negligible, but no more than the chains get.
    gaps = [(best.score.total - mode.score.total, mode.score.doubt) for _, _, mode, _ in rivals]
    rough = any(gap + 2 * math.hypot(doubt, best.score.doubt) > NEGLIGIBLE for gap, doubt in gaps)
    if rough and 4 * run.effort <= max(0.4, run.done * len(problem.study.fixes) / _WORK):
        return [replace(settled, effort=4 * run.effort)], notes
    settled = replace(settled, undecided=[each[-1] for each in rivals])
    # Only all the fixes give true weights, and only if the filter misses little.
    small = within_size(problem.tracks, _ANIMALS, _FIXES)
    if not (rivals and run.done >= PATIENCE and small and best.score.missed < NEGLIGIBLE):
        return [settled], notes
    coordinate, value, rival, _ = rivals[0]
    surveyed = replace(settled, chains=tuple(surveying(problem, each) for each in settled.chains))
    sides = [_side(surveyed, coordinate, value, mode) for mode in (best, rival)]
    return [side for side in sides if side] if all(sides) else [settled], notes


def _contrast(
    problem: Problem, draws: np.ndarray, best: Mode, other: Mode
) -> tuple[int, float, str]:
    """The free coordinate that best parts two modes, a value between them, and both in words."""
    one, two = (draws[:, mode.chains].reshape(len(draws), -1) for mode in (best, other))
    gap, spread = two.mean(axis=1) - one.mean(axis=1), one.std(axis=1) + two.std(axis=1)
    most = int(np.argmax(abs(gap) / spread))
    here, there = (problem.natural(np.median(each, axis=1))[most] for each in (one, two))
    return (
        most,
        float(one[most].mean() + gap[most] * one[most].std() / spread[most]),
        f"Some chains found another explanation of the tracks, with {list(problem.priors)[most]} "
        f"near {there:.3g} rather than {here:.3g}. Its log probability is about "
        f"{best.score.total - other.score.total:.0f} lower",
    )


def _side(run: Run, coordinate: int, value: float, mode: Mode) -> Run | None:
    """Four chains on a mode's side of a cut, unless all of its own have just crossed over."""
    below = bool(run.recent_draws[coordinate, mode.chains].mean() < value)
    own = [run.chains[chain] for chain in mode.chains]
    own = [chain for chain in own if (chain.free[coordinate] < value) == below]
    seed, *seeds = np.random.SeedSequence([run.seed, run.done, below]).generate_state(1 + CHAINS)
    streams = (dict(np.random.default_rng(each).bit_generator.state) for each in seeds)
    chains = tuple(replace(chain, stream=s) for chain, s in zip(cycle(own), streams, strict=False))
    cuts, evidence = [*run.cuts, (coordinate, below, value)], [(mode.score.total, mode.score.doubt)]
    side = replace(run, seed=int(seed), chains=chains, cuts=cuts, evidence=evidence, undecided=())
    return side if own else None
