"""Which variant of the herd model to fit, and under which priors."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from herdsim.core.settings import Settings
from herdsim.dynamics.rates import StepFunction

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"


class Prior(Settings):
    """A log-normal prior by its median and log sd, or a normal one by its mean and sd."""

    family: Literal["lognormal", "normal"]
    centre: float
    sd: Annotated[float, Field(gt=0)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.family == "lognormal" and not (1e-30 < self.centre < 1e30 and self.sd <= 10):
            raise ValueError("A log-normal prior needs a positive median and a log sd up to 10.")
        return self


class LeaderStart(Settings):
    """The normal law of the leader's position at the first fix of all."""

    x: float
    y: float
    sd: Annotated[float, Field(gt=0)]


class Model(Settings):
    """The model to fit.

    Attributes:
        switching: Whether animals leave and rejoin. If not, they always follow.
        leader: "brownian", or "ou" for a leader that is drawn to a home.
        leader_id: The animal that is the leader, if it wears a collar.
        location_error: The sd of a fix in x and in y, or "estimate". A floor is always added.
        rest: Whether the herd rests. None leaves it to the data.
        time_of_day: Whether the switching rates follow the time of day.
        animal_covariates: For each covariate of the rates, each follower's value by id.
        time_covariates: For each covariate of the rates, a step function of the tracks' hours.
        priors: Priors to use in place of those scaled from the data, as `Prior` or as text such
            as "lognormal:1,0.5".
        leader_start: By default, a wide normal around the first fixes.
    """

    switching: bool = True
    leader: Literal["brownian", "ou"] = "brownian"
    leader_id: str | None = None
    location_error: float | Literal["estimate"] = 0.0
    rest: bool | None = None
    time_of_day: bool = False
    animal_covariates: dict[str, dict[str, float]] = Field(default_factory=dict)
    time_covariates: dict[str, StepFunction] = Field(default_factory=dict)
    priors: dict[str, Prior] = Field(default_factory=dict)
    leader_start: LeaderStart | None = None

    @field_validator("location_error", mode="before")
    @classmethod
    def _read_error(cls, value: Any) -> Any:
        text = str(value).strip().lower()
        if text != "estimate" and not (re.fullmatch(_NUMBER, text) and 0 <= float(text) < 1e30):
            raise ValueError(f"Give a length of 0 or more, or the word estimate, not {value!r}.")
        return text

    @field_validator("priors", mode="before")
    @classmethod
    def _read_priors(cls, priors: Any) -> Any:
        return {name: _read_prior(prior) for name, prior in dict(priors).items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = self.covariates
        if names and not self.switching:
            raise ValueError("Without switching there are no rates for covariates to change.")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"Two covariates are called {name!r}.")
        return self

    @property
    def steady(self) -> bool:
        """Whether the rates are the same at all times."""
        return not (self.time_of_day or self.time_covariates)

    @property
    def covariates(self) -> list[str]:
        """The names of all that the rates depend on."""
        daily = ["day_cos", "day_sin"] if self.time_of_day else []
        return [*daily, *self.animal_covariates, *self.time_covariates]


def _read_prior(prior: Any) -> Any:
    if not isinstance(prior, str):
        return prior
    found = re.fullmatch(rf"\s*(lognormal|normal)\s*:{_NUMBER},{_NUMBER}", prior.lower())
    if not found:
        raise ValueError(
            f"Write a prior as lognormal:MEDIAN,LOG_SD or as normal:MEAN,SD, not {prior!r}."
        )
    return Prior.model_validate({"family": found[1], "centre": found[2], "sd": found[3]})
