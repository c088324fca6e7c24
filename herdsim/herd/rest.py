"""Herd rest: one two-state chain that sets the pace of the movement clock."""

from typing import TYPE_CHECKING

from herdsim.dynamics.rates import stationary_share

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel


class Rest:
    """Whether the whole herd is resting. Rest slows motion and switching alike.

    Attributes:
        resting: The current state. The first is stationary.
    """

    def __init__(self, model: "HerdModel") -> None:
        self._model = model
        share = stationary_share(model.settings.rest_start, model.settings.rest_end)
        self.resting = bool(model.rngs["switching"].random() < share)
        self._behaviour = model.scheduler.add(self._rate, self._switch, 0.0, owner=self)
        self._record(model.clock)
        self.retune()

    def retune(self) -> None:
        """Take up the model's settings."""
        model, settings = self._model, self._model.settings
        model.movement_clock.set_pace(model.clock, settings.rest_pace if self.resting else 1.0)
        active = self.resting or settings.rest_start > 0
        bound = max(settings.rest_start, settings.rest_end) if active else 0.0
        model.scheduler.set_bound(self._behaviour, bound)

    def _rate(self, time: float) -> float:
        settings = self._model.settings
        return settings.rest_end if self.resting else settings.rest_start

    def _switch(self, time: float) -> None:
        self.resting = not self.resting
        self._record(time)
        self.retune()

    def _record(self, time: float) -> None:
        self._model.recorder.cells["rest"] += (time, "resting" if self.resting else "travelling")
