"""Leading-following events, inferred from RFID readings at boxes.

Each box is treated on its own:

1. Its readings are dropped from the deadline on the date that it first became a day roost.
2. A bat is naive there until her first reading that comes strictly more than the turnaround time
   after her own previous one. From then on she is experienced.
3. An experienced reading and another bat's naive reading form an event when they are at most the
   delay apart, in either order.
4. Each unordered pair of bats keeps its closest event; of equally close ones, the earliest.
5. The leader's information is `social` if she followed someone to that box, else `personal`.
"""

import datetime
import math
from dataclasses import replace

import numpy as np
import pandas as pd

from herdsim.caching import cached_jit
from herdsim.errors import InputError
from herdsim.nullmodels.options import Thresholds

MAX_PAIRINGS = 2_000_000
_MINUTE = 60_000_000  # Times are whole microseconds, so that a gap can equal a threshold exactly.
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR


def infer_events(
    readings: pd.DataFrame, boxes: pd.DataFrame | None = None, thresholds: Thresholds | None = None
) -> pd.DataFrame:
    """Find who led whom to which box.

    Args:
        readings: `id`, `time` (stamps, or hours from a midnight) and `box`, in any order. A column
            `local` gives the local time where `time` does not.
        boxes: `box` and `first_occupied`. Without it no readings are dropped.
        thresholds: By default 5 minutes, 3 minutes and 05:00.

    Returns:
        `Leader_ID`, `Follower_ID`, `Leader_TS`, `Follower_TS`, `ID` (the box) and `Info`, in order
        of the follower's time.
    """
    visits = _Visits(readings, boxes)
    pairs = visits.pairs(thresholds or Thresholds())
    leading, following = (readings.iloc[visits.row[pairs[role]]] for role in ("lead", "follow"))
    followed = pd.MultiIndex.from_frame(pairs[["box", "follower"]])
    social = pd.MultiIndex.from_frame(pairs[["box", "leader"]]).isin(followed)
    return pd.DataFrame(
        {
            "Leader_ID": leading["id"].array,
            "Follower_ID": following["id"].array,
            "Leader_TS": leading["time"].array,
            "Follower_TS": following["time"].array,
            "ID": leading["box"].array,
            "Info": np.where(social, "social", "personal"),
        }
    )


def first_arrivals(
    readings: pd.DataFrame, boxes: pd.DataFrame | None = None, thresholds: Thresholds | None = None
) -> pd.DataFrame:
    """Who knew which box when. The arguments are those of `infer_events`.

    Returns:
        `id`, `box`, `arrived` (her first reading there) and `closed` (the box's first reading past
        its deadline, if any), both in hours since the first reading of all.
    """
    visits = _Visits(readings, boxes)
    in_time = visits.in_time(thresholds or Thresholds())
    table = readings[["id", "box"]].iloc[visits.row].reset_index(drop=True)
    table["arrived"] = (visits.time - visits.time.min()) / _HOUR
    table["closed"] = table["arrived"].mask(in_time).groupby(visits.box).transform("min")
    return table[in_time].drop_duplicates(["id", "box"], ignore_index=True)


def activity_shares(readings: pd.DataFrame) -> pd.DataFrame:
    """Each bat's share of all readings, as `id`, `activity` and `readings`."""
    counts = readings["id"].astype(str).value_counts().sort_index()
    return pd.DataFrame(
        {"id": counts.index, "activity": counts.array / counts.sum(), "readings": counts.array}
    )


def threshold_sensitivity(
    readings: pd.DataFrame, boxes: pd.DataFrame | None = None, thresholds: Thresholds | None = None
) -> pd.DataFrame:
    """Count the events as one threshold at a time is varied.

    Returns:
        `threshold`, `value`, `events` and `chosen`. The deadline is left out without `boxes`.
    """
    chosen = thresholds or Thresholds()
    trials: dict[str, list] = {"lf_delay": [1, 3, 5, 7, 9], "turnaround": [1, 2, 3, 5, 7, 9]}
    if boxes is not None:
        trials["deadline"] = [datetime.time(hour) for hour in (0, 2, 3, 5, 8)]
    visits = _Visits(readings, boxes)
    rows = []
    for name, values in trials.items():
        for value in sorted({*values, getattr(chosen, name)}):
            label = f"{value:%H:%M}" if name == "deadline" else f"{value:g}"
            events = len(visits.pairs(replace(chosen, **{name: value})))
            rows.append((name, label, events, value == getattr(chosen, name)))
    return pd.DataFrame(rows, columns=["threshold", "value", "events", "chosen"])


def _microseconds(times: pd.Series, *, wall_clock: bool = False) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(times):
        return np.rint(times.to_numpy(float) * _HOUR).astype(np.int64)
    stamps = pd.DatetimeIndex(times)
    return (stamps.tz_localize(None) if wall_clock else stamps).as_unit("us").asi8


