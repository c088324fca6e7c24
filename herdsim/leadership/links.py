"""Which animals travel together at each time.

Tracks are resampled at one step, for this rule only, and each pair is judged over a sliding window.
The rule uses only ratios of lengths, so it serves goats in metres as it does caribou in kilometres.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from herdsim.data.together import AnimalPath, paths
from herdsim.data.tracks import Tracks

MAX_ANIMALS = 500
WINDOW = 24  # Steps
MIN_CORRELATION = 0.5
MIN_AGREEMENT = 0.2  # The mean cosine between two animals' steps, which no one long step can carry.
MIN_TRAVEL = 0.9  # Range over step length: 0.7 for noise around one spot, 2 for a random walk.
LOCKSTEP = 0.03  # Steps that differ by less than this share of their length are as one.
RIDE = 20  # Times the 90th percentile of steps. Two animals that leap so far at once are carried.
_MAX_WORK = 50_000_000  # Pairs times steps
_MAX_STEPS = 100_000


@dataclass(frozen=True)
class Parties:
    """The travelling parties at each time.

    Attributes:
        hours: The times, `step` apart.
        step: The hours between them.
        window: The number of steps that a pair was judged over.
        labels: For each animal and time, a number that its party shares, or -1 if not tracked.
        lockstep: For each animal and time, whether it moved as in one vehicle with another.
    """

    hours: np.ndarray
    step: float
    window: int
    labels: np.ndarray
    lockstep: np.ndarray


def find_parties(tracks: Tracks) -> Parties:
    """Link the pairs that are near and move alike, and join linked animals into parties."""
    each = paths(tracks)
    first, last = tracks.table["hours"].iloc[[0, -1]]
    step = _step(each, last - first)
    hours = first + step * np.arange(int((last - first) / step + 1e-6) + 1)
    window = int(np.clip(len(hours) - 1, 6, WINDOW))
    places = np.array([_resampled(path, hours, step) for path in each])
    places -= np.mean([path[1][0] for path in each])  # Keeps the variances below precise.
    steps = np.diff(places, axis=1, prepend=np.nan)
    variance = _mean(abs(places) ** 2, window) - abs(_mean(places, window)) ** 2
    ranges = np.sqrt(np.maximum(variance, 0))
    travels = ranges > MIN_TRAVEL * np.sqrt(np.maximum(_mean(abs(steps) ** 2, window), 0))

    moves = abs(steps[abs(steps) > 0])
    leaps = abs(steps) > RIDE * np.quantile(moves if len(moves) else [0], 0.9)
    leaps[:, :-1] |= leaps[:, 1:]  # At both ends of the step

    labels = np.where(np.isnan(places), -1, np.arange(len(each))[:, None])
    lockstep = leaps & (leaps.sum(axis=0) > 1)
    for one in range(len(each)):
        near = abs(places[:one] - places[one]) <= np.minimum(ranges[:one], ranges[one])
        for other in np.flatnonzero(near.sum(axis=1) >= window / 2):
            alike, carried = _compare(steps[one], steps[other], window)
            lockstep[[one, int(other)]] |= carried & near[other]
            linked = steady(near[other] & alike & travels[one] & travels[other], window)
            linked &= (labels[one] != labels[other]) & (labels[one] >= 0) & (labels[other] >= 0)
            then = labels[:, linked]
            labels[:, linked] = np.where(then == then[one], then[other], then)
    return Parties(hours, step, window, labels, lockstep)


def runs(flags: np.ndarray) -> np.ndarray:
    """The start and the end (exclusive) of each run of True."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def bridged(flags: np.ndarray, longest: float) -> np.ndarray:
    """The flags, with breaks of up to `longest` filled in."""
    filled = flags.copy()
    for start, end in runs(flags).ravel()[1:-1].reshape(-1, 2):
        filled[start:end] = end - start <= longest
    return filled


def steady(flags: np.ndarray, window: int) -> np.ndarray:
    """The flags without brief meetings, and then without brief excursions."""
    kept = bridged(flags, 2)
    for start, end in runs(kept):
        kept[start:end] = end - start >= window / 3
    return bridged(kept, window)


def usual_interval(path: AnimalPath) -> float:
    """The median time between an animal's fixes, or NaN if it has only one."""
    return float(np.median(np.diff(path[0]))) if len(path[0]) > 1 else np.nan


def _step(each: list[AnimalPath], span: float) -> float:
    """The fix interval. Frequent fixes show mostly noise, so those are taken further apart."""
    intervals = [usual_interval(path) for path in each if len(path[0]) > 1]
    interval = float(np.median(intervals)) if intervals else 1.0
    most = min(_MAX_STEPS, 2 * _MAX_WORK / len(each) ** 2)
    return max(interval, min(1.0, span / 60), span / most)


def _resampled(path: AnimalPath, hours: np.ndarray, step: float) -> np.ndarray:
    """Positions at these hours, and NaN outside the track and in its gaps."""
    known, places = path
    after = np.searchsorted(known, hours).clip(0, len(known) - 1)
    before = (after - 1).clip(0)
    close = np.minimum(abs(known[after] - hours), abs(hours - known[before])) <= step / 2
    short = known[after] - known[before] <= 4 * np.fmax(step, usual_interval(path))
    inside = (hours >= known[0]) & (hours <= known[-1])
    return np.where(close | (short & inside), np.interp(hours, known, places), np.nan)


def _mean(values: np.ndarray, window: int) -> np.ndarray:
    """The sliding mean of what is known, or NaN where that is under a third of the window."""
    known = ~np.isnan(values)
    share = uniform_filter1d(known.astype(float), window, mode="constant")
    total = uniform_filter1d(np.where(known, values, 0), window, mode="constant")
    return np.where(share > 0.3, total / np.maximum(share, 0.3), np.nan)


def _compare(one: np.ndarray, other: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether two animals' steps are alike as in a herd, and whether as in one vehicle."""
    both = np.where(np.isnan(one + other), np.nan, 1.0)
    dot, sizes = (one * other.conj()).real, (abs(one) * both, abs(other) * both)
    as_one = abs(one - other) < LOCKSTEP * sizes[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        power = _mean(sizes[0] ** 2, window) * _mean(sizes[1] ** 2, window)
        correlation = _mean(dot, window) / np.sqrt(power)
        cosine = np.nan_to_num(dot / (sizes[0] * sizes[1])) * both
    carried = _mean(as_one * both, window) > 0.5
    agree = _mean(cosine * ~as_one, window) >= MIN_AGREEMENT
    return (correlation >= MIN_CORRELATION) & agree & ~carried, carried
