"""The settings of a simulated flock. scenarios/flock.toml gives each key's meaning and unit."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from herdsim.tracking.areas import Areas
from herdsim.tracking.scenario import Coordinate, NonNegative, Positive, TrackedScenario

MAX_MEMBERS = 200_000
MAX_PREDATORS = 100
MAX_NEAREST = 100
MAX_POSITIONS = 100_000_000
MAX_DECISIONS = 200_000_000

Count = Annotated[int, Field(ge=0)]
Angle = Annotated[float, Field(ge=0, le=360)]
Direction = Annotated[float, Field(ge=-360, le=360)]

_FIXED_AT_START = {
    *("space", "width", "height", "obstacles", "warm_up"),
    *("start_x", "start_y", "start_radius"),
}
_CHANGEABLE_COUNTS = {"informed", "rivals", "nearest"}


class FlockScenario(TrackedScenario):
    """A flock, its space and its collars. The defaults are the built-in `flock`."""

    model: Literal["flock"] = "flock"
    members: Annotated[int, Field(ge=1, le=MAX_MEMBERS)] = 50
    duration: Positive = 200.0
    warm_up: Annotated[float, Field(ge=0, lt=1)] = 0.0
    fix_interval: Positive = 1.0

    speed: Positive = 1.0
    decision_rate: Positive = 10.0
    max_turn: Annotated[float, Field(ge=0, le=180)] = 10.0
    turn_noise: Angle = 3.0

    personal_space: NonNegative = 1.0
    sight: Positive = 6.0
    alignment_radius: NonNegative | None = None
    nearest: Annotated[int, Field(ge=0, le=MAX_NEAREST)] = 0
    blind_angle: Angle = 0.0
    attraction: NonNegative = 0.3
    alignment: NonNegative = 1.0

    informed: Count = 0
    goal_direction: Direction = 0.0
    goal: tuple[Coordinate, Coordinate] | None = None
    goal_weight: NonNegative = 0.5
    rivals: Count = 0
    rival_direction: Direction = 90.0

    predators: Annotated[int, Field(ge=0, le=MAX_PREDATORS)] = 0
    predator_speed: NonNegative = 2.0
    flee_radius: NonNegative = 5.0
    flee_speed: Positive = 1.5

    space: Literal["open", "bounded", "periodic"] = "open"
    width: Positive = 60.0
    height: Positive | None = None
    obstacles: Areas = Field(default_factory=dict)
    start_x: Coordinate | None = None
    start_y: Coordinate | None = None
    start_radius: Positive | None = None

    @property
    def box(self) -> complex:
        """The far corner of the space, as x + iy. It is 0 for open space."""
        return 0j if self.space == "open" else complex(self.width, self.height or self.width)

    @property
    def start_centre(self) -> complex:
        """The middle of the first positions."""
        x = self.box.real / 2 if self.start_x is None else self.start_x
        return complex(x, self.box.imag / 2 if self.start_y is None else self.start_y)

    @classmethod
    def is_fixed(cls, key: str) -> bool:
        return key in _FIXED_AT_START or (key not in _CHANGEABLE_COUNTS and super().is_fixed(key))

    def resized(self, key: str, value: int) -> Self:
        if key != "members":
            return super().resized(key, value)
        informed = min(self.informed, value)
        return self.replace(
            members=value,
            informed=informed,
            rivals=min(self.rivals, value - informed),
            collared=self.collared and min(self.collared, value),
        )

    def earth_anchor(self) -> tuple[complex, float]:
        return self.start_centre, 0.0

    def implied_positions(self) -> float:
        on_schedule = self._most_animals() * math.ceil(self.duration / self.fix_interval)
        return on_schedule * (1 if self.in_step else 2 + self.predators)

    def implied_decisions(self) -> float:
        """About how many times animals decide, or reach a border."""
        fastest = (
            max(self.speed, self.flee_speed, self.predator_speed) if self.predators else self.speed
        )
        crossings = 2 * fastest / min(self.box.real, self.box.imag) if self.box else 0.0
        return self._most_animals() * (self.decision_rate + crossings) * self.duration

    def implied_rows(self) -> float:
        return self.implied_positions() + self.implied_decisions()

    def _most_animals(self) -> int:
        return self.members + self.predators + sum(change.added for change in self.changes)

    @model_validator(mode="after")
    def _check_flock(self) -> Self:
        for key, count in ("informed", self.informed), ("collared", self.collared or 0):
            if count > self.members:
                raise ValueError(f"{key} is {count}, but members is {self.members}.")
        if self.informed + self.rivals > self.members:
            raise ValueError(
                f"informed and rivals together are more than the {self.members} members."
            )
        if max(self.personal_space, self.alignment_radius or 0) > self.sight and not self.nearest:
            raise ValueError("personal_space and alignment_radius cannot reach beyond sight.")
        centre, box = self.start_centre, self.box
        if box and not (0 < centre.real < box.real and 0 < centre.imag < box.imag):
            raise ValueError("start_x and start_y must lie between 0 and the width and height.")
        corners = (corner for outline in self.obstacles.values() for corner in outline)
        inside = all(0 <= x <= box.real and 0 <= y <= box.imag for x, y in corners)
        if self.space == "periodic" and not inside:
            raise ValueError("In periodic space, obstacles must lie within the width and height.")
        self._check_size()
        return self

    def _check_size(self) -> None:
        if self._most_animals() - self.predators > MAX_MEMBERS:
            raise ValueError(f"With those added, there are over {MAX_MEMBERS:,} members.")
        if (positions := self.implied_positions()) > MAX_POSITIONS:
            raise ValueError(
                f"This scenario would record {positions:.3g} positions, and the limit is "
                f"{MAX_POSITIONS:,}. Lower members or duration, or raise fix_interval."
            )
        if (decisions := self.implied_decisions()) > MAX_DECISIONS:
            raise ValueError(
                f"This scenario implies {decisions:.3g} decisions and turns at borders, and the "
                f"limit is {MAX_DECISIONS:,}. Lower members, duration, decision_rate or speed."
            )
