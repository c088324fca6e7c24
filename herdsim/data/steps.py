"""What the steps between fixes show: errors, resolution, and whether x is a longitude."""

from dataclasses import dataclass

import numpy as np

DEFAULT_MAX_SPEED = 150.0  # km/h
GPS_ALLOWANCE = 200.0  # Metres by which any step may be too long, for ordinary location error.
LEAST_WILD = 100_000.0  # Metres. Where the unit is known, a shorter step is judged by speed alone.
_WILD_SHARE = 1 / 20  # Of the fixes
_WILD_RUN = 20, 100  # The least and the most that may be allowed in a row
_TIMES_ORDINARY, _TIMES_TRAVEL = 200, 50


@dataclass
class Fixes:
    """Fixes sorted by animal and then by time, with no time repeated.

    Attributes:
        animal: A number for each fix's animal.
        hours: Its time.
        points: Its position, in two or three columns.
    """

    animal: np.ndarray
    hours: np.ndarray
    points: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "Fixes":
        return Fixes(self.animal[which], self.hours[which], self.points[which])

    def steps(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each step's first fix, length and duration."""
        first = np.flatnonzero(np.diff(self.animal) == 0)
        squares = sum(np.diff(column) ** 2 for column in self.points.T)
        return first, np.sqrt(squares)[first], np.diff(self.hours)[first]


@dataclass(frozen=True)
class Limit:
    """The longest possible step in t hours: `allowance + speed * t + spread * sqrt(t)`."""

    allowance: float = 0.0
    speed: float = 0.0
    spread: float = 0.0

    def broken(self, fixes: Fixes) -> np.ndarray:
        """The first fix of each impossible step."""
        first, length, time = fixes.steps()
        return first[length > self.allowance + self.speed * time + self.spread * np.sqrt(time)]

    def outliers(self, fixes: Fixes) -> np.ndarray:
        """The fewest fixes without which the tracks are possible."""
        broken = self.broken(fixes)
        if not len(broken):
            return broken
        from herdsim.data.outliers import keep_possible

        keep = np.ones(len(fixes.hours), bool)
        run = int(np.clip(np.ceil(_WILD_SHARE * len(keep)), *_WILD_RUN))
        for animal in np.unique(fixes.animal[broken]):
            own = slice(*np.searchsorted(fixes.animal, [animal, animal + 1]))
            hours, points = fixes.hours[own], np.ascontiguousarray(fixes.points[own])
            keep[own] = keep_possible(hours, points, self.allowance, self.speed, self.spread, run)
        return np.flatnonzero(~keep)


def limit_from_steps(fixes: Fixes, least: float = 0.0) -> Limit | None:
    """A limit far beyond the animals' own steps, by two measures that wild fixes do not move.

    A step's pace is its length per root hour. The ordinary pace is about the 85th percentile,
    since a twentieth of the fixes make at most a tenth of the steps. Animals that mostly sit still
    are judged by their pace of travel: in two steps running that keep heading and pace, as no
    spike's do.

    Args:
        fixes: The tracks.
        least: The length up to which any step is possible.
    """
    first, length, time = fixes.steps()
    moved = int(np.count_nonzero(length))
    if moved < 20:
        return None
    usual = float(np.median(time))
    pace = length / np.sqrt(np.maximum(time, usual))  # Brief steps are mostly location error.
    wild = 3 * int(_WILD_SHARE * len(fixes.hours)) + 4
    spread = _TIMES_ORDINARY * _below_top(pace, min(wild, 3 * moved // 4))

    moves = fixes.points[first + 1] - fixes.points[first]
    onward = np.einsum("ij,ij->i", moves[:-1], moves[1:]) > 0.8 * length[:-1] * length[1:]
    slower, faster = np.minimum(pace[:-1], pace[1:]), np.maximum(pace[:-1], pace[1:])
    onward &= (np.diff(first) == 1) & (faster < 2 * slower)
    by_chance = 3 + int(np.count_nonzero(pace > spread)) // 5  # Wild fixes may line up too.
    travel = _below_top(slower * onward, by_chance)
    spread = max(spread, _TIMES_TRAVEL * travel)
    return Limit(allowance=max(least, spread * np.sqrt(usual) / 10), spread=spread)


def _below_top(values: np.ndarray, count: int) -> float:
    """The highest value once the `count` highest are set aside."""
    return float(np.partition(values, -count - 1)[-count - 1])


def odd_ends(fixes: Fixes) -> np.ndarray:
    """The animals whose first or last step is over twice the pace of any step in mid-track."""
    first, length, time = fixes.steps()
    animal, pace = fixes.animal[first], length / np.sqrt(time)
    end = (np.diff(animal, prepend=-1) != 0) | (np.diff(animal, append=-1) != 0)
    if (~end).sum() < 100:
        return animal[:0]
    return np.unique(animal[end & (pace > 2 * pace[~end].max())])


def look_like_degrees(fixes: Fixes) -> bool:
    """Whether x and y are in the range of degrees, with minute steps far from the origin."""
    _, length, time = fixes.steps()
    moved = length > 0
    if not moved.any() or (abs(fixes.points) <= [360, 180]).all(axis=1).mean() < 0.9:
        return False
    far = float(np.hypot(*np.median(fixes.points, axis=0)))
    pace = np.median(length[moved] / np.sqrt(time[moved]))
    return bool(far > 1 and pace < min(0.05, far / 200))


def resolution(fixes: Fixes) -> float:
    """The smallest difference that the coordinates can show, in their own unit.

    It is judged from steps alone, so it scales with the data and ignores the origin. It is the
    coarsest grid that nine steps in ten lie on; the shortest step, if positions often repeat; and
    never under a ten-thousandth of the median step.
    """
    first, length, _ = fixes.steps()
    if not (length > 0).any():
        return 1e-4 * (float(np.ptp(fixes.points, axis=0).max()) or 1.0)
    floor = 1e-4 * float(np.median(length[length > 0]))
    sample = first[:: len(first) // 100_000 + 1]
    moves = abs(fixes.points[sample + 1] - fixes.points[sample]).ravel()
    moves = moves[moves > floor / 10]
    if not len(moves):
        return floor
    decades = 10.0 ** np.arange(np.ceil(np.log10(floor)), np.log10(floor) + 5)
    for grid in sorted([*decades, moves.min()], reverse=True):
        multiples = moves / grid
        on_grid = (abs(multiples - np.round(multiples)) < 0.01) & (multiples > 0.5)
        if grid > floor and on_grid.mean() >= 0.9:
            return float(f"{grid:.4g}")
    shortest = length[length > 0].min() if (length == 0).mean() > 0.01 else 0.0
    return float(f"{max(floor, min(shortest, 1000 * floor)):.4g}")
