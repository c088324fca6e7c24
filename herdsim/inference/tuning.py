"""What their draws teach the chains about where to spend their work."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from herdsim.inference.chain import Chain
from herdsim.inference.kernel.guide import EXPECTED, SEEN
from herdsim.inference.kernel.parameter_moves import LEANING, REACH
from herdsim.inference.kernel.tally import RESTED, STRAYING, WEIGHT

_EVEN = 0.25  # The regrowth that is spread evenly over the fixes, for each part that is not
_OVERHEAD = 50  # What a window costs besides its particles, in particles for each fix
_DOUBT = 0.5  # Switches added to those seen and expected in a bin, which may be few
_REMEMBERED = 0.3  # The weight of earlier windows


def retune(chains: Sequence[Chain]) -> tuple[Chain, ...]:
    """The chains, without their draws but tuned by them."""
    sizes = np.mean([chain.sizes for chain in chains], axis=0)  # Each has met other hard fixes.
    return tuple(
        replace(
            chain, shapes=_leaning(chain), lifts=np.zeros(1), turns=_REMEMBERED * chain.turns
        ).emptied()
        for chain in redirect([replace(chain, sizes=sizes) for chain in chains])
    )


def redirect(chains: Sequence[Chain]) -> tuple[Chain, ...]:
    """The chains, with regrowth aimed by all that they have met.

    A split of the herd that takes thousands of iterations to change stands out only in a long run.
    """
    turns = np.mean([chain.turns for chain in chains], axis=0)
    guide = (turns[:, :, SEEN] + _DOUBT) / (turns[:, :, EXPECTED] + _DOUBT)
    visits = _REMEMBERED * chains[0].visits + (1 - _REMEMBERED) * _visits(chains, chains[0].sizes)
    return tuple(replace(chain, visits=visits, guide=guide) for chain in chains)


def _visits(chains: Sequence[Chain], sizes: np.ndarray) -> np.ndarray:
    """Each fix's share of the windows, so that work goes where the chains disagree on the states.

    Those are the ones that change slowest.
    """
    means = [chain.sums[:, [STRAYING, RESTED]] / chain.sums[:, [WEIGHT]] for chain in chains]
    animals = len(chains[0].first) - 1
    doubts = np.var(means, axis=0) @ [1, 1 / animals] + 1e-12  # All animals' fixes repeat the rest.
    wanted = (doubts + _EVEN * doubts.mean()) / (uniform_filter1d(sizes, 6 * animals) + _OVERHEAD)
    return wanted / wanted.sum()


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
