"""The report of `herdsim compare`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from herdsim.fitting.comparison import Ranking
from herdsim.viz.colours import BLUE, GREY
from herdsim.viz.figures import figure_style, on_axis, time_axis
from herdsim.viz.page import render

_LONGEST_LABEL = 30


def compare_report(ranking: Ranking) -> str:
    """The self-contained page."""
    tracks = next(iter(ranking.fits.values())).tracks
    return render(
        "fitting/compare.html",
        ranking=ranking,
        animals=len(tracks.ids),
        scored=len(tracks.table) - len(tracks.ids),
        gaps=gaps_figure(ranking.table),
        course=course_figure(ranking),
    )


@figure_style()
def gaps_figure(table: pd.DataFrame) -> Figure:
    """How far each fit is behind the best, with two paired standard errors to either side."""
    figure = Figure(figsize=(8, 0.9 + 0.35 * len(table)))
    axes, rows = figure.subplots(), np.arange(len(table))
    axes.axvline(0, color=GREY, lw=1)
    errors = 2 * table["se"].replace(np.inf, np.nan)
    axes.errorbar(table["difference"], rows, xerr=errors, fmt="o", color=BLUE)
    axes.set_yticks(rows, [_label(name) for name in table["fit"]])
    axes.set(xlabel="score less the best score", ylim=(len(table) - 0.5, -0.5))
    return figure


@figure_style()
def course_figure(ranking: Ranking) -> Figure:
    """When each fit lost ground to the best."""
    rounds, clock = ranking.rounds, next(iter(ranking.fits.values())).tracks.clock
    behind = rounds.iloc[:, 1:].sub(rounds.iloc[:, 0], axis="index").cumsum()
    figure = Figure(figsize=(8, 3.2))
    axes = figure.subplots()
    axes.axhline(0, color=GREY, lw=1)
    lines = axes.plot(on_axis(clock, behind.index), behind.to_numpy())
    axes.set(ylabel="running difference from the best")
    time_axis(axes, clock)
    figure.legend(lines, [_label(name) for name in behind], loc="outside upper center", ncols=3)
    return figure


def _label(name: str) -> str:
    """Paths differ at their ends."""
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]
