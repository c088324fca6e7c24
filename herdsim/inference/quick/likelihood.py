"""The quick filter's likelihood, as a function of the free coordinates."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import product

import numpy as np

from herdsim.dynamics.rates import stationary_share
from herdsim.inference.kernel import layout
from herdsim.inference.problem import Problem
from herdsim.inference.quick.filtering import Merges, Tape, Values, run_filter
from herdsim.inference.quick.fixes import KINDS
from herdsim.inference.quick.paths import TABLE_RATIO
from herdsim.inference.quick.rest import CLASSES, rest_classes
from herdsim.inference.quick.schedule import BRIEF, Schedule, split_into_groups

HYPOTHESES, WITH_REST = 8, 20


class Likelihood:
    """Of one problem, whose animals are filtered in groups.

    Attributes:
        groups: Their schedules.
        hours: The time of each log density that it gives, group after group.
    """

    def __init__(self, problem: Problem, pool: Executor) -> None:
        self.problem = problem
        self.groups = split_into_groups(problem)
        self.hours = np.concatenate([group.times[group.moment] for group in self.groups])
        self.size = WITH_REST if problem.model.rest else HYPOTHESES
        self._pool = pool
        self._covariates = [_mean_covariates(problem, group) for group in self.groups]

    def record(self, free: np.ndarray) -> tuple[np.ndarray, list[Merges]]:
        """Each fix's log density, and the merges that the filter chose."""
        merges = [self.blank_merges(group) for group in self.groups]
        numbers = range(len(self.groups))
        found = self._pool.map(lambda n: self.run(n, free, merges[n], replay=False), numbers)
        return np.concatenate(list(found)), merges

    def replay(self, points: np.ndarray, merges: list[Merges]) -> np.ndarray:
        """The same at each of some points, under merges that were chosen near them."""
        jobs = product(points, range(len(self.groups)))
        found = self._pool.map(lambda job: self.run(job[1], job[0], merges[job[1]], True), jobs)
        return np.concatenate(list(found)).reshape(len(points), -1)

    def total(self, points: Sequence[np.ndarray], merges: list[Merges]) -> np.ndarray:
        """The sum of those at each point."""
        jobs = product(points, range(len(self.groups)))
        found = self._pool.map(
            lambda job: self.run(job[1], job[0], merges[job[1]], True).sum(), jobs
        )
        return np.reshape(list(found), (len(points), -1)).sum(axis=1)

    def blank_merges(self, group: Schedule) -> Merges:
        """Room for one group's merges."""
        moments = len(group.times) if self.problem.model.rest else 0
        shapes = (len(group.rows), self.size * KINDS), (moments, self.size * CLASSES)
        return Merges(*(np.full(shape, -1, np.int8) for shape in shapes))

    def blank_tape(self, group: Schedule, kept: bool = True) -> Tape:
        """Room for what smoothing needs of one group."""
        fixes, moments = len(group.rows) * kept, len(group.times) * kept
        return Tape(
            np.zeros((fixes, self.size * KINDS, 2), np.float32),
            np.zeros((moments * bool(self.problem.model.rest), self.size * CLASSES, 2), np.float32),
            np.zeros((fixes, 2, 2, 3)),
            np.zeros((moments, 4), complex),
            np.zeros((moments, 4, 4)),
            np.zeros(1),
        )

    def run(
        self, number: int, free: np.ndarray, merges: Merges, replay: bool, tape: Tape | None = None
    ) -> np.ndarray:
        """Filter one group."""
        group = self.groups[number]
        tape = tape or self.blank_tape(group, kept=False)
        return run_filter(group, self._values(number, free), self.size, merges, replay, tape)

    def _values(self, number: int, free: np.ndarray) -> Values:
        problem, group, study = self.problem, self.groups[number], self.problem.study
        theta = problem.coordinates.fixed.copy()
        theta[problem.coordinates.position] = problem.natural(free)
        effects = theta[layout.EFFECTS :].reshape(-1, 2)
        rates = theta[[layout.LAMBDA12, layout.LAMBDA21]] * np.exp(
            self._covariates[number] @ effects
        )
        pace, start, end = theta[[layout.PACE, layout.REST_START, layout.REST_END]]
        paces, chances = np.empty((0, CLASSES)), np.empty((0, CLASSES, 2, 2))
        if problem.model.rest:
            paces, chances = rest_classes(group.gaps, start, end, pace)
            brief = group.gaps < BRIEF * study.interval
            for state in range(2):
                chances[brief, state, state] = chances[brief, :, state].sum(axis=1)
            chances[brief, 2:] = 0
        spans = np.array([pace * group.gaps.min(), np.ptp(group.times) + study.interval])
        shortest, longest = np.log(spans / study.interval) / math.log(TABLE_RATIO)
        sds = theta[[layout.SIGMA, layout.SIGMA_BM, layout.RHO]]
        return Values(
            alpha=theta[layout.ALPHA],
            beta=theta[layout.BETA],
            home=complex(theta[layout.HOME_X], theta[layout.HOME_Y]) - study.centre,
            variances=tuple(sds**2),
            error=theta[layout.ERROR] ** 2 + study.floor**2,
            leader_start=float(study.leader_sd) ** 2,
            usual_rates=tuple(rates.mean(axis=0)),
            rates=rates,
            resting=stationary_share(start, end) if problem.model.rest else 0.0,
            paces=paces,
            chances=chances,
            shortest=math.floor(shortest) - 1,
            tables=math.ceil(longest - shortest) + 4,
        )


def _mean_covariates(problem: Problem, group: Schedule) -> np.ndarray:
    """Each covariate's mean over the step to each fix. At a first fix, it is the value then."""
    covariates, end = problem.covariates, group.times[group.moment]
    start = np.where(group.before < 0, end - 1e-6 * group.interval, end[group.before])
    columns = []
    if covariates.daily:
        middle = (start + end) / 2
        piece = (covariates.breaks.searchsorted(middle, "right") - 1).clip(0)
        day = np.exp(1j * (covariates.phase[piece] + math.tau * middle / 24))
        day *= np.sinc((end - start) / 24)
        columns += [day.real, day.imag]
    whose = problem.study.fixes["slot"][group.rows] - layout.ANIMALS
    columns += list(covariates.of_animal[whose.clip(0)].T)
    edges = np.append(covariates.breaks, group.times[-1] + group.interval)
    edges[0] -= group.interval
    for values in covariates.of_time.T:
        integral = np.append(0, np.cumsum(values * np.diff(edges)))
        columns.append(np.diff(np.interp([start, end], edges, integral), axis=0)[0] / (end - start))
    return np.array(columns).reshape(-1, len(end)).T
