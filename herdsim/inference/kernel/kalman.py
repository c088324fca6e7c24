"""The Kalman filter that integrates the leader out, given the paths.

The state is the leader L, its trailing point G and one slot for each animal: its offset from G
while it follows, and its position while it is independent. Slots move independently of the leader,
so each is brought up to date only at its own events, and a step in time costs O(n), not O(n^3).
Only a fix touches the whole covariance.

x and y share the covariance. A *belief* holds its upper triangle, with their means as two more
columns, so that one loop updates all three. Positions are measured from the leader's home.
"""

import math

import numpy as np

from herdsim.dynamics.transitions import leader_transition, offset_transition
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import (
    ALPHA,
    ANIMALS,
    BETA,
    CUT,
    ENTER,
    ERROR,
    FIX,
    FOLLOWING,
    HERD_SWITCH,
    HOME_X,
    HOME_Y,
    LEADER,
    PACE,
    RESTING,
    RHO,
    SIGMA,
    SIGMA_BM,
    SWITCH,
    TRAIL,
    Study,
)
from herdsim.inference.kernel.vectors import LANES, blend

# The columns of the tape: what the filter did at each event, which the smoother plays back.
KEEP_L, PULL, KEEP_G, VAR_L, COV, VAR_G, KEEP, VAR, CLOCK, STATE, SPREAD, GAIN = range(12)


@leaf
def belief_shape(animals: int) -> tuple[int, int]:
    """The shape of a belief, whose rows are padded. A row of the tape is GAIN longer."""
    size = ANIMALS + animals
    return size, (size + 1 + LANES) // LANES * LANES


@leaf
def begin(belief: np.ndarray, theta: np.ndarray, study: Study) -> None:
    """Set the belief before the first fix. Where G starts is arbitrary: offsets make up for it."""
    size = len(belief)
    belief[:] = 0.0
    belief[LEADER, LEADER] = study.leader_sd**2
    for slot in range(ANIMALS):
        belief[slot, size] = study.centre.real - theta[HOME_X]
        belief[slot, size + 1] = study.centre.imag - theta[HOME_Y]


@leaf
def run_filter(
    events: np.ndarray,
    theta: np.ndarray,
    floor: float,
    time: float,
    belief: np.ndarray,
    states: np.ndarray,
    updated: np.ndarray,
    tape: np.ndarray,
    pinned: np.bool_,
) -> float:
    """Filter through events, and return the log density of what they observe.

    Args:
        events: What happens, in order.
        theta: The parameter vector.
        floor: The least location error.
        time: When the belief holds.
        belief: Updated in place.
        states: Each walker's state, updated in place.
        updated: The movement clock, which starts at 0, when each slot was last brought up to date.
        tape: A row for each event, or a single row that is overwritten.
        pinned: Whether each CUT is an exact observation of its slot.
    """
    size, herd = len(belief), len(states) - 1
    of_leader, of_trail = belief[LEADER], belief[TRAIL]
    alpha, beta, rho2 = theta[ALPHA], theta[BETA], theta[RHO] ** 2
    error2 = floor**2 + theta[ERROR] ** 2
    home = complex(theta[HOME_X], theta[HOME_Y])
    clock, total, product = 0.0, 0.0, 1.0
    for index in range(len(events)):
        event = events[index]
        row = tape[index if len(tape) > 1 else 0]
        slot, kind = event.slot, event.kind
        span = (event.time - time) * (theta[PACE] if states[herd] == RESTING else 1.0)
        time = event.time
        keep_l, pull, keep_g, var_l, cov, var_g = 1.0, 0.0, 1.0, 0.0, 0.0, 0.0
        if span > 0:
            clock += span
            keep_l, pull, keep_g, var_l, cov, var_g = leader_transition(alpha, beta, span)
            var_l, cov, var_g = rho2 * var_l, rho2 * cov, rho2 * var_g
            ll, lg, gg = of_leader[LEADER], of_leader[TRAIL], of_trail[TRAIL]
            blend(of_trail, pull, of_leader, keep_g, of_trail, 0)
            if beta:
                blend(of_leader, keep_l, of_leader, 0.0, of_leader, 0)
            mixed = pull * ll + keep_g * lg
            of_leader[LEADER] = keep_l * keep_l * ll + var_l
            of_leader[TRAIL] = keep_l * mixed + cov
            of_trail[TRAIL] = pull * mixed + keep_g * (pull * lg + keep_g * gg) + var_g
        row[KEEP_L], row[PULL], row[KEEP_G] = keep_l, pull, keep_g
        row[VAR_L], row[COV], row[VAR_G], row[CLOCK] = var_l, cov, var_g, clock
        if kind == HERD_SWITCH:
            states[herd] = 1 - states[herd]
            continue

        following, own = False, belief[slot]
        of_trail[LEADER] = of_leader[TRAIL]
        for i in range(np.uint64(slot)):  # Complete the slot's row from its column.
            own[i] = belief[i, slot]
        if slot >= ANIMALS:  # slot <- keep * slot + share * G + noise
            animal = event.slot - ANIMALS
            following = states[animal] == FOLLOWING
            span, updated[animal] = clock - updated[animal], clock
            if kind == ENTER:
                keep, var = 0.0, error2
            elif following:
                keep, var = offset_transition(alpha, span)
                var *= theta[SIGMA] ** 2
            else:
                keep, var = 1.0, theta[SIGMA_BM] ** 2 * span
            row[KEEP], row[VAR], row[STATE] = keep, var, states[animal]
            share = 0.0
            if kind == SWITCH:
                share, states[animal] = (1.0 if following else -1.0), 1 - states[animal]
            elif kind == ENTER and following:
                share = -1.0
            if keep != 1 or share != 0:
                blend(own, keep, own, share, of_trail, 0)
                own[slot] = keep * own[slot] + share * own[TRAIL]
                for i in range(np.uint64(slot)):
                    belief[i, slot] = own[i]
            own[slot] += var
            if kind == ENTER:
                own[size] += (event.place - home).real
                own[size + 1] += (event.place - home).imag

        if kind == FIX or (kind == CUT and pinned):
            share = 1.0 if kind == FIX and following else 0.0
            place = event.place - home if kind == FIX else event.place
            gain = row[GAIN:]
            blend(gain, 1.0, own, share, of_trail, 0)
            spread = gain[slot] + share * gain[TRAIL] + (error2 if kind == FIX else 0.0)
            if not spread > 0:
                return -math.inf
            gain[size] -= place.real
            gain[size + 1] -= place.imag
            precision = 1 / spread
            for i in range(size):
                blend(belief[i], 1.0, belief[i], -gain[i] * precision, gain, i & -LANES)
            row[SPREAD] = spread
            total -= 0.5 * (gain[size] ** 2 + gain[size + 1] ** 2) * precision
            product *= 2 * math.pi * spread
            if not 1e-100 < product < 1e100:
                total, product = total - math.log(product), 1.0
    return total - math.log(product)


@kernel
def log_likelihood(
    events: np.ndarray, first: np.ndarray, theta: np.ndarray, study: Study
) -> tuple[float, np.ndarray]:
    """The log density of all fixes but each follower's first, given the paths; and the tape."""
    animals = len(first) - 1
    belief = np.empty(belief_shape(animals))
    tape = np.empty((len(events), GAIN + belief.shape[1]))
    begin(belief, theta, study)
    time, updated, pinned = study.start[animals], np.zeros(animals), np.bool_(False)
    states = first.copy()
    states[animals] = 0  # The events are on the herd's clock.
    total = run_filter(events, theta, study.floor, time, belief, states, updated, tape, pinned)
    return total, tape
