"""The straight lines on which a set of animals now fly, in the arrays that sensing needs."""

import math
from typing import Any

import numpy as np

from herdsim.flock import sensing
from herdsim.flock.scenario import FlockScenario
from herdsim.flock.sensing import GAP, HEADING, PACE, PLACE, TRAVELLED, WHO

_DRIFT = 0.25  # Animals are sorted anew once they may have flown this share of their reach.


class Airspace:
    """Knows where each of its animals is at any instant, and who is near whom.

    Attributes:
        animals: By their rows, removed ones included.
        wrap: The far corner of periodic space, or else 0.
    """

    def __init__(self, settings: FlockScenario) -> None:
        self.animals: list[Any] = []
        self.wrap = settings.box if settings.space == "periodic" else 0j
        self._flights = np.empty((0, 4), complex)
        self._found = np.empty((1, 2), complex)
        self._cells = np.empty(0, np.int64)
        self._layout = np.zeros(sensing.BLIND_COSINE + 1)
        self._layout[[sensing.WIDTH, sensing.HEIGHT]] = self.wrap.real, self.wrap.imag
        self._layout[sensing.TYPICAL_REACH] = settings.sight
        self._fastest = 0.0
        self.retune(settings)

    def retune(self, settings: FlockScenario) -> None:
        """Take up the keys of sensing."""
        aligning = math.inf if settings.alignment_radius is None else settings.alignment_radius
        self._layout[sensing.PERSONAL_SPACE :] = (
            settings.personal_space,
            aligning,
            settings.sight,
            settings.nearest,
            -math.cos(math.radians(settings.blind_angle) / 2),
        )
        self._sort_after = -math.inf

    def add(self, animal: Any) -> int:
        """Make room for an animal, which is nowhere yet. Returns its row."""
        row = len(self.animals)
        self.animals.append(animal)
        if row == len(self._flights):
            more = np.zeros((row // 4 + 8, 4), complex)
            more[:, PLACE] = math.nan
            self._flights = np.vstack([self._flights, more])
            self._found = np.empty((len(self._flights) + 1, 2), complex)
        return row

    def put(self, row: int, time: float, place: complex) -> None:
        """Let an animal jump. To NaN, it leaves."""
        if np.isfinite(self._flights[row, PLACE]):
            self.catch_up(row, time)
        self._flights[row, PLACE] = place
        self._flights[row, PACE] = complex(time, self._flights[row, PACE].imag)
        self._sort_after = -math.inf

    def catch_up(self, row: int, time: float) -> None:
        """Start an animal's straight line afresh, so that it can turn."""
        sensing.catch_up(self._flights, self._layout, row, time)

    def turn(self, row: int, heading: complex) -> None:
        """Set the heading of an animal that has just caught up."""
        self._flights[row, HEADING] = heading

    def set_speed(self, row: int, time: float, speed: float) -> None:
        """Likewise its speed."""
        self._flights[row, PACE] = complex(time, speed)
        if speed > self._fastest:
            self._fastest = self._layout[sensing.FASTEST] = speed
            self._sort_after = -math.inf

    def position(self, row: int, time: float) -> complex:
        """Where an animal is."""
        place, heading, pace, _ = self._flights[row].tolist()
        place += heading * (pace.imag * (time - pace.real))
        wrap = self.wrap
        return complex(place.real % wrap.real, place.imag % wrap.imag) if wrap else place

    def shortest(self, gap: Any) -> Any:
        """A difference of positions, or an array of them, across the edges if that is shorter."""
        if wrap := self.wrap:
            gap = gap - wrap.real * np.rint(gap.real / wrap.real)
            gap = gap - 1j * wrap.imag * np.rint(gap.imag / wrap.imag)
        return gap

    def sense(self, row: int, time: float) -> tuple:
        """Catch up, and sum up the neighbours as the fields of `Neighbours`."""
        if time > self._sort_after:
            self._sort(time)
        return sensing.sense(self._flights, self._cells, self._layout, self._found, row, time)

    def neighbours(self, row: int, time: float) -> list[Any]:
        """Those whom an animal heeds."""
        count = sensing.neighbours(*self._arrays(time), row, time)
        return [self.animals[row] for row in self._found[:count, WHO].imag.astype(int).tolist()]

    def way_to_nearest(self, place: complex, time: float, radius: float = math.inf) -> complex:
        """From a place to the nearest animal, or 0 if none is within the radius."""
        count = sensing.nearest(*self._arrays(time), place, 1, time, -1)
        way = self._found.item(0, GAP) if count else 0j
        return way if abs(way) < radius else 0j

    def snapshot(self, time: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows of those present, their positions and headings, and how far each has gone."""
        rows = np.flatnonzero(np.isfinite(self._flights[:, PLACE]))
        place, heading, pace, travelled = self._flights[rows].T[[PLACE, HEADING, PACE, TRAVELLED]]
        flown = heading * pace.imag * (time - pace.real)
        return rows, place + flown, heading, travelled + flown

    def group_sizes(self, time: float) -> np.ndarray:
        """How many animals each group has."""
        return sensing.group_sizes(self._flights, self._layout, self._found, time)

    def _arrays(self, time: float) -> tuple[np.ndarray, ...]:
        if time > self._sort_after:
            self._sort(time)
        return self._flights, self._cells, self._layout, self._found

    def _sort(self, time: float) -> None:
        layout = self._layout
        reach = layout[sensing.TYPICAL_REACH if layout[sensing.NEAREST] else sensing.SIGHT]
        self._cells = sensing.sort_into_cells(self._flights, layout, time, reach / 2)
        self._sort_after = (
            time + float(_DRIFT * reach / self._fastest) if self._fastest else math.inf
        )
