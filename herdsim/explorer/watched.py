"""What the explorer needs of any model that it shows. A model names a subclass as its `live`."""

from collections.abc import Sequence
from typing import Any, ClassVar

from herdsim.core.simulation import Simulation
from herdsim.explorer.presets import Preset
from herdsim.explorer.sliders import Menu, Slider, own_controls


class Watched:
    """A run that is being watched, with its controls and its pictures.

    Args:
        settings: The scenario to start.
        seed: Its seed.
        preset: The model's class, and the scenario from which the sliders take their ranges.

    Attributes:
        made_sliders: For the keys of a built-in model. A user's own keys get theirs unasked.
        speeds: Seven speeds at which it can be played, in hours a second.
        views: Which of the page's choices of "view" and "leader" it heeds.

    Raises:
        InputError: If the run is too large or too busy to draw.
    """

    made_sliders: ClassVar[Sequence[Slider]] = ()
    speeds: Sequence[float]
    views: Sequence[str] = ()
    model: Any

    def __init__(self, settings: Any, seed: int, preset: Preset) -> None:
        self.unit = preset.unit
        own, self._menus = own_controls(preset.scenario)
        keys = type(settings).model_fields
        self.sliders = [*own, *(slider for slider in self.made_sliders if slider.key in keys)]
        self.model = self.build(preset.model, settings, seed)
        self.check_pace(self.model.settings)

    @property
    def settings(self) -> Any:
        """The keys that are now in force."""
        return self.model.settings

    @property
    def ended(self) -> str | None:
        """Why the run cannot go on, if it cannot."""
        return None if self.model.running else "The run is over. Reset to start another."

    def build(self, model: type[Simulation], settings: Any, seed: int) -> Any:
        """The model."""
        return model(settings, rng=seed)

    def check_pace(self, settings: Any) -> None:
        """Refuse settings under which there would be too much to keep up with."""

    def menus(self) -> list[Menu]:
        """The keys that are chosen from a list."""
        return self._menus

    def change(self, key: str, value: Any) -> None:
        """Change a key from this instant on."""
        self.check_pace(self.settings.replace(**{key: value}))
        self.model.set_parameters(**{key: value})

    def result(self) -> Any:
        """The tables of all that has happened so far."""
        return self.model.result()

    def advance(self, hours: float) -> None:
        """Play on."""
        raise NotImplementedError

    def panels(self, *, view: str, leader: bool, speed: float) -> dict[str, str]:
        """The HTML of the "clock", the "stage", and the "first", "second" and "third" plots."""
        raise NotImplementedError
