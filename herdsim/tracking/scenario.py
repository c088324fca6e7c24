"""The keys of any study with collars. docs/scenarios.md gives each one's meaning and unit."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from herdsim.core.scenario import Key, Scenario

Positive = Annotated[float, Field(ge=1e-9, le=1e12)]
NonNegative = Annotated[float, Field(ge=0, le=1e12)]
Coordinate = Annotated[float, Field(ge=-1e12, le=1e12)]


class TrackedScenario(Scenario):
    """The length of a study, and its collars. A subclass adds the keys of its own model."""

    duration: Positive = 100.0

    fix_interval: Positive = 2.0
    fix_jitter: NonNegative = 0.0
    synchronised: bool = True
    miss_chance: Annotated[float, Field(ge=0, lt=1)] = 0.0
    collared: int | None = Key(None, low=0)
    location_error: NonNegative = 0.0

    @property
    def timetables(self) -> dict[str, tuple[float, ...]]:
        """The fix times of each animal that has its own, in place of the schedule."""
        return {}

    @property
    def in_step(self) -> bool:
        """Whether all collars take their fixes at the start of each round."""
        return self.synchronised and not self.fix_jitter

    def earth_anchor(self) -> tuple[complex, float]:
        """The point that Movebank's layout puts at its place, and the hour of day at time 0."""
        return 0j, 0.0

    @model_validator(mode="after")
    def _check_jitter(self) -> Self:
        if self.fix_jitter > self.fix_interval:
            raise ValueError("fix_jitter cannot be longer than fix_interval.")
        return self
