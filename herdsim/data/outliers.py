"""The largest part of a track that holds no impossible step, by dynamic programming."""

import numpy as np

from herdsim.caching import cached_jit


@cached_jit
def keep_possible(
    hours: np.ndarray,
    points: np.ndarray,
    allowance: float,
    speed: float,
    spread: float,
    longest_run: int,
) -> np.ndarray:
    """Whether to keep each fix of one animal.

    Leaving out a fix costs 1, and keeping an impossible step costs just over `longest_run`, so a
    lasting jump stays in the data. Among equal choices the shortest track wins. The spread is that
    of one mean step, or else leaving out good fixes would buy the time to reach wild ones.
    """
    count = len(hours)
    cost = np.arange(count).astype(np.float64)  # To start at a fix, all before it are left out.
    length = np.zeros(count)
    previous = np.full(count, -1)
    for fix in range(1, count):
        for before in range(fix - 1, max(fix - 2 - longest_run, -1), -1):
            total = cost[before] + fix - before - 1
            if total > cost[fix]:
                continue
            square = 0.0
            for axis in range(points.shape[1]):
                square += (points[fix, axis] - points[before, axis]) ** 2
            step, time = np.sqrt(square), hours[fix] - hours[before]
            if step > allowance + speed * time + spread * np.sqrt(time / (fix - before)):
                total += longest_run + 0.5
            if (total, length[before] + step) < (cost[fix], length[fix]):
                cost[fix], length[fix], previous[fix] = total, length[before] + step, before
    cost += np.arange(count)[::-1]
    fix = int(np.argmin(np.where(cost == cost.min(), length, np.inf)))
    keep = np.zeros(count, np.bool_)
    while fix >= 0:
        keep[fix] = True
        fix = previous[fix]
    return keep
