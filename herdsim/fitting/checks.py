"""Whether the fitted model could have made the data.

Two kinds of check. Herds simulated from the posterior, with the study's own fix times, are measured
as the real one is. And the one-step-ahead residuals, which the model says are independent standard
normals, are tested for that. A check fails if its measure is both beyond chance and far enough out
to matter: in a large study every model is wrong by some detectable trifle.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from herdsim.errors import InputError
from herdsim.fitting.findings import MEASURES, Finding, findings
from herdsim.fitting.measures import Ruler
from herdsim.fitting.scenario import FittedHerd
from herdsim.inference.result import Fit
from herdsim.inference.scoring.residuals import one_step_residuals

CHANCE = 0.001  # For each of about ten measures, so about 1% for a whole report
LEAST_RATIO = 1.1  # Between lengths
LEAST_DIFFERENCE = 0.05  # Between correlations or shares
LEVELS = np.linspace(0.02, 0.98, 49)  # The quantiles that are drawn

_FEWEST, _MOST, _FIXES = 20, 100, 150_000  # Simulated herds, and their fixes in all
_FEWEST_RESIDUALS = 20


@dataclass(frozen=True, eq=False)
class Checks:
    """The checks of one fit.

    Attributes:
        table: `check,measure,real,expected,low,high,p,passed`, a row for each measure. Under the
            model, 95% of studies lie between `low` and `high`.
        failures: What failed, in plain words, with what is likely to mend it.
        steps: The real herd's step lengths, then each simulated one's, at `LEVELS`.
        distances: The same for distances from the herd's centre, if animals were seen together.
        residuals: `id,hours,x,y`.
        notes: What the checks did not cover.
    """

    table: pd.DataFrame
    failures: list[Finding]
    steps: np.ndarray
    distances: np.ndarray | None
    residuals: pd.DataFrame
    notes: list[str]


def check_fit(fit: Fit) -> Checks:
    """Check a fit against its own data. The fit's seed fixes the result."""
    herd, table = FittedHerd(fit), fit.tracks.table
    ruler = Ruler(fit.tracks, herd.interval)
    count = int(np.clip(_FIXES // len(table), _FEWEST, _MOST))
    seeds = np.random.default_rng([fit.seed, 2]).integers(2**32, size=count).tolist()

    notes = []
    try:
        simulated = [herd.replicate(seed) for seed in seeds]
    except InputError as error:  # Such as absurd rates in a fit that has hardly begun
        simulated = []
        notes.append(f"Herds could not be simulated from this fit. {error}")

    measures, steps, distances = [], [], []
    for places in [_places(table), *simulated]:
        measures.append(ruler.measure(places))
        steps.append(np.quantile(ruler.steps(places), LEVELS))
        if len(apart := ruler.distances(places)):
            distances.append(np.quantile(apart, LEVELS))
    grid = herd.floor * math.sqrt(12)
    columns = pd.DataFrame(measures).items() if simulated else []
    judged = [_judge(name, own.to_numpy(), grid) for name, own in columns]

    medians = {name: float(np.median(draws)) for name, draws in fit.draws.items()}
    residuals = one_step_residuals(fit.tracks, fit.model, medians, seed=fit.seed)
    results = pd.DataFrame(
        [*judged, *judge_residuals(residuals.table)],
        columns=["measure", "real", "expected", "low", "high", "p", "passed"],
    ).astype({"passed": bool})
    results.insert(0, "check", [MEASURES[name].check for name in results["measure"]])
    notes += [residuals.note] if residuals.note else []
    if absent := [
        each.title for name, each in MEASURES.items() if name not in {*results["measure"]}
    ]:
        notes.append(f"Not checked, for want of enough fixes or simulations: {'; '.join(absent)}.")
    return Checks(
        results,
        findings(results, fit.model, fit.tracks.unit, herd.interval),
        np.array(steps),
        np.array(distances) if distances else None,
        residuals.table,
        notes,
    )


def judge_residuals(residuals: pd.DataFrame) -> list[tuple]:
    """Rows of the table of checks, from the laws that independent standard normals obey."""
    scores = _places(residuals)
    earlier = _places(residuals.groupby("id")[["x", "y"]].shift())
    paired = ~np.isnan(earlier)
    if paired.sum() < _FEWEST_RESIDUALS:
        return []
    sizes = -np.expm1(-(abs(scores) ** 2) / 2)  # Uniform on (0, 1)
    turns = np.sign(scores[paired] * earlier[paired].conj()).real
    ranks = stats.zscore(stats.rankdata(sizes))
    rows = []
    for name, terms, expected, sd in [
        ("small_residuals", sizes < 0.2, 0.2, 0.4),
        ("large_residuals", sizes > 0.9, 0.1, 0.3),
        ("residual_direction", turns, 0.0, math.sqrt(0.5)),
        ("residual_spells", ranks[1:] * ranks[:-1], 0.0, 1.0),
    ]:
        real, law = terms.mean(), stats.norm(0, sd / math.sqrt(len(terms)))
        p = 2 * law.sf(abs(real - expected))
        passed = p >= CHANCE or abs(real - expected) < LEAST_DIFFERENCE
        rows.append((name, real, expected, *(expected + law.ppf([0.025, 0.975])), p, passed))
    return rows


def _places(table: pd.DataFrame) -> np.ndarray:
    return table["x"].to_numpy() + 1j * table["y"].to_numpy()


def _judge(name: str, values: np.ndarray, grid: float) -> tuple:
    """The real measure, which is the first value, against a t law fitted to the simulated ones."""
    length = MEASURES[name].length
    # Lengths are compared by ratio, and are all alike below the coordinates' resolution.
    real, *simulated = np.log(np.hypot(values, grid)) if length else values
    count, gap = len(simulated), abs(real - np.mean(simulated))
    spread = np.std(simulated, ddof=1) * math.sqrt(1 + 1 / count)
    p = 2 * stats.t.sf(gap / max(spread, 1e-12), count - 1)
    passed = (
        p >= CHANCE
        or min(simulated) <= real <= max(simulated)  # A tail may be longer than the t law's.
        or gap < (math.log(LEAST_RATIO) if length else LEAST_DIFFERENCE)
    )
    marks = np.mean(simulated) + spread * stats.t.ppf([0.5, 0.025, 0.975], count - 1)
    marks = np.sqrt((np.exp(2 * marks) - grid**2).clip(0)) if length else marks.clip(-1, 1)
    return name, values[0], *marks, p, passed
