"""The posterior as a mixture of runs, each confined to its own region. Usually there is one.

A region's weight is its marginal likelihood, which a particle filter estimates again and again,
until its error matters no more than that of the draws.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from herdsim.inference.diagnostics import MIN_ESS, diagnose, shortfall
from herdsim.inference.kernel.tally import WEIGHT
from herdsim.inference.modes import weigh
from herdsim.inference.problem import Problem
from herdsim.inference.regions import weigh_region
from herdsim.inference.run import CHAINS, Run

_EFFORT = 0.3
_FEWEST_TURNS = 20  # In each half chain, so that rough weights still leave no region out
_READY = 5  # Regions are weighed only once their draws are within this factor of enough.
_MINOR = 0.1  # Below this weight, a region needs draws in proportion.


class Mixture:
    """Runs, and their weights."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        totals, errors = np.array([_pooled(run) for run in runs]).T
        self.weights = softmax(totals)
        slopes = np.diag(self.weights) - np.outer(self.weights, self.weights)
        self.errors = np.sqrt(slopes**2 @ errors**2)
        self._costs = (slopes**2).sum(axis=0) * errors**2
        binomial = self.weights * (1 - self.weights)
        # The number of independent draws that would give the weights as well.
        self._worth = float(np.min((binomial + 1e-9) / (self.errors**2 + 1e-18)))

    @property
    def weights_shortfall(self) -> float:
        """About how many times more work the weights need."""
        if any(len(run.evidence) == 1 for run in self.runs):
            return math.inf
        return 1.25 * MIN_ESS / self._worth

    @property
    def roughest(self) -> int:
        """The run whose next estimate of its marginal likelihood would do the weights most good."""
        counts = np.array([len(run.evidence) for run in self.runs])
        return int(counts.argmin() if counts.min() == 1 else (self._costs / counts).argmax())

    @property
    def _needs(self) -> np.ndarray:
        shares = np.clip(self.weights / _MINOR, 1e-9, 1)
        return np.array([run.shortfall for run in self.runs]) * shares

    @property
    def neediest(self) -> int | None:
        """The run that is furthest from convergence, or None if the weights are further."""
        needs = self._needs
        if np.isinf(needs).any():
            return min(np.flatnonzero(np.isinf(needs)).tolist(), key=lambda n: self.runs[n].done)
        return int(needs.argmax()) if needs.max() >= min(self.weights_shortfall, _READY) else None

    @property
    def converged(self) -> bool:
        """Whether each run, the weights and the mixed draws are all good enough."""
        if max(self._needs.max(), self.weights_shortfall) > 1:
            return False
        return shortfall(*diagnose(self.draws[: len(self.runs[0].chains[0].free)])) <= 1

    @cached_property
    def draws(self) -> np.ndarray:
        """As `Run.draws`. Regions take long turns, so that the ESS shows the weights' error."""
        draws = self.runs[int(self.weights.argmax())].draws
        length, rng = draws.shape[2], np.random.default_rng(self.runs[0].seed)
        turns = int(min(max(self._worth / (2 * CHAINS), _FEWEST_TURNS), length / 2 + 1))
        levels = rng.permuted(np.arange(turns) + rng.random((2 * CHAINS, 1)), axis=1) / turns
        regions = np.searchsorted(np.cumsum(self.weights)[:-1], levels).reshape(CHAINS, -1)
        regions = regions[:, np.arange(length) * 2 * turns // length]
        for number, run in enumerate(self.runs):
            own = run.draws
            spread = own[:, :, np.arange(length) * own.shape[2] // length]
            draws = np.where(regions == number, spread, draws)
        return draws

    @property
    def means(self) -> np.ndarray:
        """The posterior mean of each of the chains' sums."""
        means = [[c.sums / c.sums[:, [WEIGHT]] for c in run.chains] for run in self.runs]
        return np.average(np.mean(means, axis=1), axis=0, weights=self.weights)

    def notes(self, problem: Problem) -> list[str]:
        """What the user should know of the modes."""
        notes = [note for run in self.runs for note in run.undecided]
        if len(self.runs) == 1:
            return notes
        names, logged, parts = list(problem.priors), problem.coordinates.logged, []
        for run, weight, error in zip(self.runs, self.weights, self.errors, strict=True):
            where = " and ".join(
                f"{names[i]} {'below' if below else 'above'} "
                f"{math.exp(value) if logged[i] else value:.3g}"
                for i, below, value in run.cuts
            )
            parts.append(f"{100 * weight:.3g}% (Monte Carlo error {100 * error:.2g}%) has {where}")
        return [
            *notes,
            "The tracks have more than one explanation. Each was sampled apart, and the results "
            f"mix them by their posterior probability: {'; '.join(parts)}.",
        ]


def reweigh(
    problem: Problem, runs: list[Run], pool: Executor, pause: Callable[[], None]
) -> list[Run]:
    """The runs, with one more estimate of the marginal likelihood that most needs it."""
    number = Mixture(runs).roughest
    run, region = runs[number], problem.within(runs[number].cuts)
    seed = [run.seed, len(run.evidence)]
    found = weigh_region(region, run, seed, pool, pause)
    if found is None:
        plain = weigh(region, run.free_draws, seed, max(run.effort, _EFFORT), pause)
        found = plain.total, plain.doubt
    return [*runs[:number], replace(run, evidence=[*run.evidence, found]), *runs[number + 1 :]]


def _pooled(run: Run) -> tuple[float, float]:
    """The log of the estimates' mean, and its error. The first, from warm-up, is only a stopgap."""
    totals, errors = np.array(run.evidence[1:] or run.evidence or [(0.0, 0.0)]).T
    shares = softmax(totals)
    error = max(np.linalg.norm(shares * errors), np.linalg.norm(shares - shares.mean()))
    return float(logsumexp(totals) - math.log(len(totals))), float(error)
