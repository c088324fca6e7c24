"""The report on a sweep: each measure against each varied key, and what a study design can find."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from herdsim.sweeps.effects import (
    MOST_MEASURES,
    differences_figure,
    findings,
    sensitivity_figure,
    value_text,
)
from herdsim.sweeps.results import (
    SweepResults,
    judge_design,
    mean_and_interval,
)
from herdsim.sweeps.sensitivity import FEWEST_POINTS
from herdsim.viz.colours import GREY, PALETTE
from herdsim.viz.figures import figure_style
from herdsim.viz.page import render
from herdsim.viz.words import number

_MOST_KEYS = 12
_MOST_LINES = 6
_MOST_TICKS = 12
_MOST_DOTS = 1000
_MOST_ROWS = 100
_BINS = 8
_AT = "place on the axis"  # The name of a working column
_MARKERS = "os^Dv<>P"


class _Axis:
    """Where the values of a varied key lie along a plot. Those of a range are put into bins."""

    def __init__(self, results: SweepResults, key: str) -> None:
        self.key, values = key, results.runs[key]
        levels, span = values.unique().tolist(), results.settings.ranges.get(key)
        numeric = values.dtype.kind in "if"
        self.binned = bool(numeric and span and len(levels) > _BINS)
        self.exact = {level: level if numeric else place for place, level in enumerate(levels)}
        self.places = self.exact
        if self.binned:
            bins = pd.qcut(pd.Series(levels), min(_BINS, len(levels) // 4), labels=False)
            middles = pd.Series(levels).groupby(bins).transform("median")
            self.places = dict(zip(levels, middles, strict=True))
        wide = numeric and len(levels) > 2 and 0 < 8 * min(levels) < max(levels)
        self._log = span.log if span else wide and np.median(levels) < 0.4 * max(levels)
        self._ticked = not (numeric and (span or len(levels) > _MOST_TICKS))
        self._labels = [
            text if len(text) < 15 else "..." + text[-11:] for text in map(value_text, levels)
        ]
        self.crowded = self._ticked and sum(map(len, self._labels)) > 28

    def nudge(self, places: Any, line: int, lines: int) -> np.ndarray:
        """Places moved a little to one side, so that the bars of several lines can all be seen."""
        ends, share = sorted(self.exact.values()), 0.012 * (line - (lines - 1) / 2)
        if self._log:
            return np.asarray(places, float) * (ends[-1] / ends[0]) ** share
        return np.asarray(places, float) + (ends[-1] - ends[0]) * share

    def label(self, axes: Axes) -> None:
        axes.set(xlabel=self.key, xscale="log" if self._log else "linear")
        if self._ticked:
            turned: dict[str, Any] = {"rotation": 40, "ha": "right"} if self.crowded else {}
            axes.set_xticks(list(self.exact.values()), self._labels, **turned)
        elif self._log:  # Matplotlib's own labels are mathematical text, which the style turns off.
            narrow = max(self.exact.values()) < 300 * min(self.exact.values())
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if narrow else (1,), numticks=6))
            axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())


@figure_style()
def sweep_report(results: SweepResults, title: str, explanation: str) -> str:
    """The self-contained page. The explanation says what the analysis of each run means."""
    runs, keys = results.runs, list(results.settings.vary)
    varied = [key for key in keys if runs[key].nunique() > 1] if results.measures else []
    errors = results.failed.groupby("error", sort=False)["run"].agg(["size", "first"]).reset_index()
    errors.columns = ["Error", "Runs", "First run"]
    return render(
        "sweeps/sweep.html",
        title=title,
        explanation=explanation,
        results=results,
        points=runs["point"].nunique(),
        unconverged=int((runs["converged"] == 0).sum()) if "converged" in runs else 0,
        errors=errors.head(_MOST_ROWS),
        sections=_sections(results, varied),
        unplotted=varied[_MOST_KEYS:],
        means=_by_point(results, results.points, "measure", "mean"),
        power=_by_point(results, results.design, "parameter", "power"),
        differences=_by_point(results, results.differences, "measure", "mean"),
        differences_figure=differences_figure(results) if len(results.differences) else None,
        findings=findings(results),
        sensitivity=sensitivity_figure(results),
        fewest_points=FEWEST_POINTS,
        undrawn=results.measures[MOST_MEASURES:],
        most_rows=_MOST_ROWS,
    )


def _sections(results: SweepResults, varied: list[str]) -> Iterator[dict[str, Any]]:
    for key in varied[:_MOST_KEYS]:
        axis, others = _Axis(results, key), [other for other in varied if other != key]
        few = [other for other in others if results.runs[other].nunique() <= _MOST_LINES]
        lines = few[0] if few else None
        yield {
            "key": key,
            "binned": axis.binned,
            "others": others,
            "pooled": [other for other in others if other != lines],
            "measures": _measures_figure(results, axis, lines),
            "design": _design_figure(results, axis) if len(results.estimates) else None,
        }


@figure_style()
def _measures_figure(results: SweepResults, axis: _Axis, lines: str | None) -> Figure:
    runs = results.runs.assign(**{_AT: results.runs[axis.key].map(axis.places)})
    measures = results.measures[:MOST_MEASURES]
    figure, panels = _panels(len(measures), axis)
    groups = list(runs.groupby(lines, sort=False)) if lines else [(None, runs)]
    for axes, name in zip(panels, measures, strict=True):
        for line, (level, own) in enumerate(groups):
            if results.meanings[name].kind != "yes_or_no":
                dots = own.sample(min(len(own), _MOST_DOTS // len(groups)), random_state=0)
                across = axis.nudge(dots[axis.key].map(axis.exact), line, len(groups))
                axes.plot(across, dots[name].astype(float), ".", c=PALETTE[line], ms=3, alpha=0.2)
            found = mean_and_interval(own, name, [_AT], results.meanings[name])[
                ["mean", "low", "high"]
            ]
            _draw_line(axes, axis, found, line, len(groups), f"{lines} = {value_text(level)}")
        axes.set_title(results.meanings[name].label, fontsize="medium", y=1)
    if lines:
        figure.legend(*axes.get_legend_handles_labels(), loc="upper center", ncols=3)
    return figure


@figure_style()
def _design_figure(results: SweepResults, axis: _Axis) -> Figure:
    table = results.estimates.assign(**{_AT: results.estimates[axis.key].map(axis.places)})
    design, names = judge_design(table, ["parameter", _AT]), table["parameter"].unique()
    figure, panels = _panels(3, axis)
    titles = {"relative_bias": "Relative bias", "coverage": "Coverage at 95%", "power": "Power"}
    for axes, (column, title), aim in zip(panels, titles.items(), (0, 0.95, 0.8), strict=True):
        for line, name in enumerate(names):
            found = design.loc[name, [column, f"{column}_low", f"{column}_high"]]
            _draw_line(axes, axis, found, line, len(names), name)
        axes.axhline(aim, color=GREY, linewidth=0.8, linestyle="--")
        axes.set_title(title, fontsize="medium", y=1)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        if aim:
            axes.set_ylim(-0.03, 1.03)
    figure.legend(*axes.get_legend_handles_labels(), loc="upper center", ncols=7)
    return figure


def _panels(count: int, axis: _Axis) -> tuple[Figure, list[Axes]]:
    """Panels in rows of three. Fixed margins, in inches, take half the time of fitted ones."""
    rows, panel, above, below = math.ceil(count / 3), 1.8, 0.75, 1.0 if axis.crowded else 0.5
    height = above + rows * (panel + below + 0.3) - 0.3
    figure = Figure(figsize=(9.5, height), constrained_layout=False)
    figure.subplots_adjust(
        0.07, below / height, 0.98, 1 - above / height, 0.3, (below + 0.3) / panel
    )
    panels = [figure.add_subplot(rows, 3, place + 1) for place in range(count)]
    for axes in panels:
        axis.label(axes)
    return figure, panels


def _draw_line(
    axes: Axes, axis: _Axis, found: pd.DataFrame, line: int, of: int, label: str
) -> None:
    """Means with their intervals, from three columns that are indexed by the place on the axis."""
    found = found.sort_index()
    across, (mean, low, high) = axis.nudge(found.index, line, of), found.to_numpy(float).T
    colour, marker = PALETTE[line % len(PALETTE)], _MARKERS[(line + line // 8) % len(_MARKERS)]
    axes.vlines(across, low, high, color=colour, linewidth=1.2)
    axes.plot(across, mean, color=colour, marker=marker, ms=4, linewidth=1, label=label)


def _by_point(
    results: SweepResults, table: pd.DataFrame, names: str, value: str
) -> pd.DataFrame | None:
    """A row for each of the first points, and a column for each name, as "mean (low to high)"."""
    if table.empty:
        return None
    table = table[table["point"].isin(table["point"].unique()[:_MOST_ROWS])].dropna(subset=value)
    ends = ["low", "high"] if value == "mean" else [f"{value}_low", f"{value}_high"]
    rows: dict[int, dict[str, str]] = {}
    for row in table.to_dict("records"):
        shown = [
            number(row[end]) if value == "mean" else f"{row[end]:.0%}" for end in [value, *ends]
        ]
        cell = shown[0] if not row[ends[0]] < row[ends[1]] else "{} ({} to {})".format(*shown)
        point = rows.setdefault(
            row["point"], {key: value_text(row[key]) for key in results.settings.vary}
        )
        point[results.meanings[row[names]].label if value == "mean" else f"{row[names]} "] = cell
    return pd.DataFrame(rows.values()).fillna("")
