"""How a run is drawn, for its report and its GIF, unless its model names another picture."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from herdsim.core.tables import Measure, Run
from herdsim.viz.colours import THREATS
from herdsim.viz.page import render
from herdsim.viz.run_figures import growth_figure, paths_figure, states_figure
from herdsim.viz.scenery import COLUMNS, Scenery

if TYPE_CHECKING:
    from herdsim.viz.gif import Scene

# Gives the times of the frames, from the first and the last time of the data.
Timing = Callable[[float, float], np.ndarray]
# Gives a run's table by its name, with those of the columns named that it has, as those types.
Reader = Callable[[str, Mapping[str, Any]], pd.DataFrame]

_TRUTH = {
    "id": str,
    "time": float,
    "x": float,
    "y": float,
    "state": str,
    "follows": str,
    "party": str,
}
_MOST_CHANGES = 100


class Picture:
    """Draws the table `truth`, with `id,time,x,y`, by its `state`. A subclass extends `figures`.

    A column `follows` is drawn as arrows, the state "predator" as a cross, and the table `scenery`
    under the animals.

    Attributes:
        title: What is drawn. By default, the model's name.
        first_states: States that keep their colours, whichever others there are.
    """

    title: ClassVar[str] = ""
    first_states: ClassVar[Sequence[str]] = ()

    def leaders(self, truth: pd.DataFrame) -> list[str]:
        """The ids that are drawn in black."""
        return []

    def coloured(self, truth: pd.DataFrame) -> tuple[pd.Series, list[str]]:
        """What each row's colour stands for, and all of those in the order of the colours."""
        states = truth["state"]
        return states, self._states(states[~truth["id"].isin(self.leaders(truth))].unique())

    def figures(self, model: Any, run: Run) -> dict[str, Any]:
        """Matplotlib figures, or the texts of SVGs, by their captions.

        Args:
            model: The model, at its end.
            run: Its tables. Of a long run, only the first stretch.
        """
        tables = run.histories()
        truth, switches = (tables.get(name, pd.DataFrame()) for name in ("truth", "switches"))
        if not (len(truth) and {"id", "time", "x", "y"} <= {*truth}):
            return growth_figure(tables, run.hours)
        truth = _with_states(truth)
        has_switches = len(switches) and {"id", "time", "state"} <= {*switches}
        labels, names = self.coloured(truth)
        scenery = Scenery.from_table(getattr(run, "scenery", None), run.hours)
        figures = paths_figure(truth.assign(state=labels), names, self.leaders(truth), scenery)
        if not has_switches:
            return figures
        switches = switches[~switches["state"].isin(THREATS)]
        states = self._states(
            {*switches["state"].dropna(), *truth["state"].unique()} - {"", *THREATS}
        )
        return figures | states_figure(switches, states, run)

    def summaries(self, model: Any, run: Run) -> dict[str, pd.DataFrame]:
        """Small tables for the report, by their headings."""
        measures = model.checked_measures()
        table = pd.DataFrame(
            {
                "Measure": [model.meanings.get(name, Measure(name)).label for name in measures],
                "Name": list(measures),
                "Value": pd.Series(list(measures.values()), dtype=object),
            }
        )
        return ({"Measures": table} if measures else {}) | changes_summary(model.changes_so_far())

    def report(self, model: Any, run: Run) -> str:
        """The self-contained page."""
        return render(
            "run.html",
            title=self.title or f"A run of {type(model).__name__}",
            model=model,
            name=type(model).__name__,
            figures=self.figures(model, run),
            summaries=self.summaries(model, run),
        )

    def scene(self, read: Reader, timing: Timing) -> "Scene":
        """What the run's GIF shows."""
        from herdsim.viz.tracks_scene import tracks_scene

        truth = _with_states(read("truth", _TRUTH)).rename(columns={"time": "hours"})
        truth = truth.sort_values("hours", kind="stable")
        labels, names = self.coloured(truth)
        is_leader = truth["id"].isin(self.leaders(truth))
        states = pd.DataFrame({name: 1.0 * (labels[~is_leader] == name) for name in names})
        title = self.title or "A simulated group"
        around = {"leader": truth[is_leader], "scenery": read("scenery", COLUMNS)}
        return tracks_scene(truth[~is_leader], states, timing, title, **around)

    def _states(self, seen: Any) -> list[str]:
        return list(
            dict.fromkeys([*self.first_states, *sorted(seen, key=lambda s: (s in THREATS, s))])
        )


def changes_summary(changes: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A run's changes under their heading, with the values of one hour and key in one row."""
    if changes.empty:
        return {}
    rows = changes.groupby(["hour", "key"], sort=False)["value"].agg(_listed).reset_index()
    rows.columns = ["Hour", "Change", "Value"]
    cut = f" (the first {_MOST_CHANGES} of changes.csv)" if len(rows) > _MOST_CHANGES else ""
    return {f"Changes during the run{cut}": rows.head(_MOST_CHANGES)}


def _listed(values: pd.Series) -> str:
    more = f" and {len(values) - 20:,} more" if len(values) > 20 else ""
    return ", ".join(values.head(20)) + more


def _with_states(truth: pd.DataFrame) -> pd.DataFrame:
    return truth.assign(state=truth["state"].fillna("") if "state" in truth else "animal")
