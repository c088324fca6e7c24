"""How any model is watched, unless it names another way: its animals by state, and its measures."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from herdsim.errors import InputError
from herdsim.explorer.presets import Preset
from herdsim.explorer.sliders import COLLAR_SLIDERS, Slider
from herdsim.explorer.view import PLOT, TRAIL, View
from herdsim.explorer.watched import Watched
from herdsim.tracking.simulation import TrackedSimulation
from herdsim.viz.scenery import Scenery

MAX_ANIMALS = 500
MAX_CANDIDATES = 300  # Expected in one look.
MAX_ROWS = 1_000_000

# The animals are looked at on a fixed grid of times. Looking uses random draws, so this is what
# makes a seed give the same run at any speed. The spans below are counted in looks.
SAMPLE = 8  # Between two points of a plot
_LOOKS_IN_A_RUN = 4000
_SPEEDS = (10, 20, 40, 80, 160, 480, 960)  # In a second


class Live(Watched):
    """Keeps the recent past that the pictures need.

    Attributes:
        look: The hours between two looks.
        animals: Each animal that has been seen, and its column in `trail`.
        states: Each state that has been seen, and its code there.
        trail: At each recent look, the animals' positions and the codes of their states.
        fixes: Each collar's latest fixes.
        samples: The time, and what is plotted, at the recent points of the plots.
    """

    made_sliders: ClassVar[Sequence[Slider]] = COLLAR_SLIDERS
    view_class = View
    first_states: tuple[str, ...] = ()

    def __init__(self, settings: Any, seed: int, preset: Preset) -> None:
        self.look = self.look_for(preset.scenario)
        self.speeds = [looks * self.look for looks in _SPEEDS]
        super().__init__(settings, seed, preset)
        self._tracked = isinstance(self.model, TrackedSimulation)
        self.views = self.views or ["view"] * self._tracked
        self.animals: dict[Any, int] = {}
        named = [*self.first_states, *(sorted(self.model.states) if self._tracked else ())]
        self.states = {state: code for code, state in enumerate(dict.fromkeys(named))}
        self.trail: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=TRAIL)
        self.samples: deque[tuple[float, dict[str, float]]] = deque(maxlen=PLOT // SAMPLE + 1)
        self.fixes: dict[str, deque[complex]] = {}
        self.looks = 0
        self._cells_seen = 0
        self._owed = 0.0
        self._standing: Any = None
        self._scenery = Scenery()
        self.prepare()
        self.take_look()
        self._view = self.view_class(self)

    @property
    def ended(self) -> str | None:
        if self.model.recorder.rows > MAX_ROWS:
            return "This run is as long as the explorer allows. Reset to start another."
        return super().ended

    @property
    def scenery(self) -> Scenery:
        """The areas, routes and borders that now stand."""
        standing = self.model.scenery_log.standing if self._tracked else None
        if standing is not self._standing:
            self._standing = standing
            self._scenery = Scenery(standing or ())
        return self._scenery

    def look_for(self, scenario: Any) -> float:
        """The hours between two looks, for a preset's scenario."""
        return min(
            scenario.hours / _LOOKS_IN_A_RUN, getattr(scenario, "fix_interval", math.inf) / 8
        )

    def prepare(self) -> None:
        """Set up what more a subclass keeps, before the first look."""

    def check_pace(self, settings: Any) -> None:
        if (count := len(self.model.members())) > MAX_ANIMALS:
            raise InputError(
                f"The explorer draws up to {MAX_ANIMALS} animals, and this scenario has {count:,}. "
                "Lower their number, or use `herdsim simulate`."
            )
        self.refuse_rate(self.model.scheduler.candidate_rate)

    def refuse_rate(self, rate: float) -> None:
        """Refuse more candidate switches in an hour than can be shown."""
        if rate > (limit := MAX_CANDIDATES / self.look):
            raise InputError(
                f"That makes {rate:,.0f} candidate switches an hour, and the explorer keeps up "
                f"with {limit:,.0f}. Lower the rates or the number of animals."
            )

    def change(self, key: str, value: Any) -> None:
        """The bounds that a key gives are known only once it is set, so it may be set back."""
        old = getattr(self.settings, key)
        self.model.set_parameters(**{key: value})
        try:
            self.check_pace(self.settings)
        except InputError:
            self.model.set_parameters(**{key: old})
            raise

    def advance(self, hours: float) -> None:
        """Advance by whole looks, and carry the rest over."""
        self._owed += hours / self.look
        while self._owed > 1 - 1e-9 and not self.ended:
            self._owed -= 1
            self.looks += 1
            self.model.advance(
                min(self.looks * self.look, self.model.settings.hours) - self.model.clock
            )
            self.take_look()

    def panels(self, *, view: str, leader: bool, speed: float) -> dict[str, str]:
        return self._view.panels(view if self._tracked else "truth", leader)

    def plotted(self) -> dict[str, float]:
        """The numbers for the plots, now."""
        return self.model.checked_measures()

    def label(self, animal: Any) -> str:
        """What an animal's colour stands for."""
        return getattr(animal, "state", "animal")

    def take_look(self) -> None:
        """Note where everyone is."""
        seen = [one for one in self.model.members() if getattr(one, "present", True)]
        seen += self.model.outsiders() if self._tracked else []
        places = {
            one: place for one in seen if (place := getattr(one, "position", None)) is not None
        }
        columns = [self.animals.setdefault(one, len(self.animals)) for one in places]
        positions = np.full(len(self.animals), math.nan, complex)
        positions[columns] = [
            complex(*at) if isinstance(at, tuple) else at for at in places.values()
        ]
        codes = np.zeros(len(self.animals), int)
        states = map(self.label, places)
        codes[columns] = [self.states.setdefault(state, len(self.states)) for state in states]
        self.trail.append((positions, codes))
        if self.looks % SAMPLE == 0:
            self.samples.append((self.model.clock, self.plotted()))
        if self._tracked:
            self._note_fixes()

    def _note_fixes(self) -> None:
        tracks = self.model.recorder.cells["tracks"]
        cells, self._cells_seen = tracks[self._cells_seen :], len(tracks)
        kept = max(3, math.ceil(TRAIL * self.look / self.model.settings.fix_interval) + 1)
        for name, fix in zip(cells[::3], cells[2::3], strict=True):
            self.fixes[name] = deque([*self.fixes.get(name, ()), fix], maxlen=kept)
