"""Iterations of the sampler.

An iteration is a few stages. Each updates the parameters with the leader integrated out, draws the
hidden positions afresh, and then updates paths given some of those.
"""

import numpy as np

from herdsim.inference.kernel.block_moves import draw_cuts, update_blocks
from herdsim.inference.kernel.clock import make_clock, retime
from herdsim.inference.kernel.compiled import kernel
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import Covariates, Paths, Priors, Study
from herdsim.inference.kernel.melts import cut_around
from herdsim.inference.kernel.parameter_moves import KINDS, parameters, update_parameters
from herdsim.inference.kernel.rates import make_rates
from herdsim.inference.kernel.rest_moves import update_rests
from herdsim.inference.kernel.smoother import draw_hidden
from herdsim.inference.kernel.solo_moves import spare_knots, update_animals
from herdsim.inference.kernel.tally import add_states, write_shares

# The columns of a plan, after those for the other steps of parameters. A melt takes the place of a
# stage's block moves once in RARITY iterations.
REST_STEPS, SOLO_TRIES, ANIMAL_TRIES, HERD_TRIES = range(KINDS, KINDS + 4)
SWAPS, LEVELS, RARITY, COLUMNS = range(KINDS + 4, KINDS + 8)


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
        shapes: The square roots of the proposal covariances for each kind of step.
        adaptation: How fast `shapes` adapts, in place, at each iteration.
        draws: Gets the free coordinates and then each animal's share of time independent.
        sums: Each iteration adds its hidden states to it.
    """
    size = len(free)
    for iteration in range(len(draws)):
        for number, stage in enumerate(plan):
            if stage[REST_STEPS]:
                free, paths = update_rests(rng, study, priors, free, paths, stage[REST_STEPS])
            free, paths = update_parameters(
                rng, study, covariates, priors, stage, free, paths, shapes, adaptation[iteration]
            )
            theta = parameters(free, priors)[0]
            clock = make_clock(theta, study, paths)
            timed, rates = retime(study, clock), make_rates(theta, study, covariates, clock)
            cuts, focus = np.empty(0), np.nan
            blocks = stage[ANIMAL_TRIES] + stage[HERD_TRIES] + stage[SWAPS] > 0
            if stage[LEVELS] and len(study.focus) and rng.random() * stage[RARITY] < 1:
                cuts, focus = cut_around(rng, study, timed)
            elif blocks:
                cuts = draw_cuts(rng, study if stage[HERD_TRIES] else timed, timed)
            events = list_events(timed, paths, cuts)
            tape = log_likelihood(events, paths.first, theta, timed)[1]
            spare = spare_knots(study, stage[SOLO_TRIES])
            knots = draw_hidden(rng, events, tape, theta, timed, spare)
            if number == 0:
                add_states(sums, theta, study, clock, paths, events, tape, knots)
                write_shares(draws[iteration, size:], study, clock, paths)
                for index in range(size):
                    draws[iteration, index] = free[index]
            if stage[SOLO_TRIES]:
                tries = stage[SOLO_TRIES]
                paths = update_animals(rng, theta, timed, rates, paths, events, knots, tries)
            elif blocks:
                moves = stage[ANIMAL_TRIES], stage[HERD_TRIES], stage[SWAPS], stage[LEVELS]
                paths = update_blocks(rng, theta, study, timed, rates, paths, events, moves, focus)
    return free, paths
