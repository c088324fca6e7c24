"""How fast a colony learned of its boxes, and other summaries of a season."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from herdsim.colony.records import NOON, ColonyRun

SOURCES = ("alone", "led", "swarming")
_EVENT = ["Leader_ID", "Follower_ID", "ID"]


class _Knowledge:
    """Who was there and knew which box when, in hours on the model's clock.

    Attributes:
        learned: For each bat and box, when she first came there. Infinite if she never did.
        source: How she came there, likewise.
        joined: When each bat joined the colony.
        left: When she was removed. Infinite if she never was.
        hung: When each box was hung.
        taken: When it was taken away, likewise.
    """

    def __init__(self, run: ColonyRun) -> None:
        def hours(times: pd.Series, hour_at_0: int) -> np.ndarray:
            since = times.to_numpy() - np.datetime64(run.scenario.start)
            return since / np.timedelta64(1, "h") - hour_at_0

        def logged(key: str, ids: pd.Index, otherwise: float) -> np.ndarray:
            when = {entry.value: entry.hour for entry in run.log if entry.key == key}
            return np.array([when.get(name, otherwise) for name in ids], float)

        bats, boxes = pd.Index(run.bats["id"]), pd.Index(run.boxes["box"])
        cells = bats.get_indexer(run.knowledge["id"]), boxes.get_indexer(run.knowledge["box"])
        self.learned = np.full((len(bats), len(boxes)), np.inf)
        self.learned[cells] = hours(run.knowledge["time"], NOON)
        self.source = np.full(self.learned.shape, -1)
        self.source[cells] = pd.Index(SOURCES).get_indexer(run.knowledge["source"])
        self.joined = logged("add", bats, 0.0)
        self.left = logged("remove", bats, np.inf)
        self.hung = hours(run.boxes["installed"], 0)
        self.taken = logged("remove_boxes", boxes, np.inf)
        self._end = run.hours

    def shares(self, times: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """For each source, the mean over boxes of the share of the colony that knows a box by it.

        Args:
            times: When to look at each box.
            boxes: Which of them to count. One that has no colony then is left out.
        """
        present = (self.joined[:, None] <= times) & (times < self.left[:, None])
        boxes = boxes & present.any(axis=0)
        if not boxes.any():
            return np.full(len(SOURCES), np.nan)
        weights = (present & (self.learned < times))[:, boxes] / present.sum(axis=0)[boxes]
        totals = np.bincount(self.source[:, boxes].ravel() + 1, weights.ravel(), len(SOURCES) + 1)
        return totals[1:] / boxes.sum()

    def shares_at_age(self, day: int, of: int) -> np.ndarray:
        """`shares` some days after hanging, among the boxes that hung for at least `of` days."""
        last = self.hung + 24 * of
        return self.shares(self.hung + 24 * day, (last <= self._end) & (last <= self.taken))

    def share_at_end(self) -> float:
        """The share that knows a box, averaged over those that hang at the end."""
        return float(self.shares(np.full(len(self.hung), self._end), self.taken > self._end).sum())

    def days_to_half(self) -> float:
        """Kaplan and Meier's median, as boxes that were hung late are watched for less time."""
        reached = np.full(len(self.hung), np.inf)
        for start, end in pairwise(np.unique([0, *self.joined, *self.left, np.inf])):
            members = self.learned[(self.joined <= start) & (start < self.left)]
            if len(members):
                halfway = np.sort(members, axis=0)[math.ceil(len(members) / 2) - 1].clip(min=start)
                reached = np.minimum(reached, np.where(halfway < end, halfway, np.inf))
        watched = np.minimum(self.taken, self._end)
        days = (np.minimum(reached, watched) - self.hung) / 24
        order = np.lexsort((reached > watched, days))
        unknown = np.cumprod(1 - (reached <= watched)[order] / np.arange(len(days), 0, -1))
        return float(next(iter(days[order][unknown <= 0.5 + 1e-9]), math.nan))


def knowledge_curve(run: ColonyRun, days: int = 28) -> pd.DataFrame:
    """The mean share of the colony that knows a box, by whole days since it was hung.

    Only boxes that hung for all of `days` count, so every row describes the same boxes. The colony
    is the bats that are in it on that day. In a shorter run the curve ends with the run.

    Returns:
        Indexed by `day`: the share that learned in each of `SOURCES`, and their sum, `informed`.
    """
    days = min(days, int(run.hours // 24))
    knowledge, grid = _Knowledge(run), pd.RangeIndex(days + 1, name="day")
    curve = pd.DataFrame([knowledge.shares_at_age(day, days) for day in grid], grid, SOURCES)
    return curve.assign(informed=curve.sum(axis=1, skipna=False))


def measure_colony(run: ColonyRun) -> dict[str, float]:
    """A season in a few numbers, all but `readings` from the truth. NaN where one is undefined.

    Returns:
        `readings`; `true_events`; `share_led`, of all first visits to boxes;
        `informed_after_week`, the mean share of the colony that knows a box after 7 nights, and
        `informed_at_end`, the same at the end; `days_to_half`, the median over boxes of the days
        until half the colony knows one (NaN if the season ended too soon to tell); `group_size`,
        the median over days and roosts; `boxes_occupied`; and `days_to_occupation`, the median
        over those boxes.
    """
    waits = (run.boxes["first_occupied"] - run.boxes["installed"]).dt.days.dropna()
    knowledge = _Knowledge(run)
    return {
        "readings": len(run.readings),
        "true_events": len(run.true_events),
        "share_led": float((run.knowledge["source"] == "led").mean()),
        "informed_after_week": float(knowledge.shares_at_age(7, 7).sum()),
        "informed_at_end": knowledge.share_at_end(),
        "days_to_half": knowledge.days_to_half(),
        "group_size": float(run.roosts["bats"].median()),
        "boxes_occupied": len(waits),
        "days_to_occupation": float(waits.median()),
    }


def score_events(events: pd.DataFrame, run: ColonyRun) -> dict[str, float]:
    """Compare inferred events with all the true ones, those at boxes with no reader included.

    An event is right if its leader, its follower and its box all are.

    Returns:
        `precision`, the share of the inferred events that are right, and `recall`, the share of
        the true events that were found. Each is NaN if there are no such events.
    """
    inferred, true = (set(map(tuple, t[_EVENT].to_numpy())) for t in (events, run.true_events))
    right = len(inferred & true)
    return {
        "precision": right / len(inferred) if inferred else math.nan,
        "recall": right / len(true) if true else math.nan,
    }
