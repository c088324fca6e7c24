"""How well a hypercube's sensitivity indices match those of a function for which they are known.

The function is that of Ishigami and Homma (1990), with a = 7 and b = 0.1.
Run as `python -m analysis.sensitivity_accuracy`.
"""

import numpy as np
import pandas as pd
from scipy.stats import qmc

from herdsim.sweeps.sensitivity import sensitivity_indices

_PARTS = np.array([(1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8, 0])
TRUE = _PARTS / (_PARTS.sum() + 0.01 * np.pi**8 * 8 / 225)
KEYS = ["a", "b", "c"]


def ishigami_indices(samples: int, seed: int) -> pd.DataFrame:
    """The indices from one hypercube, with each key's squared `correlation` beside them."""
    shares = qmc.LatinHypercube(3, rng=np.random.default_rng(seed)).random(samples)
    points = pd.DataFrame(np.pi * (2 * shares - 1), columns=KEYS)
    points["y"] = np.sin(points["a"]) * (1 + 0.1 * points["c"] ** 4) + 7 * np.sin(points["b"]) ** 2
    correlations = points.corr()["y"][KEYS].to_numpy()
    return sensitivity_indices(points, KEYS, seed).assign(correlation=correlations**2)


def main() -> None:
    """Print the mean index, its error and the intervals' coverage, over 100 hypercubes."""
    print("True indices:", TRUE.round(3))
    for samples in (20, 50, 200, 1000):
        found = pd.concat(
            [ishigami_indices(samples, seed).assign(true=TRUE) for seed in range(100)]
        )
        found["covered"] = found["true"].between(found["low"], found["high"])
        found["error"] = (found["index"] - found["true"]).abs()
        found["width"] = found["high"] - found["low"]
        print(samples, found.groupby("key")[["index", "error", "width", "covered"]].mean().round(2))


if __name__ == "__main__":
    main()
