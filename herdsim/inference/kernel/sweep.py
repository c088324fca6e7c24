"""Iterations of the sampler.

An iteration is a few stages. Each updates the parameters with the leader integrated out, draws the
hidden positions afresh, and then updates paths given some of those.
"""

import math

import numpy as np

from herdsim.inference.kernel.blocks import draw_cuts
from herdsim.inference.kernel.clock import make_clock, retime
from herdsim.inference.kernel.compiled import kernel
from herdsim.inference.kernel.effort import Effort
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.gaps import MEASURES, add_gaps
from herdsim.inference.kernel.guide import add_turns
from herdsim.inference.kernel.herd_moves import update_herd
from herdsim.inference.kernel.kalman import make_tape
from herdsim.inference.kernel.layout import PACE, Covariates, Paths, Priors, Study
from herdsim.inference.kernel.lulls import update_lulls
from herdsim.inference.kernel.parameter_moves import KINDS, log_lift, parameters, update_parameters
from herdsim.inference.kernel.rate_moves import reflect_rates
from herdsim.inference.kernel.rates import make_rates
from herdsim.inference.kernel.regrowth import regrow
from herdsim.inference.kernel.rest_moves import update_rests
from herdsim.inference.kernel.smoother import draw_hidden
from herdsim.inference.kernel.solo_moves import spare_knots, update_animals
from herdsim.inference.kernel.tally import add_states, write_shares

# The columns of a plan, after those for the other steps of parameters.
REST_STEPS, REGROWTH, SOLO_TRIES, HERD_TRIES, REFLECT, COLUMNS = range(KINDS, KINDS + 6)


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
    effort: Effort,
    adaptation: np.ndarray,
    draws: np.ndarray,
    sums: np.ndarray,
    cells: np.ndarray,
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
        shapes: The proposals for each kind of step.
        effort: How paths are regrown.
        adaptation: How fast `shapes` and `effort` adapt, in place, at each iteration.
        draws: Gets the free coordinates, each animal's share of time independent, and a weight.
        sums: Each iteration adds its hidden states to it.
        cells: Unless it is empty, each iteration adds the herd's gaps to it, and its switches to
            the effort's tally.
    """
    size = len(free)
    for iteration in range(len(draws)):
        for number, stage in enumerate(plan):
            if stage[REST_STEPS]:
                free, paths = update_rests(rng, study, priors, free, paths, stage[REST_STEPS])
            free, paths = update_parameters(
                rng, study, covariates, priors, stage, free, paths, shapes, adaptation[iteration]
            )
            if stage[REFLECT]:
                free, paths = reflect_rates(rng, study, covariates, priors, free, paths)
            theta = parameters(free, priors)[0]
            if stage[REFLECT] and theta[PACE] < 1:
                paths = update_lulls(rng, theta, study, covariates, paths)
            if stage[REGROWTH]:
                work, rate = stage[REGROWTH], adaptation[iteration]
                paths = regrow(rng, theta, study, covariates, paths, effort, work, rate)
            clock = make_clock(theta, study, paths)
            timed, rates = retime(study, clock), make_rates(theta, study, covariates, clock)
            if surveying := number == 0 and len(cells) > 0:
                add_gaps(cells, study, paths, np.zeros((len(cells), MEASURES)))
            if surveying or stage[REGROWTH]:
                add_turns(effort.turns, study, timed, rates, paths)
            cuts = draw_cuts(rng, study, timed) if stage[HERD_TRIES] else np.empty(0)
            events = list_events(timed, paths, cuts)
            tape = make_tape(events, paths.first, theta, timed)
            spare = spare_knots(study, stage[SOLO_TRIES])
            knots = draw_hidden(rng, events, tape, theta, timed, spare)
            if number == 0:
                weight = draws[iteration, -1] = math.exp(-log_lift(free, priors))
                add_states(sums, weight, theta, study, clock, paths, events, tape, knots)
                write_shares(draws[iteration, size:-1], study, clock, paths)
                for index in range(size):
                    draws[iteration, index] = free[index]
            if stage[SOLO_TRIES]:
                tries = stage[SOLO_TRIES]
                paths = update_animals(rng, theta, timed, rates, paths, events, knots, tries)
            elif stage[HERD_TRIES]:
                tries = stage[HERD_TRIES]
                paths = update_herd(rng, theta, study, timed, rates, paths, events, tries)
    return free, paths
