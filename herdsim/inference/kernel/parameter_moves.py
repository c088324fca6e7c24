"""Random-walk updates of the parameters, with the leader integrated out."""

import math

import numpy as np

from herdsim.inference.kernel.clock import carry, make_clock, retime
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import (
    ALPHA,
    PACE,
    REST_START,
    Covariates,
    Paths,
    Priors,
    Study,
)
from herdsim.inference.kernel.rates import log_paths, make_rates
from herdsim.inference.kernel.warps import stretch_rejoins, stretch_travel

RATE_STEPS, MOTION_STEPS, ALPHA_STEPS, TRAVEL_STEPS, KINDS = range(5)
# Each kind's shape is two matrices: one turns a direction into a step, and one favours directions.
REACH, LEANING = range(2)


@leaf
def log_lift(free: np.ndarray, priors: Priors) -> float:
    """What is added to the log prior at these free coordinates."""
    place, lifts = priors.axis[-1], priors.lifts
    for index in range(len(free)):
        place += priors.axis[index] * free[index]
    if not 0 < place < len(lifts) - 1:
        return lifts[-1 if place > 0 else 0]
    return lifts[int(place)] + place % 1 * (lifts[int(place) + 1] - lifts[int(place)])


@kernel
def parameters(free: np.ndarray, priors: Priors) -> tuple[np.ndarray, float]:
    """The parameter vector at these free coordinates, and their log prior up to a constant."""
    theta, log_prior = priors.fixed.copy(), log_lift(free, priors)
    for index in range(len(free)):
        value = free[index]
        theta[priors.position[index]] = math.exp(value) if priors.logged[index] else value
        log_prior -= 0.5 * ((value - priors.mean[index]) / priors.sd[index]) ** 2
        if not priors.bounds[0, index] <= value <= priors.bounds[1, index]:
            log_prior = -math.inf
    return theta, log_prior


@leaf
def _draw_step(
    rng: np.random.Generator, shape: np.ndarray, noise: np.ndarray, step: np.ndarray
) -> None:
    """Fill `noise` with a random direction of length about 1, and `step` with its image."""
    length = 0.0
    for index in range(len(step)):
        step[index] = rng.standard_normal()
    _apply(shape[LEANING], step, noise)
    for value in noise:
        length += value * value
    scale = (0.6 + 0.8 * rng.random()) / math.sqrt(length)
    for index in range(len(noise)):
        noise[index] *= scale
    _apply(shape[REACH], noise, step)


@leaf
def _apply(matrix: np.ndarray, vector: np.ndarray, image: np.ndarray) -> None:
    for row in range(len(matrix)):
        image[row] = 0.0
        for column in range(len(matrix)):
            image[row] += matrix[row, column] * vector[column]


@leaf
def _adapt(
    shape: np.ndarray, noise: np.ndarray, step: np.ndarray, ratio: float, rate: float
) -> None:
    """Stretch the proposal along the last step if that was likely to be accepted, else shrink it.

    This is Vihola's robust adaptive Metropolis rule, with a square root that is not triangular.
    """
    accepted = math.exp(min(ratio, 0.0)) if ratio == ratio else 0.0
    length = 0.0
    for value in noise:
        length += value * value
    change = (math.sqrt(1 + rate * (accepted - 0.3)) - 1) / length
    for row in range(len(shape)):
        for column in range(len(shape)):
            shape[row, column] += change * step[row] * noise[column]


@kernel
def update_parameters(
    rng: np.random.Generator,
    study: Study,
    covariates: Covariates,
    priors: Priors,
    steps: np.ndarray,
    free: np.ndarray,
    paths: Paths,
    shapes: np.ndarray,
    adaptation: float,
) -> tuple[np.ndarray, Paths]:
    """Make so many steps of each kind, and return the new free coordinates and paths."""
    noise, step, no_cuts = np.empty(len(free)), np.empty(len(free)), np.empty(0)
    theta, log_prior = parameters(free, priors)
    clock = make_clock(theta, study, paths)
    timed, events, log_like = retime(study, clock), study.fixes, 0.0
    log_path = log_paths(make_rates(theta, study, covariates, clock), study, paths)
    if steps[MOTION_STEPS] + steps[ALPHA_STEPS] + steps[TRAVEL_STEPS]:
        events = list_events(timed, paths, no_cuts)
        log_like = log_likelihood(events, paths.first, theta, timed)
    for kind in range(KINDS):
        for _ in range(steps[kind]):
            _draw_step(rng, shapes[kind], noise, step)
            new_free = free + step
            new_theta, new_prior = parameters(new_free, priors)
            new_paths, new_clock, new_timed, new_events = paths, clock, timed, events
            new_path, new_like, ratio = log_path, log_like, 0.0
            if kind == ALPHA_STEPS:
                new_paths, ratio = stretch_rejoins(timed, paths, theta[ALPHA] / new_theta[ALPHA])
            elif kind == TRAVEL_STEPS:
                factor = theta[REST_START] / new_theta[REST_START]
                new_paths, ratio = stretch_travel(study, paths, factor)
            retimed = kind == TRAVEL_STEPS or new_theta[PACE] != theta[PACE]
            if retimed:
                new_clock = make_clock(new_theta, study, new_paths)
                new_timed = retime(study, new_clock)
                new_paths, log_jacobian = carry(timed, new_timed, new_paths)
                ratio += log_jacobian
            if retimed or kind == ALPHA_STEPS:
                new_events = list_events(new_timed, new_paths, no_cuts)
            if retimed or kind != MOTION_STEPS:
                rates = make_rates(new_theta, study, covariates, new_clock)
                new_path = log_paths(rates, study, new_paths)
            if kind != RATE_STEPS:
                new_like = log_likelihood(new_events, paths.first, new_theta, new_timed)
            ratio += new_prior - log_prior + new_path - log_path + new_like - log_like
            if ratio > -rng.standard_exponential():
                free, theta, paths, events = new_free, new_theta, new_paths, new_events
                log_prior, log_path, log_like = new_prior, new_path, new_like
                clock, timed = new_clock, new_timed
            if adaptation:
                _adapt(shapes[kind, REACH], noise, step, ratio, adaptation)
    return free, paths
