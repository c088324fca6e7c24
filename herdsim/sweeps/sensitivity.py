"""Which keys matter: first-order sensitivity indices, from the points of a Latin hypercube.

The index of a key X for a measure Y is Sobol's S = Var(E[Y | X]) / Var(Y): the share of Y's
variance that X explains alone. SALib estimates it by RBD-FAST (Tarantola, Gatelli and Mara 2006),
which takes any sample (Plischke 2010), with the correction for bias of Tissot and Prieur (2012).
"""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

FEWEST_POINTS = 20
_HALVES = 50


def sensitivity_indices(points: pd.DataFrame, keys: list[str], seed: int) -> pd.DataFrame:
    """`measure,key,index,low,high`, with 95% intervals. NaN where there is too little to go on.

    Args:
        points: A row for each point, with the keys' values and each measure's mean.
        keys: The columns that are keys.
        seed: For the intervals.
    """
    rows = []
    for measure in points.columns.drop(keys):
        known = points[np.isfinite(points[measure])]
        index = half = np.full(len(keys), math.nan)
        if len(known) >= FEWEST_POINTS and known[measure].nunique() > 1:
            index, half = _analyse(known[keys].to_numpy(float), known[measure].to_numpy(), seed)
        ends = np.clip([index, index - half, index + half], 0, 1).T
        rows += [(measure, key, *own) for key, own in zip(keys, ends, strict=True)]
    return pd.DataFrame(rows, columns=["measure", "key", "index", "low", "high"])


def harmonics(points: int) -> int:
    """How fine a curve is fitted to a key. Each harmonic adds noise, so few points get few."""
    return min(10, points // 10 + 1)


def _analyse(values: np.ndarray, measure: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices, and half the width of their intervals.

    SALib's own bootstrap repeats points, which passes for signal and makes intervals too wide.
    So the variance is that among random halves: the jackknife of Shao and Wu (1989) for d = n / 2.
    """
    from SALib.analyze.rbd_fast import compute_first_order, permute_outputs, unskew_S1

    count, rng = len(measure), np.random.default_rng(seed)
    order = harmonics(count)

    def indices(rows: np.ndarray) -> list[float]:
        if np.ptp(measure[rows]) == 0:
            return [0.0] * values.shape[1]
        curves = (permute_outputs(key, measure[rows]) for key in values[rows].T)
        return [unskew_S1(compute_first_order(each, order), order, len(rows)) for each in curves]

    halves = [indices(rng.permutation(count)[: count // 2]) for _ in range(_HALVES)]
    return np.array(indices(np.arange(count))), ndtri(0.975) * np.std(halves, axis=0, ddof=1)
