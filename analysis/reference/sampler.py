"""The paper's Markov chain: redraw all paths in a window, and filter all the data each time.

It departs from the paper where that is wrong. An independent animal's variance grows with time. The
priors are proper. The uniformization rate follows the current switching rates, so no bound cuts off
their posterior. Rates are constant, and the herd's rest, if any, is redrawn like one more animal.
"""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from analysis.reference.likelihood import filtered_log_likelihood
from analysis.reference.motion import Data, Path

RATES = ("lambda12", "lambda21", "rest_start", "rest_end")
WIDEST = 3  # The most intervals between fix times that one window spans


class Prior(Protocol):
    """A "lognormal" prior by its median and log sd, or a "normal" one by its mean and sd."""

    @property
    def family(self) -> str: ...
    @property
    def centre(self) -> float: ...
    @property
    def sd(self) -> float: ...


class Sample(NamedTuple):
    """One chain after its warm-up."""

    draws: dict[str, np.ndarray]
    independent: np.ndarray  # (iterations, followers, times with a fix)


def leaving_rates(values: Mapping[str, float], followers: int) -> np.ndarray:
    """Each path's rates of leaving states 0 and 1. Without rates, a path stays in state 0."""
    pairs = [RATES[:2]] * followers + [RATES[2:]]
    return np.array([[values.get(leave, 0.0), values.get(back, 1.0)] for leave, back in pairs])


def redraw(
    rng: np.random.Generator,
    rates: np.ndarray,
    states: list[int] | None,
    start: float,
    end: float,
) -> list[Path]:
    """All paths over a window, by uniformization, from these states or from stationary ones."""
    if states is None:
        states = [int(rng.random() < leave / (leave + back)) for leave, back in rates]
    bound = rates[rates[:, 0] > 0].max(initial=0)
    switches: list[list[float]] = [[] for _ in rates]
    for time in np.sort(rng.uniform(start, end, rng.poisson(len(rates) * bound * (end - start)))):
        who = rng.integers(len(rates))
        if rng.random() * bound < rates[who, (states[who] + len(switches[who])) % 2]:
            switches[who].append(time)
    return [Path(state, tuple(own)) for state, own in zip(states, switches, strict=True)]


def log_paths(rates: np.ndarray, paths: list[Path], start: float, end: float) -> float:
    """The log density of paths that start in their stationary law."""
    total = 0.0
    for own, path in zip(rates, paths, strict=True):
        total += math.log(own[1 - path.first] / own.sum())
        for count, (since, until) in enumerate(pairwise([start, *path.times, end])):
            rate = own[(path.first + count) % 2]
            total += (math.log(rate) if count < len(path.times) else 0) - rate * (until - since)
    return total


class Chain:
    """The sampler's state and its two moves. Paths cover the whole study, for every animal."""

    def __init__(
        self, data: Data, priors: Mapping[str, Prior], fixed: Mapping[str, float], seed: int
    ) -> None:
        self.data, self.priors, self.rng = data, priors, np.random.default_rng(seed)
        self.times = sorted(data.fixes)
        self.values = {**fixed, **{name: prior.centre for name, prior in priors.items()}}
        self.steps = {name: prior.sd / 2 for name, prior in priors.items()}
        self.paths = [Path()] * (len(data.followers) + 1)
        self.log_likelihood = filtered_log_likelihood(data, self.values, self.paths)

    def move_paths(self) -> None:
        """Propose a window from the prior. It must end in the old states, unless the study ends."""
        width = int(self.rng.integers(1, WIDEST + 1))
        low = int(self.rng.integers(1 - width, len(self.times) - 1))
        high = min(low + width, len(self.times) - 1)
        start, end = self.times[max(low, 0)], self.times[high]
        states = [path.at(start) for path in self.paths] if low > 0 else None
        rates = leaving_rates(self.values, len(self.data.followers))
        paths = []
        for old, new in zip(self.paths, redraw(self.rng, rates, states, start, end), strict=True):
            if end < self.times[-1] and new.at(end) != old.at(end):
                return
            kept = [time for time in old.times if not start < time < end]
            paths.append(
                Path(old.first if states else new.first, tuple(sorted([*kept, *new.times])))
            )
        proposed = filtered_log_likelihood(self.data, self.values, paths)
        if self._accepts(proposed - self.log_likelihood):
            self.paths, self.log_likelihood = paths, proposed

    def move_parameter(self, name: str, tuning: float) -> None:
        """A random-walk step, in the log of a positive parameter. `tuning` adapts its size."""
        prior, old = self.priors[name], self.values[name]
        step = self.steps[name] * self.rng.standard_normal()
        logged = prior.family == "lognormal"
        off_centre = math.log(old / prior.centre) if logged else old - prior.centre
        ratio = (off_centre**2 - (off_centre + step) ** 2) / (2 * prior.sd**2)
        values = self.values | {name: old * math.exp(step) if logged else old + step}
        proposed = self.log_likelihood
        if name in RATES:
            ratio += self._log_paths(values) - self._log_paths(self.values)
        elif values.get("rest_pace", 1) > 1:
            ratio = -math.inf
        else:
            proposed = filtered_log_likelihood(self.data, values, self.paths)
        accepted = self._accepts(ratio + proposed - self.log_likelihood)
        if accepted:
            self.values, self.log_likelihood = values, proposed
        self.steps[name] *= math.exp(tuning * (accepted - 0.44))

    def _log_paths(self, values: Mapping[str, float]) -> float:
        rates = leaving_rates(values, len(self.data.followers))
        return log_paths(rates, self.paths, self.times[0], self.times[-1])

    def _accepts(self, log_ratio: float) -> bool:
        return bool(log_ratio > -self.rng.standard_exponential())


def sample(
    data: Data,
    priors: Mapping[str, Prior],
    *,
    iterations: int,
    warm_up: int,
    seed: int,
    fixed: Mapping[str, float] | None = None,
) -> Sample:
    """Run one chain. An iteration moves one window, each rate and one parameter of motion.

    Args:
        data: The fixes.
        priors: The prior of each free parameter. Those that are named set the model.
        iterations: How many to keep.
        warm_up: How many to make first, tuning the steps.
        seed: The seed.
        fixed: Parameters that are known, such as `location_error`.
    """
    chain = Chain(data, priors, fixed or {}, seed)
    rates = [name for name in priors if name in RATES]
    motion = [name for name in priors if name not in RATES]
    kept, independent = [], np.zeros((iterations, len(data.followers), len(chain.times)), bool)
    for iteration in range(warm_up + iterations):
        if set(RATES) & set(chain.values):
            chain.move_paths()
        for name in [*rates, motion[iteration % len(motion)]]:
            chain.move_parameter(name, 0.1 if iteration < warm_up else 0.0)
        if iteration >= warm_up:
            kept.append([chain.values[name] for name in priors])
            for row, path in zip(independent[iteration - warm_up], chain.paths, strict=False):
                row[:] = (path.first + np.searchsorted(path.times, chain.times)) % 2
    return Sample(dict(zip(priors, np.transpose(kept), strict=True)), independent)
