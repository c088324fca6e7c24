"""Figures of who was following when and where."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from herdsim.fitting.parameter_figures import TRUTH
from herdsim.fitting.truth import Truth
from herdsim.inference.result import Fit
from herdsim.viz.colours import FOLLOWING, GREEN, GREY, INDEPENDENT, LEADER
from herdsim.viz.figures import on_axis, thinned, time_axis
from herdsim.viz.words import short

MOST_LANES = 100
MOST_PANELS = 8
_MOST_BARS = 400  # In one lane
_MOST_CORNERS = 600  # In the leader's line
_PALE = "#CFE3F1"


def states_figure(fit: Fit, ids: list[str], truth: Truth | None) -> Figure:
    """A lane for each animal, filled to its probability of being independent."""
    lane = float(np.clip(5 / len(ids), 0.13, 0.55))
    figure = Figure(figsize=(9, 0.7 + lane * len(ids)))
    axes = figure.subplots()
    states = fit.states.groupby("id")
    true = dict(iter(truth.states.groupby("id"))) if truth else {}
    for row, name in enumerate(ids):
        own = states.get_group(name)
        usual = own["hours"].diff().median() if len(own) > 1 else 0.0
        edges, shares = _bars(fit, own["hours"], own["p_independent"], usual)
        _fill(axes, edges, np.where(np.isnan(shares), np.nan, 0.85), -row, _PALE)
        _fill(axes, edges, 0.85 * shares, -row, INDEPENDENT)
        if name in true:
            edges, shares = _bars(fit, true[name]["hours"], true[name]["independent"], usual)
            size = float(np.clip(300 / len(shares), 1.4, 3))
            centres = (edges[1:] + edges[:-1]) / 2
            axes.plot(centres, 0.85 * shares - row, "o", color=TRUTH, ms=size, mew=0)
    axes.set_yticks(0.42 - np.arange(len(ids)), map(short, ids), fontsize=min(9, 55 * lane))
    axes.set_ylim(0.9 - len(ids), 1)
    axes.margins(x=0.005)
    time_axis(axes, fit.tracks.clock)
    return figure


def rest_figure(fit: Fit, rest: pd.DataFrame, truth: Truth | None) -> Figure:
    """The probability that the herd is resting."""
    figure = Figure(figsize=(9, 1.9))
    axes = figure.subplots()
    usual = fit.tracks.table.groupby("id")["hours"].diff().median()
    edges, shares = _bars(fit, rest["hours"], rest["p_rest"], usual)
    _fill(axes, edges, np.where(np.isnan(shares), np.nan, 1), 0, "#EEEEEE")
    _fill(axes, edges, shares, 0, GREEN)
    if truth and truth.rest is not None:
        resting = pd.merge_asof(rest, truth.rest, on="hours")["resting"]
        _, shares = _bars(fit, rest["hours"], resting, usual)
        axes.plot((edges[1:] + edges[:-1]) / 2, shares, "o", color=TRUTH, ms=2.5, mew=0)
    axes.set(ylabel="probability of rest", ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
    axes.margins(x=0.005)
    time_axis(axes, fit.tracks.clock)
    return figure


def strays_figure(strays: pd.DataFrame, truth: Truth | None) -> Figure:
    """Each animal's share of time independent, with its interval."""
    lane = float(np.clip(5 / len(strays), 0.13, 0.28))
    figure = Figure(figsize=(9, 0.7 + lane * len(strays)))
    axes, rows = figure.subplots(), -np.arange(len(strays))
    axes.hlines(rows, 100 * strays["q2.5"], 100 * strays["q97.5"], color=INDEPENDENT, lw=2)
    axes.plot(100 * strays["q50"], rows, "o", color=LEADER, ms=4)
    if truth:
        axes.plot(100 * strays["id"].map(truth.shares), rows, "x", color=TRUTH, ms=5)
    axes.set_yticks(rows, map(short, strays["id"]), fontsize=min(9, 55 * lane))
    axes.set(xlabel="share of time independent (%)", xlim=0, ylim=(0.3 - len(strays), 0.7))
    return figure


def coordinates_figure(fit: Fit, truth: Truth | None) -> Figure:
    """x and y against time: every fix by its state, and the leader."""
    figure = Figure(figsize=(9, 5))
    clock, fixes, leader = fit.tracks.clock, thinned(_located(fit)), _outline(fit.leader)
    panels = figure.subplots(2, sharex=True)
    for name, axes in zip("xy", panels, strict=True):
        times, band = on_axis(clock, leader["hours"]), 2 * leader["sd"]
        axes.fill_between(times, leader[name] - band, leader[name] + band, color="#DDD", lw=0)
        axes.plot(times, leader[name], color=LEADER, lw=0.6, zorder=2.2)
        if truth:
            true = _outline(truth.leader)
            axes.plot(on_axis(clock, true["hours"]), true[name], "--", color=TRUTH, lw=0.6)
        _points(axes, on_axis(clock, fixes["hours"]), fixes[name], fixes["p_independent"])
        axes.set_ylabel(f"{name} ({fit.tracks.unit})")
        axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-4, 8))
        axes.margins(x=0.01)
    time_axis(panels[1], clock)
    _legend(figure, fit, truth, [])
    return figure


