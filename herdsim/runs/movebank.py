"""Putting a run's fixes on Earth, in Movebank's layout."""

from typing import Any

from herdsim.data.movebank import MovebankRows, Place
from herdsim.errors import InputError
from herdsim.tracking.scenario import TrackedScenario


def movebank_rows(
    place: Place, settings: Any, seed: int, start: complex | None = None
) -> MovebankRows:
    """What puts a run's fixes on Earth, with its own start, or another point, at a place.

    Raises:
        InputError: If the model has no collars, or its dates could not be written.
    """
    if not isinstance(settings, TrackedScenario):
        raise InputError("--movebank is for the tracks of collars, and this model has none.")
    place.check(max(stage.hours for _, stage in settings.stages()))
    own_start, start_hour = settings.earth_anchor()
    plane = place.plane(own_start if start is None else start)
    return MovebankRows(plane, place.origin(start_hour), f"herdsim simulation with seed {seed}")
