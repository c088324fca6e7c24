"""The picture of a simulated herd: that of any tracks, with the leader and the habitat."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from herdsim.core.tables import Run
from herdsim.herd.follower import FOLLOWING, INDEPENDENT, LEADING
from herdsim.herd.model import HerdModel
from herdsim.viz.picture import Picture
from herdsim.viz.words import number

if TYPE_CHECKING:
    from herdsim.data.habitat import Habitat


class HerdPicture(Picture):
    """A herd on a habitat map is also drawn on it, and its states are counted by class."""

    title = "A simulated herd"
    first_states = (FOLLOWING, INDEPENDENT)

    def leaders(self, truth: pd.DataFrame) -> list[str]:
        return list(truth["id"][truth["state"] == ""].unique())

    def coloured(self, truth: pd.DataFrame) -> tuple[pd.Series, list[str]]:
        """With several leaders, those who follow are coloured by their party."""
        states, names = super().coloured(truth)
        if len(leaders := self.leaders(truth)) < 2:
            return states, names
        in_party = states.isin([FOLLOWING, LEADING]) & truth["party"].isin(leaders)
        labels = states.mask(in_party, "with " + truth["party"].fillna(""))
        rest = [name for name in names if (labels == name).any()]
        return labels, list(dict.fromkeys([*party_labels(leaders), *rest]))

    def figures(self, model: HerdModel, run: Run) -> dict[str, Any]:
        figures = super().figures(model, run)
        if landscape := _landscape(model, run):
            from herdsim.viz.habitat import habitat_figure  # Other herds need no Matplotlib.

            habitat, states = landscape
            caption = (
                "Where the animals followed, and where they moved on their own, up to hour "
                f"{number(run.hours, 6)}. The first panel has all of them."
            )
            figures[caption] = habitat_figure(
                habitat.raster, habitat.located(states), habitat.names
            )
        return figures

    def summaries(self, model: HerdModel, run: Run) -> dict[str, pd.DataFrame]:
        summaries = super().summaries(model, run)
        if landscape := _landscape(model, run):
            habitat, states = landscape
            table = habitat.tabulate(states)
            table = table[["class", "fixes", "share_of_fixes", "share_independent"]]
            table.columns = ["Habitat", "Positions", "Share of all", "Share independent"]
            summaries[f"States by habitat, up to hour {number(run.hours, 6)}"] = table
        return summaries


def party_labels(leaders: list[str]) -> list[str]:
    """The legend for several leaders, in an order that leaves strays their usual colour."""
    first, *others = (f"with {name}" for name in leaders)
    return [first, INDEPENDENT, *others]


def _landscape(model: HerdModel, run: Run) -> "tuple[Habitat, pd.DataFrame] | None":
    """The followers' true positions on the map and their states, if there is a map."""
    raster, habitat = model.raster, model.settings.habitat
    if not (raster and habitat):
        return None
    from herdsim.data.habitat import Habitat

    truth = run.truth[run.truth["state"].isin([FOLLOWING, INDEPENDENT])]
    truth = truth.rename(columns={"time": "hours"})
    fixes = truth[["id", "hours", "x", "y"]].assign(value=raster.values_at(truth["x"], truth["y"]))
    states = truth[["id", "hours"]].assign(p_independent=1.0 * (truth["state"] == INDEPENDENT))
    return (Habitat(raster, fixes, dict(habitat.names), []), states) if len(truth) else None
