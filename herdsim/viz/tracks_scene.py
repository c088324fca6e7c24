"""The scene of moving animals, simulated or fitted."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from herdsim.errors import InputError
from herdsim.viz.colours import BLACK, LEADER, THREATS, state_colours
from herdsim.viz.frames import camera, sample, sample_links, sample_path
from herdsim.viz.gif import INCHES, Scene
from herdsim.viz.picture import Timing
from herdsim.viz.scenery import Scenery
from herdsim.viz.words import number, short

MAX_ANIMALS = 500

_TRAIL = 20  # Frames
_MAP = (0, 0.09, 1, 0.82)  # Its place in the figure
_ASPECT = INCHES[0] / (_MAP[3] * INCHES[1])
_RADIUS_95 = 2.448  # Of a round normal, in sds.


def tracks_scene(
    animals: pd.DataFrame,
    states: pd.DataFrame,
    timing: Timing,
    title: str,
    *,
    leader: pd.DataFrame | None = None,
    clock: Callable[[np.ndarray], Sequence[str]] | None = None,
    unit: str = "units",
    scenery: pd.DataFrame | None = None,
) -> Scene:
    """Animals with trails. Between rows they move in straight lines.

    Args:
        animals: `id`, `hours`, `x` and `y`, in order of time, and `follows` if that is known.
        states: For the same rows, each state's probability, in a column named for the legend.
        timing: Gives the time of each frame.
        title: Stands at the top.
        leader: `hours`, `x` and `y`. With `sd` too, it is an estimate. An `id` tells several apart.
        clock: Writes the frames' times as text. By default they are hours.
        unit: The unit of length.
        scenery: A run's table of that name.

    Raises:
        InputError: If there are too many animals.
    """
    if (count := animals["id"].nunique()) > MAX_ANIMALS:
        raise InputError(
            f"An animation shows up to {MAX_ANIMALS} animals, and there are {count:,}."
        )
    hours = timing(animals["hours"].min(), animals["hours"].max()) if count else timing(0, 0)
    grounds = _grounds(scenery, hours)
    by_animal = animals.join(states.set_axis(range(states.shape[1]), axis=1)).groupby("id")
    shares = np.array([sample(own, [*range(states.shape[1])], hours) for _, own in by_animal])
    places = np.array([sample_path(own, hours, grounds[0].wrap) for _, own in by_animal])
    ways = np.empty((0, len(hours), 2))
    if leader is not None and len(leader):
        each = [own for _, own in leader.groupby("id")] if "id" in leader else [leader]
        columns = ["x", "y", "sd"] if "sd" in leader else ["x", "y"]
        ways = np.array([sample(own, columns, hours) for own in each])
    film = _Film(places, shares.argmax(axis=2), sample_links(animals, hours), ways, grounds)
    colours = state_colours(map(str, states))
    draw = partial(_draw, film, colours, (clock or _as_hours)(hours), unit, title)
    fills = [style.fill for ground in {*grounds} for style, _ in ground.layers()]
    return Scene(draw, [*colours.values(), *{*fills} - {"none"}])


class _Film(NamedTuple):
    """By animal and frame, and then by leader and frame, and by frame alone."""

    places: np.ndarray
    states: np.ndarray
    links: np.ndarray
    ways: np.ndarray
    grounds: list[Scenery]


def _grounds(table: pd.DataFrame | None, hours: np.ndarray) -> list[Scenery]:
    """The scenery of each frame. Frames between two changes share theirs."""
    changes = np.unique([0.0, *([] if table is None else [*table["start"], *table["end"]])])
    latest = changes[(changes.searchsorted(hours, "right") - 1).clip(0)]
    made = {hour: Scenery.from_table(table, hour) for hour in {*latest}}
    return [made[hour] for hour in latest]


def _as_hours(hours: np.ndarray) -> list[str]:
    decimals = max(0, 2 - math.floor(math.log10(hours[-1] - hours[0])))
    return [f"{hour:,.{decimals}f} h" for hour in hours]


def _draw(
    film: _Film,
    palette: dict[str, str],
    clock: Sequence[str],
    unit: str,
    title: str,
    figure: Figure,
) -> Callable[[int], None]:
    places, states, links, ways, grounds = film
    fitted = ways.shape[2] == 3
    colours = np.array([to_rgb(colour) for colour in palette.values()])[states]
    fixed = np.concatenate([ground.points for ground in {*grounds}])
    threats = np.isin(states, [code for code, name in enumerate(palette) if name in THREATS])
    group = np.where(
        threats[..., None], np.nan, places
    )  # A far predator may be out of the picture.
    centres, reach = camera(np.concatenate([group, ways[..., :2]]), fixed, _ASPECT)

    axes = figure.add_axes(_MAP)
    side = np.diff(MaxNLocator(5, steps=[1, 2, 5]).tick_values(-reach, reach))[0]
    axes.set_axis_off()
    grid = LineCollection([], colors="0.93", linewidths=0.72, zorder=0)
    axes.add_collection(grid)
    trails = LineCollection([], linewidths=0.9)
    axes.add_collection(trails)
    ring = axes.add_patch(Circle((0, 0), 0, fill=False, color=BLACK, ls="--", visible=fitted))
    paths = LineCollection([], colors=LEADER, linewidths=1.2)
    axes.add_collection(paths)
    still = np.zeros(len(places))
    in_units: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.0022}
    arrows = axes.quiver(
        still, still, still, still, color=BLACK, headwidth=5, minlength=0, zorder=2.5, **in_units
    )
    size = float(np.clip(1000 / len(places), 12, 45)) / (1.5 if len(fixed) else 1)
    style: dict[str, Any] = {"s": size, "linewidths": 0.6 * (size > 20) + 0.2, "zorder": 3}
    groups = [
        axes.scatter([], [], 110, colour, marker="X", edgecolors="white", zorder=5)
        if name in THREATS
        else axes.scatter(
            [], [], c=colour, edgecolors=BLACK if index else "white", marker=mark, **style
        )
        for index, ((name, colour), mark) in enumerate(zip(palette.items(), cycle("oDs^vP")))
    ]
    (star,) = axes.plot([], [], "*", color=LEADER, markersize=15, markeredgecolor="w", zorder=4)
    keys: dict[Any, str] = dict(zip(groups, map(short, palette), strict=True))
    if len(ways):
        keys[star] = "estimated leader, 95% ring" if fitted else "leader"
    figure.legend(keys, keys.values(), loc="lower left", ncols=5, columnspacing=1, handletextpad=0)
    figure.text(0.015, 0.94, title, size=12, weight="bold", color=BLACK)
    time = figure.text(0.985, 0.94, "", size=12, ha="right", color=BLACK)
    figure.text(0.985, 0.03, f"grid: {number(side)} {unit}", ha="right", color=BLACK)

    standing: dict[Scenery, list[Any]] = {one: _draw_scenery(axes, one) for one in {*grounds}}

    fading = np.linspace(0.15, 0.6 if links.max() < 0 else 0.3, _TRAIL)  # Paler under arrows

    def show(frame: int) -> None:
        for ground, artists in standing.items():
            for artist in artists:
                artist.set_visible(ground is grounds[frame])
        recent = slice(max(0, frame - _TRAIL), frame + 1)
        steps = np.stack([places[:, recent][:, :-1], places[:, recent][:, 1:]], axis=2)
        strength = fading[_TRAIL - steps.shape[1] :, None]
        steps[grounds[frame].jumps(np.diff(steps, axis=2)[:, :, 0] @ [1, 1j])] = np.nan
        trails.set_segments(list(steps.reshape(-1, 2, 2)))
        trails.set_color((1 - strength * (1 - colours[:, recent][:, 1:])).reshape(-1, 3))
        for index, marks in enumerate(groups):
            marks.set_offsets(places[states[:, frame] == index, frame])
        here = places[:, frame]
        gaps = np.where(links[:, frame, None] < 0, 0, here[links[:, frame]] - here)
        arrows.set_offsets(np.nan_to_num(here))
        arrows.set_UVC(*np.nan_to_num(0.88 * gaps).T)
        paths.set_segments(list(ways[:, recent, :2]))
        star.set_data(*ways[:, frame, :2].T)
        if fitted:
            ring.set(center=ways[0, frame, :2], radius=_RADIUS_95 * ways[0, frame, 2])
        x, y = centres[frame]
        xs, ys = (x - _ASPECT * reach, x + _ASPECT * reach), (y - reach, y + reach)
        axes.set(xlim=xs, ylim=ys)
        across, up = (side * np.arange(low // side, high / side) for low, high in (xs, ys))
        upright = [[(at, ys[0]), (at, ys[1])] for at in across]
        grid.set_segments([*upright, *([(xs[0], at), (xs[1], at)] for at in up)])
        time.set_text(clock[frame])

    return show


def _draw_scenery(axes: Axes, scenery: Scenery) -> list[Any]:
    """Returns what it drew."""
    drawn: list[Any] = []
    for style, runs in scenery.layers():
        outline = Path.make_compound_path(*(Path(np.c_[run.real, run.imag]) for run in runs))
        look: dict[str, Any] = {
            "ec": style.colour,
            "fc": style.fill,
            "ls": "--" if style.dashed else "-",
        }
        drawn.append(axes.add_patch(PathPatch(outline, zorder=0.5, **look)))
        points = np.array([run[0] for run in runs if len(run) == 1], complex)
        drawn += axes.plot(points.real, points.imag, "o", color=style.colour, fillstyle="none")
    for name, at in scenery.labels():
        above: dict[str, Any] = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center"}
        drawn.append(axes.annotate(name, (at.real, at.imag), color=BLACK, **above))
    return drawn
