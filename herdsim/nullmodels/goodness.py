"""Could a model have made these pairings? A Monte Carlo test of totals and of pairs.

The pairings are redrawn in their own situations. A model that keeps a role is tested given who took
it, which leaves nothing to estimate. Four statistics measure the distance from the expected counts.
Each is standardised over the data and the replicates together, and the largest in size is the test
statistic. For a bare list of events the data and replicates are exchangeable under the model, so
the p-value is exact. Where earlier pairings decide who is informed later, it is approximate.
"""

from collections.abc import Iterator

import numpy as np

from herdsim.nullmodels.choices import Choices
from herdsim.nullmodels.models import NullModel
from herdsim.nullmodels.season import Season

REPLICATES = 999
ASPECTS = (
    "how often each bat leads",
    "how often each bat follows",
    "how often the same pairs recur",
    "how often two bats lead each other",
)
_BATCH_CELLS = 250_000


def goodness_of_fit(
    season: Season, choices: Choices, model: NullModel, rng: np.random.Generator
) -> tuple[float, str]:
    """The p-value, and the aspect of the data that is furthest from the model."""
    weights = model.pair_weights(season)
    if not weights[choices.follower, choices.leader].all():
        return 0.0, "pairs that the model rules out"
    pairs, expected = _replicate(choices, weights, model.keeps, rng)
    batch = max(1, _BATCH_CELLS // expected.size)
    statistics = np.concatenate(
        [
            _statistics(pairs[first : first + batch], expected)
            for first in range(0, len(pairs), batch)
        ]
    )
    # The floor keeps rounding from being magnified in a statistic that the model holds fixed.
    distances = np.abs(statistics - statistics.mean(axis=0)) / (statistics.std(axis=0) + 1e-6)
    largest = distances.max(axis=1)
    return float(np.mean(largest >= largest[0] - 1e-6)), ASPECTS[distances[0].argmax()]


def _replicate(
    choices: Choices, weights: np.ndarray, keeps: str | None, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Cells of `weights` for the data (row 0) and each replicate, and their expected counts."""
    bats = len(weights)
    pairs = np.empty((1 + REPLICATES, len(choices.leader)), np.int32)
    pairs[0] = choices.follower * bats + choices.leader
    expected = np.zeros(weights.size)
    for pairings, cells, openings in _open_cells(choices, keeps, bats):
        chances = weights.ravel()[cells] * openings
        chances /= chances.sum()
        expected[cells] += len(pairings) * chances
        for some in np.array_split(pairings, 1 + len(pairings) // 1000):
            pairs[1:, some] = rng.choice(cells, (REPLICATES, len(some)), p=chances)
    return pairs, expected.reshape(bats, bats)


def _open_cells(
    choices: Choices, keeps: str | None, bats: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Pairings that are redrawn alike, the cells that they may fall in, and their openings."""
    for situation in choices.situations():
        cells = np.add.outer(situation.followers * bats, situation.leaders)
        pairings, openings = situation.pairings, situation.openings
        if keeps is None:
            yield pairings, cells.ravel(), openings.ravel()
            continue
        axis, candidates = (
            (0, situation.followers) if keeps == "follower" else (1, situation.leaders)
        )
        places = candidates.searchsorted(getattr(choices, keeps)[pairings])
        for place in np.unique(places):
            yield pairings[places == place], cells.take(place, axis), openings.take(place, axis)


def _statistics(pairs: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The statistics of `ASPECTS` for each row of pairs.

    They are Pearson's, with 1 added below so that one unlikely pair cannot outweigh all the rest.
    """
    offsets = np.arange(len(pairs))[:, None] * expected.size
    counts = np.bincount((pairs + offsets).ravel(), minlength=len(pairs) * expected.size)
    excess = counts.reshape(-1, *expected.shape) - expected
    residuals = excess / np.sqrt(expected + 1)
    return np.column_stack(
        [
            excess.sum(axis=1) ** 2 @ (1 / (expected.sum(axis=0) + 1)),
            excess.sum(axis=2) ** 2 @ (1 / (expected.sum(axis=1) + 1)),
            np.einsum("rij,rij->r", residuals, residuals),
            np.einsum("rij,rji->r", residuals, residuals),
        ]
    )
