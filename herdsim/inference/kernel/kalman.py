"""The Kalman filter that integrates the leader out, given the paths.

The state is the leader L, its trailing point G and one slot for each animal: its offset from G
while it follows, and its position while it is independent. Slots move independently of the leader,
so each is brought up to date only at its own events, and a step in time costs O(n), not O(n^3).
Only a fix touches the whole covariance. Positions are measured from the leader's home.
"""

import math

import numpy as np

from herdsim.dynamics.transitions import leader_transition, offset_transition
from herdsim.inference.kernel.belief import (
    CENTRES,
    MEAN_X,
    MEAN_Y,
    OF_LEADER,
    OF_TRAIL,
    SCALE,
    SHARED,
    SPARE,
    SQUARE,
    add,
    add_one,
    begin,
    belief_shape,
    find_gain,
    rescale,
    take_gain,
)
from herdsim.inference.kernel.compiled import inline, kernel, leaf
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
from herdsim.inference.kernel.vectors import LANES, blend, load, store

# The columns of the tape: what the filter did at each event, which the smoother plays back.
KEEP_L, PULL, KEEP_G, VAR_L, COV, VAR_G, KEEP, VAR, STATE, SPREAD, GAIN = range(11)
_LEAST_SCALE = 1e-40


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
) -> tuple[float, complex, float]:
    """Filter through events.

    Args:
        events: What happens, in order.
        theta: The parameter vector.
        floor: The least location error.
        time: When the belief holds.
        belief: Updated in place.
        states: Each walker's state, updated in place.
        updated: When each slot was last brought up to date, on a movement clock that is 0 at
            `time`, and is set back to 0 at the last event.
        tape: A row for each event, or none.
        pinned: Whether each CUT is an exact observation of its slot.

    Returns:
        The log density of what they observe, and the last observation's error and its variance.
    """
    herd, width, taped = len(states) - 1, belief.shape[1], len(tape) > 0
    alpha, beta, rho2 = theta[ALPHA], theta[BETA], theta[RHO] ** 2
    error2 = floor**2 + theta[ERROR] ** 2
    home = complex(theta[HOME_X], theta[HOME_Y])
    (ll, lg, gg, _), (x, y, trail_x, trail_y) = load(belief, SHARED, 0), load(belief, CENTRES, 0)
    leader, trail, miss = complex(x, y), complex(trail_x, trail_y), 0j
    clock, total, product, spread = 0.0, 0.0, 1.0, 1.0
    for index in range(len(events)):
        event, row = events[index], np.uint64(index)
        slot, kind = event.slot, event.kind
        span = (event.time - time) * (theta[PACE] if states[herd] == RESTING else 1.0)
        time = event.time
        keep_l, pull, keep_g, var_l, cov, var_g = 1.0, 0.0, 1.0, 0.0, 0.0, 0.0
        if span > 0:
            clock += span
            keep_l, pull, keep_g, var_l, cov, var_g = leader_transition(alpha, beta, span)
            var_l, cov, var_g = rho2 * var_l, rho2 * cov, rho2 * var_g
            for start in range(0, width, LANES):
                of_leader, of_trail = load(belief, OF_LEADER, start), load(belief, OF_TRAIL, start)
                store(belief, OF_TRAIL, start, blend(pull, of_leader, keep_g, of_trail))
                store(belief, OF_LEADER, start, blend(keep_l, of_leader, 0.0, of_trail))
            mixed = pull * ll + keep_g * lg
            gg = pull * mixed + keep_g * (pull * lg + keep_g * gg) + var_g
            ll, lg = keep_l * keep_l * ll + var_l, keep_l * mixed + cov
            leader, trail = _times(keep_l, leader), _times(pull, leader) + _times(keep_g, trail)
        if taped:
            tape[row, KEEP_L], tape[row, PULL], tape[row, KEEP_G] = keep_l, pull, keep_g
            tape[row, VAR_L], tape[row, COV], tape[row, VAR_G] = var_l, cov, var_g
        if kind == HERD_SWITCH:
            states[herd] = 1 - states[herd]
            continue

        following, animal, scale = False, np.uint64(max(slot - ANIMALS, 0)), 0.0
        if slot >= ANIMALS:  # slot <- keep * slot + share * G + noise
            following = states[animal] == FOLLOWING
            span, updated[animal] = clock - updated[animal], clock
            if kind == ENTER:
                keep, var = 1.0, error2
                add_one(belief, MEAN_X, slot - ANIMALS, (event.place - home).real)
                add_one(belief, MEAN_Y, slot - ANIMALS, (event.place - home).imag)
            elif following:
                keep, var = offset_transition(alpha, span)
                var *= theta[SIGMA] ** 2
            else:
                keep, var = 1.0, theta[SIGMA_BM] ** 2 * span
            if taped:
                tape[row, KEEP], tape[row, VAR], tape[row, STATE] = keep, var, states[animal]
            scale = keep * belief[SCALE, animal]
            if scale < _LEAST_SCALE:
                rescale(belief, slot - ANIMALS, scale)
                scale = 1.0
            belief[SCALE, animal], inverse = scale, 1 / scale
            if kind == SWITCH or (kind == ENTER and following):
                share = inverse * (2 * (following & (kind == SWITCH)) - 1)
                states[animal] ^= kind == SWITCH
                for start in range(0, width, LANES):
                    of_trail = load(belief, OF_TRAIL, start)
                    add(belief, SQUARE + slot - ANIMALS, start, 2 * share, of_trail)
                add_one(belief, OF_LEADER, slot - ANIMALS, share * lg)
                add_one(belief, OF_TRAIL, slot - ANIMALS, share * gg)
                add_one(belief, MEAN_X, slot - ANIMALS, share * trail.real)
                add_one(belief, MEAN_Y, slot - ANIMALS, share * trail.imag)
                var += gg
            add_one(belief, SQUARE + slot - ANIMALS, slot - ANIMALS, var * inverse * inverse)

        if kind == FIX or (kind == CUT and pinned):
            by_l, by_g = (
                1.0 * (slot == LEADER),
                1.0 * ((slot == TRAIL) | (following & (kind == FIX))),
            )
            find_gain(belief, by_l, by_g, scale, max(slot - ANIMALS, 0))
            gain_l = by_l * ll + by_g * lg + scale * belief[OF_LEADER, animal]
            gain_g = by_l * lg + by_g * gg + scale * belief[OF_TRAIL, animal]
            spread = by_l * gain_l + by_g * gain_g + scale * belief[SPARE, animal]
            spread += error2 if kind == FIX else 0.0
            if not spread > 0:
                return -math.inf, 0j, math.inf
            miss = event.place - home if kind == FIX else event.place
            miss -= _times(scale, complex(belief[MEAN_X, animal], belief[MEAN_Y, animal]))
            miss -= _times(by_l, leader) + _times(by_g, trail)
            precision = 1 / spread
            take_gain(belief, precision, gain_l, gain_g, miss)
            step_l, step_g = gain_l * precision, gain_g * precision
            ll, lg, gg = ll - step_l * gain_l, lg - step_l * gain_g, gg - step_g * gain_g
            leader, trail = leader + _times(step_l, miss), trail + _times(step_g, miss)
            if taped:
                gains = tape[row, GAIN:]
                tape[row, SPREAD], gains[LEADER], gains[TRAIL] = spread, gain_l, gain_g
                for each in range(herd):
                    gains[ANIMALS + each] = belief[SPARE, each] * belief[SCALE, each]
            total -= 0.5 * (miss.real**2 + miss.imag**2) * precision
            product *= 2 * math.pi * spread
            if not 1e-100 < product < 1e100:
                total, product = total - math.log(product), 1.0
    store(belief, SHARED, 0, (ll, lg, gg, 0.0))
    store(belief, CENTRES, 0, (leader.real, leader.imag, trail.real, trail.imag))
    for each in range(herd):
        updated[each] -= clock
    return total - math.log(product), miss, spread


