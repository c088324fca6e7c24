"""Tracks at the times of a GIF's frames, and the part of the plane that each frame shows."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

_GAP = 5  # An animal is not drawn through a gap of this many of its usual intervals.
_EASING = 10  # Frames over which a moving camera is smoothed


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


def sample_path(table: pd.DataFrame, hours: np.ndarray, wrap: complex) -> np.ndarray:
    """`x` and `y` likewise. `wrap` is the far corner of periodic space, or else 0."""
    if not wrap:
        return sample(table, ["x", "y"], hours)
    sides = {"x": wrap.real, "y": wrap.imag}
    unwrapped = {axis: np.unwrap(table[axis], period=side) for axis, side in sides.items()}
    return sample(table.assign(**unwrapped), ["x", "y"], hours) % [*sides.values()]


def sample_links(animals: pd.DataFrame, hours: np.ndarray) -> np.ndarray:
    """By animal and frame, the number of the animal that it follows, or -1."""
    ids = pd.Index(sorted(animals["id"].unique()))
    if "follows" not in animals:
        return np.full((len(ids), len(hours)), -1)
    latest = [
        own["follows"].to_numpy()[own["hours"].searchsorted(hours, "right") - 1]
        for _, own in animals.groupby("id")
    ]
    return np.array([ids.get_indexer(follows) for follows in latest])


def camera(places: np.ndarray, fixed: np.ndarray, aspect: float) -> tuple[np.ndarray, float]:
    """Each frame's centre, and half the height.

    It holds still if there are fixed points to show, or unless the group would then look tiny.
    """
    if len(fixed):
        extremes = [[fixed.real.min(), fixed.imag.min()], [fixed.real.max(), fixed.imag.max()]]
        places = np.concatenate(
            [places, np.repeat(np.array(extremes)[:, None], places.shape[1], 1)]
        )
    low, high = np.fmin.reduce(places), np.fmax.reduce(places)
    middles = pd.DataFrame((low + high) / 2).interpolate(limit_direction="both").fillna(0)
    moving = gaussian_filter1d(middles.to_numpy(), _EASING, axis=0, mode="nearest")
    still = np.tile((np.fmin.reduce(low) + np.fmax.reduce(high)) / 2, (len(low), 1))

    def reach(centres: np.ndarray) -> float:
        distances = np.nan_to_num(np.abs(places - centres) / [aspect, 1])
        return 1.1 * float(distances.max()) or 1.0

    centres = still if len(fixed) or reach(still) < 2 * reach(moving) else moving
    return np.nan_to_num(centres), reach(centres)
