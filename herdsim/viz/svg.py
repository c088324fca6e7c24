"""SVG pictures: their templates, and their paths. Points are complex numbers, x + iy."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from herdsim.viz.page import TEMPLATES

SIZE = 1000  # The side of every picture, in its own coordinates.


def draw(template: str, macro: str, /, **values: Any) -> str:
    """Call a macro of one of the templates. All values are escaped."""
    return str(getattr(TEMPLATES.get_template(template).module, macro)(**values))


def lines(runs: Iterable[ArrayLike]) -> str:
    """A path through each run of points. NaNs are left out."""
    parts = []
    for run in runs:
        points = np.asarray(run, complex)
        numbers = points[np.isfinite(points)].view(float).round().astype(int).tolist()
        if numbers:
            parts.append("M" + " ".join(map(str, numbers)))
    return "".join(parts)


def marks(points: ArrayLike, shape: str = "h0") -> str:
    """A path that draws a shape from each point. The default is a dot, if line caps are round."""
    each = np.asarray(points, complex)
    return "".join(f"M{z.real:.0f} {z.imag:.0f}{shape}" for z in each[np.isfinite(each)].tolist())


def arrows(pairs: ArrayLike, short_by: float) -> str:
    """A path with an arrow from the first of each pair toward the second, where there is room."""
    start, end = np.asarray(pairs, complex).reshape(-1, 2).T
    way = end - start
    room = np.abs(way) > 1.5 * short_by
    along = way[room] / np.abs(way[room])
    tip = start[room] + way[room] - short_by * along
    barbs = tip[:, None] - along[:, None] * np.array([12 + 6j, 0, 12 - 6j])
    return lines([*np.stack([start[room], tip], axis=1), *barbs])


def plotted(x: ArrayLike, y: ArrayLike, start: float, end: float, top: float) -> np.ndarray:
    """Points of a plot whose axes run from `start` to `end`, and from 0 to `top`."""
    return SIZE * ((np.asarray(x) - start) / (end - start) + 1j * (1 - np.asarray(y) / top))


def round_up(value: float) -> float:
    """The least of ... 1, 2, 5, 10 ... that is not below a value; 1 if it is not positive."""
    if not value > 0:
        return 1.0
    power = 10.0 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value * (1 - 1e-12))
