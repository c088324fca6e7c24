"""A flock that is being watched."""

from typing import Any

import numpy as np

from herdsim.core.simulation import Simulation
from herdsim.errors import InputError
from herdsim.explorer.live import MAX_ANIMALS, Live
from herdsim.explorer.sliders import COLLAR_SLIDERS, Slider
from herdsim.explorer.view import View
from herdsim.flock.flocker import INFORMED, NAIVE
from herdsim.flock.model import FlockModel
from herdsim.flock.scenario import FlockScenario
from herdsim.runs.own_code import is_built_in

RUN = 100_000  # Looks

_SLIDERS = (
    Slider("Flock", "members", "Animals", "", 1, 300, step=1),
    Slider("Flock", "turn_noise", "Error of a turn", "°", 0, 120, step=1),
    Slider("Flock", "max_turn", "Sharpest turn", "°", 0, 180, step=1),
    Slider("Neighbours", "personal_space", "Personal space", "{}", 0, 3, step=0.1),
    Slider("Neighbours", "sight", "Sight", "{}", 1, 20),
    Slider("Neighbours", "attraction", "Attraction", "", 0, 2, step=0.05),
    Slider("Neighbours", "alignment", "Alignment", "", 0, 2, step=0.05),
    Slider("Goals", "informed", "Informed animals", "", 0, 20, step=1),
    Slider("Goals", "goal_direction", "Their direction", "°", -180, 180, step=15),
    Slider("Goals", "goal_weight", "Weight of a goal", "", 0, 2, step=0.05),
    Slider("Goals", "rivals", "Rivals", "", 0, 20, step=1),
    Slider("Goals", "rival_direction", "The rivals' direction", "°", -180, 180, step=15),
    Slider("Predators", "predators", "Predators", "", 0, 5, step=1),
    *COLLAR_SLIDERS,
)


class FlockView(View):
    """Plots the flock's order as it is now, and not its mean so far."""

    def aim_camera(self) -> None:
        places = np.array([one.position for one in self.live.model.members()], complex)
        self.show(places, 0.0 if self.live.settings.box else 2 * self.live.settings.sight)

    def plots(self) -> list[str]:
        if not is_built_in(type(self.live.model)):  # Its own measures come first.
            return super().plots()
        return [
            self.plot("Polarisation", "polarisation", top=1),
            self.plot("Milling", "milling", top=1),
            self.plot("Groups", "groups"),
        ]


class LiveFlock(Live):
    """A `FlockModel` that runs on past its scenario's duration."""

    made_sliders = _SLIDERS
    view_class = FlockView
    first_states = (NAIVE, INFORMED)
    model: FlockModel

    def look_for(self, scenario: FlockScenario) -> float:
        return 0.5 / scenario.decision_rate

    def build(self, model: type[Simulation], settings: FlockScenario, seed: int) -> Any:
        if settings.members > MAX_ANIMALS:
            raise InputError(
                f"The explorer draws up to {MAX_ANIMALS} animals, and this scenario has "
                f"{settings.members:,}. Lower members, or use `herdsim simulate`."
            )
        return model(settings.replace(duration=max(settings.duration, RUN * self.look)), rng=seed)

    def plotted(self) -> dict[str, float]:
        return super().plotted() | self.model.order()
