"""Log-linear switching rates.

For animal i at time t, and likewise for lambda21,

    log lambda12(i, t) = log lambda12 + sum over c of effects["lambda12_" + c] * z_c(i, t)

A covariate z_c is the cosine or sine of the time of day, a number for each animal, or a step
function of time. These rates hold while the herd travels. Its rest slows them by `rest_pace`.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping
from itertools import pairwise
from typing import Self

from pydantic import model_validator

from herdsim.core.settings import Settings
from herdsim.errors import InputError

RATES = ("lambda12", "lambda21")
DAY_COVARIATES = ("day_cos", "day_sin")

_LARGEST_EXPONENT = 300.0  # Two such factors can be multiplied without overflow.


class StepFunction(Settings):
    """A covariate of time. Each value holds until the next time, and the first also before it."""

    times: tuple[float, ...]
    values: tuple[float, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.times or len(self.times) != len(self.values):
            raise ValueError("times and values need the same length, of at least one.")
        if any(later <= earlier for earlier, later in pairwise(self.times)):
            raise ValueError("times must increase.")
        return self

    def at(self, time: float) -> float:
        """The value at a time."""
        return self.values[max(bisect_right(self.times, time) - 1, 0)]


class TimeFactor:
    """What the time of day and the covariates of time multiply one rate by.

    Args:
        rate: "lambda12" or "lambda21".
        effects: Coefficients, named RATE_COVARIATE.
        covariates: The step functions, by name.
        start_hour: The local hour at time 0.

    Attributes:
        varies: False if the factor is always 1.
        bound: The factor never exceeds this.
    """

    def __init__(
        self,
        rate: str,
        effects: Mapping[str, float],
        covariates: Mapping[str, StepFunction],
        start_hour: float,
    ) -> None:
        self._start_hour = start_hour
        self._cos, self._sin = (effects.get(f"{rate}_{name}", 0.0) for name in DAY_COVARIATES)
        self._steps = [
            (effect, step)
            for name, step in covariates.items()
            if (effect := effects.get(f"{rate}_{name}"))
        ]
        self.varies = bool(self._cos or self._sin or self._steps)
        peaks = (max(effect * value for value in step.values) for effect, step in self._steps)
        self.bound = rate_factor(math.hypot(self._cos, self._sin) + sum(peaks))

    def at(self, time: float) -> float:
        """The factor at a time."""
        angle = math.tau * ((self._start_hour + time) % 24) / 24
        daily = self._cos * math.cos(angle) + self._sin * math.sin(angle)
        return math.exp(daily + sum(effect * step.at(time) for effect, step in self._steps))


def animal_factor(rate: str, effects: Mapping[str, float], values: Mapping[str, float]) -> float:
    """What an animal's own covariates multiply one rate by."""
    return rate_factor(
        sum(effects.get(f"{rate}_{name}", 0.0) * value for name, value in values.items())
    )


def stationary_share(rate_in: float, rate_out: float) -> float:
    """The long-run share of time that a two-state chain spends in a state; 0 if never entered."""
    return rate_in / (rate_in + rate_out) if rate_in else 0.0


def rate_factor(exponent: float) -> float:
    """The exponential of a sum of effects, which is refused if it could overflow."""
    if not exponent <= _LARGEST_EXPONENT:
        raise InputError(
            f"The effects would multiply a rate by exp({exponent:.3g}). Lower them, or centre and "
            "scale the covariates."
        )
    return math.exp(exponent)
