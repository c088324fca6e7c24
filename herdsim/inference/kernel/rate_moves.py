"""Overrelaxed updates of the switching rates.

Thousands of unseen switches hold each rate close to their own frequency, so the two drift together
at random. A rate that goes to the far side of that frequency, and not to a random point near it,
drives the next change of the paths on in the same direction. This is Adler's (1981) rule for a
normal that approximates the rate's law, with a Metropolis test.

Stretches that the fixes forget are integrated out, and then redrawn. The likelihood has the last
word on that.
"""

import math

import numpy as np

from herdsim.inference.kernel.clock import make_clock, retime
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.forgotten import find_forgotten, log_ends, memory, redraw_forgotten
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import (
    LAMBDA12,
    LAMBDA21,
    REST_END,
    Covariates,
    Paths,
    Priors,
    Study,
)
from herdsim.inference.kernel.parameter_moves import parameters
from herdsim.inference.kernel.rates import Tally, add_spells, log_paths, make_rates

_RECOIL = -0.92
_PLAIN = 0.08  # The share of steps that are a random walk, which also works far from the normal
_STEP = 0.01  # For derivatives


@leaf
def _tally(study: Study, paths: Paths, herd: int, state: int) -> Tally:
    """For the herd, or else for the animals. The study is on their clock."""
    animals, tally = len(paths.first) - 1, (0, 0.0)
    for walker in range(herd * animals, animals + herd):
        times = paths.times[paths.offsets[walker] : paths.offsets[walker + 1]]
        inside = paths.first[walker] == state
        tally = add_spells(tally, times, inside, study.start[walker], study.end[walker])
    return tally


@leaf
def _tally_within(stretches: np.ndarray, paths: Paths, state: int) -> Tally:
    tally = 0, 0.0
    for own in stretches:
        times = paths.times[own.low : own.high]
        tally = add_spells(tally, times, own.state == state, own.start, own.end)
    return tally


@leaf
def _ends(stretches: np.ndarray, theta: np.ndarray, state: int, log_rate: float) -> float:
    """`log_ends`, with another rate of leaving a state."""
    if state:
        return log_ends(stretches, theta[LAMBDA12], math.exp(log_rate), 0.0)
    return log_ends(stretches, math.exp(log_rate), theta[LAMBDA21], 0.0)


@leaf
def _approximate(
    tally: Tally, mean: float, sd: float, stretches: np.ndarray, theta: np.ndarray, state: int
) -> tuple[float, float]:
    """The centre and precision of a log rate, by Newton's method. Its present value has no say."""
    (count, spent), pull = tally, sd**-2
    centre, precision = math.log((count + pull) / (spent + pull * math.exp(-mean))), pull
    for _ in range(2):
        below = _ends(stretches, theta, state, centre - _STEP)
        above = _ends(stretches, theta, state, centre + _STEP)
        bend = (2 * _ends(stretches, theta, state, centre) - below - above) / _STEP**2
        precision = spent * math.exp(centre) + pull
        slope = count + pull - precision - pull * (centre - mean) + (above - below) / (2 * _STEP)
        precision += max(bend, 0.0)
        centre += slope / precision
    return centre, precision


@kernel
def reflect_rates(
    rng: np.random.Generator,
    study: Study,
    covariates: Covariates,
    priors: Priors,
    free: np.ndarray,
    paths: Paths,
) -> tuple[np.ndarray, Paths]:
    """Update each rate in turn, in a model without covariates."""
    (theta, now), start = parameters(free, priors), free
    clock = make_clock(theta, study, paths)
    timed = retime(study, clock)
    now += log_paths(make_rates(theta, study, covariates, clock), study, paths)
    forgotten = find_forgotten(memory(theta, study), timed, paths)
    forgotten = forgotten[: len(forgotten) * (theta[LAMBDA12] > 0)]
    backwards = len(forgotten) > 0 and rng.random() < 0.5  # A proposal must be reversible.
    for turn in range(len(free)):
        index = len(free) - 1 - turn if backwards else turn
        if not LAMBDA12 <= priors.position[index] <= REST_END:
            continue
        herd, state = divmod(priors.position[index] - LAMBDA12, 2)
        stretches = forgotten[:0] if herd else forgotten
        count, spent = _tally(study if herd else timed, paths, herd, state)
        unseen, within = _tally_within(stretches, paths, state)
        seen, mean, sd = (count - unseen, spent - within), priors.mean[index], priors.sd[index]
        centre, precision = _approximate(seen, mean, sd, stretches, theta, state)
        old, noise = (free[index] - centre) * math.sqrt(precision), rng.standard_normal()
        new, ratio = old + 2 * noise, 0.0
        if rng.random() > _PLAIN:
            new = _RECOIL * old + math.sqrt(1 - _RECOIL**2) * noise
            ratio = 0.5 * (new * new - old * old)
        new_free = free.copy()
        new_free[index] = centre + new / math.sqrt(precision)
        for value, sign in ((new_free[index], 1), (free[index], -1)):
            ends = _ends(stretches, theta, state, value)
            ratio += sign * (ends - unseen * value + within * math.exp(value))
        new_theta, then = parameters(new_free, priors)
        then += log_paths(make_rates(new_theta, study, covariates, clock), study, paths)
        if ratio + then - now > -rng.standard_exponential():
            free, theta, now = new_free, new_theta, then
    if not len(forgotten):
        return free, paths
    new_paths, no_cuts = redraw_forgotten(rng, theta, forgotten, paths), np.empty(0)
    gain = log_likelihood(list_events(timed, new_paths, no_cuts), paths.first, theta, timed)
    gain -= log_likelihood(list_events(timed, paths, no_cuts), paths.first, theta, timed)
    return (free, new_paths) if gain > -rng.standard_exponential() else (start, paths)
