"""The tables inside a herd's scenario: its animals, leaders, waypoints and predators."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from herdsim.core.settings import Settings
from herdsim.tracking.scenario import Coordinate, NonNegative, Positive

LEADER_ID = "leader"
MAX_WAYPOINTS = 10_000

AfterRoute = Literal["stay", "return", "loop"]


class Placed(Settings):
    """Something that may be given a first position."""

    x: Coordinate | None = None
    y: Coordinate | None = None

    @property
    def place(self) -> complex | None:
        """That position, as x + iy."""
        return None if self.x is None or self.y is None else complex(self.x, self.y)

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("Give both x and y, or neither.")
        return self


class OwnParameters(Settings):
    """How some followers move and switch. A key left out takes the herd's value."""

    alpha: Positive | None = None
    sigma: NonNegative | None = None
    sigma_bm: NonNegative | None = None
    lambda12: NonNegative | None = None
    lambda21: NonNegative | None = None


class Animal(Placed, OwnParameters):
    """How one follower differs from the rest."""

    fix_times: tuple[NonNegative, ...] | None = None
    follows: str | None = None
    rank: Coordinate | None = None
    family: str | None = None


class Waypoint(Settings):
    """A point on a route, and the hours of the stopover there."""

    x: Coordinate
    y: Coordinate
    stay: NonNegative = 0.0

    @property
    def place(self) -> complex:
        """Where it is, as x + iy."""
        return complex(self.x, self.y)


def _as_table(point: Any) -> Any:
    """A waypoint may also be written [x, y] or [x, y, stay]."""
    if isinstance(point, list | tuple) and len(point) in (2, 3):
        return dict(zip(Waypoint.model_fields, point, strict=False))
    return point


Route = Annotated[
    tuple[Annotated[Waypoint, BeforeValidator(_as_table)], ...], Field(max_length=MAX_WAYPOINTS)
]


class OwnLeader(Placed):
    """One of several leaders. A key left out takes the value of the herd's key of that name."""

    home_x: Coordinate | None = None
    home_y: Coordinate | None = None
    beta: NonNegative | None = None
    rho: NonNegative | None = None
    momentum: NonNegative | None = None
    speed_sd: NonNegative | None = None
    route: Route | None = None
    speed: Positive | None = None
    after_route: AfterRoute | None = None
    led_by: str | None = None
    rank: Coordinate = 0.0
    collared: bool | None = None

    def plan(self, shared: "LeaderPlan") -> "LeaderPlan":
        """Its keys, with the herd's for those left out. It starts with the others by default."""
        home = complex(
            shared.home.real if self.home_x is None else self.home_x,
            shared.home.imag if self.home_y is None else self.home_y,
        )
        given = {key: value for key, value in self if value is not None and key in shared._fields}
        start = shared.start if self.place is None else self.place
        return shared._replace(start=start, home=home, **given)


class LeaderPlan(NamedTuple):
    """One leader's keys, with none left out."""

    start: complex
    home: complex
    beta: float
    rho: float
    momentum: float
    speed_sd: float
    route: tuple[Waypoint, ...]
    speed: float
    after_route: AfterRoute
    led_by: str | None
    rank: float
    collared: bool


class Threat(Placed):
    """A predator, or with a speed of 0 a fixed source of disturbance."""

    radius: Positive
    speed: NonNegative = 0.0
    distance: NonNegative | None = None
    arrives: NonNegative = 0.0
    leaves: Positive | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.place is None) == (self.distance is None):
            raise ValueError("Give either x and y, or its distance from the herd when it arrives.")
        if self.leaves is not None and self.leaves <= self.arrives:
            raise ValueError("It must leave after it arrives.")
        return self


def without_one_value(keys: Mapping[str, Any]) -> set[str]:
    """The paper's parameters to which a scenario's additions leave no single true value."""
    calf = dict(keys["calf"]) if keys.get("calves") else {}
    unsure = {name for name, value in calf.items() if value is not None}
    if any(map(keys.get, ["leaders", "momentum", "route", "led_by", "areas", "avoid"])):
        unsure |= {"rho", "beta", "home_x", "home_y"}
    if any(map(keys.get, ["active_hours", "predators"])):
        unsure |= {"rest_start", "rest_end"}
    return unsure
