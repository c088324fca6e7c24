"""One colony's events in one season, checked and turned into arrays."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from herdsim.data.parsing.header import listing
from herdsim.errors import InputError

MAX_BATS = 1_000
MAX_EVENTS = 100_000
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # GraphML cannot hold these.


@dataclass(frozen=True)
class Season:
    """What a null model may know.

    Attributes:
        ids: The members of the colony, sorted. All other arrays refer to this order.
        leader: The leader of each event.
        follower: The follower of each event.
        activity: Each member's share of the members' activity, if known.
    """

    ids: pd.Index
    leader: np.ndarray
    follower: np.ndarray
    activity: np.ndarray | None = None

    @classmethod
    def from_tables(
        cls,
        events: pd.DataFrame,
        activity: pd.DataFrame | None = None,
        roster: Iterable[str] | None = None,
    ) -> "Season":
        """Check the tables against each other.

        Args:
            events: `Leader_ID` and `Follower_ID`.
            activity: `id` and `activity`, as shares or counts.
            roster: The members. By default they are the bats in at least one event.
        """
        leaders, followers = events["Leader_ID"].astype(str), events["Follower_ID"].astype(str)
        if events.empty:
            raise InputError("There are no events, so there is nothing to compare models on.")
        if len(selves := leaders[leaders == followers]):
            raise InputError(
                f"A bat cannot lead herself, but {_some(selves)} is both leader and follower in "
                f"{len(selves)} of the events. Mend or remove those rows."
            )
        seen = {*leaders, *followers}
        members = seen if roster is None else set(map(str, roster))
        if garbled := [ascii(name) for name in seen | members if _CONTROL.search(name)]:
            raise InputError(f"Some ids hold control characters. Mend them: {_some(garbled)}.")
        if seen - members:
            raise InputError(f"In the events but not in the roster: {_some(seen - members)}.")
        if len(members) < 3:
            raise InputError(
                f"Null models need at least three bats, and there are only {_some(members)}."
            )
        if len(members) > MAX_BATS or len(events) > MAX_EVENTS:
            raise InputError(
                f"The limits are {MAX_BATS:,} bats and {MAX_EVENTS:,} events, and there are "
                f"{len(members):,} and {len(events):,}. Split colonies or years with --by."
            )
        ids = pd.Index(sorted(members))
        shares = None if activity is None else _shares(activity, ids, {*leaders}, {*followers})
        return cls(ids, ids.get_indexer(leaders), ids.get_indexer(followers), shares)

    def counts(self) -> np.ndarray:
        """How often each bat (row) followed each other bat (column)."""
        bats = len(self.ids)
        return np.bincount(self.follower * bats + self.leader, minlength=bats**2).reshape(bats, -1)


def _shares(activity: pd.DataFrame, ids: pd.Index, leaders: set, followers: set) -> np.ndarray:
    values = pd.Series(activity["activity"].to_numpy(float), activity["id"].astype(str))
    if values.index.has_duplicates:
        twice = values.index[values.index.duplicated()]
        raise InputError(f"The activity table lists a bat twice: {_some(twice)}.")
    if len(bad := values.index[~np.isfinite(values) | (values < 0)]):
        raise InputError(f"Activity must be a number, 0 or more, but is not for {_some(bad)}.")
    for role, bats in ("leader", leaders), ("follower", followers):
        if missing := bats - set(values.index):
            raise InputError(f"A {role} is missing from the activity table: {_some(missing)}.")
    if idle := leaders & set(values.index[values == 0]):
        raise InputError(f"A leader was read at a box, so her activity cannot be 0: {_some(idle)}.")
    shares = values.reindex(ids, fill_value=0).to_numpy()
    return shares / shares.sum()


def _some(ids: Iterable[str]) -> str:
    return listing(sorted(set(ids)), 5)
