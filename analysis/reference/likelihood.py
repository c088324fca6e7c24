"""The density of the fixes given the paths, in two ways. Followers' first fixes are given."""

import math
from collections.abc import Mapping

import numpy as np

from analysis.reference.motion import Data, Path, stops


def log_normal(miss: np.ndarray, covariance: np.ndarray) -> float:
    """The log density of x and y, each normal with this covariance, at a miss from their mean."""
    square = (miss.conj() @ np.linalg.solve(covariance, miss)).real
    return -len(miss) * math.log(2 * math.pi) - np.linalg.slogdet(covariance)[1] - square / 2


def filtered_log_likelihood(data: Data, values: Mapping[str, float], paths: list[Path]) -> float:
    """By the paper's Kalman filter, with dense matrices over all the data."""
    size, total = 2 + len(data.followers), 0.0
    mean, covariance = np.zeros(size, complex), np.zeros((size, size))
    for stop in stops(data, values, paths):
        mean = stop.matrix @ mean + stop.shift
        covariance = stop.matrix @ covariance @ stop.matrix.T + stop.noise
        if stop.entries:
            cross = covariance[stop.entries]
            spread = cross[:, stop.entries] + stop.error * np.eye(len(cross))
            miss = stop.places - mean[stop.entries]
            total += log_normal(miss, spread)
            gain = np.linalg.solve(spread, cross).T
            mean, covariance = mean + gain @ miss, covariance - gain @ cross
            covariance = (covariance + covariance.T) / 2
    return total


class DenseNormal:
    """The states at all fixes and switches as one multivariate normal, with no filter.

    Attributes:
        times: The times of the states.
        miss: Each fix less its prior mean, in order of time.
        spread: The covariance of the fixes.
    """

    def __init__(self, data: Data, values: Mapping[str, float], paths: list[Path]) -> None:
        every = list(stops(data, values, paths))
        size = 2 + len(data.followers)
        self.times = [stop.time for stop in every]
        mean = np.zeros(size * len(every), complex)
        covariance = np.zeros((len(mean), len(mean)))
        for index, stop in enumerate(every):
            now, past = slice(index * size, (index + 1) * size), slice(index * size)
            mean[now], covariance[now, now] = stop.shift, stop.noise
            if index:
                last = slice((index - 1) * size, index * size)
                mean[now] += stop.matrix @ mean[last]
                covariance[now, past] = stop.matrix @ covariance[last, past]
                covariance[past, now] = covariance[now, past].T
                covariance[now, now] += covariance[now, last] @ stop.matrix.T
        seen = [size * index + entry for index, stop in enumerate(every) for entry in stop.entries]
        self._mean, self._covariance, self._cross = mean, covariance, covariance[seen]
        self.miss = np.concatenate([stop.places for stop in every]) - mean[seen]
        self.spread = self._cross[:, seen] + every[0].error * np.eye(len(seen))

    def log_likelihood(self) -> float:
        """The log density of the fixes."""
        return log_normal(self.miss, self.spread)

    def posterior(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the states, one time after another, given the fixes."""
        gain = np.linalg.solve(self.spread, self._cross).T
        return self._mean + gain @ self.miss, self._covariance - gain @ self._cross
