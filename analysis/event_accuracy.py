"""Precision and recall of event inference on the default colony, over 20 seeds.

Run it as `python -m analysis.event_accuracy`.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from herdsim.colony import ColonyScenario, simulate_colony
from herdsim.colony.measures import score_events
from herdsim.nullmodels.events import Thresholds, infer_events

STUDIES: dict[str, dict[str, Any]] = {
    "no missed reads": {},
    "3% missed (the default)": {"miss_chance": 0.03},
    "10% missed": {"miss_chance": 0.1},
    "30% missed": {"miss_chance": 0.3},
    "readers at 12 of 24 boxes": {"readers": 12},
    "bats circle for 3 minutes, not 1": {"entry_delay": 3},
    "4 passes a visit, not 1.7": {"visit_passes": 4},
    "swarming from 04:00, not 05:00": {"dawn": 4},
}


def scores(seed: int) -> Iterator[dict[str, Any]]:
    """One seed's precision and recall in each case. Reads are missed only where the case says."""
    for case, changes in STUDIES.items():
        run = simulate_colony(ColonyScenario(miss_chance=0).replace(**changes), seed=seed)
        inferred = {case: infer_events(run.readings, run.boxes)}
        if not changes:
            inferred["no occupation dates"] = infer_events(run.readings)
            for minutes in 1, 9:
                thresholds = Thresholds(lf_delay=minutes)
                inferred[f"lf_delay {minutes}"] = infer_events(run.readings, run.boxes, thresholds)
        for name, events in inferred.items():
            yield {"case": name} | score_events(events, run)


def main() -> None:
    """Print the median, least and greatest percentages."""
    table = pd.DataFrame([row for seed in range(20) for row in scores(seed)])
    summary = table.groupby("case", sort=False).agg(["median", "min", "max"])
    print((100 * summary).round(1).to_string())


if __name__ == "__main__":
    main()
