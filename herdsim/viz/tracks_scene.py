"""The scene of moving animals, simulated or fitted."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d

from herdsim.errors import InputError
from herdsim.viz.colours import BLACK, LEADER, state_colour
from herdsim.viz.gif import INCHES, Scene
from herdsim.viz.picture import Timing
from herdsim.viz.words import number, short

MAX_ANIMALS = 500

_TRAIL = 20  # Frames
_GAP = 5  # An animal is not drawn through a gap of this many of its usual intervals.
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
) -> Scene:
    """Animals with trails. Between rows they move in straight lines.

    Args:
        animals: `id`, `hours`, `x` and `y`, in order of time.
        states: For the same rows, each state's probability, in a column named for the legend.
        timing: Gives the time of each frame.
        title: Stands at the top.
        leader: `hours`, `x` and `y`. With `sd` too, it is an estimate.
        clock: Writes the frames' times as text. By default they are hours.
        unit: The unit of length.

    Raises:
        InputError: If there are too many animals.
    """
    if (count := animals["id"].nunique()) > MAX_ANIMALS:
        raise InputError(
            f"An animation shows up to {MAX_ANIMALS} animals, and there are {count:,}."
        )
    hours = timing(animals["hours"].min(), animals["hours"].max()) if count else timing(0, 0)
    numbers = list(range(states.shape[1]))
    table = animals[["id", "hours", "x", "y"]].join(states.set_axis(numbers, axis=1))
    paths = np.array([sample(own, ["x", "y", *numbers], hours) for _, own in table.groupby("id")])
    way = None
    if leader is not None and len(leader):
        way = sample(leader, ["x", "y", "sd"] if "sd" in leader else ["x", "y"], hours)
    labels = [*map(str, states)], (clock or _as_hours)(hours), unit, title
    draw = partial(_draw, paths[..., :2], paths[..., 2:].argmax(axis=2), way, *labels)
    return Scene(draw, [state_colour(number) for number in numbers])


def _as_hours(hours: np.ndarray) -> list[str]:
    decimals = max(0, 2 - math.floor(math.log10(hours[-1] - hours[0])))
    return [f"{hour:,.{decimals}f} h" for hour in hours]


def _draw(
    places: np.ndarray,
    states: np.ndarray,
    way: np.ndarray | None,
    names: list[str],
    clock: Sequence[str],
    unit: str,
    title: str,
    figure: Figure,
) -> Callable[[int], None]:
    """`places` and `states` are by animal and frame, and the leader's `way` is by frame."""
    fitted = way is not None and way.shape[1] == 3
    palette = [state_colour(number) for number in range(len(names))]
    colours = np.array([to_rgb(colour) for colour in palette])[states]
    centres, reach = _camera(places if way is None else np.concatenate([places, way[None, :, :2]]))

    axes = figure.add_axes(_MAP)
    side = np.diff(MaxNLocator(5, steps=[1, 2, 5]).tick_values(-reach, reach))[0]
    axes.set_axis_off()
    grid = LineCollection([], colors="0.93", linewidths=0.72, zorder=0)
    axes.add_collection(grid)
    trails = LineCollection([], linewidths=0.9)
    axes.add_collection(trails)
    ring = axes.add_patch(Circle((0, 0), 0, fill=False, color=BLACK, ls="--", visible=fitted))
    (path,) = axes.plot([], [], color=LEADER, linewidth=1.2)
    style: dict[str, Any] = {"s": 45, "linewidths": 0.6, "zorder": 3}
    groups = [
        axes.scatter([], [], c=colour, edgecolors=BLACK if index else "white", marker=mark, **style)
        for index, (colour, mark) in enumerate(zip(palette, cycle("oDs^vPX")))
    ]
    (star,) = axes.plot([], [], "*", color=LEADER, markersize=15, markeredgecolor="w", zorder=4)
    keys: dict[Any, str] = dict(zip(groups, map(short, names), strict=True))
    if way is not None:
        keys[star] = "estimated leader, 95% ring" if fitted else "leader"
    figure.legend(keys, keys.values(), loc="lower left", ncols=5, columnspacing=1, handletextpad=0)
    figure.text(0.015, 0.94, title, size=12, weight="bold", color=BLACK)
    time = figure.text(0.985, 0.94, "", size=12, ha="right", color=BLACK)
    figure.text(0.985, 0.03, f"grid: {number(side)} {unit}", ha="right", color=BLACK)

    def show(frame: int) -> None:
        recent = slice(max(0, frame - _TRAIL), frame + 1)
        steps = np.stack([places[:, recent][:, :-1], places[:, recent][:, 1:]], axis=2)
        strength = np.linspace(0.15, 0.6, _TRAIL)[_TRAIL - steps.shape[1] :, None]
        trails.set_segments(list(steps.reshape(-1, 2, 2)))
        trails.set_color((1 - strength * (1 - colours[:, recent][:, 1:])).reshape(-1, 3))
        for index, marks in enumerate(groups):
            marks.set_offsets(places[states[:, frame] == index, frame])
        if way is not None:
            path.set_data(*way[recent, :2].T)
            star.set_data(*way[frame, :2, None])
            ring.set(center=way[frame, :2], radius=_RADIUS_95 * way[frame, -1] if fitted else 0)
        x, y = centres[frame]
        xs, ys = (x - _ASPECT * reach, x + _ASPECT * reach), (y - reach, y + reach)
        axes.set(xlim=xs, ylim=ys)
        across, up = (side * np.arange(low // side, high / side) for low, high in (xs, ys))
        upright = [[(at, ys[0]), (at, ys[1])] for at in across]
        grid.set_segments([*upright, *([(xs[0], at), (xs[1], at)] for at in up)])
        time.set_text(clock[frame])

    return show


def sample(table: pd.DataFrame, columns: list[Any], hours: np.ndarray) -> np.ndarray:
    """Columns at the given hours, by straight lines. NaN outside the rows and in long gaps."""
    times = table["hours"].to_numpy()
    values = np.array([np.interp(hours, times, table[c], np.nan, np.nan) for c in columns]).T
    if len(times) > 1:
        gaps = np.diff(times)
        within = gaps[(times.searchsorted(hours) - 1).clip(0, len(gaps) - 1)]
        # Collars that are out of step put rows in bursts, so "usual" is a high quantile.
        values[(within > _GAP * np.quantile(gaps, 0.9)) & ~np.isin(hours, times)] = np.nan
    return values


def _camera(places: np.ndarray) -> tuple[np.ndarray, float]:
    """Each frame's centre, and half the height. It holds still unless the group would look tiny."""
    low, high = np.fmin.reduce(places), np.fmax.reduce(places)
    middles = pd.DataFrame((low + high) / 2).interpolate(limit_direction="both").fillna(0)
    moving = gaussian_filter1d(middles.to_numpy(), _TRAIL / 2, axis=0, mode="nearest")
    still = np.tile((np.fmin.reduce(low) + np.fmax.reduce(high)) / 2, (len(low), 1))

    def reach(centres: np.ndarray) -> float:
        distances = np.nan_to_num(np.abs(places - centres) / [_ASPECT, 1])
        return 1.1 * float(distances.max()) or 1.0

    centres = still if reach(still) < 2 * reach(moving) else moving
    return np.nan_to_num(centres), reach(centres)