def map_figure(fit: Fit, ids: list[str], truth: Truth | None) -> Figure:
    """All the animals with the leader, then some of them one by one."""
    fixes, leader = _located(fit), _outline(fit.leader)
    rows = math.ceil((len(ids) + 1) / 3)
    low, high = fixes[["x", "y"]].min().to_numpy(), fixes[["x", "y"]].max().to_numpy()
    reach = 0.55 * (high - low) + fit.leader["sd"].median()
    reach = np.maximum(reach, reach[::-1] * [0.8, 0.5])  # Neither a tall strip nor a wide one
    figure = Figure(figsize=(9, 0.6 + (0.5 + 2.6 * reach[1] / reach[0]) * rows))
    first = figure.add_subplot(rows, 3, 1)
    for place, name in enumerate([None, *ids]):
        axes = (
            figure.add_subplot(rows, 3, place + 1, sharex=first, sharey=first) if place else first
        )
        own = fixes if name is None else fixes[fixes["id"] == name]
        shown = thinned(own)
        if name is None:
            axes.plot(leader["x"], leader["y"], color=LEADER, lw=0.6, zorder=2.2)
            if truth:
                axes.plot(
                    *_outline(truth.leader)[["x", "y"]].T.to_numpy(), "--", color=TRUTH, lw=0.6
                )
        else:
            axes.plot(shown["x"], shown["y"], color=GREY, lw=0.4)
            for end, marker in [(own.iloc[0], "^"), (own.iloc[-1], "X")]:
                axes.plot(end["x"], end["y"], marker, color=GREEN, mec="white", ms=8, zorder=4)
        _points(axes, shown["x"], shown["y"], shown["p_independent"])
        axes.set_title("All, with the leader" if name is None else short(name), size="medium", y=1)
        axes.set_aspect("equal")
        axes.locator_params(nbins=3)
        axes.ticklabel_format(useOffset=False, scilimits=(-4, 8))
        axes.tick_params(labelleft=place % 3 == 0)
    xlim, ylim = zip((low + high) / 2 - reach, (low + high) / 2 + reach, strict=True)
    first.set(xlim=xlim, ylim=ylim)
    figure.supxlabel(f"x ({fit.tracks.unit})", size="medium")
    figure.supylabel(f"y ({fit.tracks.unit})", size="medium")
    ends = [("first fix", "^"), ("last fix", "X")]
    marks = [Line2D([], [], ls="", marker=m, color=GREEN, label=label) for label, m in ends]
    _legend(figure, fit, truth, marks)
    return figure


def _located(fit: Fit) -> pd.DataFrame:
    return fit.states.merge(fit.tracks.table, on=["id", "hours"])


def _outline(path: pd.DataFrame) -> pd.DataFrame:
    """So few points of a path that its line cannot hide the fixes."""
    return path.iloc[:: len(path) // _MOST_CORNERS + 1]


def _bars(
    fit: Fit, hours: pd.Series, values: pd.Series, usual: float
) -> tuple[np.ndarray, np.ndarray]:
    """Edges on the time axis, whole usual intervals apart, and the mean between each two or NaN."""
    times, everyone = hours.to_numpy(), fit.tracks.table["hours"]
    least = (everyone.iloc[-1] - everyone.iloc[0]) / _MOST_BARS
    width = usual * math.ceil(least / usual) if usual else least
    start = times[0] - (usual or width) / 2
    bar = ((times - start) // width).astype(int)
    means = values.groupby(bar).mean().reindex(range(bar[-1] + 1)).to_numpy()
    return on_axis(fit.tracks.clock, start + width * np.arange(len(means) + 1)), means


def _fill(axes: Axes, edges: np.ndarray, heights: np.ndarray, base: float, colour: str) -> None:
    corners = np.repeat(edges, 2)[1:-1]
    axes.fill_between(corners, base, base + np.repeat(np.nan_to_num(heights), 2), fc=colour, lw=0)


def _points(axes: Axes, x: np.ndarray | pd.Series, y: pd.Series, apart: pd.Series) -> None:
    size, away = float(np.clip(70 / math.sqrt(len(y)), 1.2, 4)), apart.to_numpy() > 0.5
    axes.plot(x[~away], y[~away], "o", color=FOLLOWING, ms=size, mew=0)
    axes.plot(x[away], y[away], "s", color=INDEPENDENT, ms=size, mew=0)


def _legend(figure: Figure, fit: Fit, truth: Truth | None, more: list[Line2D]) -> None:
    marks = [Line2D([], [], ls="", marker="o", color=FOLLOWING, label="following")]
    if fit.model.switching:
        marks.append(Line2D([], [], ls="", marker="s", color=INDEPENDENT, label="independent"))
    marks.append(Line2D([], [], color=LEADER, lw=1, label="leader"))
    if truth:
        marks.append(Line2D([], [], ls="--", color=TRUTH, lw=1, label="true leader"))
    figure.legend(handles=[*marks, *more], loc="outside upper center", ncols=6)
