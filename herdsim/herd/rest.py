"""Herd rest: one two-state chain that sets the pace of the movement clock.

With `active_hours`, the herd stops at the rate rest_start / b(t) and sets off at rest_end b(t):

    log b(t) = rhythm exp(-d(t)^2 / (2 active_width^2))

Here d(t) is the time to the nearest of those hours of the day.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from herdsim.dynamics.rates import stationary_share

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel


class Rest:
    """Whether the whole herd is resting. Rest slows motion and switching alike.

    Attributes:
        resting: The current state. The first is stationary for the rates at time 0.
        listeners: Each is called when the pace may have changed.
    """

    def __init__(self, model: "HerdModel") -> None:
        self.listeners: list[Callable[[], object]] = []
        self._model = model
        self._disturbed = False
        share = stationary_share(*self._rates(model.clock))
        self.resting = bool(model.rngs["switching"].random() < share)
        self._behaviour = model.scheduler.add(self._rate, self._switch, 0.0, owner=self)
        self._record(model.clock)
        self.retune()

    def retune(self) -> None:
        """Take up the model's settings."""
        model, settings = self._model, self._model.settings
        model.movement_clock.set_pace(model.clock, settings.rest_pace if self.resting else 1.0)
        active = self.resting or settings.rest_start > 0
        model.scheduler.set_bound(self._behaviour, settings.rest_bound if active else 0.0)
        for listener in self.listeners:
            listener()

    def disturb(self, disturbed: bool) -> None:
        """While it is disturbed, the herd does not rest."""
        self._disturbed = disturbed
        if disturbed and self.resting:
            self._switch(self._model.clock)

    def _rates(self, time: float) -> tuple[float, float]:
        """Of stopping, and of setting off."""
        settings = self._model.settings
        if not settings.active_hours:
            return settings.rest_start, settings.rest_end
        hour = settings.start_hour + time
        gap = min(abs(math.remainder(hour - peak, 24)) for peak in settings.active_hours)
        boost = math.exp(settings.rhythm * math.exp(-((gap / settings.active_width) ** 2) / 2))
        return settings.rest_start / boost, settings.rest_end * boost

    def _rate(self, time: float) -> float:
        stopping, setting_off = self._rates(time)
        if self.resting:
            return setting_off
        return 0.0 if self._disturbed else stopping

    def _switch(self, time: float) -> None:
        self.resting = not self.resting
        self._record(time)
        self.retune()

    def _record(self, time: float) -> None:
        self._model.recorder.cells["rest"] += (time, "resting" if self.resting else "travelling")
