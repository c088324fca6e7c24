"""What animals move among, as lines that every picture can draw."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, Literal, NamedTuple

import pandas as pd

from herdsim.core.tables import Table
from herdsim.tracking.areas import outlines

SCENERY: Table = Table(
    "Truth: a corner of an area, a route or a border, in order along its line.",
    {
        "kind": (str, "area, route, reach (of a fixed source), wall, edge (that wraps) or goal"),
        "name": (str, "Its name in the scenario"),
        "line": (int, "The corners of one line share this number"),
        "start": (float, "The hour from which it stands"),
        "end": (float, "The hour at which it goes; inf if it stays"),
        "position": (complex, "The corner"),
    },
    grows=False,
)


class Line(NamedTuple):
    """A line through points, x + iy. An area's outline ends where it starts."""

    kind: Literal["area", "route", "reach", "wall", "edge", "goal"]
    name: str
    points: tuple[complex, ...]


def area_lines(shapes: Mapping[str, Any]) -> list[Line]:
    """The outlines of geometries."""
    return [
        Line("area", name, tuple(points.tolist()))
        for name, shape in shapes.items()
        for points in outlines(shape)
    ]


class SceneryLog:
    """When each line came and went.

    Attributes:
        standing: The present lines, each with the hour at which it came.
    """

    def __init__(self) -> None:
        self.standing: dict[Line, float] = {}
        self._gone: list[tuple[Line, float, float]] = []

    def note(self, time: float, lines: Sequence[Line]) -> None:
        """Take in the lines that stand from this time on."""
        standing = {line: self.standing.get(line, time) for line in lines}
        self._gone += [(one, at, time) for one, at in self.standing.items() if one not in standing]
        self.standing = standing

    def tables(self) -> dict[str, pd.DataFrame]:
        """The table `scenery`, if there has been any."""
        spans = [*self._gone, *((line, start, inf) for line, start in self.standing.items())]
        rows = [
            (line.kind, line.name, number, start, end, at.real, at.imag)
            for number, (line, start, end) in enumerate(spans, 1)
            for at in line.points
        ]
        columns = ["kind", "name", "line", "start", "end", "x", "y"]
        return {"scenery": pd.DataFrame(rows, columns=columns)} if rows else {}
