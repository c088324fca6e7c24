"""What a herd's share following and spread are expected to be, as its parameters change.

Take the leader and any two followers, z = (L, F1, F2), measured from the home. In each mode (both
followers' states, and whether the herd rests) z obeys dz = A z dt + noise of covariance Q dt. With
p_k the probability of mode k, M_k = E[z z'; mode k] and g the rates from mode to mode,

    dp_k/dt = sum over l of g_lk p_l
    dM_k/dt = A_k M_k + M_k A_k' + p_k Q_k + sum over l of g_lk M_l

These are linear, so a matrix exponential solves them exactly. The expected square of the spread of
n animals is (n - 1) / 2n times E|F1 - F2|^2.
"""

import math
from itertools import product

import numpy as np
from scipy.linalg import block_diag, expm

from herdsim.dynamics.rates import stationary_share
from herdsim.herd import HerdScenario

_MODES = list(product((0, 1), repeat=3))  # Whether F1 strays, F2 strays, and the herd rests.
_GAP = np.array([0.0, 1.0, -1.0])


def has_theory(settings: HerdScenario) -> bool:
    """Whether the followers are alike, start together and switch at constant rates."""
    simple = settings.plain and settings.start == "together"
    return simple and not (settings.animals or any(settings.effects.values()))


class Expectation:
    """The expected course of a herd for which `has_theory` holds.

    Args:
        settings: The scenario at the start.
        span: The hours that each `advance` takes.
    """

    def __init__(self, settings: HerdScenario, span: float) -> None:
        self._span, self._followers = span, settings.followers
        strays = stationary_share(settings.lambda12, settings.lambda21)
        rests = stationary_share(settings.rest_start, settings.rest_end)
        each = [1 - strays, strays]
        chances = np.kron(np.kron(each, each), [1 - rests, rests])
        sd = settings.start_sd
        own = settings.sigma**2 / settings.alpha if sd is None else 2 * sd**2
        away = abs(settings.start_centre - complex(settings.home_x, settings.home_y))
        moments = away**2 + 2 * settings.leader_sd**2 + np.diag([0, own, own])
        self._state = np.concatenate([chances, np.kron(chances, moments.ravel())])
        self.retune(settings)

    @property
    def share_following(self) -> float:
        """The probability that an animal is following."""
        return float(self._state[: len(_MODES) // 2].sum())

    @property
    def spread(self) -> float:
        """The root of the expected square of `HerdModel.spread`."""
        moments = self._state[len(_MODES) :].reshape(-1, 3, 3).sum(axis=0)
        return math.sqrt(max(_GAP @ moments @ _GAP, 0.0) * (1 - 1 / self._followers) / 2)

    def advance(self) -> None:
        """Move on by one span."""
        self._state = self._transition @ self._state

    def retune(self, settings: HerdScenario) -> None:
        """Go on under new parameters."""
        animal = _chain(settings.lambda12, settings.lambda21)
        herd = _chain(settings.rest_start, settings.rest_end)
        paces = np.diag([1, settings.rest_pace])
        inflow = (np.kron(_both(animal, animal), paces) + np.kron(np.eye(4), herd)).T
        drifts, noises = zip(*(_motion(settings, *mode) for mode in _MODES), strict=True)
        moments = block_diag(*(_both(drift, drift) for drift in drifts))
        moments += np.kron(inflow, np.eye(9))
        sources = block_diag(*(noise.reshape(9, 1) for noise in noises))
        system = np.block([[inflow, np.zeros_like(sources.T)], [sources, moments]])
        self._transition = expm(system * self._span)


def _chain(forth: float, back: float) -> np.ndarray:
    return np.array([[-forth, forth], [back, -back]])


def _both(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The rates of change of a Kronecker product, from those of its two factors."""
    return np.kron(first, np.eye(len(second))) + np.kron(np.eye(len(first)), second)


def _motion(
    settings: HerdScenario, first: int, second: int, rests: int
) -> tuple[np.ndarray, np.ndarray]:
    """A and Q in one mode. Moments are summed over x and y, which doubles Q."""
    one, two = (0.0 if strays else settings.alpha for strays in (first, second))
    drift = np.array([[-settings.beta, 0, 0], [one, -one, 0], [two, 0, -two]])
    sds = [settings.sigma_bm if strays else settings.sigma for strays in (first, second)]
    pace = settings.rest_pace if rests else 1.0
    return pace * drift, pace * 2 * np.diag([settings.rho, *sds]) ** 2
