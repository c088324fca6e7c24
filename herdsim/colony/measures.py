"""How fast a colony learned of its boxes, and other summaries of a season."""

import math

import numpy as np
import pandas as pd

from herdsim.colony.records import NOON, ColonyRun

SOURCES = ("alone", "led", "swarming")
_EVENT = ["Leader_ID", "Follower_ID", "ID"]


def knowledge_curve(run: ColonyRun, days: int = 28) -> pd.DataFrame:
    """The mean share of the colony that knows a box, by whole days since it was hung.

    Only boxes that hung for all of `days` count, so every row describes the same boxes. In a
    shorter run the curve ends with the run.

    Returns:
        Indexed by `day`: the share that learned in each of `SOURCES`, and their sum, `informed`.
    """
    days = min(days, int(run.hours // 24))
    start = pd.Timestamp(run.scenario.start)
    installed = run.boxes.set_index("box")["installed"]
    installed = installed[(installed - start).dt.days + days <= run.hours / 24]
    learned = run.knowledge[run.knowledge["box"].isin(installed.index)]
    hung = installed[learned["box"]].to_numpy() + np.timedelta64(NOON, "h")
    age = (learned["time"].to_numpy() - hung) / np.timedelta64(1, "D")
    grid = pd.RangeIndex(days + 1, name="day")
    counts = {
        source: np.searchsorted(np.sort(age[learned["source"] == source]), grid)
        for source in SOURCES
    }
    curve = pd.DataFrame(counts, index=grid) / (len(installed) * len(run.bats))
    return curve.assign(informed=curve.sum(axis=1))


def measure_colony(run: ColonyRun) -> dict[str, float]:
    """A season in a few numbers, all but `readings` from the truth. NaN where one is undefined.

    Returns:
        `readings`; `true_events`; `share_led`, of all first visits to boxes;
        `informed_after_week`, the mean share of the colony that knows a box after 7 nights;
        `days_to_half`, the median over boxes of the days until half the colony knows one (NaN if
        the season ended too soon to tell); `group_size`, the median over days and roosts;
        `boxes_occupied`; and `days_to_occupation`, the median over those boxes.
    """
    waits = (run.boxes["first_occupied"] - run.boxes["installed"]).dt.days.dropna()
    return {
        "readings": len(run.readings),
        "true_events": len(run.true_events),
        "share_led": float((run.knowledge["source"] == "led").mean()),
        "informed_after_week": float(knowledge_curve(run, 7)["informed"].get(7, math.nan)),
        "days_to_half": _days_to_half(run),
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


def _days_to_half(run: ColonyRun) -> float:
    """Kaplan and Meier's median, as boxes that were hung late are watched for less time."""
    hung = run.boxes.set_index("box")["installed"] + pd.Timedelta(hours=NOON)
    end = pd.Timestamp(run.scenario.start) + pd.Timedelta(hours=NOON + run.hours)
    halfway = run.knowledge.groupby("box").nth(math.ceil(len(run.bats) / 2) - 1)
    reached = halfway.set_index("box")["time"].reindex(hung.index)
    days = ((reached.fillna(end) - hung) / pd.Timedelta(days=1)).sort_values()
    at_risk = np.arange(len(days), 0, -1)
    unknown = (1 - reached.notna()[days.index] / at_risk).cumprod()
    return float(days[unknown <= 0.5 + 1e-9].min())