class _Visits:
    """Readings as arrays in order of box and time, prepared once for any thresholds."""

    def __init__(self, readings: pd.DataFrame, boxes: pd.DataFrame | None) -> None:
        bat, self.ids = pd.factorize(readings["id"], sort=True)
        box, box_names = pd.factorize(readings["box"], sort=True)
        time = _microseconds(readings["time"])
        self.row = np.lexsort((bat, time, box))
        self.bat, self.box, self.time = bat[self.row], box[self.row], time[self.row]

        # Local time since the midnight that began the box's first day as a roost.
        self.since_occupied = np.full(len(readings), -1)
        if boxes is not None and len(occupied := boxes.dropna(subset="first_occupied")):
            local, dates = readings.get("local", readings["time"]), occupied["first_occupied"]
            if pd.api.types.is_numeric_dtype(local) != pd.api.types.is_numeric_dtype(dates):
                raise InputError(
                    "The readings' times and the boxes' first_occupied must both be dates, "
                    "or both be hours."
                )
            midnights = pd.Series(_microseconds(dates, wall_clock=True) // _DAY * _DAY)
            first = midnights.groupby(occupied["box"].to_numpy()).min()
            place = first.index.get_indexer(box_names)[self.box]
            elapsed = _microseconds(local, wall_clock=True)[self.row] - first.to_numpy()[place]
            self.since_occupied = np.where(place >= 0, elapsed, -1)

    def in_time(self, thresholds: Thresholds) -> np.ndarray:
        """Whether each reading comes before its box's deadline."""
        deadline = thresholds.deadline
        return self.since_occupied < (deadline.hour * 60 + deadline.minute) * _MINUTE

    def pairs(self, thresholds: Thresholds) -> pd.DataFrame:
        """The events as codes; `lead` and `follow` are the places of their two readings."""
        kept = np.flatnonzero(self.in_time(thresholds))
        found = _pair_readings(
            self.box[kept],
            self.bat[kept],
            self.time[kept],
            len(self.ids),
            math.floor(thresholds.lf_delay * _MINUTE + 0.5),
            math.floor(thresholds.turnaround * _MINUTE + 0.5),
        )
        if len(found) > MAX_PAIRINGS:
            raise InputError(
                f"The readings give over {MAX_PAIRINGS:,} events, which is the limit. Check that "
                "the times hold the time of day, and that the file is one colony."
            )
        lead, follow = kept[found[:, 0]], kept[found[:, 1]]
        leader, follower = self.bat[lead], self.bat[follow]
        pairs = pd.DataFrame(
            {
                "lead": lead,
                "follow": follow,
                "box": self.box[lead],
                "leader": leader,
                "follower": follower,
                "pair": np.minimum(leader, follower) * len(self.ids) + np.maximum(leader, follower),
                "gap": np.abs(self.time[lead] - self.time[follow]),
                "time": self.time[follow],
            }
        )
        closest = pairs.sort_values(["gap", "follow", "lead"]).drop_duplicates(["box", "pair"])
        return closest.sort_values(["time", "follow", "lead"], ignore_index=True)


@cached_jit
def _pair_readings(
    box: np.ndarray, bat: np.ndarray, time: np.ndarray, bats: int, delay: int, turnaround: int
) -> np.ndarray:
    """The closest (experienced, naive) readings for each box, leader and follower.

    The closest two readings of two bats are neighbours among those bats' readings. So one sweep
    suffices, in which each reading meets only the latest reading of each bat of the other kind that
    is still within the delay. The sweep stops once it is past `MAX_PAIRINGS`.
    """
    closest = {(0, 0, 0): (0, 0)}
    closest.clear()
    latest = np.full((2, bats), -1)  # Each bat's latest naive (row 0) and experienced reading.
    recent = np.empty((2, bats), np.int64)  # The bats of each kind that may be within the delay.
    listed = np.zeros((2, bats), np.bool_)
    counts = np.zeros(2, np.int64)
    start = 0
    for now in range(len(time)):
        if box[now] != box[start]:
            start = now
        me = bat[now]
        came_back = latest[0, me] >= start and time[now] - time[latest[0, me]] > turnaround
        kind = 1 if latest[1, me] >= start or came_back else 0
        other = 1 - kind
        remaining = 0
        for place in range(counts[other]):
            her = recent[other, place]
            then = latest[other, her]
            if then < start or time[now] - time[then] > delay:
                listed[other, her] = False
                continue
            recent[other, remaining] = her
            remaining += 1
            if her == me or then < latest[kind, me]:
                continue
            lead, follow = (now, then) if kind else (then, now)
            key = (box[now], bat[lead], bat[follow])
            best = closest.setdefault(key, (lead, follow))
            if time[now] - time[then] < abs(time[best[0]] - time[best[1]]):
                closest[key] = (lead, follow)
        counts[other] = remaining
        latest[kind, me] = now
        if not listed[kind, me]:
            listed[kind, me] = True
            recent[kind, counts[kind]] = me
            counts[kind] += 1
        if len(closest) > MAX_PAIRINGS:
            break
    found = np.empty((len(closest), 2), np.int64)
    for place, pair in enumerate(closest.values()):
        found[place] = pair
    return found
