"""Shortest ways round areas, along the graph of corners that can see each other.

The method is that of Lozano-Pérez and Wesley (1979): each area is grown by the clearance, and a
shortest way then turns only at corners that jut out, and only grazes them.
"""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from herdsim.data.raster import Raster
from herdsim.errors import InputError
from herdsim.tracking.areas import Corners, outlines, shape_of_cells, shapes

MAX_TURNS = 10_000  # Corners that jut out
_GRAZE = 0.9  # A way may come this near, as a share of the clearance, so outlines can be coarse.


class Detours:
    """The areas that leaders keep away from, and the ways round them.

    Args:
        areas: Their geometries, by name.
        clearance: The distance at which leaders mean to pass.
    """

    def __init__(self, areas: dict[str, Any], clearance: float) -> None:
        import shapely

        self.areas = areas
        self._clearance = clearance
        self._all = shapely.union_all(list(areas.values()))
        self._far, self._near = (self._all.buffer(share * clearance) for share in (_GRAZE, 0.5))
        shapely.prepare([self._all, self._far, self._near])
        grown = self._all.buffer(1.04 * clearance, quad_segs=3).simplify(0.05 * clearance)
        self._turns, self._steps = self._join_corners(outlines(grown))
        self._to_goal: dict[complex, tuple[np.ndarray, np.ndarray]] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Detours":
        return self  # It never changes.

    def cover(self, points: np.ndarray) -> np.ndarray:
        """Which points lie in an area."""
        import shapely

        return shapely.contains_xy(self._all, points.real, points.imag)

    def too_near(self, start: complex, end: complex) -> bool:
        """Whether a straight line comes within half of the clearance."""
        return not _clear(self._near, np.array([start]), np.array([end]))[0]

    def nearest_corner(self, point: complex) -> complex:
        """Where to go from inside an area."""
        return complex(self._turns[np.abs(self._turns - point).argmin()])

    def way(self, start: complex, goal: complex) -> list[complex] | None:
        """The turns of the shortest way and then the goal, or None if there is no way."""
        here = np.array([start])
        barrier = self._far if _clear(self._far, here, here)[0] else self._near
        if _clear(barrier, here, np.array([goal]))[0]:
            return [goal]
        left, onward = self._from_corners(goal)
        lengths = np.where(
            _clear(barrier, here, self._turns), abs(self._turns - start) + left, np.inf
        )
        if not np.isfinite(lengths).any():
            return None
        turns = [int(lengths.argmin())]
        while onward[turns[-1]] < len(self._turns):
            turns.append(onward[turns[-1]])
        return [*self._turns[turns].tolist(), goal]

    def check(self, leader: str, points: list[complex]) -> None:
        """Refuse a leader's start and waypoints if it cannot get from each to the next."""
        import shapely

        names = [
            f"The start of {leader}",
            *(f"Waypoint {n} of {leader}" for n in range(1, len(points))),
        ]
        for what, point in zip(names, points, strict=True):
            spot = shapely.Point(point.real, point.imag)
            if self._far.intersects(spot):
                name = min(self.areas, key=lambda name: self.areas[name].distance(spot))
                inside = self.areas[name].intersects(spot)
                where = "inside" if inside else f"within the clearance of {self._clearance:g} of"
                raise InputError(
                    f"{what}, at ({point.real:.10g}, {point.imag:.10g}), is {where} the area "
                    f"{name!r}. Move one of them{'' if inside else ', or lower clearance'}."
                )
        for what, (start, goal) in zip(names[1:], pairwise(points), strict=True):
            if self.way(start, goal) is None:
                raise InputError(
                    f"{what} cannot be reached: the areas leave no gap twice as wide as the "
                    f"clearance of {self._clearance:g}."
                )

    def _join_corners(self, rings: list[np.ndarray]) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """The corners that jut out, and the pairs of them between which a way can run."""
        turns = np.concatenate([ring[:-1] for ring in rings])
        back = np.concatenate([np.roll(ring[:-1], 1) for ring in rings]) - turns
        forth = np.concatenate([ring[1:] for ring in rings]) - turns
        jutting = (back.conj() * forth).imag > 0
        turns, back, forth = turns[jutting], back[jutting], forth[jutting]
        if len(turns) > MAX_TURNS:
            raise InputError(
                f"The areas have {len(turns):,} corners to steer round, and the limit is "
                f"{MAX_TURNS:,}. Simplify or crop them, or raise clearance."
            )
        pairs = []
        for corner in range(len(turns) - 1):
            others = slice(corner + 1, None)
            across = (turns[others] - turns[corner]).conj()
            grazes = _grazes(across, back[corner], forth[corner])
            grazes &= _grazes(across, back[others], forth[others])
            pairs += [(corner, other) for other in corner + 1 + np.flatnonzero(grazes)]
        first, second = np.array(pairs, int).reshape(-1, 2).T
        clear = _clear(self._far, turns[first], turns[second])
        return turns, (first[clear], second[clear])

    def _from_corners(self, goal: complex) -> tuple[np.ndarray, np.ndarray]:
        """For each corner, the length of the way to a goal, and the next corner on it."""
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import dijkstra

        if goal not in self._to_goal:
            last = len(self._turns)  # The goal's own number
            seen = np.flatnonzero(_clear(self._far, np.array([goal]), self._turns))
            first, second = np.hstack([self._steps, [seen, np.full(len(seen), last)]])
            points = np.append(self._turns, goal)
            steps = csr_matrix(
                (abs(points[first] - points[second]), (first, second)), (last + 1,) * 2
            )
            left, onward = dijkstra(steps, directed=False, indices=last, return_predecessors=True)
            self._to_goal[goal] = left[:last], onward
        return self._to_goal[goal]


@lru_cache(maxsize=4)
def detours_for(
    areas: tuple[tuple[str, Corners], ...],
    avoided: tuple[tuple[str, tuple[float, ...]], ...],
    raster: Raster | None,
    clearance: float,
) -> Detours:
    """For areas by name, and for the codes of a map's classes by name. Runs can share it."""
    found = shapes(dict(areas))
    for name, codes in avoided:
        assert raster is not None
        chosen = np.isin(raster.values.data, codes) & ~np.ma.getmaskarray(raster.values)
        found[name] = shape_of_cells(chosen, raster.transform)
    return Detours(found, clearance)


def _grazes(across: np.ndarray, back: Any, forth: Any) -> np.ndarray:
    """Whether both sides of a corner lie to one side of a line, given the line's conjugate."""
    before, after = across * back, across * forth
    return before.imag * after.imag >= -1e-9 * abs(before * after)  # Along a side, it is near 0.


def _clear(barrier: Any, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which straight lines miss a geometry."""
    import shapely

    pairs = np.stack(np.broadcast_arrays(starts, ends), axis=1).astype(complex)
    return ~shapely.intersects(barrier, shapely.linestrings(pairs.view(float).reshape(-1, 2, 2)))
