"""Two independent measures of how the reindeer posterior's two modes compare.

Run it as `python -m analysis.reindeer_modes TRACKS`. Both give the log posterior density at the
centre of the mode with a small sigma_bm, less that at the centre of the mode near the paper's
Table 2, with all paths integrated out. One is the particle filter. The other drags a chain from
the paper's mode to the other through a large location error, which melts the barrier between them;
by Jarzynski's equality, the work that this gains is on average at most the true difference.
"""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from analysis.calibration import MEDIANS
from herdsim.data.tracks import read_tracks
from herdsim.inference.chain import Chain, advance, start_chain
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.kernel.parameter_moves import parameters
from herdsim.inference.kernel.regrowth import log_density
from herdsim.inference.kernel.sweep import COLUMNS, REGROWTH, SOLO_TRIES
from herdsim.inference.model import Model
from herdsim.inference.problem import Problem, prepare
from herdsim.inference.scoring.filtering import ParticleFilter

# The medians of chains in each mode, in the order of MEDIANS.
PAPERS = np.log([1.41, 4.57, 0.634, 3.55, 0.214, 1.13])
OTHER = np.log([4.31, 4.87, 0.877, 0.157, 0.557, 0.783])


def route(share: float) -> np.ndarray:
    """The free coordinates along the way. The last is the location error."""
    melted = np.interp(share, [0, 0.15, 0.4, 1], [0.01, 3.5, 3.5, 0.01])
    centre = PAPERS + (OTHER - PAPERS) * np.interp(share, [0.15, 0.4], [0, 1])
    return np.append(centre, np.log(0.15 * np.sinh(melted)))


def log_joint(problem: Problem, chain: Chain, free: np.ndarray) -> float:
    """The log density of parameters, a chain's paths and the fixes."""
    theta, log_prior = parameters(free, problem.coordinates)
    paths = Paths(chain.first, chain.offsets, chain.times)
    return log_prior + log_density(theta, problem.study, problem.covariates, paths)


def drag(problem: Problem, steps: int, seed: int) -> float:
    """The work gained along the route. Only the paths are sampled."""
    plan = np.zeros((1, COLUMNS), np.int64)
    plan[0, SOLO_TRIES], plan[0, REGROWTH] = 3, 30
    chain = replace(start_chain(problem, np.random.SeedSequence(seed)), free=route(0))
    chain, work = advance(problem, chain, np.zeros(2000), np.zeros(2000, bool), plan), 0.0
    for here, there in pairwise(map(route, np.linspace(0, 1, steps))):
        work += log_joint(problem, chain, there) - log_joint(problem, chain, here)
        chain = advance(problem, replace(chain, free=there), np.zeros(1), np.zeros(1, bool), plan)
    return work


def main() -> None:
    """Print both measures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path)
    parser.add_argument("--steps", type=int, default=60_000)
    options = parser.parse_args()
    priors = {name: f"lognormal:{median},1" for name, median in MEDIANS.items()}
    model = Model().replace(rest=False, location_error="estimate", priors=priors)
    problem, rng = prepare(read_tracks(options.tracks), model), np.random.default_rng(1)
    tool = ParticleFilter(problem.study, problem.covariates, model)

    def filtered(share: float) -> float:
        theta, log_prior = parameters(route(share), problem.coordinates)
        return tool.log_densities(rng, theta, 1000).sum() + log_prior

    print("Particle filter:", *(f"{filtered(1) - filtered(0):.1f}" for _ in range(5)), flush=True)
    print(f"Dragging: {drag(problem, options.steps, 1):.1f}")


if __name__ == "__main__":
    main()
