"""A simulated colony's output folder, and a check of event inference against its truth."""

import math

import pandas as pd

from herdsim.colony import ColonyRun, ColonyScenario, simulate_colony
from herdsim.data.output import OutputFolder

_EVENT = ["Leader_ID", "Follower_ID", "ID"]
_DATES = {"date", "installed", "first_occupied"}


def write_colony(scenario: ColonyScenario, folder: OutputFolder, *, seed: int) -> dict[str, int]:
    """Simulate a season, write its tables and report, and return the rows in each table's file."""
    from herdsim.report.colony import colony_report  # Runs that draw nothing skip matplotlib.

    run = simulate_colony(scenario, seed=seed)
    page = colony_report(run, simulate_colony(scenario.replace(lead_rate=0), seed=seed))
    files = {f"{stem}.csv": table for stem, table in run.tables().items()}
    for name, table in files.items():
        dates = {column: table[column].dt.strftime("%Y-%m-%d") for column in _DATES & {*table}}
        folder.write_csv(name, table.assign(**dates))
    folder.write_text("report.html", page)
    return {name: len(table) for name, table in files.items()}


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
