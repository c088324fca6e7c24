"""Areas, routes and borders, as reports, GIFs and the explorer all draw them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from herdsim.tracking.scenery import Line
from herdsim.viz.colours import BLACK, GREY, THREAT
from herdsim.viz.svg import lines, marks
from herdsim.viz.words import short

COLUMNS = {
    "kind": str,
    "name": str,
    "line": int,
    "start": float,
    "end": float,
    "x": float,
    "y": float,
}
_MOST_LABELS = 8
_RING = "m-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0"  # Round a single point


class Style(NamedTuple):
    """How a kind of line looks. Only a closed line is filled."""

    colour: str
    fill: str = "none"
    dashed: bool = False
    labelled: bool = False


STYLES = {
    "area": Style("#8A8378", fill="#E4E0D8", labelled=True),
    "reach": Style(THREAT, dashed=True, labelled=True),
    "route": Style(GREY, dashed=True),
    "wall": Style(BLACK),
    "edge": Style(GREY, dashed=True),
    "goal": Style(BLACK, labelled=True),
}


class Scenery:
    """The lines that stand at one time.

    Attributes:
        points: All their corners, which a picture should hold.
        wrap: The far corner of periodic space, or else 0.
    """

    def __init__(self, standing: Iterable[Line] = ()) -> None:
        self.lines = [line for line in standing if line.kind in STYLES and line.points]
        self.points = np.array([at for line in self.lines for at in line.points], complex)
        self.wrap = next((line.points[2] for line in self.lines if line.kind == "edge"), 0j)

    @classmethod
    def from_table(cls, table: pd.DataFrame | None, hour: float | None = None) -> Self:
        """From a run's `scenery`: what stood at an hour, or all that ever did."""
        if table is None or table.empty:
            return cls()
        if hour is not None:
            table = table[(table["start"] <= hour) & (hour < table["end"])]
        corners = (table["x"] + 1j * table["y"]).groupby(
            [table["line"], table["kind"], table["name"]]
        )
        return cls(Line(kind, name, tuple(points)) for (_, kind, name), points in corners)

    def layers(self) -> list[tuple[Style, list[np.ndarray]]]:
        """The lines of each style, areas first. An open line such as a fence has no fill."""
        layers: dict[Style, list[np.ndarray]] = {}
        for line in sorted(self.lines, key=lambda line: [*STYLES].index(line.kind)):
            style = STYLES[line.kind]
            if line.kind == "area" and len(line.points) == 2:
                style = style._replace(colour=BLACK, fill="none")
            layers.setdefault(style, []).append(np.array(line.points))
        return list(layers.items())

    def labels(self) -> list[tuple[str, complex]]:
        """The first few names, each in the middle of its longest line."""
        named = [line for line in self.lines if STYLES[line.kind].labelled]
        longest = {line.name: line for line in sorted(named, key=lambda line: len(line.points))}
        first = list(longest.items())[:_MOST_LABELS]
        return [(short(name), complex(np.unique(line.points).mean())) for name, line in first]

    def jumps(self, steps: np.ndarray) -> np.ndarray:
        """Which steps cross an edge of periodic space, and so are not to be drawn."""
        if not self.wrap:
            return np.zeros(np.shape(steps), bool)
        return (2 * abs(steps.real) > self.wrap.real) | (2 * abs(steps.imag) > self.wrap.imag)

    def drawn(self, place: Callable[[np.ndarray], np.ndarray]) -> dict[str, list]:
        """For the macro `scenery`, given where points fall in an SVG picture."""
        paths = [
            (
                style,
                lines(map(place, runs))
                + marks([place(run)[0] for run in runs if len(run) == 1], _RING),
            )
            for style, runs in self.layers()
        ]
        return {
            "paths": paths,
            "labels": [(name, complex(place(np.array(at)))) for name, at in self.labels()],
        }
