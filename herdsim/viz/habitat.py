"""States drawn on a map of the habitat."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyproj
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from herdsim.data.habitat import has_classes
from herdsim.data.raster import Raster
from herdsim.viz.colours import BLACK, FOLLOWING, INDEPENDENT
from herdsim.viz.figures import figure_style, thinned

HABITAT_CAPTION = (
    "Each animal's fixes on the habitat, by their more probable state. Lines join an animal's "
    "fixes. The first panel has all animals."
)

_MOST_PANELS = 9
_MOST_PIXELS = 1000  # Along one side of the map
_LAND = ["#e9e4d4", "#9cc69b", "#bcd9ea", "#d8c3a5", "#cdb7d6", "#f0c6c0", "#c9c9c9", "#e3e59b"]
_STATES = [("Following", FOLLOWING, "o"), ("Independent", INDEPENDENT, "s")]


@figure_style()
def habitat_figure(raster: Raster, fixes: pd.DataFrame, names: Mapping[float, str]) -> Figure:
    """All animals on the map, then the first few one by one.

    Args:
        raster: The map.
        fixes: `id`, `x`, `y` and `p_independent`, in order of time, in the raster's coordinates.
        names: What to call the raster's values.
    """
    fixes = fixes[np.isfinite(fixes["x"] + fixes["y"])]
    ids = sorted(fixes["id"].unique())[: _MOST_PANELS - 1]
    panels = [("All animals", fixes), *((name, fixes[fixes["id"] == name]) for name in ids)]
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(10, 3.1 * rows + 0.6))
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    step = math.ceil(max(raster.values.shape) / _MOST_PIXELS)
    cells = raster.values[::step, ::step]
    image, legend = _paint(raster, cells, names) if has_classes(raster) else (cells, [])
    degrees = bool(raster.crs and pyproj.CRS(raster.crs).is_geographic)
    aspect = 1 / math.cos(math.radians(fixes["y"].median())) if degrees else 1.0
    a, b, c, d, e, f = raster.transform
    onto_map = Affine2D.from_values(a, d, b, e, c, f)
    extent = (0, cells.shape[1] * step, cells.shape[0] * step, 0)

    for axes, (title, own) in zip(grid, panels, strict=False):
        shown = axes.imshow(image, cmap="Greens", alpha=1 if legend else 0.6, extent=extent)
        shown.set(transform=onto_map + axes.transData, interpolation="nearest")
        _draw_fixes(axes, own, joined=own is not fixes)
        axes.set(title=title, aspect=aspect)
        axes.locator_params(nbins=4)
        axes.ticklabel_format(useOffset=False, style="plain")
    for axes in grid[len(panels) :]:
        axes.remove()
    margin = 0.06 * max(np.ptp(fixes["x"]) / aspect, np.ptp(fixes["y"])) or abs(a)
    grid[0].set_xlim(fixes["x"].min() - margin * aspect, fixes["x"].max() + margin * aspect)
    grid[0].set_ylim(fixes["y"].min() - margin, fixes["y"].max() + margin)
    if not legend:
        figure.colorbar(shown, ax=grid[: len(panels)].tolist(), shrink=0.6, label="Habitat")
    marks = [Line2D([], [], ls="", marker=m, color=colour, label=s) for s, colour, m in _STATES]
    figure.legend(handles=[*marks, *legend], loc="outside upper center", ncols=6)
    figure.supxlabel("Longitude" if degrees else "x", fontsize="medium")
    figure.supylabel("Latitude" if degrees else "y", fontsize="medium")
    return figure


def _paint(
    raster: Raster, cells: np.ma.MaskedArray, names: Mapping[float, str]
) -> tuple[np.ndarray, list[Patch]]:
    """An image with a colour for each class, and its legend."""
    labels = {value: names.get(value, f"Class {value:.10g}") for value in raster.distinct.tolist()}
    classes = list(dict.fromkeys(labels.values()))
    spare = [to_rgb(colour) for colour in _LAND]
    if len(classes) > len(spare):
        spare = (0.5 + 0.5 * colormaps["turbo"](np.linspace(0, 1, len(classes)))[:, :3]).tolist()
    image = np.ones((*cells.shape, 3))
    colours: dict[str, tuple] = {}
    for value, label in labels.items():
        own = raster.colours.get(value)  # Made paler, so that the fixes stand out.
        colour = tuple(0.45 + 0.55 * np.array(own) / 255 if own else spare[classes.index(label)])
        image[np.ma.filled(cells == value, False)] = colours.setdefault(label, colour)
    return image, [Patch(color=colour, label=label) for label, colour in colours.items()]


def _draw_fixes(axes: Axes, fixes: pd.DataFrame, joined: bool) -> None:
    fixes = thinned(fixes)
    if joined:
        axes.plot(fixes["x"], fixes["y"], color=BLACK, linewidth=0.3, alpha=0.4)
    apart = fixes["p_independent"] > 0.5
    size = float(np.clip(90 / math.sqrt(len(fixes)), 1, 4))
    for own, (_, colour, marker) in zip((fixes[~apart], fixes[apart]), _STATES, strict=True):
        axes.plot(own["x"], own["y"], ls="", marker=marker, color=colour, ms=size, mew=0)
