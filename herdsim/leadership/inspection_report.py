"""The page of `herdsim inspect`: a map, who was tracked when, and who travelled with whom."""

from datetime import datetime

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from herdsim.data.together import AnimalPath, paths
from herdsim.data.tracks import Tracks
from herdsim.leadership import links
from herdsim.leadership.links import Parties, runs, usual_interval
from herdsim.leadership.proposals import Proposal
from herdsim.viz.colours import BLUE, GREY, PALETTE, VERMILION
from herdsim.viz.figures import figure_style, on_axis, time_axis
from herdsim.viz.page import render
from herdsim.viz.words import short, span

MAX_SHOWN = 60
_POINTS = 3000  # Of each track on the map.
_GAP = 4  # Usual intervals
_COLOURS = [colour for colour in PALETTE if colour != GREY]


def inspection_report(
    tracks: Tracks,
    animals: pd.DataFrame,
    parties: Parties | None,
    proposals: list[Proposal],
    groups: pd.DataFrame,
    notes: list[str],
) -> str:
    """The page, as HTML. `groups` is the table of the proposals."""
    each = dict(zip(tracks.ids[:MAX_SHOWN], paths(tracks), strict=False))
    with figure_style():
        figures = {
            "map": _map(tracks, each),
            "timeline": _timeline(tracks, each),
            "intervals": _intervals(each),
            "together": _together(tracks, parties, proposals) if parties else None,
        }
    return render(
        "leadership/inspect.html",
        tracks=tracks,
        first=tracks.clock.text(tracks.table["hours"].iloc[0]),
        last=tracks.clock.text(tracks.table["hours"].iloc[-1]),
        animals=_animal_table(animals.head(MAX_SHOWN), tracks.unit),
        groups=groups,
        span=span,
        notes=notes,
        dropped=tracks.dropped[tracks.dropped["reason"] != "exact duplicate"].head(20),
        step=span(parties.step) if parties else "",
        window=span(parties.step * parties.window) if parties else "",
        rule=links,
        shown=MAX_SHOWN,
        **figures,
    )


def _animal_table(animals: pd.DataFrame, unit: str) -> pd.DataFrame:
    table = animals.map(
        lambda cell: f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime) else cell
    )
    for name in ("median_interval", "longest_gap"):
        table[name] = [span(hours) if hours > 0 else "" for hours in table[name]]
    table = table.rename(
        columns={"top_speed": f"top speed ({unit}/h)", "top_speed_at": "reached at"}
    )
    return table.rename(columns=lambda name: name.replace("_", " "))


def _map(tracks: Tracks, each: dict[str, AnimalPath]) -> Figure:
    figure = Figure(figsize=(9, 6))
    axes = figure.subplots()
    lines = []
    for row, (_, places) in enumerate(each.values()):
        sample = np.append(places[:: len(places) // _POINTS + 1], places[-1])
        colour, dash = _COLOURS[row % 7], ["-", "--", ":"][row // 7 % 3]
        lines += axes.plot(sample.real, sample.imag, dash, color=colour, lw=0.7, alpha=0.8)
        axes.plot(sample[0].real, sample[0].imag, "o", color=colour, mec="white", zorder=3)
    if len(each) <= 21:
        legend = figure.legend(lines, map(short, each), loc="outside right upper")
        for line in legend.get_lines():
            line.set_linewidth(2)
    axes.set_aspect("equal", adjustable="datalim")
    axes.ticklabel_format(useOffset=False, scilimits=(-4, 8))
    axes.set(xlabel=f"x ({tracks.unit})", ylabel=f"y ({tracks.unit})")
    return figure


def _rows(names: list[str]) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(9, 1.1 + 0.22 * len(names)))
    axes = figure.subplots()
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    return figure, axes


def _bars(
    axes: Axes, tracks: Tracks, row: int, edges: np.ndarray, colour: str, size: float
) -> None:
    """Draw periods, given as pairs of hours."""
    bars = [(start, end - start) for start, end in on_axis(tracks.clock, edges)]
    axes.broken_barh(bars, (row - size / 2, size), color=colour, linewidth=0.4)


def _timeline(tracks: Tracks, each: dict[str, AnimalPath]) -> Figure:
    figure, axes = _rows(list(each))
    visible = np.ptp(tracks.table["hours"].to_numpy()) / 2000
    for row, path in enumerate(each.values()):
        hours = path[0]
        (gaps,) = np.nonzero(np.diff(hours) > max(_GAP * usual_interval(path), visible))
        edges = np.column_stack([hours[np.r_[0, gaps + 1]], hours[np.r_[gaps, -1]]])
        _bars(axes, tracks, row, edges, BLUE, 0.6)
    time_axis(axes, tracks.clock)
    return figure


def _intervals(each: dict[str, AnimalPath]) -> Figure | None:
    gaps = np.concatenate([np.diff(hours) for hours, _ in each.values()])
    if not len(gaps):
        return None
    figure = Figure(figsize=(9, 2.4))
    axes = figure.subplots()
    edges = np.geomspace(gaps.min() / 2, gaps.max() * 2, 80)
    axes.hist(gaps, list(edges), color=BLUE, log=True)
    axes.set(xscale="log", xlabel="time between an animal's fixes", ylabel="intervals", ylim=0.7)
    marks = [*np.array([1, 2, 5, 15, 60, 300, 900]) / 3600, 1, 2, 4, 8, 24, 168, 720, 8760]
    ticks = [mark for mark in marks if edges[0] <= mark <= edges[-1]]
    axes.set_xticks(ticks or [np.median(gaps)])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda hours, _: span(hours)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda count, _: f"{count:,.0f}"))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_formatter(NullFormatter())
    return figure


def _together(tracks: Tracks, parties: Parties, proposals: list[Proposal]) -> Figure:
    names, labels = tracks.ids[:MAX_SHOWN], parties.labels
    figure, axes = _rows([*names, *(f"group {n}" for n in range(1, len(proposals) + 1))])
    edges = np.append(parties.hours, parties.hours[-1] + parties.step) - parties.step / 2
    colours = [colour for colour in _COLOURS if colour != VERMILION]
    for row in range(len(names)):
        same = (labels == labels[row]) & (labels[row] >= 0)
        first = np.where(same.sum(axis=0) > 1, same.argmax(axis=0), -1)  # It lends its colour.
        _bars(axes, tracks, row, edges[runs(labels[row] >= 0)], "#DDDDDD", 0.7)
        for member in np.unique(first[first >= 0]):
            colour = colours[member % len(colours)]
            _bars(axes, tracks, row, edges[runs(first == member)], colour, 0.7)
        _bars(axes, tracks, row, edges[runs(parties.lockstep[row])], VERMILION, 0.3)
    for row, proposal in enumerate(proposals, len(names)):
        _bars(axes, tracks, row, np.array([[proposal.start, proposal.end]]), GREY, 0.3)
    time_axis(axes, tracks.clock)
    return figure
