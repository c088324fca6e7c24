"""The numbers by which real tracks and simulated ones are compared.

Real and simulated tracks have the same fix times and go through the same arithmetic, so thinning,
gaps and the interpolation between unsynchronised fixes affect both alike.
"""

import numpy as np
from scipy.stats import rankdata

from herdsim.data.tracks import Tracks


class Ruler:
    """Measures any herd that was seen at the fix times of some tracks.

    Positions are complex, and in the order of the rows of the tracks' table.
    """

    def __init__(self, tracks: Tracks, interval: float) -> None:
        hours = tracks.table["hours"].to_numpy()
        own = list(tracks.table.groupby("id").indices.values())
        self._from = np.concatenate([rows[:-1] for rows in own])
        self._to = np.concatenate([rows[1:] for rows in own])
        self._scale = np.sqrt(interval / (hours[self._to] - hours[self._from]))

        # Animals are compared at moments an interval apart, where they have a fix that near.
        _, beat = np.unique(np.round((hours - hours[0]) / interval), return_inverse=True)
        moments = np.bincount(beat, hours) / np.bincount(beat)
        place = np.array([np.interp(moments, hours[rows], np.arange(len(rows))) for rows in own])
        self._before, self._after = (
            np.array([rows[at] for rows, at in zip(own, edge(place).astype(int), strict=True)])
            for edge in (np.floor, np.ceil)
        )
        self._weight = place % 1
        nearest = np.minimum(*(abs(hours[rows] - moments) for rows in (self._before, self._after)))
        seen = nearest <= 0.6 * interval
        self._seen = seen & (seen.sum(axis=0) > 1)
        stepping = seen[:, 1:] & seen[:, :-1] & (np.diff(moments) < 1.5 * interval)
        self._stepping = stepping & (stepping.sum(axis=0) > 1)

    def steps(self, places: np.ndarray) -> np.ndarray:
        """The length of each step, scaled to the usual interval as for a random walk."""
        return abs(places[self._to] - places[self._from]) * self._scale

    def distances(self, places: np.ndarray) -> np.ndarray:
        """Each animal's distance from the centre of those seen, at each moment."""
        at = self._at_moments(places) * self._seen
        centres = at.sum(axis=0) / np.maximum(self._seen.sum(axis=0), 1)
        return abs(at - centres)[self._seen]

    def measure(self, places: np.ndarray) -> dict[str, float]:
        """Every measure that these fix times allow."""
        short, usual, long = np.quantile(self.steps(places), [0.1, 0.5, 0.9])
        found = {"short_steps": short, "usual_steps": usual, "long_steps": long}
        headings = np.sign(places[self._to] - places[self._from])
        turns = (headings[1:] * headings[:-1].conj())[self._from[1:] == self._to[:-1]]
        if len(turns):
            found["straightness"] = turns.real.mean()
        if self._seen.any():
            usual, wide = np.quantile(self.distances(places), [0.5, 0.9])
            found |= {"usual_spread": usual, "wide_spread": wide}
        if self._stepping.any():
            moves = np.diff(self._at_moments(places))[self._stepping]
            ranks = rankdata(abs(moves)) - (len(moves) + 1) / 2
            found["same_way"] = self._agreement(np.sign(moves))
            found["same_pace"] = self._agreement(ranks / (ranks.std() or 1))
        return found

    def _at_moments(self, places: np.ndarray) -> np.ndarray:
        return places[self._before] + (places[self._after] - places[self._before]) * self._weight

    def _agreement(self, values: np.ndarray) -> float:
        """The mean inner product of two animals' values in the same interval."""
        table = np.zeros(self._stepping.shape, values.dtype)
        table[self._stepping] = values
        counts = self._stepping.sum(axis=0)
        products = (abs(table.sum(axis=0)) ** 2).sum() - (abs(values) ** 2).sum()
        return float(products / (counts * (counts - 1)).sum())
