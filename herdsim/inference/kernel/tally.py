"""What is kept of the hidden states: running sums, so memory does not grow with the iterations."""

import numpy as np

from herdsim.inference.kernel.clock import TIME, row_at, time_at
from herdsim.inference.kernel.compiled import leaf
from herdsim.inference.kernel.kalman import STATE
from herdsim.inference.kernel.layout import (
    ANIMALS,
    FIX,
    HOME_X,
    HOME_Y,
    INDEPENDENT,
    Paths,
    Study,
)

# The sums for each fix. The leader is measured from the fix, which keeps its variance accurate.
STRAYING, RESTED, LEADER_X, LEADER_Y, LEADER_SQUARE, WEIGHT, SUMS = range(7)


@leaf
def add_states(
    sums: np.ndarray,
    weight: float,
    theta: np.ndarray,
    study: Study,
    clock: np.ndarray,
    paths: Paths,
    events: np.ndarray,
    tape: np.ndarray,
    knots: np.ndarray,
) -> None:
    """Add the animal's state, the herd's state and the leader's position at each fix."""
    fix = 0
    for index in range(len(events)):
        event = events[index]
        if event.kind <= FIX:
            away = knots[index].leader - (event.place - complex(theta[HOME_X], theta[HOME_Y]))
            resting = (paths.first[-1] + row_at(clock, TIME, study.fixes[fix].time)) & 1
            sums[fix, STRAYING] += weight * tape[index, STATE] if event.slot >= ANIMALS else 0.0
            sums[fix, RESTED] += weight * resting
            sums[fix, LEADER_X] += weight * away.real
            sums[fix, LEADER_Y] += weight * away.imag
            sums[fix, LEADER_SQUARE] += weight * (away.real**2 + away.imag**2)
            sums[fix, WEIGHT] += weight
            fix += 1


@leaf
def write_shares(shares: np.ndarray, study: Study, clock: np.ndarray, paths: Paths) -> None:
    """Write each animal's share of time independent."""
    for animal in range(len(shares)):
        state, start, end = paths.first[animal], study.start[animal], study.end[animal]
        total, since = 0.0, start
        for reading in paths.times[paths.offsets[animal] : paths.offsets[animal + 1]]:
            time = time_at(clock, reading)
            total += (time - since) * (state == INDEPENDENT)
            state, since = 1 - state, time
        total += (end - since) * (state == INDEPENDENT)
        shares[animal] = total / (end - start) if end > start else state
