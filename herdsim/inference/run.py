"""Four chains in step: when they adapt, when they are checked, and when they stop.

Every decision falls at an iteration count that follows from the draws alone. So the draws are the
same whatever the number of workers, and wherever a run is paused.
"""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from herdsim.inference.chain import Chain, advance, start_chain
from herdsim.inference.diagnostics import diagnose, shortfall
from herdsim.inference.problem import Problem

CHAINS = 4
FIRST_WINDOW = 200  # Iterations. Each window of warm-up is half as long again as the last.
LEAST_WARM_UP = 800
WARM_R_HAT = 1.3  # Warm-up ends when the chains agree this well over a window.
MOST_DRAWS = 4000  # Kept of each chain. Past that, every other draw goes.


@dataclass(frozen=True, eq=False)
class Run:
    """The state of a run.

    Attributes:
        chains: The chains.
        phase: "warm-up", "warm" at the moment when that ends, "sampling" or "converged".
        done: The iterations that each chain has made.
        since: The iteration from which draws are kept.
        stride: The iterations from one kept draw to the next.
        check: The iteration at which the next check falls.
        needed: A guess at the iterations that convergence takes, or 0.
    """

    chains: tuple[Chain, ...]
    phase: str = "warm-up"
    done: int = 0
    since: int = 0
    stride: int = 1
    check: int = FIRST_WINDOW
    needed: int = 0

    @property
    def draws(self) -> np.ndarray:
        """(free coordinates and then animals, chains, draws)."""
        return np.stack([chain.draws.T for chain in self.chains], axis=1)


def start_run(problem: Problem, seed: int) -> Run:
    """Dispersed chains, each with its own random stream."""
    return Run(tuple(start_chain(problem, s) for s in np.random.SeedSequence(seed).spawn(CHAINS)))


def go_on(problem: Problem, run: Run, count: int, pool: Executor) -> Run:
    """Make up to `count` more iterations, and the check if one falls due."""
    if run.done == run.check:  # Draws are dropped only now, so a stopped run always has some.
        run = _next_stretch(run)
    iterations = np.arange(run.done, min(run.done + count, run.check))
    adaptation = np.minimum(1, 8 * (iterations + 1) ** -0.6) * (run.phase == "warm-up")
    kept = (iterations - run.since) % run.stride == 0
    chains = pool.map(partial(advance, problem, adaptation=adaptation, kept=kept), run.chains)
    run = replace(run, chains=tuple(chains), done=run.done + len(iterations))
    return _checked(run) if run.done == run.check else run


def _checked(run: Run) -> Run:
    r_hat, ess = diagnose(run.draws[: len(run.chains[0].free)])
    short, length = shortfall(r_hat, ess), run.done - run.since
    if run.phase == "warm-up":
        warm = run.done >= LEAST_WARM_UP and (r_hat <= WARM_R_HAT).all()
        needed = run.done + int(length * short) if warm else 0
        return replace(run, phase="warm" if warm else "warm-up", needed=needed)
    phase = "converged" if short <= 1 else "sampling"
    return replace(run, phase=phase, needed=run.since + int(length * short))


def _next_stretch(run: Run) -> Run:
    length = run.done - run.since
    if run.phase == "sampling":
        run = replace(run, check=run.done + length // 8)
    else:
        run = replace(
            run,
            chains=tuple(chain.emptied() for chain in run.chains),
            phase="sampling" if run.phase == "warm" else "warm-up",
            since=run.done,
            stride=1,
            check=run.done + 3 * length // 2,
        )
    while run.check - run.since > MOST_DRAWS * run.stride:
        thinned = tuple(replace(chain, draws=chain.draws[::2]) for chain in run.chains)
        run = replace(run, chains=thinned, stride=2 * run.stride)
    return run
