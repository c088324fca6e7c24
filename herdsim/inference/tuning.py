"""What each window of warm-up teaches the chains about where to spend their work."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from herdsim.inference.chain import Chain
from herdsim.inference.kernel.parameter_moves import LEANING, REACH
from herdsim.inference.kernel.tally import RESTED, STRAYING

_EVEN = 0.2  # The share of regrowth that is spread evenly over the fixes


def retune(chains: Sequence[Chain]) -> tuple[Chain, ...]:
    """The chains, without their draws but tuned by them.

    Paths are regrown most where the chains most disagree about the states, as those change slowest.
    """
    doubts = np.var([chain.sums[:, [STRAYING, RESTED]] for chain in chains], axis=0).sum(axis=1)
    doubts += 1e-9
    wanted = (1 - _EVEN) * doubts / doubts.sum() + _EVEN / len(doubts)
    return tuple(
        replace(chain, shapes=_leaning(chain), visits=(chain.visits + wanted) / 2).emptied()
        for chain in chains
    )


def _leaning(chain: Chain) -> np.ndarray:
    """Proposals that favour the directions in which the chain has ranged over the most steps."""
    shapes, spread = chain.shapes.copy(), np.cov(chain.draws[:, : len(chain.free)].T)
    for shape in shapes:
        moved = np.flatnonzero(shape[REACH].any(axis=0))
        back = np.linalg.pinv(shape[REACH][:, moved])
        ranges = back @ spread @ back.T
        ranges += (0.2 + 0.02 * np.trace(ranges)) * np.eye(len(moved))
        shape[LEANING][np.ix_(moved, moved)] = np.linalg.cholesky(ranges)
    return shapes
