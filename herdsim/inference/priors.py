"""Default priors. They take their scales from the data, so units change no conclusion."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from herdsim.core.settings import suggest
from herdsim.dynamics.rates import RATES
from herdsim.errors import InputError
from herdsim.inference.model import Model, Prior


class Scales(NamedTuple):
    """Rough sizes of things in the data. Lengths are per coordinate."""

    interval: float  # The usual time between an animal's fixes
    time: float  # That, or longer if fixes are so frequent that little happens between two
    step: float  # The usual step between fixes
    shortest_step: float  # The shortest step that is not zero
    repeats: bool  # Whether any step is zero
    centre: complex
    extent: float


def measure(table: pd.DataFrame) -> Scales:
    """The scales of a table of `id`, `hours` and complex `place`, in which some animal moves."""
    steps = table.groupby("id")[["hours", "place"]].diff().dropna()
    gaps, lengths = steps["hours"].to_numpy(), np.abs(steps["place"].to_numpy())
    interval = float(np.median(gaps))
    # A root mean square that a few wild fixes cannot carry away.
    scaled = lengths[lengths > 0] * np.sqrt(interval / gaps[lengths > 0])
    step = math.sqrt(np.mean(np.minimum(scaled, np.quantile(scaled, 0.95)) ** 2) / 2)
    centre = complex(table["place"].mean())
    return Scales(
        interval,
        max(interval, _reshuffling_time(table, interval) / 10),
        step,
        float(lengths[lengths > 0].min()),
        bool((lengths == 0).any()),
        centre,
        max(step, float(np.abs(table["place"] - centre).max())),
    )


def _reshuffling_time(table: pd.DataFrame, interval: float) -> float:
    """About how long two animals take to change their places relative to each other."""
    tracks = [(own["hours"].to_numpy(), own["place"].to_numpy()) for _, own in table.groupby("id")]
    apart, change = [np.empty(0)], [np.empty(0)]
    for (hours, places), other in pairwise(tracks):
        both = (other[0][0] <= hours) & (hours <= other[0][-1])
        offsets = places[both] - np.interp(hours[both], *other)
        apart.append(np.abs(offsets))
        change.append(np.abs(np.diff(offsets)))
    moved = np.concatenate(change)
    if not moved.any():
        return interval
    time = 2 * interval * (np.median(np.concatenate(apart)) / moved.mean()) ** 2
    return float(min(time, np.ptp(table["hours"].to_numpy())))


def choose_priors(model: Model, scales: Scales, spreads: dict[str, float]) -> dict[str, Prior]:
    """A prior for each free parameter of the model: the user's, or else the default.

    Args:
        model: The model.
        scales: The scales of the data.
        spreads: The standard deviation of each covariate.
    """

    def lognormal(median: float, sd: float) -> Prior:
        return Prior(family="lognormal", centre=median, sd=sd)

    def normal(mean: float, sd: float) -> Prior:
        return Prior(family="normal", centre=mean, sd=sd)

    noise, often = scales.step / math.sqrt(scales.interval), 1 / scales.time
    priors = {"alpha": lognormal(often, 1)}
    if model.leader == "ou":
        priors["beta"] = lognormal(0.05 * often, 1.5)
    priors |= {"rho": lognormal(noise, 1.5), "sigma": lognormal(noise / 3, 1.5)}
    if model.switching:
        priors["sigma_bm"] = lognormal(noise / 2, 1.25)
        priors |= {"lambda12": lognormal(0.3 * often, 1), "lambda21": lognormal(often, 1)}
    if model.leader == "ou":
        priors["home_x"] = normal(scales.centre.real, scales.extent)
        priors["home_y"] = normal(scales.centre.imag, scales.extent)
    if model.location_error == "estimate":
        priors["location_error"] = lognormal(scales.step / 20, 1.25)
    if model.rest:
        priors["rest_pace"] = lognormal(0.03, 1)
        priors["rest_start"] = lognormal(0.2 * often, 1)
        priors["rest_end"] = lognormal(0.4 * often, 1)
    for name in model.covariates:
        priors |= {f"{rate}_{name}": normal(0, 0.75 / spreads[name]) for rate in RATES}

    for name, prior in model.priors.items():
        if name not in priors:
            raise InputError(f"This model has no parameter {name!r}. {suggest(name, priors)}")
        if prior.family != priors[name].family:
            raise InputError(f"The prior of {name} must be {priors[name].family}.")
        if name == "rest_pace" and prior.centre >= 1:
            raise InputError("Rest is slower than travel: give rest_pace a median below 1.")
    return priors | model.priors
