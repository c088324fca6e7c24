"""Second-degree centralities of many rewired networks.

No graph is built. Each event takes one random number and one look into an alias table (Walker's
method), and two passes over the events give the centralities. Every network has a random stream of
its own (SplitMix64), so the result does not depend on the number of threads.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np

from herdsim.caching import cached_jit
from herdsim.nullmodels.models import NullModel
from herdsim.nullmodels.season import Season

_BLOCK = 4096  # Networks for one thread at a time.


def rewired_centralities(
    season: Season, model: NullModel, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Rewire every event, `draws` times over.

    Returns:
        The second-degree centrality of each bat (row) in each network (column).
    """
    bats = len(season.ids)
    weights = model.pair_weights(season)
    pairs = np.moveaxis(np.indices((bats, bats), dtype=np.uint16), 0, -1)
    # An event draws its (follower, leader) from one row of pairs: that of the bat it keeps, or all.
    if model.keeps == "follower":
        rows = np.sort(season.follower)
    elif model.keeps == "leader":
        rows, weights, pairs = np.sort(season.leader), weights.T, pairs.swapaxes(0, 1)
    else:
        rows = np.zeros_like(season.leader)
        weights, pairs = weights.reshape(1, -1), pairs.reshape(1, -1, 2)
    threshold, alias = _alias_tables(np.ascontiguousarray(weights))
    outcomes = np.stack([pairs, np.take_along_axis(pairs, alias[..., None], axis=1)], axis=2)
    outcomes = np.ascontiguousarray(outcomes.reshape(-1, 2))
    width = weights.shape[1]
    starts = (rows * width).astype(np.uint64)

    streams = rng.integers(2**64, size=draws, dtype=np.uint64)
    centralities = np.empty((bats, draws), np.float32)

    def fill(first: int) -> None:
        block = streams[first : first + _BLOCK]
        _rewire(starts, width, threshold.ravel(), outcomes, block, centralities, first)

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        list(pool.map(fill, range(0, draws, _BLOCK)))
    return centralities


@cached_jit
def _alias_tables(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the chance of keeping it and the cell of its row to take otherwise."""
    rows, width = weights.shape
    threshold = np.ones((rows, width))
    alias = np.zeros((rows, width), np.int64)
    for row in range(rows):
        total = weights[row].sum()
        if total == 0:
            continue
        mass = weights[row] * (width / total)
        small = [cell for cell in range(width) if mass[cell] < 1]
        large = [cell for cell in range(width) if mass[cell] >= 1]
        while small and large:
            cell, donor = small.pop(), large[-1]
            threshold[row, cell], alias[row, cell] = mass[cell], donor
            mass[donor] -= 1 - mass[cell]
            if mass[donor] < 1:
                small.append(large.pop())
    return threshold, alias


@partial(cached_jit, nogil=True)
def _rewire(
    starts: np.ndarray,
    width: int,
    threshold: np.ndarray,
    outcomes: np.ndarray,
    streams: np.ndarray,
    centralities: np.ndarray,
    first: int,
) -> None:
    """Fill a column of `centralities` for each stream, from column `first` on."""
    bats, events = len(centralities), len(starts)
    follower, leader = np.empty(events, np.uint16), np.empty(events, np.uint16)
    direct, indirect = np.empty(bats, np.int64), np.empty(bats, np.int64)
    scale = width / 2.0**52
    for draw, state in enumerate(streams):
        direct[:] = 0
        indirect[:] = 0
        for event in range(events):
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            bits ^= bits >> np.uint64(31)
            place = np.int64(bits >> np.uint64(12)) * scale
            whole = np.int64(place)
            cell = starts[event] + np.uint64(whole)
            outcome = cell + cell + np.uint64(place - whole >= threshold[cell])
            follower[event], leader[event] = outcomes[outcome, 0], outcomes[outcome, 1]
            direct[outcomes[outcome, 1]] += 1
        for event in range(events):
            indirect[leader[event]] += direct[follower[event]]
        for bat in range(bats):
            centralities[bat, first + draw] = direct[bat] + 0.5 * indirect[bat]