@inline
def _times(factor: float, place: complex) -> complex:
    """Their product, without making the factor complex."""
    return complex(factor * place.real, factor * place.imag)


@kernel
def filter_study(
    events: np.ndarray,
    first: np.ndarray,
    theta: np.ndarray,
    study: Study,
    taped: np.bool_,
    pinned: np.bool_,
) -> tuple[float, np.ndarray]:
    """`run_filter` over a whole study. Returns the log density, and the tape or no rows."""
    animals = len(first) - 1
    belief = np.empty(belief_shape(animals))
    tape = np.empty((len(events) * taped, GAIN + ANIMALS + animals))
    begin(belief, theta, study)
    time, updated = study.start[animals], np.zeros(animals)
    states = first.copy()
    states[animals] = 0  # The events are on the herd's clock.
    found = run_filter(events, theta, study.floor, time, belief, states, updated, tape, pinned)
    return found[0], tape


@kernel
def log_likelihood(events: np.ndarray, first: np.ndarray, theta: np.ndarray, study: Study) -> float:
    """The log density of all fixes but each follower's first, given the paths."""
    return filter_study(events, first, theta, study, np.bool_(False), np.bool_(False))[0]


@kernel
def make_tape(events: np.ndarray, first: np.ndarray, theta: np.ndarray, study: Study) -> np.ndarray:
    """What the filter does at each event."""
    return filter_study(events, first, theta, study, np.bool_(True), np.bool_(False))[1]
