"""Walls and obstacles. The moment at which a straight flight reaches one has a closed form."""

import math
from itertools import pairwise

import numpy as np

from herdsim.caching import cached_jit
from herdsim.flock.scenario import FlockScenario
from herdsim.tracking.areas import outlines, shapes
from herdsim.tracking.scenery import Line, area_lines

_MARGIN = 1e-10  # An animal turns this share of the walls' extent short of one, beyond rounding.


class Walls:
    """The border of bounded space, and the sides of the obstacles.

    Attributes:
        lines: All that is to be drawn, with the edge of periodic space.
        solid: Whether there is anything to hit.
    """

    def __init__(self, settings: FlockScenario) -> None:
        self._shapes = shapes(settings.obstacles)
        self._box = box = settings.box
        border = np.array([0, box.real, box, 1j * box.imag, 0])
        bounded, periodic = settings.space == "bounded", settings.space == "periodic"
        self.lines = area_lines(self._shapes)
        self.lines += [Line("wall" if bounded else "edge", "space", tuple(border.tolist()))] * bool(
            box
        )
        paths = [points for shape in self._shapes.values() for points in outlines(shape)]
        if periodic:  # With copies all round, one can see a whole width ahead.
            tiles = [complex(i * box.real, j * box.imag) for i in (-1, 0, 1) for j in (-1, 0, 1)]
            paths = [points + tile for points in paths for tile in tiles]
        self._horizon = min(box.real, box.imag) if periodic else math.inf
        paths += [border] * bounded
        sides = [(a, b - a) for path in paths for a, b in pairwise(path) if a != b]
        self._sides = np.array([(a, way / abs(way), abs(way)) for a, way in sides], complex)
        self._margin = _MARGIN * max((np.abs(path).max() for path in paths), default=0.0)
        self.solid = bool(sides)

    def allow(self, place: complex) -> bool:
        """Whether a place is within the space, and in no obstacle."""
        box = self._box
        if box and not (0 < place.real < box.real and 0 < place.imag < box.imag):
            return False
        if not self._shapes:
            return True
        import shapely

        return not shapely.intersects_xy([*self._shapes.values()], place.real, place.imag).any()

    def ahead(self, place: complex, heading: complex) -> tuple[float, complex]:
        """How far an animal may fly, and the direction of the wall there, or 0 if there is none."""
        return _first_wall(self._sides, place, heading, self._margin, self._horizon)


@cached_jit
def _first_wall(
    sides: np.ndarray, place: complex, heading: complex, margin: float, horizon: float
) -> tuple[float, complex]:
    """`sides` has each one's start, direction and length."""
    free, wall = horizon, 0j
    for side in range(len(sides)):
        # In the side's own frame, it runs along the real axis from 0.
        frame = sides[side, 1].conjugate()
        here, way = (place - sides[side, 0]) * frame, heading * frame
        if here.imag * way.imag >= 0:
            continue
        touching = abs(here.imag / way.imag)
        stopping = max(touching - margin / abs(way.imag), 0.0)
        first, last = here.real + way.real * stopping, here.real + way.real * touching
        if (
            stopping < free
            and max(first, last) >= -margin
            and min(first, last) <= sides[side, 2].real + margin
        ):
            free, wall = stopping, sides[side, 1]
    return free, wall
