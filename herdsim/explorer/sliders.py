"""The sliders and menus, and the values that each can take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from herdsim.core.scenario import Scenario
from herdsim.runs.own_code import is_built_in
from herdsim.viz.svg import round_up

_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
_MOST_STEPS = 100
_ROOM = 4  # A range grows to leave this factor on either side of the scenario's own value.


@dataclass(frozen=True)
class Slider:
    """A slider for one scenario key.

    Attributes:
        group: The heading that it stands under.
        key: The scenario key.
        label: What it does, in plain words.
        unit: "{}" stands for the unit of length.
        low: Its lowest value but 0.
        high: Its highest value.
        step: The gap between values. Without it they are round numbers on a log scale.
        zero: Whether a log scale starts with 0.
        values: If given, these are its values.
    """

    group: str
    key: str
    label: str
    unit: str
    low: float
    high: float
    step: float | None = None
    zero: bool = False
    values: tuple[float, ...] = ()

    def stops(self, own: float) -> list[float]:
        """The values that it can take, in a scenario whose own value is `own`."""
        if self.values:
            return sorted({*self.values, own})
        if self.step:
            count = round((self.high - self.low) / self.step) + 1
            return sorted({round(self.low + self.step * i, 6) for i in range(count)} | {own})
        low, high = self.low, self.high
        if own:
            low, high = min(low, own / _ROOM), max(high, own * _ROOM)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        rounded = (float(f"{digits}e{power}") for power in powers for digits in _ROUND)
        values = {value for value in rounded if low <= value <= high} | {own}
        return sorted(values | {0} if self.zero else values)


COLLAR_SLIDERS = (
    Slider("Collars", "fix_interval", "Time between fixes", "h", 0.1, 12),
    Slider("Collars", "location_error", "Error of a fix", "{}", 0.1, 10, zero=True),
    Slider("Collars", "miss_chance", "Chance of a miss", "", 0, 0.9, step=0.05),
)


@dataclass(frozen=True)
class Menu:
    """A choice among a few values of one scenario key, each with its text."""

    key: str
    label: str
    texts: Mapping[Any, str]


def own_controls(scenario: Scenario) -> tuple[list[Slider], list[Menu]]:
    """Controls for the keys that a user's own class declares, from their labels and ranges."""
    kind = type(scenario)
    inherited = next(each for each in kind.__mro__ if is_built_in(each))
    sliders, menus = [], []
    for key, field in kind.model_fields.items():
        if key in inherited.model_fields or key == "duration":  # type: ignore[attr-defined]
            continue
        value, label = getattr(scenario, key), field.title or key.replace("_", " ").capitalize()
        if isinstance(value, bool):
            menus.append(Menu(key, label, {True: "yes", False: "no"}))
        elif get_origin(field.annotation) is Literal:
            menus.append(Menu(key, label, {each: str(each) for each in get_args(field.annotation)}))
        elif isinstance(value, int | float):
            stops = _stops(value, field.metadata, kind.is_whole(key))
            unit = kind.note(key, "unit") or ""
            sliders.append(Slider("Model", key, label, unit, stops[0], stops[-1], values=stops))
    return sliders, menus


def _stops(value: float, limits: list[Any], whole: bool) -> tuple[float, ...]:
    """Even steps across a modest range, and else round numbers about the value. All are allowed."""

    def limit(name: str, otherwise: float) -> float:
        return next((getattr(each, name) for each in limits if hasattr(each, name)), otherwise)

    above, below = limit("gt", -math.inf), limit("lt", math.inf)
    low, high = limit("ge", above), limit("le", below)
    size = abs(value) or 1.0
    if high - low <= _MOST_STEPS * size:
        step = round_up((high - low) / _MOST_STEPS)
        stops = [round(step * n, 12) for n in range(math.floor(low / step), math.ceil(high / step))]
        stops += [low, high]
    else:
        stops = Slider("", "", "", "", size / 20, size * 20, zero=True).stops(0)
        stops += [-stop for stop in stops if value < 0 or -math.inf < low < 0]
    if whole:
        stops = [round(stop) for stop in stops]
    allowed = (stop for stop in stops if low <= stop <= high and above < stop < below)
    return tuple(sorted({value, *allowed}))
