"""A part of a large study, for the questions that need a particle filter."""

from dataclasses import replace

import numpy as np

from herdsim.data.tracks import Tracks


def within_size(tracks: Tracks, animals: int, fixes: int) -> bool:
    """Whether an excerpt of this size is the whole study."""
    return len(tracks.ids) <= animals and len(tracks.table) <= fixes


def excerpt(tracks: Tracks, animals: int, fixes: int, leader_id: str | None) -> Tracks:
    """At most about so many animals and fixes, from the stretch in which the pace varies most."""
    table, herd = tracks.table, len(tracks.ids)
    if within_size(tracks, animals, fixes):
        return tracks
    steps = table.groupby("id")[["hours", "x", "y"]].diff()
    pace = np.hypot(steps["x"], steps["y"]) / np.sqrt(steps["hours"])
    pace = np.log(pace + pace.mean() / 100).rolling(herd, min_periods=1).mean()
    length = min(len(table), fixes * max(herd, animals) // animals)
    end = length + int(pace.rolling(length, min_periods=1).std().iloc[length - 1 :].argmax())
    table = table.iloc[end - length : end]
    counts = table["id"].value_counts()
    ids = sorted(
        name for rank, name in enumerate(counts.index) if rank < animals or name == leader_id
    )
    table = table[table["id"].isin(ids)].reset_index(drop=True)
    return replace(tracks, table=table, animals=tracks.animals.loc[ids])
