"""Random-walk updates of the parameters, with the leader integrated out."""

import math

import numpy as np

from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import Paths, Priors, Study


@kernel
def parameters(free: np.ndarray, priors: Priors) -> tuple[np.ndarray, float]:
    """The parameter vector at these free coordinates, and their log prior up to a constant."""
    theta, log_prior = priors.fixed.copy(), 0.0
    for index in range(len(free)):
        value = free[index]
        theta[priors.position[index]] = math.exp(value) if priors.logged[index] else value
        log_prior -= 0.5 * ((value - priors.mean[index]) / priors.sd[index]) ** 2
        if not priors.bounds[0, index] <= value <= priors.bounds[1, index]:
            log_prior = -math.inf
    return theta, log_prior


@kernel
def stretch_rejoins(study: Study, paths: Paths, factor: float) -> tuple[Paths, float]:
    """Stretch the time from each rejoining to the animal's next fix or switch, and the Jacobian.

    A fix tells how far an animal has caught up, which is alpha times that time. So alpha can move
    much further if the time moves against it. Each rejoining stays between its neighbours, by a map
    that the inverse factor undoes.
    """
    times, product, log_jacobian = paths.times.copy(), 1.0, 0.0
    for animal in range(len(paths.first) - 1):
        begin, stop, fix = paths.offsets[animal], paths.offsets[animal + 1], study.offsets[animal]
        for index in range(begin + 1 - paths.first[animal], stop, 2):
            while study.fixes[study.by_animal[fix + 1]].time <= times[index]:
                fix += 1
            low = study.fixes[study.by_animal[fix]].time
            high = study.fixes[study.by_animal[fix + 1]].time
            low = max(low, times[index - 1]) if index > begin else low
            high = min(high, times[index + 1]) if index + 1 < stop else high
            after = factor * (high - times[index])
            scale = (high - low) / (after + times[index] - low)
            times[index] = high - scale * after
            if not low < times[index] < high:
                return paths, -math.inf
            product *= factor * scale * scale
            if not 1e-100 < product < 1e100:
                log_jacobian, product = log_jacobian + math.log(product), 1.0
    return Paths(paths.first, paths.offsets, times), log_jacobian + math.log(product)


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
