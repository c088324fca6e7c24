"""The scene of a moving herd, simulated or fitted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d

from herdsim.viz.gif import INCHES
from herdsim.viz.page import BLACK, FOLLOWING, INDEPENDENT, LEADER, number

_TRAIL = 20  # Frames
_GAP = 5  # An animal is not drawn through a gap of this many of its usual intervals.
_MAP = (0, 0.09, 1, 0.82)  # Its place in the figure
_ASPECT = INCHES[0] / (_MAP[3] * INCHES[1])
_RADIUS_95 = 2.448  # Of a round normal, in sds.


def herd_scene(
    followers: pd.DataFrame,
    leader: pd.DataFrame,
    hours: np.ndarray,
    clock: Sequence[str],
    unit: str,
    title: str,
    figure: Figure,
) -> Callable[[int], None]:
    """Animals with trails. Between rows they move in straight lines.

    Args:
        followers: `id`, `hours`, `x`, `y` and `p_independent`, in order of time.
        leader: `hours`, `x` and `y`. With `sd` too, the leader and the states are estimates.
        hours: The time of each frame.
        clock: Each frame's time as text.
        unit: The unit of length.
        title: Stands at the top.
        figure: An empty figure.
    """
    fitted = "sd" in leader
    herd = [sample(own, ["x", "y", "p_independent"], hours) for _, own in followers.groupby("id")]
    places, apart = np.array(herd)[..., :2], np.array(herd)[..., 2]
    way = sample(leader, ["x", "y", "sd"] if fitted else ["x", "y"], hours)
    colours = np.where(apart[..., None] > 0.5, to_rgb(INDEPENDENT), to_rgb(FOLLOWING))
    centres, reach = _camera(np.concatenate([places, way[None, :, :2]]))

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
    near = axes.scatter([], [], c=FOLLOWING, edgecolors="white", **style)
    far = axes.scatter([], [], c=INDEPENDENT, edgecolors=BLACK, marker="D", **style)
    (star,) = axes.plot([], [], "*", color=LEADER, markersize=15, markeredgecolor="w", zorder=4)
    names = ["following", "independent", "leader"]
    if fitted:
        names = ["probably following", "probably independent", "estimated leader, 95% ring"]
    figure.legend(
        [near, far, star], names, loc="lower left", ncols=3, columnspacing=1, handletextpad=0
    )
    figure.text(0.015, 0.94, title, size=12, weight="bold", color=BLACK)
    time = figure.text(0.985, 0.94, "", size=12, ha="right", color=BLACK)
    figure.text(0.985, 0.03, f"grid: {number(side)} {unit}", ha="right", color=BLACK)

    def show(frame: int) -> None:
        recent = slice(max(0, frame - _TRAIL), frame + 1)
        steps = np.stack([places[:, recent][:, :-1], places[:, recent][:, 1:]], axis=2)
        strength = np.linspace(0.15, 0.6, _TRAIL)[_TRAIL - steps.shape[1] :, None]
        trails.set_segments(list(steps.reshape(-1, 2, 2)))
        trails.set_color((1 - strength * (1 - colours[:, recent][:, 1:])).reshape(-1, 3))
        for marks, chosen in ((near, apart[:, frame] <= 0.5), (far, apart[:, frame] > 0.5)):
            marks.set_offsets(places[chosen, frame])
        path.set_data(*way[recent, :2].T)
        star.set_data(*way[frame, :2, None])
        if fitted:
            ring.set(center=way[frame, :2], radius=_RADIUS_95 * way[frame, 2])
        x, y = centres[frame]
        xs, ys = (x - _ASPECT * reach, x + _ASPECT * reach), (y - reach, y + reach)
        axes.set(xlim=xs, ylim=ys)
        across, up = (side * np.arange(low // side, high / side) for low, high in (xs, ys))
        upright = [[(at, ys[0]), (at, ys[1])] for at in across]
        grid.set_segments([*upright, *([(xs[0], at), (xs[1], at)] for at in up)])
        time.set_text(clock[frame])

    return show


def sample(table: pd.DataFrame, columns: list[str], hours: np.ndarray) -> np.ndarray:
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
    """Each frame's centre, and half the height. It holds still unless the herd would look tiny."""
    low, high = np.fmin.reduce(places), np.fmax.reduce(places)
    middles = pd.DataFrame((low + high) / 2).interpolate(limit_direction="both").fillna(0)
    moving = gaussian_filter1d(middles.to_numpy(), _TRAIL / 2, axis=0, mode="nearest")
    still = np.tile((np.fmin.reduce(low) + np.fmax.reduce(high)) / 2, (len(low), 1))

    def reach(centres: np.ndarray) -> float:
        distances = np.nan_to_num(np.abs(places - centres) / [_ASPECT, 1])
        return 1.1 * float(distances.max()) or 1.0

    centres = still if reach(still) < 2 * reach(moving) else moving
    return np.nan_to_num(centres), reach(centres)
