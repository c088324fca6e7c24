"""What the Kalman filter knows of the hidden positions, laid out so that a switch is cheap.

A *belief* is a matrix with a column for each animal, padded to whole vectors. x and y share all
covariances. Each animal's slot is held over its SCALE, so that shrinking it changes one number. The
slots' covariance is the mean of a square and its transpose, so that adding to a slot changes one
row. Only a fix reads a column.
"""

import numpy as np

from herdsim.inference.kernel.compiled import inline, leaf
from herdsim.inference.kernel.layout import ANIMALS, HOME_X, HOME_Y, Study
from herdsim.inference.kernel.vectors import LANES, Vector, blend, load, store

# The rows. The first two are not by animal: the covariance of L and G, and their means in x and y.
SHARED, CENTRES, OF_LEADER, OF_TRAIL, MEAN_X, MEAN_Y, SCALE, SPARE, SQUARE = range(9)
_UNITS = np.eye(LANES)


@leaf
def belief_shape(animals: int) -> tuple[int, int]:
    """The shape of a belief."""
    width = (animals + LANES - 1) // LANES * LANES
    return SQUARE + width, width


@leaf
def clear(belief: np.ndarray) -> None:
    """Make every position known to be 0."""
    belief[:] = 0.0
    belief[SCALE] = 1.0


@leaf
def pin(belief: np.ndarray, slot: int, place: complex) -> None:
    """Set a slot's mean in a cleared belief."""
    if slot < ANIMALS:
        belief[CENTRES, 2 * slot], belief[CENTRES, 2 * slot + 1] = place.real, place.imag
    else:
        belief[MEAN_X, slot - ANIMALS], belief[MEAN_Y, slot - ANIMALS] = place.real, place.imag


@leaf
def begin(belief: np.ndarray, theta: np.ndarray, study: Study) -> None:
    """Set the belief before the first fix. Where G starts is arbitrary: offsets make up for it."""
    clear(belief)
    belief[SHARED, 0] = study.leader_sd**2
    for slot in range(ANIMALS):
        pin(belief, slot, study.centre - complex(theta[HOME_X], theta[HOME_Y]))


@inline
def copy_belief(source: np.ndarray, target: np.ndarray) -> None:
    """Make one belief the same as another."""
    for start in range(0, source.size, LANES):  # The rows run on into each other.
        store(target, 0, start, load(source, 0, start))


@inline
def add(belief: np.ndarray, row: int, column: int, factor: float, vector: Vector) -> None:
    """Add a multiple of a vector to part of a row."""
    store(belief, row, column, blend(factor, vector, 1.0, load(belief, row, column)))


@inline
def add_one(belief: np.ndarray, row: int, animal: int, value: float) -> None:
    """Add to one entry. A processor stalls on reading a vector that was just written in parts."""
    add(belief, row, animal & -LANES, value, load(_UNITS, animal & (LANES - 1), 0))


@leaf
def rescale(belief: np.ndarray, animal: int, scale: float) -> None:
    """Multiply all that is held of an animal's slot."""
    for row in range(OF_LEADER, len(belief)):
        belief[row, animal] *= scale
    for column in range(belief.shape[1]):
        belief[SQUARE + animal, column] *= scale


@inline
def find_gain(
    belief: np.ndarray, of_leader: float, of_trail: float, own: float, animal: int
) -> None:
    """Write into SPARE the slots' covariance with a weighted sum of L, G and an animal's slot."""
    at = np.uint64(animal)
    for start in range(0, belief.shape[1], LANES):
        rows = belief[SQUARE + start :]
        column = rows[0, at], rows[1, at], rows[2, at], rows[3, at]
        both = blend(1.0, column, 1.0, load(belief, SQUARE + animal, start))
        leader, trail = load(belief, OF_LEADER, start), load(belief, OF_TRAIL, start)
        store(
            belief,
            SPARE,
            start,
            blend(own / 2, both, 1.0, blend(of_leader, leader, of_trail, trail)),
        )


@inline
def take_gain(
    belief: np.ndarray, precision: float, leader: float, trail: float, miss: complex
) -> None:
    """Condition the slots on what SPARE is their covariance with. L and G have the next two."""
    for start in range(0, belief.shape[1], LANES):
        gain = load(belief, SPARE, start)
        add(belief, OF_LEADER, start, -precision * leader, gain)
        add(belief, OF_TRAIL, start, -precision * trail, gain)
        add(belief, MEAN_X, start, precision * miss.real, gain)
        add(belief, MEAN_Y, start, precision * miss.imag, gain)
        for column in range(start, belief.shape[1], LANES):  # Above the diagonal, for both sides
            factor, other = -precision * (1 + (column > start)), load(belief, SPARE, column)
            other = blend(factor, other, 0.0, other)
            for lane in range(LANES):
                add(
                    belief,
                    SQUARE + start + lane,
                    column,
                    belief[SPARE, np.uint64(start + lane)],
                    other,
                )
