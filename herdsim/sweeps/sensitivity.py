"""Which keys matter: first-order sensitivity indices, from the points of a Latin hypercube.

The index of a key X for a measure Y is Sobol's S = Var(E[Y | X]) / Var(Y): the share of Y's
variance that X explains alone. SALib estimates it by RBD-FAST (Tarantola, Gatelli and Mara 2006),
which takes any sample (Plischke 2010), with the correction for bias of Tissot and Prieur (2012).
"""

import math

import numpy as np
import pandas as pd

FEWEST_POINTS = 20
_RESAMPLES = 200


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
    from SALib.analyze import rbd_fast

    problem = {"num_vars": values.shape[1], "names": list(range(values.shape[1]))}
    with np.errstate(invalid="ignore"):  # A resample of a measure that is nearly constant
        found = rbd_fast.analyze(
            problem,
            values,
            measure,
            M=harmonics(len(measure)),
            num_resamples=_RESAMPLES,
            seed=np.random.default_rng(seed),
        )
    return np.array(found["S1"]), np.array(found["S1_conf"])
