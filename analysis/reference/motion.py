"""The herd as one linear system, given who follows when.

The state is the leader, a follower without noise, and then each animal, all measured from the
leader's home. A position is x + iy, and x and y share one covariance. The second entry affects
nothing else: it is the trailing point, by which the fast smoother is checked.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import expm

DEFAULTS = {
    **dict.fromkeys(("beta", "sigma_bm", "home_x", "home_y", "location_error"), 0.0),
    "rest_pace": 1.0,
}


class Path(NamedTuple):
    """A first state and the switch times. State 1 is independent or, for the herd, resting."""

    first: int = 0
    times: tuple[float, ...] = ()

    def at(self, time: float) -> int:
        """The state just after a time."""
        return (self.first + sum(switch <= time for switch in self.times)) % 2


@dataclass(frozen=True)
class Data:
    """Fixes, and what is given with them.

    Attributes:
        table: `id,hours,x,y`.
        leader_centre: The mean of the leader's position at the first fix.
        leader_sd: Its standard deviation.
        floor: The location error that is always added.
        leader_id: The animal that is the leader, if any is.
    """

    table: pd.DataFrame
    leader_centre: complex
    leader_sd: float
    floor: float = 0.0
    leader_id: str | None = None

    @cached_property
    def followers(self) -> list[str]:
        """Their ids, in the order of the state and of the paths. The herd's path comes last."""
        return sorted(set(self.table["id"]) - {self.leader_id})

    @cached_property
    def fixes(self) -> dict[float, list[tuple[int, complex, bool]]]:
        """At each time: the entry of the state that is seen, where, and whether it starts there."""
        fixes: dict[float, list[tuple[int, complex, bool]]] = {}
        started = {self.leader_id}
        for fix in self.table.sort_values("hours", kind="stable").itertuples():
            entry = 0 if fix.id == self.leader_id else 2 + self.followers.index(fix.id)
            seen = entry, complex(fix.x, fix.y), fix.id not in started
            fixes.setdefault(fix.hours, []).append(seen)
            started.add(fix.id)
        return fixes


class Stop(NamedTuple):
    """A time, and the state there: `matrix` times the last, plus `shift`, plus normal noise."""

    time: float
    matrix: np.ndarray
    shift: np.ndarray
    noise: np.ndarray
    entries: list[int]  # The entries that are seen then,
    places: np.ndarray  # where,
    error: float  # and with what variance.


def transition(drift: np.ndarray, noise: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the noise covariance of dY = drift Y dt + diag(noise) dW over a span.

    Van Loan's block exponential gives both over a short span, which is then doubled up. The paper's
    closed forms divide by alpha - beta and by beta, and cancel over short spans.
    """
    size = len(drift)
    halvings = math.ceil(math.log2(max(1, np.abs(drift).max() * span)))
    scale = max(noise) or 1
    block = np.zeros((2 * size, 2 * size))
    block[:size, :size], block[size:, size:] = -drift, drift.T
    block[:size, size:] = np.diag((noise / scale) ** 2)
    whole = expm(block * span / 2**halvings)
    matrix = whole[size:, size:].T
    covariance = scale**2 * matrix @ whole[:size, size:]
    for _ in range(halvings):
        matrix, covariance = matrix @ matrix, covariance + matrix @ covariance @ matrix.T
    return matrix, covariance


def stops(data: Data, values: Mapping[str, float], paths: list[Path]) -> Iterator[Stop]:
    """Step through every fix and switch. A follower starts at its first fix, less the error."""
    given = {**DEFAULTS, **values}
    home = complex(given["home_x"], given["home_y"])
    error = data.floor**2 + given["location_error"] ** 2
    size, last = 2 + len(data.followers), None
    for time in sorted({*data.fixes, *(switch for path in paths for switch in path.times)}):
        shift = np.zeros(size, complex)
        if last is None:
            matrix, noise = np.zeros((size, size)), np.zeros((size, size))
            shift[:2], noise[0, 0] = data.leader_centre - home, data.leader_sd**2
        else:
            *independent, resting = (path.at(last) for path in paths)
            pull = given["alpha"] * (1 - np.array([0, *independent]))
            drift = np.diag([-given["beta"], *-pull])
            drift[1:, 0] = pull
            own = [given["sigma_bm" if alone else "sigma"] for alone in independent]
            span = (time - last) * (given["rest_pace"] if resting else 1)
            matrix, noise = transition(drift, np.array([given["rho"], 0, *own]), span)
        entries, places = [], []
        for entry, place, starts in data.fixes.get(time, []):
            if starts:
                matrix[entry] = noise[entry] = noise[:, entry] = 0
                shift[entry], noise[entry, entry] = place - home, error
            else:
                entries.append(entry)
                places.append(place - home)
        yield Stop(time, matrix, shift, noise, entries, np.array(places, complex), error)
        last = time
