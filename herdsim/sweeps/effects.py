"""For a sweep's report: how treatments differ from their control, and which keys matter."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from herdsim.sweeps.results import SweepResults
from herdsim.viz.colours import BLUE, GREY
from herdsim.viz.figures import figure_style
from herdsim.viz.words import number

MOST_MEASURES = 24
_MOST_ROWS = 16  # In a panel
_MOST_SENTENCES = 4


def findings(results: SweepResults) -> list[str]:
    """If there are few treatments, a sentence for each on the measures that it moved."""
    table = results.differences
    if table.empty or table["point"].nunique() > _MOST_SENTENCES:
        return []
    sentences = []
    for _, own in table.groupby("point"):
        moved = [
            f"{results.meanings[row.measure].label}: {_signed(row.mean)} "
            f"({_signed(row.low)} to {_signed(row.high)})"
            for row in own[(own["low"] > 0) | (own["high"] < 0)].itertuples()
        ]
        unclear = (
            "No measure differs clearly" if own["pairs"].max() > 1 else "Too few pairs to tell"
        )
        setting = ", ".join(
            f"{key} = {value_text(own[key].iloc[0])}" for key in results.settings.vary
        )
        sentences.append(f"With {setting}, against the control. {'; '.join(moved) or unclear}.")
    return sentences


@figure_style()
def differences_figure(results: SweepResults) -> Figure:
    """A panel for each measure, with a row for each of the first treatments."""
    table, keys = results.differences, list(results.settings.vary)
    points = table.drop_duplicates("point").head(_MOST_ROWS)
    labels = [", ".join(map(value_text, values)) for values in points[keys].to_numpy(object)]
    figure, panels = _panels(results, labels, ", ".join(keys))
    for name, axes in panels.items():
        own = table[(table["measure"] == name) & table["point"].isin(points["point"])]
        axes.axvline(0, color=GREY, linewidth=0.8, linestyle="--")
        _draw_rows(axes, *own[["mean", "low", "high"]].to_numpy(float).T)
        axes.locator_params(axis="x", nbins=4)
    figure.supxlabel("Difference from the control", fontsize="medium")
    return figure


@figure_style()
def sensitivity_figure(results: SweepResults) -> Figure | None:
    """A panel for each measure, with a row for each key. None if there are no indices."""
    table = results.sensitivity
    if table.empty or table["index"].isna().all():
        return None
    figure, panels = _panels(results, list(results.settings.ranges), "")
    for name, axes in panels.items():
        own = table[table["measure"] == name]
        _draw_rows(axes, *own[["index", "low", "high"]].to_numpy(float).T)
        axes.set_xlim(-0.04, 1.04)
        if own["index"].isna().all():
            axes.text(0.5, 0.5, "no index", color=GREY, ha="center", transform=axes.transAxes)
    figure.supxlabel("Share of the variance that the key explains alone", fontsize="medium")
    return figure


def value_text(value: Any) -> str:
    """A varied key's value, short enough for a label."""
    return f"{value:.6g}" if isinstance(value, float) else str(value)[-60:]


def _signed(value: float) -> str:
    return "+" * (value > 0) + number(value)


def _panels(results: SweepResults, labels: list[str], title: str) -> tuple[Figure, dict[str, Axes]]:
    measures = results.measures[:MOST_MEASURES]
    rows = math.ceil(len(measures) / 3)
    figure = Figure(figsize=(9.5, 0.3 + rows * (0.75 + 0.22 * len(labels))))
    panels = {name: figure.add_subplot(rows, 3, place) for place, name in enumerate(measures, 1)}
    for place, (name, axes) in enumerate(panels.items()):
        axes.set_title(results.meanings[name].label, fontsize="medium")
        axes.set_yticks(range(len(labels)), labels if place % 3 == 0 else [""] * len(labels))
        axes.set_ylim(len(labels) - 0.5, -0.5)
    figure.supylabel(title[-70:], fontsize="medium")
    return figure, panels


def _draw_rows(axes: Axes, middle: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    axes.hlines(range(len(middle)), low, high, color=BLUE, linewidth=1.5)
    axes.plot(middle, range(len(middle)), "o", color=BLUE, markersize=5)
