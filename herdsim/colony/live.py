"""A colony that is being watched: its model, and its recent flights."""

from collections import deque
from typing import Any, NamedTuple

from herdsim.colony import Bat, ColonyModel, ColonyRun, ColonyScenario, State
from herdsim.colony.wood import Point
from herdsim.errors import InputError
from herdsim.explorer.sliders import COLONY_SLIDERS

MAX_BATS = MAX_BOXES = 60
MAX_NIGHTLY_EVENTS = 100_000
_FLIGHTS_KEPT = 150
_STRIDE = 0.25  # Hours. Idle daytime is skipped to within this.


class Flight(NamedTuple):
    """A straight flight."""

    origin: Point
    destination: Point
    departure: float
    arrival: float


class _WatchedBat(Bat):
    model: "_WatchedColony"

    def fly_to(self, destination: Point) -> float:
        origin, now = self.position, self.model.clock
        hours = super().fly_to(destination)
        if hours and self.behaviour in self.model.flights:
            self.model.flights[self.behaviour].append(Flight(origin, destination, now, now + hours))
        return hours


class _WatchedColony(ColonyModel):
    bat_class = _WatchedBat

    def __init__(self, settings: ColonyScenario, rng: int) -> None:
        super().__init__(settings, rng=rng)
        self.flights: dict[State, deque[Flight]] = {
            state: deque(maxlen=_FLIGHTS_KEPT)
            for state in (State.EXPLORING, State.SWARMING, State.LEADING)
        }


class LiveColony:
    """A `ColonyModel` that skips the hours in which every bat sleeps.

    Attributes:
        speeds: The hours a second at which it can be played.
        steady_since: When the recruitment rule last changed.

    Raises:
        InputError: If the colony is too large or too busy to draw.
    """

    sliders = COLONY_SLIDERS
    speeds = (1 / 60, 1 / 20, 1 / 6, 0.5, 2.0, 8.0, 48.0)

    def __init__(self, settings: ColonyScenario, seed: int) -> None:
        if settings.bats > MAX_BATS or settings.boxes > MAX_BOXES:
            raise InputError(
                f"The explorer draws up to {MAX_BATS} bats and {MAX_BOXES} boxes, and this "
                f"scenario has {settings.bats} and {settings.boxes}. Lower them, or use "
                "`herdsim simulate`."
            )
        _check_pace(settings)
        self.model = _WatchedColony(settings, seed)
        self.steady_since = 0.0

    @property
    def settings(self) -> ColonyScenario:
        """The scenario as the sliders now have it."""
        return self.model.settings

    @property
    def ended(self) -> str | None:
        """Why the run cannot go on, if it cannot."""
        return (
            "The season is over. Analyse it, lengthen it or reset." if self._left < 1e-9 else None
        )

    def advance(self, hours: float) -> None:
        """Advance by so many waking hours, or to the end of the season."""
        model = self.model
        while hours > 0 and not self.ended:
            asleep = not (model.is_night or model.homeward)
            span = model.next_dusk - model.clock if asleep else 0.0
            stride = min(hours, _STRIDE)
            model.advance(min(span + stride, self._left))
            hours -= stride

    def change(self, key: str, value: Any) -> None:
        """Change a key from this instant on."""
        _check_pace(self.settings.replace(**{key: value}))
        self.model.set_parameters(**{key: value})
        if key == "rule":
            self.steady_since = self.model.clock

    def result(self) -> ColonyRun:
        """The tables of all that has happened so far."""
        return self.model.result()

    @property
    def _left(self) -> float:
        return 24 * self.settings.nights - self.model.clock


def _check_pace(settings: ColonyScenario) -> None:
    if (events := settings.implied_events / settings.nights) > MAX_NIGHTLY_EVENTS:
        raise InputError(
            f"That makes about {events:,.0f} events a night, and the explorer keeps up with "
            f"{MAX_NIGHTLY_EVENTS:,}. Lower the rates or the number of bats."
        )
