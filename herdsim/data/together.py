"""Refusing tracks that cannot be one herd."""

import numpy as np

from herdsim.data.parsing.header import listing
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError

AnimalPath = tuple[np.ndarray, np.ndarray]  # Hours, and positions as complex numbers
_ADVICE = (
    "Run `herdsim inspect` on the same files to see who travelled together and when, or give "
    "--allow-apart to fit them all the same."
)


def paths(tracks: Tracks) -> list[AnimalPath]:
    """Each animal's path, in the order of the ids."""
    table = tracks.table
    hours, places = table["hours"].to_numpy(), (table["x"] + 1j * table["y"]).to_numpy()
    rows = table.groupby("id").indices
    return [(hours[rows[name]], places[rows[name]]) for name in tracks.ids]


def require_herd(tracks: Tracks, allow_apart: bool = False) -> None:
    """Check that all the animals are linked, directly or through others, in time and in space.

    Two animals overlap if the periods from their first fixes to their last do. They come near if,
    at some time in that overlap, they are no further apart than the longer of their reaches. An
    animal's reach is a long day's travel: the 90th percentile of its distance from where it was a
    day earlier, or at its previous fix. Under a day of data, it is scaled up as for a random walk.

    Raises:
        InputError: If the animals fall into sets that never overlap, or never come near.
    """
    if allow_apart or len(tracks.ids) < 2:
        return
    each = paths(tracks)
    first, last = np.array([(hours[0], hours[-1]) for hours, _ in each]).T
    order = np.argsort(first)
    labels = np.zeros(len(each), int)
    labels[order[1:]] = np.cumsum(first[order][1:] > np.maximum.accumulate(last[order])[:-1])
    _refuse_sets(tracks, labels, "were never tracked at the same time")

    reach = [_reach(path) for path in each]
    labels = np.full(len(each), -1)
    for seed in range(len(each)):
        waiting = [seed] if labels[seed] < 0 else []
        labels[waiting] = seed
        while waiting:
            one = waiting.pop()
            for other in np.flatnonzero((labels < 0) & (first <= last[one]) & (last >= first[one])):
                if _closest(each[one], each[other]) <= max(reach[one], reach[other]):
                    labels[other] = seed
                    waiting.append(int(other))
    _refuse_sets(tracks, labels, "never come within a day's travel of each other")


def _reach(path: AnimalPath) -> float:
    hours, places = path
    if len(hours) < 2:
        return 0.0
    day = abs(places - np.interp(hours - 24, hours, places))[1:]
    far = np.quantile(np.maximum(day, abs(np.diff(places))), 0.9)
    return float(far * max(1, np.sqrt(24 / (hours[-1] - hours[0]))))


def _closest(one: AnimalPath, other: AnimalPath) -> float:
    hours = np.concatenate([one[0], other[0]])
    hours = hours[(hours >= max(one[0][0], other[0][0])) & (hours <= min(one[0][-1], other[0][-1]))]
    return float(abs(np.interp(hours, *one) - np.interp(hours, *other)).min())


def _refuse_sets(tracks: Tracks, labels: np.ndarray, problem: str) -> None:
    if len(set(labels)) > 1:
        ids = np.array(tracks.ids)
        sets = "; ".join(f"[{listing(ids[labels == label], 8)}]" for label in np.unique(labels)[:8])
        raise InputError(f"These sets of animals {problem}: {sets}. {_ADVICE}")
