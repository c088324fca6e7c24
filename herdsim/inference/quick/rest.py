"""How long a gap between fixes lasts on the herd's clock, in a few classes.

A two-state chain that leaves its first state at the rate a and returns at b, and that switches at
all, spends the time t in that state and r in the other with the densities (Pedler 1971)

    exp(-a t - b r) sqrt(a b t / r) I1(2 sqrt(a b t r))     if it ends in the same state
    exp(-a t - b r) a I0(2 sqrt(a b t r))                   if it ends in the other
"""

import numpy as np
from scipy.special import i0e, i1e

CLASSES = 8  # Travelling throughout, resting throughout, and those between

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_TINY = 1e-300


def rest_classes(
    gaps: np.ndarray, start: float, end: float, pace: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each gap and class, the clock's mean pace, and the chance by first and last state.

    The classes between are evenly spaced in the logarithm of that pace.
    """
    edges = (pace ** np.linspace(1, 0, CLASSES - 1) - pace) / (1 - pace)  # Shares of travel
    widths = np.diff(edges)[:, None]
    travel = edges[:-1, None] + widths * (_NODES + 1) / 2
    gap = gaps[:, None, None]
    times = gap * travel, gap * (1 - travel)
    root = 2 * np.sqrt(start * end * times[0] * times[1])
    exponent = root - start * times[0] - end * times[1]
    common = np.exp(exponent - exponent.max(axis=(1, 2), keepdims=True)) * widths * _WEIGHTS
    same, other = common * i1e(root), common * i0e(root)

    paces = np.empty((len(gaps), CLASSES))
    paces[:, :2] = 1.0, pace
    paces[:, 2:] = pace + (1 - pace) * ((other + _TINY) * travel).sum(2) / (other + _TINY).sum(2)
    chances = np.zeros((len(gaps), CLASSES, 2, 2))
    for first, rate in enumerate((start, end)):
        stays = np.exp(-rate * gaps)
        changes = -np.expm1(-(start + end) * gaps) * rate / (start + end)
        returns = np.maximum(1 - changes - stays, 0)
        chances[:, first, first, first] = stays
        for last, density, total in (
            (first, same * np.sqrt(times[first] / times[1 - first]), returns),
            (1 - first, other, changes),
        ):
            shares = density.sum(axis=2) + _TINY
            chances[:, 2:, first, last] = total[:, None] * shares / shares.sum(1, keepdims=True)
    return paces, chances
