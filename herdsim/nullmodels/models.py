"""Null models: rules for who pairs with whom."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from herdsim.errors import InputError
from herdsim.nullmodels.season import Season


def evenly(season: Season) -> float:
    """Give all pairs one weight."""
    return 1.0


def by_leaders_activity(season: Season) -> np.ndarray | None:
    """Weigh a pair by its leader's activity."""
    return season.activity


@dataclass(frozen=True)
class NullModel:
    """A rule that draws pairs in proportion to weights. No bat pairs with herself.

    Attributes:
        name: A short name for tables.
        description: The rule in a few words.
        keeps: The role in which each bat has a tendency of her own. Rewiring keeps that side of
            each event and draws her partner. With None it draws the whole pair.
        weights: Gives an array that broadcasts to (followers, leaders), in the order of
            `Season.ids`: a number, a weight for each leader, a column with one for each follower,
            or one for each pair. A Series (leaders) or DataFrame (followers by leaders) is matched
            by id instead. It gives None if it needs activity data and there are none. It must not
            be fitted to the events, or the model's evidence will be too high.
    """

    name: str
    description: str
    keeps: Literal["follower", "leader"] | None = None
    weights: Callable[[Season], ArrayLike | None] = evenly

    def __post_init__(self) -> None:
        if self.keeps not in ("follower", "leader", None):
            raise InputError(f"{self.name}: keeps must be 'follower', 'leader' or None.")

    def pair_weights(self, season: Season) -> np.ndarray:
        """The weight of each follower (row) with each leader (column)."""
        bats = len(season.ids)
        given = np.asarray(self._in_order(self.weights(season), season.ids), dtype=float)
        if given.shape not in [(), (bats,), (1, bats), (bats, 1), (bats, bats)]:
            raise InputError(f"{self.name}: weights of shape {given.shape} do not fit {bats} bats.")
        weights = np.where(np.eye(bats, dtype=bool), 0.0, given)
        if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
            raise InputError(f"{self.name}: weights must be finite, not negative and not all 0.")
        if self.keeps:
            kept = getattr(season, self.keeps)
            alone = kept[weights.sum(axis=1 if self.keeps == "follower" else 0)[kept] == 0]
            if len(alone):
                raise InputError(f"{self.name}: {season.ids[alone[0]]} has no possible partner.")
        return weights / weights.max()

    def _in_order(self, weights: ArrayLike | None, ids: pd.Index) -> ArrayLike | None:
        if not isinstance(weights, pd.Series | pd.DataFrame):
            return weights
        for labels in weights.axes:
            if labels.has_duplicates or not ids.isin(labels).all():
                lacking = [*ids.difference(labels), *labels[labels.duplicated()]][0]
                raise InputError(
                    f"{self.name}: the weights must name each bat once, by her id as text, and "
                    f"do not for {lacking!r}."
                )
        return weights.loc[ids] if weights.ndim == 1 else weights.loc[ids, ids]


PAPER_MODELS = (
    NullModel("M1", "leaders and followers pair at random"),
    NullModel("M2", "more active bats lead more, and anyone follows", None, by_leaders_activity),
    NullModel("M3", "some bats tend to follow, and anyone leads", "follower"),
    NullModel("M4", "some bats tend to lead, and anyone follows", "leader"),
    NullModel(
        "M5", "some bats tend to follow, and more active bats lead", "follower", by_leaders_activity
    ),
)
