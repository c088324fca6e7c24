"""What a sweep varies and what it does with each run: the `[sweep]` table of a scenario."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from herdsim.core.output import plain
from herdsim.core.settings import Settings, dotted, parse_value
from herdsim.errors import InputError

MAX_POINTS = 100_000
MAX_RUNS = 1_000_000

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})(\s*:\s*log)?", re.IGNORECASE)


class Range(NamedTuple):
    """The values between two ends, spread evenly or evenly in their logarithm."""

    low: float
    high: float
    log: bool


class SweepSettings(Settings):
    """The design of a sweep.

    Attributes:
        vary: For each scenario key a list of values, or a range such as "0.5..3" or "0.1..10:log".
        samples: The size of the Latin hypercube over the ranges. Lists are crossed with it.
        replicates: Runs at each point.
        analyse: Whether to analyse each run as if it were field data.
        control: The values that some of the listed keys have in the control.
        fit: How the fit differs from the model that made the data, and its `max_minutes`.
    """

    vary: dict[str, tuple[Any, ...] | str] = Field(default_factory=dict)
    samples: Annotated[int, Field(ge=1, le=MAX_POINTS)] | None = None
    replicates: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 10
    analyse: bool = False
    control: dict[str, Any] = Field(default_factory=dict)
    fit: dict[str, Any] = Field(default_factory=dict)

    @field_validator("vary", mode="before")
    @classmethod
    def _read_values(cls, vary: Any) -> Any:
        if not isinstance(vary, Mapping):
            return vary
        return {key: _values(key, given) for key, given in dotted(vary).items()}

    @field_validator("control", mode="before")
    @classmethod
    def _read_control(cls, control: Any) -> Any:
        return dotted(control) if isinstance(control, Mapping) else control

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "model" in self.vary:
            raise ValueError("A sweep has one model. Run a sweep for each.")
        if self.ranges and not self.samples:
            raise ValueError(
                f"{next(iter(self.ranges))} has a range, so give --samples, the number of points "
                "to draw. For a grid, list the values: 1,2,3."
            )
        if self.samples and not self.ranges:
            raise ValueError("--samples needs a range to draw from, as in --vary alpha=0.5..3.")
        if self.fit and not self.analyse:
            raise ValueError("Settings for the fit need --analyse.")
        for key, value in self.control.items():
            if spelling(value) not in map(spelling, self.lists.get(key, ())):
                raise ValueError(
                    f"The control has {key}={value}, so list that among the values that {key} is "
                    f"varied over: --vary {key}=A,B,..."
                )
        return self

    @property
    def ranges(self) -> dict[str, Range]:
        """The keys that have a range."""
        return {key: _range(key, text) for key, text in self.vary.items() if isinstance(text, str)}

    @property
    def lists(self) -> dict[str, tuple[Any, ...]]:
        """The keys that have a list."""
        return {key: values for key, values in self.vary.items() if isinstance(values, tuple)}


def parse_vary(texts: Iterable[str]) -> dict[str, str]:
    """The keys and values of "KEY=A,B,..." and "KEY=LOW..HIGH"."""
    vary: dict[str, str] = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if not (key and values):
            raise InputError(f"Write --vary as KEY=A,B,... or KEY=LOW..HIGH, not {text!r}.")
        if key in vary:
            raise InputError(f"{key} is varied twice. Give all its values at once: {key}=A,B,...")
        vary[key] = values
    return vary


def spelling(value: Any) -> str:
    """One text for all the ways to write a value: 1 and 1.0, M1 and m1."""
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return json.dumps(value + 0.0 if number else value, sort_keys=True).lower()


def _values(key: str, given: Any) -> tuple[Any, ...] | str:
    if isinstance(given, str):
        if _RANGE.fullmatch(given.strip()):
            _range(key, given.strip())
            return given.strip()
        listed = parse_value(
            given if given.count("[") == 1 == given.find("[") + 1 else f"[{given}]"
        )
        if not isinstance(listed, list):
            listed = [
                _value(part.strip()) for part in given.strip("[] ").split(",") if part.strip()
            ]
        given = listed
    values = plain(list(given) if isinstance(given, Iterable) else [given])
    if not values:
        raise ValueError(f"{key} has no values.")
    for text, count in Counter(map(spelling, values)).items():
        if count > 1:
            raise ValueError(
                f"{key} lists {text} more than once. Commas part the values, so write a half as "
                "0.5. For more runs of a value, raise --replicates."
            )
    return tuple(values)


def _value(text: str) -> Any:
    value = parse_value(text.lower() if text.lower() in ("true", "false") else text)
    with suppress(ValueError):
        return float(value) if isinstance(value, str) else value  # TOML has no .5
    return value


def _range(key: str, text: str) -> Range:
    ((low, high, log),) = _RANGE.findall(text)
    span = Range(float(low), float(high), bool(log))
    if not -math.inf < span.low < span.high < math.inf or (span.log and span.low <= 0):
        raise ValueError(f"{key}={text} must run from low to high, and with :log from above 0.")
    return span
