"""The settings of a colony. scenarios/colony.toml gives the meaning and unit of each."""

from collections.abc import Callable
from datetime import date, time
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from herdsim.colony.rules import RULES, install_rule
from herdsim.core.changes import Change, Chosen
from herdsim.core.scenario import Key, Scenario
from herdsim.core.settings import suggest

MAX_BATS = 500
MAX_EVENTS = 10_000_000
_ROWS_IN_EVENT = 3  # What one costs, in rows of a herd's table
_DAWN_CANDIDATES = 10  # A bat's candidates until the last bat is home: about log(bats), rounded up.
_HOURS_A_PASS = 0.04  # For the slowest bat to go in, for each of the mean number of passes

Chance = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Variation = Annotated[float, Field(ge=0, le=3)]


# The keys that shape the wood, the bats and the calendar. All others can change during a run.
FIXED_KEYS = frozenset(
    {"start", "dusk", "dawn", "bats", "activity_cv", "tendency_cv"}
    | {"extent", "boxes", "hanging_nights", "suitable_share", "trees", "readers"}
)


class ColonyChange(Change):
    """A change to a colony.

    Attributes:
        remove_boxes: The ids of boxes to take away, or a rule that chooses them.
    """

    remove_boxes: Chosen = ()


class ColonyScenario(Scenario):
    """One season of one colony. The defaults are the built-in scenario `colony`."""

    model: Literal["colony"] = "colony"
    changes: tuple[ColonyChange, ...] = ()

    nights: int = Key(80, low=1, high=365, fixed=False)
    start: date = Field(default=date(2024, 6, 1), ge=date(1900, 1, 1), le=date(2200, 1, 1))
    dusk: float = Field(default=21.5, ge=15, lt=24)
    dawn: float = Field(default=5.0, ge=1, le=9)

    bats: int = Field(default=20, ge=2, le=MAX_BATS)
    activity_cv: Variation = 0.5
    tendency_cv: Variation = 0.7
    speed: float = Field(default=5.0, ge=0.5, le=50)

    extent: float = Field(default=800.0, ge=10, le=10_000)
    boxes: int = Field(default=24, ge=1, le=500)
    hanging_nights: int = Field(default=55, ge=0, le=365)
    suitable_share: Chance = 0.5
    trees: int = Field(default=10, ge=1, le=500)

    emerge_rate: float = Field(default=3.0, gt=0)
    search_rate: Amount = 0.6
    revisit_rate: Amount = 0.15
    return_rate: float = Field(default=4.0, ge=1)
    detection_range: Amount = 50.0
    visit_passes: float = Field(default=1.7, ge=1, le=100)
    swarm_passes: float = Field(default=2.0, ge=1, le=100)

    rule: str = "M5"
    lead_rate: Amount = 0.04
    join_chance: Chance = 0.2
    entry_delay: float = Field(default=1.0, ge=0, le=60)

    move_chance: Chance = 0.7
    split_chance: Chance = 0.02
    merge_chance: Chance = 0.2

    readers: int | Literal["all"] = "all"
    miss_chance: Chance = 0.03

    @field_validator("rule")
    @classmethod
    def _known_rule(cls, name: str) -> str:
        for known in (name, *RULES):
            if known in RULES and known.casefold() == name.casefold():
                return known
        raise ValueError(f"there is no recruitment rule {name!r}. {suggest(name, RULES)}")

    @field_validator("dusk", "dawn", mode="before")
    @classmethod
    def _hour_or_clock_time(cls, hour: object) -> object:
        if ":" not in str(hour):
            return hour
        clock = time.fromisoformat(str(hour).zfill(5))
        return clock.hour + clock.minute / 60

    @field_validator("readers", mode="before")
    @classmethod
    def _count_or_all(cls, readers: object) -> object:
        text = str(readers).strip().lower().removesuffix(".0")
        if text != "all" and not text.isdecimal():
            raise ValueError('give a whole number of boxes, or "all".')
        return text if text == "all" else int(text)

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.reader_count > self.boxes:
            raise ValueError(f"readers is {self.readers}, but there are only {self.boxes} boxes.")
        if self._most_bats() > MAX_BATS:
            raise ValueError(f"With those added, there are over {MAX_BATS} bats.")
        if self.implied_events > MAX_EVENTS:
            raise ValueError(
                f"this scenario implies about {self.implied_events:.2g} events, and the limit is "
                f"{MAX_EVENTS:,}. Lower bats, nights, the rates or the passes."
            )
        return self

    @classmethod
    def is_fixed(cls, key: str) -> bool:
        return key in FIXED_KEYS or super().is_fixed(key)

    def resized(self, key: str, value: Any) -> Self:
        if key == "boxes" and self.readers != "all":
            return self.replace(boxes=value, readers=min(self.readers, value))
        return super().resized(key, value)

    def implied_rows(self) -> float:
        return _ROWS_IN_EVENT * self.implied_events

    def registrations(self) -> dict[str, Callable[[], object]]:
        rules = {stage.rule for _, stage in self.stages()}
        return {
            f"recruitment rule {name}": partial(install_rule, name, RULES[name]) for name in rules
        }

    @property
    def hours(self) -> float:
        """From noon on the first day to noon after the last night."""
        return 24.0 * self.nights

    @property
    def reader_count(self) -> int:
        """How many boxes have a reader."""
        return self.boxes if self.readers == "all" else self.readers

    @property
    def night_length(self) -> float:
        """Hours from dusk to dawn."""
        return 24 - self.dusk + self.dawn

    @property
    def implied_events(self) -> float:
        """A generous estimate of the season's candidate switches and passes at boxes."""
        trips = self.search_rate + self.revisit_rate + self.lead_rate
        by_night = self.night_length * (self.emerge_rate + trips * (1 + self.visit_passes))
        homeward = self.extent / self.speed / 3600 + self.swarm_passes * _HOURS_A_PASS
        by_morning = max(_DAWN_CANDIDATES, self.return_rate * homeward) + self.swarm_passes
        return self._most_bats() * self.nights * (by_night + by_morning)

    def _most_bats(self) -> int:
        return self.bats + sum(change.added for change in self.changes)
