"""Groups and windows that are worth fitting."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from herdsim.data.options import duration
from herdsim.data.tracks import Tracks
from herdsim.leadership.links import Parties, bridged, runs

MAX_PROPOSALS = 10
_CANDIDATES = 300
_QUORUM = 0.75  # The share of a group that must be tracked at each time.
_ENOUGH_FIXES = 2000
_ROUND = "1s 2s 5s 10s 15s 30s 1min 2min 5min 10min 15min 30min 1h"


@dataclass(frozen=True)
class Proposal:
    """Animals that travelled together, and when.

    Attributes:
        animals: Their ids.
        start: The first hour, on the tracks' clock.
        end: The first hour after it.
        every: A duration to thin their fixes to, if those are many and frequent.
        fixes: The number of their fixes in the window, before thinning.
    """

    animals: tuple[str, ...]
    start: float
    end: float
    every: str | None
    fixes: int


def propose(tracks: Tracks, parties: Parties) -> list[Proposal]:
    """The groups that last a window or more, the most pairs times hours first.

    A group is passed over if better ones already cover three quarters of it.
    """
    windows = [
        (members, start, end)
        for members in _memberships(parties.labels)
        for start, end in _stretches(parties, members)
    ]
    windows.sort(key=lambda each: -_pairs(len(each[0])) * (each[2] - each[1]))
    chosen: list[tuple[list[int], int, int]] = []
    for members, start, end in windows:
        covered = sum(
            _pairs(len({*members} & {*others})) * max(min(end, until) - max(start, since), 0)
            for others, since, until in chosen
        )
        if 4 * covered < 3 * _pairs(len(members)) * (end - start) and len(chosen) < MAX_PROPOSALS:
            chosen.append((members, start, end))
    return [_proposal(tracks, parties, *each) for each in chosen]


def _pairs(animals: int) -> int:
    return animals * (animals - 1) // 2


def _memberships(labels: np.ndarray) -> list[list[int]]:
    """The sets of animals that were most often a whole party."""
    weights: Counter[tuple[int, ...]] = Counter()
    states, counts = np.unique(labels.T, axis=0, return_counts=True)
    for state, count in zip(states, counts, strict=True):
        for label in np.flatnonzero(np.bincount(state[state >= 0]) > 1):
            members = np.flatnonzero(state == label)
            weights[tuple(members.tolist())] += count * _pairs(len(members))
    return [list(members) for members, _ in weights.most_common(_CANDIDATES)]


def _stretches(parties: Parties, members: list[int]) -> list[tuple[int, int]]:
    """When these animals were one party. One of them may stray for up to two windows.

    No stretch holds a ride in a vehicle.
    """
    labels = parties.labels[members]
    tracked = labels >= 0
    present = tracked.sum(axis=0)
    quorum = present >= max(2, _QUORUM * len(members))
    # If all but one share a label, it is the highest or the lowest.
    ends = labels.max(axis=0), np.where(tracked, labels, labels.max()).min(axis=0)
    largest = np.max([(labels == label).sum(axis=0) for label in ends], axis=0)
    united = quorum & (largest == present)
    excursion = (
        bridged(united, 2 * parties.window) & quorum & (largest >= np.maximum(present - 1, 2))
    )
    together = np.zeros(len(united), bool)
    for start, end in _joined(runs(bridged(united | excursion, parties.window / 2))):
        together[start:end] = True
    return [
        (start, end)
        for start, end in runs(together & ~parties.lockstep[members].any(axis=0)).tolist()
        if end - start >= parties.window and tracked[:, start:end].mean(axis=1).min() >= 1 / 3
    ]


def _joined(stretches: np.ndarray) -> list[tuple[int, int]]:
    """Join stretches across breaks that are short beside both: excursions are for a fit to see."""
    joined: list[tuple[int, int]] = []
    for start, end in stretches.tolist():
        while joined and 4 * (start - joined[-1][1]) < min(end - start, np.ptp(joined[-1])):
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _proposal(
    tracks: Tracks, parties: Parties, members: list[int], first: int, after: int
) -> Proposal:
    step, hours = parties.step, tracks.table["hours"]
    fine = [name for name in _ROUND.split() if duration(name) <= step * 1.01]
    unit = duration(fine[-1]) if fine else step
    last = hours.iloc[-1] if after == len(parties.hours) else parties.hours[after - 1]
    start = float(np.floor(parties.hours[first] / unit) * unit)
    end = float((np.floor(last / unit + 1e-6) + 1) * unit)
    animals = tuple(tracks.ids[member] for member in members)
    fixes = int((tracks.table["id"].isin(animals) & (hours >= start) & (hours < end)).sum())

    def thinned(name: str) -> float:
        return len(animals) * (end - start) / duration(name)

    every = next(
        (name for name in fine if thinned(name) <= _ENOUGH_FIXES or name == fine[-1]), None
    )
    worth_it = every and fixes > max(_ENOUGH_FIXES, 1.5 * thinned(every))
    return Proposal(animals, start, end, every if worth_it else None, fixes)
