"""Where paths are regrown, how often, and with how many particles."""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.compiled import leaf
from herdsim.inference.kernel.layout import FIX, Study
from herdsim.inference.kernel.window import HIGH, LOW

FEWEST, MOST = 16, 5000  # Particles for a fix
_SHORTEST, _LONGEST, _WIDEST = 2, 6, 14  # Fixes of each animal in a window, and once it is widened
_WAIT = 7  # The average fix is regrown at most about once in so many iterations.
_MOST_WINDOWS = 6  # In an iteration, whose cost is thus linear in the length of a study
# Particles are added at a fix, and less so around it, when the drawn paths fall back on the present
# ones there. They dwindle elsewhere, though more slowly once they are few.
_HERE, _AROUND, _DWINDLE, _FEW = 0.8, 0.2, 0.15, 400


class Effort(NamedTuple):
    """What the chains learn about regrowing paths."""

    sizes: np.ndarray  # The number of particles for each fix
    visits: np.ndarray  # Each fix's share of the windows
    guide: np.ndarray  # Where paths switch more or less than the rates say
    turns: np.ndarray  # The tally that the next guide is made from


@leaf
def count_windows(animals: int, sizes: np.ndarray, visits: np.ndarray, work: int) -> float:
    """How many windows an iteration gets, so as to take up to `work` particles for each fix."""
    fixes, usual = len(sizes), 0.0
    for index in range(fixes):
        usual += visits[index] * sizes[index]
    length = min(fixes, 0.5 * (_SHORTEST + _LONGEST) * animals)
    cost = 1.5 * usual * length + fixes  # Each also needs the filter over all fixes.
    return min(min(work / cost, 1 / (length * _WAIT)) * fixes, _MOST_WINDOWS)


@leaf
def adapt_sizes(
    sizes: np.ndarray, steps: np.ndarray, shared: int, animals: int, rate: float
) -> None:
    """Change the numbers of particles, after a draw that kept so many of the present steps."""
    fall = -2 * animals
    for number in range(shared):
        if steps[number].time[LOW] < steps[number].time[HIGH]:
            fall = number
    for number in range(len(steps)):
        step, change = steps[number], _HERE * (number == fall)
        if step.walker < animals and step.time[LOW] < step.time[HIGH]:
            change += _AROUND * (-1.3 * animals < number - fall < 0.5 * animals)
            if number > fall - 0.5 * animals:
                change -= _DWINDLE * math.sqrt(min(sizes[step.fix] / _FEW, 1))
            sizes[step.fix] = min(max(sizes[step.fix] * math.exp(rate * change), FEWEST), MOST)


@leaf
def _exceeds(values: np.ndarray, middle: int, reach: int, level: float) -> bool:
    """Whether the fixes within reach of this one average over a level."""
    total = 0.0
    for value in values[max(middle - reach, 0) : middle + reach]:
        total += value
    return total > 2 * reach * level


@leaf
def choose_window(
    rng: np.random.Generator, study: Study, sizes: np.ndarray, visits: np.ndarray
) -> tuple[int, int]:
    """The first and last fix of a window, around one that is drawn by `visits`.

    It is widened to where fixes need few particles and few visits, so as to take in a whole split
    of the herd.
    """
    animals, last, inside, ahead = len(study.start) - 1, len(sizes) - 1, 0, rng.random()
    while inside < last and ahead > visits[inside]:
        inside, ahead = inside + 1, ahead - visits[inside]
    length = animals * (_SHORTEST + (_LONGEST - _SHORTEST) * rng.random())
    before = length * (0.2 + 0.6 * rng.random())
    low, high = max(int(inside - before), 0), min(int(inside - before + length), last)
    hard, slow = MOST * 0.05 ** rng.random(), 3 ** rng.random() / len(visits)
    while high - low < _WIDEST * animals:
        earlier = low > 0 and (
            _exceeds(sizes, low, animals, hard)
            or _exceeds(visits, low + animals // 2, animals, slow)
        )
        later = high < last and (
            _exceeds(sizes, high, animals, hard)
            or _exceeds(visits, high - animals // 2, animals, slow)
        )
        if not (earlier or later):
            break
        low, high = low - earlier, high + later
    while high > low and study.fixes[high].kind != FIX:
        high -= 1
    return low, high
