"""The quick fit's tables of states, rest and the leader, put together from its groups."""

from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from herdsim.dynamics.rates import stationary_share
from herdsim.inference.quick.likelihood import Likelihood
from herdsim.inference.quick.peak import bounded
from herdsim.inference.quick.smoothing import smooth_leader, smooth_states
from herdsim.inference.result import describe

_MOST_PAIRS = 10  # Of draws to average over. A long study, whose draws are all alike, gets fewer.
_FIXES = 10_000


class Tables(NamedTuple):
    """As in a `Fit`."""

    states: pd.DataFrame
    leader: pd.DataFrame
    rest: pd.DataFrame | None
    strays: pd.DataFrame


def smoothed_tables(
    likelihood: Likelihood, draws: np.ndarray, rng: np.random.Generator, pool: Executor
) -> Tables:
    """Averaged over a few of the draws, each with its mirror image about their centre."""
    problem, study = likelihood.problem, likelihood.problem.study
    fixes = problem.tracks.table
    few = draws[: int(np.clip(_FIXES // len(fixes), 1, _MOST_PAIRS))]
    few = np.unique([*few, *bounded(likelihood, 2 * draws.mean(axis=0) - few)], axis=0)

    apart = np.zeros(len(fixes))
    hours_apart = np.zeros((len(problem.ids), 2))
    by_group = []
    for number, group in enumerate(likelihood.groups):
        passes = pool.map(partial(_smooth, likelihood, number), few)
        states, resting, hours, means, variances = map(np.array, zip(*passes, strict=True))
        apart[group.rows] = states.mean(axis=0)
        hours_apart[group.members] = hours.mean(axis=0)
        variance = variances.mean(axis=0).clip(0) + means.var(axis=0) / 2 + study.floor**2 / 100
        place = study.centre + means.mean(axis=0)
        columns = {
            "x": place.real,
            "y": place.imag,
            "p_rest": resting.mean(0),
            "variance": variance,
        }
        by_group.append(pd.DataFrame(columns, pd.Index(group.times, name="hours")))

    herd = _pooled(pd.concat(by_group))
    values = dict(zip(problem.priors, np.median(problem.natural(draws), axis=0), strict=True))
    # For an animal with one fix
    usual = stationary_share(values.get("lambda12", 0.0), values.get("lambda21", 0.0))
    table = fixes[["id", "hours"]].assign(p_independent=np.nan_to_num(apart, nan=usual))
    shares = _shares(hours_apart, (study.end - study.start)[:-1], usual, len(draws), rng)
    return Tables(
        states=table[table["id"].isin(problem.ids)].reset_index(drop=True),
        leader=herd[["hours", "x", "y", "sd"]],
        rest=herd[["hours", "p_rest"]] if problem.model.rest else None,
        strays=pd.DataFrame({"id": problem.ids}).join(shares),
    )


def _smooth(likelihood: Likelihood, number: int, free: np.ndarray) -> tuple[np.ndarray, ...]:
    group = likelihood.groups[number]
    merges = likelihood.blank_merges(group)
    tape = likelihood.blank_tape(group)
    likelihood.run(number, free, merges, False, tape)
    return *smooth_states(group, merges, tape), *smooth_leader(group, tape)


def _pooled(groups: pd.DataFrame) -> pd.DataFrame:
    """Means by precision. Groups share much of their error, so pooling narrows no sd."""
    precision = 1 / groups.pop("variance")
    herd = groups.mul(precision, axis=0).groupby("hours").sum()
    herd = herd.div(precision.groupby("hours").sum(), axis=0)
    sd = precision.groupby("hours").mean() ** -0.5
    return herd.assign(sd=sd, p_rest=herd["p_rest"].clip(0, 1)).reset_index()


def _shares(
    hours: np.ndarray, spans: np.ndarray, usual: float, count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Each animal's share of time independent, as the beta law with its mean and variance."""
    with np.errstate(invalid="ignore"):
        mean = np.nan_to_num(hours[:, 0] / spans, nan=usual).clip(0, 1)
        variance = np.nan_to_num(hours[:, 1] / spans**2, nan=usual) - mean**2
    size = (mean * (1 - mean) / variance.clip(1e-12) - 1).clip(1e-3)
    draws = rng.beta(mean * size + 1e-12, (1 - mean) * size + 1e-12, (count, len(mean)))
    return describe((draws * (mean > 0)).T[:, None]).assign(mean=mean)
