"""Four chains in step: when they adapt, when they are checked, and when they stop.

Every decision falls at an iteration count that follows from the draws alone. So the draws are the
same whatever the number of workers, and wherever a run is paused.
"""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from herdsim.inference.chain import Chain, advance, regrowth, start_chain
from herdsim.inference.diagnostics import diagnose, group_chains, shortfall
from herdsim.inference.problem import Cut, Problem
from herdsim.inference.tails import lift_tails
from herdsim.inference.tuning import redirect, retune

STRAYS = (-2.0, -0.8, 0.4, 1.6)  # Where each chain's sigma_bm starts, in prior sds
CHAINS = len(STRAYS)
FIRST_WINDOW = 200  # Iterations. Each window of warm-up is half as long again as the last.
LEAST_WARM_UP = 800
WARM_R_HAT = 1.3  # Warm-up ends when the chains agree this well over a window.
SUSPECT_R_HAT = 1.05  # Above this, the chains may be in different modes.
PATIENCE = 9000  # Until then, chains in modes that both matter are left to cross by themselves.
RECENT = 2500  # The iterations that show which mode a chain is in now
SLOW = 12  # A run that needs so many times its length so far warms up again, if it regrows paths.
MOST_WARM_UPS_AGAIN = 3  # After that, a slow run goes on as it is, and keeps its draws.
MOST_DRAWS = 4000  # Kept of each chain. Past that, every other draw goes.


