"""The highest peak of the quick posterior, and whether the herd rests."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import NamedTuple

from herdsim.inference.problem import Problem
from herdsim.inference.quick.likelihood import Likelihood
from herdsim.inference.quick.peak import Peak, climb
from herdsim.inference.rest_choice import NEEDED, pilot, rest_note

STARTS = (0.0, -1.8, 1.2)  # Of sigma_bm, in prior sds. Real herds have several peaks along it.
_NEAR = 15.0  # In log evidence: another start could make up this much.
_RIVAL = 5.0  # Another peak that is this near is named.


class Found(NamedTuple):
    """The chosen model's likelihood and peak, and what to tell the user."""

    likelihood: Likelihood
    peak: Peak
    notes: list[str]


def search(problems: dict[bool, Problem], pool: Executor, pause: Callable[[str], object]) -> Found:
    """Climb from several starts on part of the study, and then from the best on all of it.

    Args:
        problems: Without rest, with it, or both.
        pool: Runs the filters.
        pause: Is told the stage before each step.
    """
    pilots = {rest: Likelihood(pilot(problems[rest]), pool) for rest in sorted(problems)}
    peaks: dict[bool, list[Peak]] = {rest: [] for rest in pilots}

    def standing(rest: bool) -> float:
        return max((peak.evidence for peak in peaks[rest]), default=-math.inf) - NEEDED * rest

    for start, (rest, likelihood) in product(STARTS, pilots.items()):
        prior, best = likelihood.problem.coordinates, max(map(standing, pilots))
        free = prior.mean.copy()
        if start:
            # The model with rest is dear, so it gets more starts only if it is ahead.
            behind = best - standing(rest)
            if not likelihood.problem.model.switching or behind > (0 if rest else _NEAR):
                continue
            index = list(likelihood.problem.priors).index("sigma_bm")
            free = max(peaks[rest], key=lambda peak: peak.evidence).free.copy()
            free[index] = prior.mean[index] + start * prior.sd[index]
        stage = partial(pause, f"trying the model {'with' if rest else 'without'} rest")
        rival = best + NEEDED * rest - _RIVAL
        peaks[rest].append(climb(likelihood, free, stage, peaks[rest], rival))

    rest = max(pilots, key=standing)
    likelihood = pilots[rest]
    peak, *others = sorted(peaks[rest], key=lambda peak: -peak.evidence)
    notes = (
        [_rest_note(standing(True) + NEEDED - standing(False), likelihood, problems[rest])]
        if len(pilots) > 1
        else []
    )
    notes += [
        _rival_note(likelihood.problem, peak, other)
        for other in others
        if other.evidence > peak.evidence - _RIVAL and _apart(likelihood.problem, peak, other)
    ][:1]
    if likelihood.problem is not problems[rest]:
        likelihood = Likelihood(problems[rest], pool)
        peak = climb(likelihood, peak.free, lambda: pause("fitting all the fixes"))
    return Found(likelihood, peak, notes)


def _apart(problem: Problem, peak: Peak, other: Peak) -> bool:
    """Whether two climbs ended at different peaks, and not only on two bumps of one."""
    twofold = abs(other.free - peak.free)[problem.coordinates.logged].max() > math.log(2)
    return twofold and not peak.holds(other.free, 4.5)


def _rest_note(gain: float, used: Likelihood, whole: Problem) -> str:
    # A model that is far behind gets only one climb, so the gap may be much overstated.
    size = "large" if gain > NEEDED + _NEAR else f"roughly {gain:+.0f}"
    tracks, fixes = used.problem.tracks, len(whole.tracks.table)
    return rest_note(gain > NEEDED, "quick", tracks, fixes, f"{size}; rest must exceed")


def _rival_note(problem: Problem, peak: Peak, other: Peak) -> str:
    furthest = int(abs((other.free - peak.free) / problem.coordinates.sd).argmax())
    here, there = (problem.natural(each.free)[furthest] for each in (peak, other))
    return (
        f"The tracks may have another explanation, in which {list(problem.priors)[furthest]} is "
        f"about {there:.3g} and not {here:.3g}. The quick fit cannot weigh the two, and its "
        "intervals are those of the first alone. The exact sampler can."
    )
