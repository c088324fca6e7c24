"""A group's mean spread over many rounds, from its recorded truth."""

import math
from itertools import chain, groupby
from typing import Any

import numpy as np

_POSITION = 2


class Spread:
    """The mean over rounds of sqrt(mean |X_i - centroid|^2). It is worked out only when needed.

    Args:
        truth: The cells of the table `truth`.
        width: How many of them make a row.

    Attributes:
        rounds: Where the members' rows of each round begin, and end, among those cells.
    """

    def __init__(self, truth: list[Any], width: int) -> None:
        self.rounds: list[int] = []
        self._truth = truth
        self._width = width
        self._total = 0.0
        self._count = 0

    def mean(self) -> float:
        """NaN if there was no round."""
        self.sum_up()
        return self._total / self._count if self._count else math.nan

    def sum_up(self) -> None:
        """Take in the rounds so far. This must be done before their rows are forgotten."""
        truth = self._truth
        places = zip(self.rounds[::2], self.rounds[1::2], strict=True)
        herds = (truth[first + _POSITION : end : self._width] for first, end in places)
        for size, alike in groupby(filter(None, herds), len):
            spreads = np.fromiter(chain(*alike), complex).reshape(-1, size).std(axis=1)
            self._total += float(spreads.sum())
            self._count += len(spreads)
        self.rounds.clear()
