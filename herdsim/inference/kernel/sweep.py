"""One iteration of the sampler."""

import numpy as np

from herdsim.inference.kernel.block_moves import draw_cuts, update_blocks
from herdsim.inference.kernel.compiled import kernel
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import Covariates, Paths, Priors, Study
from herdsim.inference.kernel.parameter_moves import adapt, draw_step, parameters, warp
from herdsim.inference.kernel.rates import log_paths, make_rates
from herdsim.inference.kernel.smoother import draw_hidden
from herdsim.inference.kernel.solo_moves import spare_knots, update_animals


@kernel
def sweeps(rng, study, covariates, priors, free, paths, shapes, plan, done, count, adapting, out):
    # plan rows: (rate steps, motion steps, warp steps, solo tries, block animal tries, herd tries)
    size = len(free)
    noise, step = np.empty(shapes.shape[1]), np.empty(shapes.shape[1])
    for iteration in range(count):
        for stage in plan:
            theta, log_prior = parameters(free, priors)
            rates = make_rates(theta, study, covariates)
            log_path = log_paths(rates, study, paths)
            cuts = draw_cuts(rng, study) if stage[4] + stage[5] else np.empty(0)
            events = list_events(study, paths, cuts)
            log_like, tape = log_likelihood(events, paths.first, theta, study)
            for move in range(3):
                for _ in range(stage[move]):
                    draw_step(rng, shapes[move], noise, step)
                    new_free = free + step[:size]
                    new_theta, new_prior = parameters(new_free, priors)
                    new_paths, new_events, new_rates, new_path = paths, events, rates, log_path
                    new_like, new_tape, ratio = log_like, tape, new_prior - log_prior
                    if move == 2:
                        new_paths, jacobian = warp(study, paths, step[size:])
                        new_events = list_events(study, new_paths, cuts)
                        ratio += jacobian
                    if move != 1:
                        new_rates = make_rates(new_theta, study, covariates)
                        new_path = log_paths(new_rates, study, new_paths)
                    if move != 0:
                        new_like, new_tape = log_likelihood(new_events, paths.first, new_theta, study)
                    ratio += new_path - log_path + new_like - log_like
                    if ratio > -rng.standard_exponential():
                        free, theta, log_prior = new_free, new_theta, new_prior
                        paths, events, rates, log_path = new_paths, new_events, new_rates, new_path
                        log_like, tape = new_like, new_tape
                    if adapting:
                        adapt(shapes[move], noise, step, ratio, min(1.0, 8 * (done + iteration + 1) ** -0.6))
            knots = draw_hidden(rng, events, tape, theta, study, spare_knots(study, stage[3]))
            if stage[3]:
                paths = update_animals(rng, theta, study, rates, paths, events, knots, stage[3])
            elif stage[4] + stage[5]:
                paths = update_blocks(rng, theta, study, rates, paths, events, stage[4], stage[5])
        for i in range(size):
            out[iteration, i] = free[i]
        out[iteration, size] = len(paths.times)
        out[iteration, size + 1] = log_like
    return free, paths