@dataclass(frozen=True, eq=False)
class Run:
    """The state of a run.

    Attributes:
        seed: The seed that it started from.
        chains: The chains.
        phase: "warm-up", then "warm" at the moment when that ends, then "sampling". A check that
            finds the chains in different modes gives "apart", and "settled" once that is seen to.
            They may then be copies, so warm-up does not end with the next window: "parting".
            A check that sends them back from sampling to warm-up gives "slow".
        done: The iterations that each chain has made.
        since: The iteration from which draws are kept.
        stride: The iterations from one kept draw to the next.
        check: The iteration at which the next check falls.
        shortfall: About how many times more draws convergence takes, at the last check.
        needed: A guess at the iterations that convergence takes, or 0.
        cuts: The region that the chains are confined to.
        evidence: Estimates of that region's log marginal likelihood, each with its error.
        effort: The work that the next weighing of modes gets.
        undecided: What to tell the user of modes that the last weighing could not choose between.
        warmed_again: How many times it has proved slow.
    """

    seed: int
    chains: tuple[Chain, ...]
    phase: str = "warm-up"
    done: int = 0
    since: int = 0
    stride: int = 1
    check: int = FIRST_WINDOW
    shortfall: float = math.inf
    needed: int = 0
    cuts: Sequence[Cut] = ()
    evidence: Sequence[tuple[float, float]] = ()
    effort: float = 0.1
    undecided: Sequence[str] = ()
    warmed_again: int = 0

    @property
    def draws(self) -> np.ndarray:
        """(free coordinates and then animals, chains, draws), spaced evenly by their weights."""
        sums = [chain.draws[:, -1].cumsum() for chain in self.chains]
        count = math.ceil(min(chain.draws[:, -1].sum() for chain in self.chains))
        picks = [own.searchsorted((np.arange(count) + 0.5) * own[-1:] / count) for own in sums]
        kept = [chain.draws[own, :-1].T for chain, own in zip(self.chains, picks, strict=True)]
        return np.stack(kept, axis=1)

    @property
    def free_draws(self) -> np.ndarray:
        """The draws of the free coordinates alone."""
        return self.draws[: len(self.chains[0].free)]

    @property
    def recent_draws(self) -> np.ndarray:
        """The latest of those."""
        iterations = max(RECENT, (self.done - self.since) // 8)
        return self.free_draws[:, :, -iterations // self.stride :]


def start_run(problem: Problem, seed: int) -> Run:
    """Dispersed chains, each with its own random stream."""
    seeds = np.random.SeedSequence(seed).spawn(CHAINS)
    return Run(seed, tuple(map(partial(start_chain, problem), seeds, STRAYS)))


def adaptation(iterations: np.ndarray) -> np.ndarray:
    """How fast the proposals adapt at these iterations of warm-up."""
    return np.minimum(1, 8 * (iterations + 1) ** -0.6)


def go_on(problem: Problem, run: Run, count: int, pool: Executor) -> Run:
    """Make up to `count` more iterations, and the check if one falls due."""
    if run.done == run.check:  # Draws are dropped only now, so a stopped run always has some.
        run = _next_stretch(run)
    iterations = np.arange(run.done, min(run.done + count, run.check))
    rates = adaptation(iterations) * (run.phase != "sampling")
    kept = (iterations - run.since) % run.stride == 0
    regions = [problem.within([*run.cuts, *_hold(problem, run, each)]) for each in range(CHAINS)]
    chains = pool.map(partial(advance, adaptation=rates, kept=kept), regions, run.chains)
    run = replace(run, chains=tuple(chains), done=run.done + len(iterations))
    return _checked(problem, run) if run.done == run.check else run


def _hold(problem: Problem, run: Run, number: int) -> list[Cut]:
    """In the first window, each chain keeps sigma_bm as far out as it started.

    Or they would all take the value that suits their first, poor paths, and so find the same mode.
    """
    if run.done >= FIRST_WINDOW or not problem.model.switching:
        return []
    index, priors = list(problem.priors).index("sigma_bm"), problem.coordinates
    start, free = priors.mean[index] + priors.sd[index] * STRAYS[number], run.chains[number].free
    return (
        [(index, STRAYS[number] < 0, start)] if (free[index] - start) * STRAYS[number] >= 0 else []
    )


def _checked(problem: Problem, run: Run) -> Run:
    r_hat, ess = diagnose(run.free_draws)
    short, length = shortfall(r_hat, ess), run.done - run.since
    suspect = run.done >= LEAST_WARM_UP and (r_hat > SUSPECT_R_HAT).any()
    # Once the chains have agreed, a long stay in another mode is part of the sampling.
    judged = run.free_draws if run.phase == "sampling" else run.recent_draws
    if suspect and len(group_chains(judged)) > 1:
        phase = "warm-up" if run.undecided and run.done < PATIENCE else "apart"
        return replace(run, phase=phase, shortfall=math.inf, needed=0)
    if run.phase == "sampling":
        needed = run.since + int(length * short)
        slow = length >= run.since and needed > SLOW * run.done
        if slow and run.warmed_again < MOST_WARM_UPS_AGAIN and regrowth(problem):
            again = run.warmed_again + 1
            return replace(run, phase="slow", shortfall=math.inf, needed=0, warmed_again=again)
        return replace(run, shortfall=short, needed=needed)
    if run.done >= LEAST_WARM_UP and run.phase != "parting" and (r_hat <= WARM_R_HAT).all():
        return replace(run, phase="warm", needed=run.done + int(length * short), undecided=())
    return replace(run, phase="warm-up")


def _next_stretch(run: Run) -> Run:
    length = run.done - run.since
    if run.phase in ("settled", "slow", "warm"):
        length = min(length, RECENT // 2)
    if run.phase == "sampling":
        if length > RECENT:  # Checks are ever rarer, so this leaves the posterior as it is.
            run = replace(run, chains=lift_tails(redirect(run.chains), run.free_draws))
        run = replace(run, check=run.done + length // 8)
    else:
        run = replace(
            run,
            chains=retune(run.chains),
            phase={"warm": "sampling", "settled": "parting"}.get(run.phase, "warm-up"),
            since=run.done,
            stride=1,
            check=run.done + 3 * length // 2,
        )
    while run.check - run.since > MOST_DRAWS * run.stride:
        thinned = tuple(replace(chain, draws=chain.draws[::2]) for chain in run.chains)
        run = replace(run, chains=thinned, stride=2 * run.stride)
    return run
