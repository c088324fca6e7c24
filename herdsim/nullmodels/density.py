"""The paper's density score, and the bands of its figures."""

import numpy as np
import pandas as pd


def density_table(observed: np.ndarray, simulated: np.ndarray) -> pd.DataFrame:
    """Set each bat's centrality against her simulated ones.

    Args:
        observed: A centrality for each bat.
        simulated: A row of centralities for each bat.

    Returns:
        A row for each bat: `observed`; the simulated `mean`; the central 95% band from `low` to
        `high`; whether she is `outside` it; and `density`, her term of the score. That is a
        Gaussian kernel density, taken after dividing all centralities by the largest.
    """
    largest = max(float(observed.max()), float(simulated.max()))
    draws = simulated.shape[1]
    rows = []
    for value, sample in zip(observed, simulated, strict=True):
        # Centralities are multiples of a half, so there are few distinct values to sum over.
        levels, counts = np.unique(sample, return_counts=True)
        levels, shares = levels.astype(float), counts / draws
        ranks = np.array([0.025, 0.25, 0.75, 0.975]) * (draws - 1)
        below, above = (
            levels[np.searchsorted(counts.cumsum(), rank, side="right")]
            for rank in (np.floor(ranks), np.ceil(ranks))
        )
        low, first, third, high = below + (above - below) * (ranks % 1)
        mean = shares @ levels
        sd = np.sqrt(counts @ (levels - mean) ** 2 / (draws - 1))
        spread = min(sd, (third - first) / 1.34) or sd or mean or largest  # As R's bw.nrd0.
        bandwidth = 1.8 * spread * draws**-0.2
        kernel = np.exp(-0.5 * ((levels - value) / bandwidth) ** 2) / np.sqrt(2 * np.pi)
        density = shares @ kernel * largest / bandwidth
        rows.append((value, mean, low, high, not low <= value <= high, density))
    return pd.DataFrame(rows, columns=["observed", "mean", "low", "high", "outside", "density"])
