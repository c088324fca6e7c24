"""An exact draw of the hidden positions, given the paths and all the fixes.

Draw every noise term from its prior, and filter with them as known inputs. A backward pass then
gives the correction to each term that makes it a draw from the posterior, and a last forward pass
adds the terms up (Durbin and Koopman's simulation smoother). The gains come from the filter's tape,
so a fix costs O(n).
"""

import math

import numpy as np

from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.kalman import (
    COV,
    GAIN,
    KEEP,
    KEEP_G,
    KEEP_L,
    PULL,
    SPREAD,
    STATE,
    VAR,
    VAR_G,
    VAR_L,
)
from herdsim.inference.kernel.layout import (
    ANIMALS,
    CUT,
    ENTER,
    ERROR,
    FIX,
    FOLLOWING,
    HOME_X,
    HOME_Y,
    LEADER,
    SWITCH,
    TRAIL,
    Study,
)

# The leader and its trailing point at one moment, with the index of the next such moment.
KNOT = np.dtype([("time", "f8"), ("leader", "c16"), ("trail", "c16"), ("next", "i8")], align=True)


@inline
def normal(rng: np.random.Generator) -> complex:
    """Standard normal noise in x and in y."""
    return complex(rng.standard_normal(), rng.standard_normal())


@inline
def leader_noise(
    rng: np.random.Generator, var_l: float, cov: float, var_g: float
) -> tuple[complex, complex]:
    """Correlated noise for the leader and its trailing point."""
    if not var_l > 0:
        return 0j, 0j
    noise, slope = math.sqrt(var_l) * normal(rng), cov / var_l
    return noise, slope * noise + math.sqrt(max(var_g - slope * cov, 0.0)) * normal(rng)


@kernel
def draw_hidden(
    rng: np.random.Generator,
    events: np.ndarray,
    tape: np.ndarray,
    theta: np.ndarray,
    study: Study,
    spare: int,
) -> np.ndarray:
    """Draw the hidden state. Each CUT gets its slot's value as its place.

    Returns:
        A KNOT for each event, followed by `spare` empty ones.
    """
    size = ANIMALS + len(study.start) - 1
    home, error = complex(theta[HOME_X], theta[HOME_Y]), math.hypot(study.floor, theta[ERROR])
    noise = np.zeros((len(events), 4), np.complex128)  # For L, for G, for the slot; the surprise
    knots = np.empty(len(events) + spare, KNOT)
    first = study.leader_sd * normal(rng)
    state = np.empty(size, np.complex128)
    for filtering in (True, False):
        state[:] = 0
        state[LEADER], state[TRAIL] = study.centre - home + first, study.centre - home
        for index in range(len(events)):
            event, row, terms = events[index], tape[index], noise[index]
            slot, kind = event.slot, event.kind
            if filtering:
                terms[0], terms[1] = leader_noise(rng, row[VAR_L], row[COV], row[VAR_G])
            state[TRAIL] = row[PULL] * state[LEADER] + row[KEEP_G] * state[TRAIL] + terms[1]
            state[LEADER] = row[KEEP_L] * state[LEADER] + terms[0]
            following = False
            if slot >= ANIMALS:
                following = row[STATE] == FOLLOWING
                if filtering:
                    terms[2] = math.sqrt(row[VAR]) * normal(rng)
                state[slot] = row[KEEP] * state[slot] + terms[2]
                if kind == ENTER:
                    state[slot] += event.place - home - following * state[TRAIL]
                elif kind == SWITCH:
                    state[slot] += state[TRAIL] if following else -state[TRAIL]
            if not filtering:
                knot = knots[index]
                knot.time, knot.next = event.time, index + 1
                knot.leader, knot.trail = state[LEADER], state[TRAIL]
                if kind == CUT:
                    event.place = state[slot]
            elif kind == FIX:
                seen = event.place - home + error * normal(rng)
                terms[3] = surprise = seen - state[slot] - following * state[TRAIL]
                x, y = surprise.real / row[SPREAD], surprise.imag / row[SPREAD]
                for i in range(size):
                    state[i] += complex(row[GAIN + i] * x, row[GAIN + i] * y)
        if filtering:
            _correct(events, tape, noise, state)
            first += study.leader_sd**2 * state[LEADER]
    return knots


@leaf
def _correct(events: np.ndarray, tape: np.ndarray, noise: np.ndarray, pull: np.ndarray) -> None:
    """The backward pass. `pull` is the gradient, in the state, of the later fixes' log density."""
    pull[:] = 0
    for index in range(len(events) - 1, -1, -1):
        row, terms, slot, kind = tape[index], noise[index], events[index].slot, events[index].kind
        animal = slot >= ANIMALS
        following = animal and row[STATE] == FOLLOWING
        if kind == FIX:
            x, y = terms[3].real, terms[3].imag
            for i in range(len(pull)):
                x, y = x - row[GAIN + i] * pull[i].real, y - row[GAIN + i] * pull[i].imag
            push = complex(x / row[SPREAD], y / row[SPREAD])
            pull[slot] += push
            pull[TRAIL] += following * push
        elif kind == SWITCH:
            pull[TRAIL] += pull[slot] if following else -pull[slot]
        elif kind == ENTER:
            pull[TRAIL] -= following * pull[slot]
        if animal:
            terms[2] += row[VAR] * pull[slot]
            pull[slot] *= row[KEEP]
        terms[0] += row[VAR_L] * pull[LEADER] + row[COV] * pull[TRAIL]
        terms[1] += row[COV] * pull[LEADER] + row[VAR_G] * pull[TRAIL]
        pull[LEADER] = row[KEEP_L] * pull[LEADER] + row[PULL] * pull[TRAIL]
        pull[TRAIL] *= row[KEEP_G]
