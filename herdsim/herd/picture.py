"""The report on a herd that was simulated on a habitat map."""

from collections.abc import Mapping

import pandas as pd

from herdsim.data.habitat import Habitat
from herdsim.data.raster import Raster
from herdsim.herd.follower import INDEPENDENT
from herdsim.viz.habitat import habitat_figure
from herdsim.viz.page import render


def landscape_report(truth: pd.DataFrame, raster: Raster, names: Mapping[float, str]) -> str:
    """The page for a stretch of a run's truth: the followers on their map, and a table by class."""
    truth = truth.dropna(subset="state").rename(columns={"time": "hours"})
    fixes = truth[["id", "hours", "x", "y"]].assign(value=raster.values_at(truth["x"], truth["y"]))
    states = truth[["id", "hours"]].assign(p_independent=1.0 * (truth["state"] == INDEPENDENT))
    habitat = Habitat(raster, fixes, dict(names), [])
    table = habitat.tabulate(states)[["class", "fixes", "share_of_fixes", "share_independent"]]
    table.columns = ["Habitat", "Positions", "Share of all", "Share independent"]
    return render(
        "herd/report.html",
        drawing=habitat_figure(raster, habitat.located(states), names),
        table=table,
        hours=truth["hours"].max(),
    )
