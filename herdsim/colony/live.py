"""A colony that is being watched: its model, and its recent flights."""

from collections import deque
from typing import Any, NamedTuple

from herdsim.colony import RULES, Bat, ColonyModel, ColonyScenario, State
from herdsim.colony.view import ColonyView
from herdsim.colony.wood import Point
from herdsim.core.simulation import Simulation
from herdsim.errors import InputError
from herdsim.explorer.presets import Preset
from herdsim.explorer.sliders import Menu, Slider
from herdsim.explorer.watched import Watched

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


COLONY_SLIDERS = (
    Slider("Leading", "lead_rate", "Rate of meeting", "/h", 0.01, 3, zero=True),
    Slider("Leading", "join_chance", "Chance of joining in", "", 0, 1, step=0.05),
    Slider("Exploring", "search_rate", "Rate of searching", "/h", 0.02, 5, zero=True),
    Slider("Exploring", "detection_range", "Range of detection", "m", 0, 300, step=10),
    Slider("Exploring", "revisit_rate", "Rate of revisiting", "/h", 0.01, 3, zero=True),
    Slider("Roosts and readers", "move_chance", "Chance of moving", "/day", 0, 1, step=0.05),
    Slider("Roosts and readers", "miss_chance", "Chance of a miss", "", 0, 0.9, step=0.05),
    Slider("Colony", "bats", "Bats", "", 2, 50, step=1),
    Slider("Colony", "boxes", "Boxes", "", 1, 50, step=1),
    Slider("Colony", "tendency_cv", "Spread of tendencies", "", 0, 2, step=0.1),
    Slider("Colony", "nights", "Length of the season", "nights", 5, 150, step=5),
)


class LiveColony(Watched):
    """A `ColonyModel` that skips the hours in which every bat sleeps.

    Attributes:
        flights: The latest flights of the kinds that are drawn.
    """

    made_sliders = COLONY_SLIDERS
    speeds = (1 / 60, 1 / 20, 1 / 6, 0.5, 2.0, 8.0, 48.0)
    model: ColonyModel

    def __init__(self, settings: ColonyScenario, seed: int, preset: Preset) -> None:
        super().__init__(settings, seed, preset)
        self.flights: dict[str, deque[Flight]] = {
            state: deque(maxlen=_FLIGHTS_KEPT)
            for state in (State.EXPLORING, State.SWARMING, State.LEADING)
        }
        self._listener = self.model.flight_listener  # The model may have one of its own.
        self.model.flight_listener = self._hear
        self._view = ColonyView(self.model, self.flights)

    def build(self, model: type[Simulation], settings: ColonyScenario, seed: int) -> Any:
        if settings.bats > MAX_BATS or settings.boxes > MAX_BOXES:
            raise InputError(
                f"The explorer draws up to {MAX_BATS} bats and {MAX_BOXES} boxes, and this "
                f"scenario has {settings.bats} and {settings.boxes}. Lower them, or use "
                "`herdsim simulate`."
            )
        return super().build(model, settings, seed)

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

    def menus(self) -> list[Menu]:
        texts = {name: f"{name}: {_first_line(rule.__doc__)}" for name, rule in RULES.items()}
        return [Menu("rule", "Recruitment rule", texts), *super().menus()]

    def panels(self, *, view: str, leader: bool, speed: float) -> dict[str, str]:
        return self._view.panels(speed)

    def check_pace(self, settings: ColonyScenario) -> None:
        if (events := settings.implied_events / settings.nights) > MAX_NIGHTLY_EVENTS:
            raise InputError(
                f"That makes about {events:,.0f} events a night, and the explorer keeps up with "
                f"{MAX_NIGHTLY_EVENTS:,}. Lower the rates or the number of bats."
            )

    @property
    def _left(self) -> float:
        return self.settings.hours - self.model.clock

    def _hear(self, bat: Bat, origin: Point, hours: float) -> None:
        if hours and bat.behaviour in self.flights:
            now = self.model.clock
            self.flights[bat.behaviour].append(Flight(origin, bat.destination, now, now + hours))
        if self._listener:
            self._listener(bat, origin, hours)


def _first_line(text: str | None) -> str:
    return (text or "").split("\n")[0]
