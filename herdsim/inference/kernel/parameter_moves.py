"""Random-walk updates of the parameters, with the leader integrated out."""

import math

import numpy as np

from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import PACE, Priors


@kernel
def parameters(free: np.ndarray, priors: Priors) -> tuple[np.ndarray, float]:
    """The parameter vector at these free coordinates, and their log prior up to a constant."""
    theta, log_prior = priors.fixed.copy(), 0.0
    for index in range(len(free)):
        value = free[index]
        theta[priors.index[index]] = math.exp(value) if priors.logged[index] else value
        log_prior -= 0.5 * ((value - priors.mean[index]) / priors.sd[index]) ** 2
    return theta, (log_prior if theta[PACE] <= 1 else -math.inf)


@leaf
def draw_step(
    rng: np.random.Generator, shape: np.ndarray, noise: np.ndarray, step: np.ndarray
) -> None:
    """Fill `noise` with a random direction of length about 1, and `step` with its image."""
    length = 0.0
    for index in range(len(shape)):
        noise[index] = rng.standard_normal() if shape[index, index] != 0 else 0.0
        length += noise[index] ** 2
    scale = (0.6 + 0.8 * rng.random()) / math.sqrt(length)
    for row in range(len(shape)):
        noise[row] *= scale
    for row in range(len(shape)):
        step[row] = 0.0
        for column in range(len(shape)):
            step[row] += shape[row, column] * noise[column]


@leaf
def adapt(
    shape: np.ndarray, noise: np.ndarray, step: np.ndarray, ratio: float, rate: float
) -> None:
    """Stretch the proposal along the last step if that was likely to be accepted, else shrink it.

    This is Vihola's robust adaptive Metropolis rule, with a square root that is not triangular.
    """
    accepted = math.exp(min(ratio, 0.0)) if ratio == ratio else 0.0
    length = 0.0
    for value in noise:
        length += value * value
    change = (math.sqrt(1 + rate * (accepted - 0.25)) - 1) / length
    for row in range(len(shape)):
        for column in range(len(shape)):
            shape[row, column] += change * step[row] * noise[column]
