"""Extra time for the chains where they would otherwise seldom be, along their slowest direction.

A long tail, or the valley between two lobes, may hold few draws and yet cause most of the error.
For a diffusion, that error is least if the density is multiplied by its Stein kernel, which is 1
throughout for a normal. The chains sample a posterior that is *lifted* so, and each draw is given a
weight that undoes this.

A lobe that no chain has reached is as costly, and no diagnostic shows it. So the kernel allows for
one beyond each end, which draws the chains out far enough to find it.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import eigh
from scipy.ndimage import gaussian_filter1d

from herdsim.inference.chain import Chain
from herdsim.inference.diagnostics import diagnose

_REACH, _LIFTS = 8.0, 65  # The standard deviations on either side, and the lifts over them all
_SMOOTH = 0.3  # The density is smoothed over so many.
_UNSEEN = 0.02  # The share of a heavy tail in it, for what the chains have yet to meet
_BEYOND = 0.15  # The share of the posterior in an unseen lobe, times its distance
_USUAL, _MOST = 1.4, 12.0  # The kernel over its median that is left alone, and the largest lift


def lift_tails(chains: tuple[Chain, ...], draws: np.ndarray) -> tuple[Chain, ...]:
    """The chains, with lifts learned from free coordinates given as (parameters, chains, draws)."""
    flat = draws.reshape(len(draws), -1)
    lag = int(np.clip(flat.shape[1] / diagnose(draws)[1].min() / 3, 1, draws.shape[2] // 10 + 1))
    steps = (draws[:, :, lag:] - draws[:, :, :-lag]).reshape(len(draws), -1)
    slowest = eigh(np.cov(steps), np.cov(flat))[1][:, 0]
    cell, middle = 2 * _REACH / (_LIFTS - 1), slowest @ flat.mean(axis=1)
    axis = np.append(slowest, _REACH - middle) / cell

    grid = np.linspace(-_REACH, _REACH, _LIFTS)
    cells = np.clip(np.rint(axis[:-1] @ flat + axis[-1]), 0, _LIFTS - 1).astype(int)
    heavy = (1 + grid**2) ** -2.0
    density = gaussian_filter1d(np.bincount(cells, minlength=_LIFTS) / len(cells), _SMOOTH / cell)
    density += _UNSEEN * heavy / heavy.sum()
    moments = density * (grid - np.average(grid, weights=density))
    kernel = (moments / 2 - moments.cumsum() + _BEYOND) / density
    lifts = np.clip(kernel / (_USUAL * np.median(kernel[cells])), 1, _MOST)
    for end in (lifts[_LIFTS // 4 :: -1], lifts[-_LIFTS // 4 :]):  # Tails go on past the grid.
        np.maximum.accumulate(end, out=end)
    return tuple(replace(chain, axis=axis, lifts=np.log(lifts)) for chain in chains)
