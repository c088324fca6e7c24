"""The herd's clock, which runs slowly while it rests.

On that clock the animals move and switch just as in a herd that never rests. So the sampler holds
their switch times as readings of it, and most moves see only a study with its fixes retimed.

A *clock* is a table with a row for the start and for each of the herd's switches.
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.layout import PACE, RESTING, Paths, Study

TIME, READING, SPEED = range(3)


@leaf
def set_clock(
    clock: np.ndarray, pace: float, state: int, switches: np.ndarray, time: float, reading: float
) -> None:
    """Fill in a clock that starts with this reading at this time."""
    speed = 0.0
    for row in range(len(switches) + 1):
        if row:
            time, reading = switches[row - 1], reading + speed * (switches[row - 1] - time)
        speed = pace if (state + row) & 1 == RESTING else 1.0
        clock[row, TIME], clock[row, READING], clock[row, SPEED] = time, reading, speed


@kernel
def make_clock(theta: np.ndarray, study: Study, paths: Paths) -> np.ndarray:
    """The clock of the whole study. It starts on time."""
    switches, start = paths.times[paths.offsets[-2] :], study.start[-1]
    clock = np.empty((len(switches) + 1, 3))
    set_clock(clock, theta[PACE], paths.first[-1], switches, start, start)
    return clock


@inline
def row_at(table: np.ndarray, column: int, value: float) -> int:
    """The row that holds at a value of an increasing column, such as a clock's TIME or READING."""
    low, high = 0, len(table)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if table[middle, column] <= value else (low, middle)
    return low


@inline
def _reading(clock: np.ndarray, row: int, time: float) -> float:
    return clock[row, READING] + clock[row, SPEED] * (time - clock[row, TIME])


@inline
def reading_at(clock: np.ndarray, time: float) -> float:
    """What the clock reads at a time."""
    return _reading(clock, row_at(clock, TIME, time), time)


@inline
def time_at(clock: np.ndarray, reading: float) -> float:
    """When the clock has a reading."""
    row = row_at(clock, READING, reading)
    return clock[row, TIME] + (reading - clock[row, READING]) / clock[row, SPEED]


@kernel
def retime(study: Study, clock: np.ndarray) -> Study:
    """The study with readings for times. Its interval is the usual one of those with movement."""
    if len(clock) == 1 and clock[0, SPEED] == 1:
        return study
    fixes, start, end = study.fixes.copy(), study.start.copy(), study.end.copy()
    time, reading, moved, row = start[-1], start[-1], 0.0, 0
    for index in range(len(fixes)):
        later = study.fixes[index].time
        if later > time:
            while row + 1 < len(clock) and clock[row + 1, TIME] <= later:
                row += 1
            passed = max(_reading(clock, row, later) - reading, 0.0)
            time, reading, moved = later, reading + passed, moved + passed**2 / (later - time)
        fixes[index]["time"] = reading
    end[-1] = reading
    for animal in range(len(start) - 1):
        start[animal] = fixes[study.by_animal[study.offsets[animal]]].time
        end[animal] = fixes[study.by_animal[study.offsets[animal + 1] - 1]].time
    return Study(
        fixes,
        study.by_animal,
        study.offsets,
        start,
        end,
        study.centre,
        study.leader_sd,
        study.floor,
        study.interval * moved / (reading - start[-1]),
    )


@inline
def multiply(product: float, log: float, factor: float) -> tuple[float, float]:
    """Multiply the number product * exp(log), mostly without taking a log."""
    product *= factor
    return (product, log) if 1e-100 < product < 1e100 else (1.0, log + math.log(product))


@kernel
def carry(old: Study, new: Study, paths: Paths) -> tuple[Paths, float]:
    """The paths on another clock, with each switch as far from one fix to the next as it was.

    Also gives the log of the Jacobian.
    """
    times, product, log = paths.times.copy(), 1.0, 0.0
    for animal in range(len(paths.first) - 1):
        fix = 1
        for index in range(paths.offsets[animal], paths.offsets[animal + 1]):
            while old.fixes[fix].time <= times[index] and fix + 1 < len(old.fixes):
                fix += 1
            low, new_low = old.fixes[fix - 1].time, new.fixes[fix - 1].time
            slope = (new.fixes[fix].time - new_low) / (old.fixes[fix].time - low)
            time = new_low + slope * (times[index] - low)
            times[index] = min(time, np.nextafter(new.fixes[fix].time, -math.inf))
            product, log = multiply(product, log, slope)
    return Paths(paths.first, paths.offsets, times), log + math.log(product)
