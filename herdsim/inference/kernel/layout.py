"""The arrays that the kernels share.

A *walker* is anything with a discrete path: animal 0 to n - 1, whose state is FOLLOWING or
INDEPENDENT, and walker n, the herd itself, whose state is 0 (travelling) or RESTING.
"""

from typing import NamedTuple

import numpy as np

# The parameter vector: these names, then each covariate's effects on lambda12 and on lambda21.
NAMES = (
    *("alpha", "beta", "rho", "sigma", "sigma_bm", "location_error", "rest_pace"),
    *("home_x", "home_y", "lambda12", "lambda21", "rest_start", "rest_end"),
)
ALPHA, BETA, RHO, SIGMA, SIGMA_BM, ERROR, PACE, HOME_X, HOME_Y = range(9)
LAMBDA12, LAMBDA21, REST_START, REST_END, EFFECTS = range(9, 14)

FOLLOWING, INDEPENDENT, RESTING = 0, 1, 1

# The filter's state: the leader, its trailing point, then a slot for each animal.
LEADER, TRAIL, ANIMALS = 0, 1, 2

# What happens to a slot at an event. A CUT only brings the slot up to date, for blocks to meet at.
ENTER, FIX, SWITCH, CUT, HERD_SWITCH = range(5)
EVENT = np.dtype([("time", "f8"), ("place", "c16"), ("slot", "i4"), ("kind", "i4")], align=True)


class Study(NamedTuple):
    """The data, and all else that stays fixed during a fit."""

    fixes: np.ndarray  # EVENT records in order of time
    by_animal: np.ndarray  # Indices of the followers' fixes, animal after animal
    offsets: np.ndarray  # Where each animal's part of by_animal starts, and the last one ends
    start: np.ndarray  # When each walker's path starts
    end: np.ndarray  # and ends
    centre: complex  # The mean of the leader's first position
    leader_sd: float  # and its standard deviation
    floor: float  # The least location error
    interval: float  # The usual time between an animal's fixes


class Covariates(NamedTuple):
    """What the switching rates depend on. Effects are ordered as these fields are."""

    daily: bool  # Whether day_cos and day_sin have effects
    phase: np.ndarray  # The angle of the local day at time 0, piece by piece, as clocks change
    of_animal: np.ndarray  # (animals, covariates)
    breaks: np.ndarray  # When each piece of time starts; the first also holds before that
    of_time: np.ndarray  # (pieces, covariates)


class Paths(NamedTuple):
    """Each walker's first state and switch times. An animal's are readings of the herd's clock."""

    first: np.ndarray
    offsets: np.ndarray  # Walker w switches at times[offsets[w] : offsets[w + 1]]
    times: np.ndarray


class Priors(NamedTuple):
    """Normal priors on the free coordinates, which are logs of all positive parameters."""

    fixed: np.ndarray  # The whole parameter vector, with the values of those that are not free
    position: np.ndarray  # Each free coordinate's place in it
    logged: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    bounds: np.ndarray  # The least and the greatest value of each
    axis: np.ndarray  # Weights on them, then a constant, that give a fractional index into `lifts`
    lifts: np.ndarray  # What is added to the log prior there, for the draws' weights to undo
