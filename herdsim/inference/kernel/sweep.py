"""Iterations of the sampler.

An iteration is a few stages. Each updates the parameters with the leader integrated out, draws the
hidden positions afresh, and then updates paths given some of those.
"""

import numpy as np

from herdsim.inference.kernel.block_moves import draw_cuts, update_blocks
from herdsim.inference.kernel.compiled import kernel
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import ALPHA, Covariates, Paths, Priors, Study
from herdsim.inference.kernel.parameter_moves import adapt, draw_step, parameters, stretch_rejoins
from herdsim.inference.kernel.rates import log_paths, make_rates
from herdsim.inference.kernel.smoother import draw_hidden
from herdsim.inference.kernel.solo_moves import spare_knots, update_animals
from herdsim.inference.kernel.tally import add_states, write_shares

# The columns of a plan, which says how many of each move each stage makes.
RATE_STEPS, MOTION_STEPS, ALPHA_STEPS, SOLO_TRIES, ANIMAL_TRIES, HERD_TRIES, SWAPS = range(7)


@kernel
def iterate(
    rng: np.random.Generator,
    study: Study,
    covariates: Covariates,
    priors: Priors,
    plan: np.ndarray,
    free: np.ndarray,
    paths: Paths,
    shapes: np.ndarray,
    adaptation: np.ndarray,
    draws: np.ndarray,
    sums: np.ndarray,
) -> tuple[np.ndarray, Paths]:
    """Make an iteration for each row of `draws`, and return the new free coordinates and paths.

    Args:
        rng: The chain's random stream.
        study: The data.
        covariates: What the rates depend on.
        priors: The priors.
        plan: A row for each stage.
        free: The free coordinates of the parameters.
        paths: The discrete paths.
        shapes: The square roots of the proposal covariances for the three kinds of step.
        adaptation: How fast `shapes` adapts, in place, at each iteration.
        draws: Gets the free coordinates and then each animal's share of time independent.
        sums: Each iteration adds its hidden states to it.
    """
    size = len(free)
    noise, step = np.empty(size), np.empty(size)
    for iteration in range(len(draws)):
        for number, stage in enumerate(plan):
            theta, log_prior = parameters(free, priors)
            rates = make_rates(theta, study, covariates)
            log_path = log_paths(rates, study, paths)
            blocks = stage[ANIMAL_TRIES] + stage[HERD_TRIES] + stage[SWAPS] > 0
            cuts = draw_cuts(rng, study) if blocks else np.empty(0)
            events = list_events(study, paths, cuts)
            log_like, tape = log_likelihood(events, paths.first, theta, study)
            for move in range(SOLO_TRIES):
                for _ in range(stage[move]):
                    draw_step(rng, shapes[move], noise, step)
                    new_free = free + step
                    new_theta, new_prior = parameters(new_free, priors)
                    new_paths, new_events, new_rates, new_path = paths, events, rates, log_path
                    new_like, new_tape, ratio = log_like, tape, new_prior - log_prior
                    if move == ALPHA_STEPS:
                        factor = theta[ALPHA] / new_theta[ALPHA]
                        new_paths, log_jacobian = stretch_rejoins(study, paths, factor)
                        new_events = list_events(study, new_paths, cuts)
                        ratio += log_jacobian
                    if move == RATE_STEPS:
                        new_rates = make_rates(new_theta, study, covariates)
                    else:
                        first = paths.first
                        new_like, new_tape = log_likelihood(new_events, first, new_theta, study)
                    if move != MOTION_STEPS:
                        new_path = log_paths(new_rates, study, new_paths)
                    ratio += new_path - log_path + new_like - log_like
                    if ratio > -rng.standard_exponential():
                        free, theta, log_prior = new_free, new_theta, new_prior
                        paths, events, rates, log_path = new_paths, new_events, new_rates, new_path
                        log_like, tape = new_like, new_tape
                    if adaptation[iteration]:
                        adapt(shapes[move], noise, step, ratio, adaptation[iteration])
            spare = spare_knots(study, stage[SOLO_TRIES])
            knots = draw_hidden(rng, events, tape, theta, study, spare)
            if number == 0:
                add_states(sums, theta, paths, events, tape, knots)
                write_shares(draws[iteration, size:], study, paths)
                for index in range(size):
                    draws[iteration, index] = free[index]
            if stage[SOLO_TRIES]:
                tries = stage[SOLO_TRIES]
                paths = update_animals(rng, theta, study, rates, paths, events, knots, tries)
            elif blocks:
                tries = stage[ANIMAL_TRIES], stage[HERD_TRIES], stage[SWAPS]
                paths = update_blocks(rng, theta, study, rates, paths, events, *tries)
    return free, paths
