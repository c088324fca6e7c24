"""A warning, before any work is done, for a fit that cannot finish in good time."""

import math

from herdsim.inference.chain import regrowth
from herdsim.inference.problem import Problem
from herdsim.inference.run import CHAINS

_ITERATIONS = 20_000  # Of each chain, as field data need
_PARTICLE = 0.3  # Microseconds for each one that regrows the paths to a fix


def _minutes(animals: int, fixes: float, workers: int, particles: int) -> float:
    """By the cost of an iteration on a present-day core, from analysis/sampler_scaling.py."""
    microseconds = fixes * (5 + animals**2 / 800 + _PARTICLE * particles)
    return 1e-6 * microseconds * _ITERATIONS * CHAINS / workers / 60


def warn_of_size(problem: Problem, max_minutes: float, workers: int) -> str | None:
    """What to select instead, if the fit is likely to need far more time than it is given."""
    tracks = problem.tracks
    animals, fixes = len(tracks.ids), len(tracks.table)
    minutes = _minutes(animals, fixes, workers, regrowth(problem))
    if minutes < 2 * max(max_minutes, 30):
        return None
    allowed, few = max(max_minutes, 30), min(animals, 20)
    share = min(1.0, allowed / _minutes(few, fixes * few / animals, workers, regrowth(problem)))
    start, end = problem.study.start[-1], problem.study.end[-1]
    every = problem.study.interval / share
    spacing = f"{math.ceil(every)}h" if every > 1 else f"{math.ceil(every * 3600)}s"
    advice = [f"{few} of the animals (--animals)"] if few < animals else []
    if share < 1:
        advice.append(
            f"about {share * (end - start):,.3g} hours of the {end - start:,.0f} (--start, --end), "
            f"or fewer fixes (--every {spacing})"
        )
    time = f"{minutes / 1440:,.0f} days" if minutes > 2880 else f"{minutes / 60:.0f} hours"
    return (
        f"A fit of {animals} animals with {fixes:,} fixes is likely to need about {time} here. To "
        f"finish in about {allowed:.0f} minutes, select {' and '.join(advice)}. "
        "`herdsim inspect` proposes groups and windows. --method quick can fit them all, roughly."
    )
