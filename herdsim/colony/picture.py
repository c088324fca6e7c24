"""The picture of a simulated colony: how knowledge spread, with and without leading."""

import math
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from herdsim.colony import ColonyModel, ColonyRun, ColonyScenario, knowledge_curve
from herdsim.colony.scene import colony_scene
from herdsim.colony.tables import MEANINGS
from herdsim.core.tables import Run
from herdsim.viz.colours import BLACK, BLUE, GREEN, GREY, ORANGE
from herdsim.viz.figures import figure_style
from herdsim.viz.gif import Scene
from herdsim.viz.page import render
from herdsim.viz.picture import Picture, Reader, Timing, changes_summary

_SOURCES = {
    "alone": ("Found it alone", ORANGE, "o"),
    "led": ("Was led there", BLUE, "s"),
    "swarming": ("Came to roost with her group", GREEN, "^"),
}
_MEASURES = {
    "informed_after_week": ("Share of the colony that knows a box after a week", "{:.0%}"),
    "informed_at_end": ("The same at the end of the season", "{:.0%}"),
    "days_to_half": ("Days until half the colony knows a box (median)", "{:.1f}"),
    "share_led": ("Share of first visits that were led", "{:.0%}"),
    "true_events": ("Leading events", "{:,}"),
    "boxes_occupied": ("Boxes that became day roosts", "{:,}"),
    "days_to_occupation": ("Days from hanging to first occupation (median)", "{:g}"),
    "readings": ("RFID readings", "{:,}"),
}
_MOST_LABELS = 50


class ColonyPicture(Picture):
    """A season, beside the same colony's season without leading."""

    def figures(self, model: ColonyModel, run: Run) -> dict[str, Any]:
        """None besides those that the report's own text leads up to."""
        return {}

    def report(self, model: ColonyModel, run: Any) -> str:
        control = type(model)(_without_leading(run.scenario), rng=model.seed)
        unled = control.run()
        both = model.checked_measures(), control.checked_measures()
        own = {name: (name, "{:.4g}") for name in both[0] if name not in MEANINGS}
        rows = [
            (label, *(_shown(season.get(key, math.nan), form) for season in both))
            for key, (label, form) in (_MEASURES | own).items()
        ]
        busiest = run.true_events["ID"].value_counts().idxmax() if len(run.true_events) else None
        return render(
            "colony/report.html",
            scenario=run.scenario,
            changed=run.changed,
            changes=changes_summary(run.changes),
            nights=round(run.hours / 24),
            boxes=run.boxes,
            measures=both[0],
            unled=both[1],
            table=pd.DataFrame(rows, columns=["", "With leading", "Without leading"]),
            spread=spread_figure(run, unled),
            box=busiest,
            lineage=lineage_figure(run, busiest) if busiest else None,
            roosts=roost_figure(run) if len(run.roosts) else None,
            figures=self.figures(model, run),
        )

    def scene(self, read: Reader, timing: Timing) -> Scene:
        return colony_scene(read, timing)


def _without_leading(scenario: ColonyScenario) -> ColonyScenario:
    changes = [change.model_dump(exclude_unset=True) for change in scenario.changes]
    for change in changes:
        change.get("set", {}).pop("lead_rate", None)
    return scenario.replace(lead_rate=0, changes=changes)


def _shown(value: float, form: str) -> str:
    return "-" if math.isnan(value) else form.format(value)


@figure_style()
def spread_figure(run: ColonyRun, unled: ColonyRun) -> Figure:
    """The share of the colony that knows a box as it ages, by how the bats learned of it."""
    figure = Figure(figsize=(8, 3.4))
    panels = figure.subplots(1, 2, sharey=True)
    curves = {"With leading": knowledge_curve(run), "Without leading": knowledge_curve(unled)}
    labels, colours, _ = zip(*_SOURCES.values(), strict=True)
    for axes, (title, curve) in zip(panels, curves.items(), strict=True):
        axes.stackplot(curve.index, curve[list(_SOURCES)].T, labels=labels, colors=colours)
        axes.set(title=title, xlabel="Days since the box was hung", xlim=(0, curve.index[-1]))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    panels[1].plot(curves["With leading"]["informed"], "--", color=BLACK, label="All, with leading")
    panels[0].set(ylabel="Bats that know the box", ylim=(0, 1))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


@figure_style()
def lineage_figure(run: ColonyRun, box: str) -> Figure:
    """Each bat's first visit to one box, with a line from the bat that led her."""
    visits = _as_trees(run.knowledge[run.knowledge["box"] == box])
    days = (visits["time"] - pd.Timestamp(run.scenario.start)) / pd.Timedelta(days=1)
    row_of = dict(zip(visits["id"], visits.index, strict=True))
    figure = Figure(figsize=(8, 1.6 + 0.14 * min(len(visits), _MOST_LABELS)))
    axes = figure.subplots()
    for row, visit in visits[visits["source"] == "led"].iterrows():
        above = row_of[visit["teacher"]]
        axes.plot(days[[above, row, row]], [above, above, row], color=GREY, linewidth=0.8)
    for source, (label, colour, marker) in _SOURCES.items():
        some = visits[visits["source"] == source]
        if len(some):
            axes.plot(days[some.index], some.index, marker, color=colour, label=label, markersize=5)
    named = visits["id"][:: math.ceil(len(visits) / _MOST_LABELS)]
    axes.set_yticks(named.index, named)
    axes.invert_yaxis()
    axes.set_xlabel("Day of the season")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _as_trees(visits: pd.DataFrame) -> pd.DataFrame:
    """Put each bat's followers below her, the latest first, so that no lines cross."""
    order, waiting = [], list(visits.index[visits["source"] != "led"][::-1])
    while waiting:
        order.append(waiting.pop())
        waiting.extend(visits.index[visits["teacher"] == visits["id"][order[-1]]])
    return visits.loc[order].reset_index(drop=True)


@figure_style()
def roost_figure(run: ColonyRun) -> Figure:
    """Where the groups spent each day, and how large they were."""
    roosts = run.roosts
    rows, names = pd.factorize(roosts["roost"], sort=True)
    days = (roosts["date"] - pd.Timestamp(run.scenario.start)).dt.days
    in_box = roosts["roost"].isin(run.boxes["box"])
    figure = Figure(figsize=(8, 1.4 + 0.16 * min(len(names), _MOST_LABELS)))
    axes = figure.subplots()
    scale = 70 / roosts["bats"].max()
    colours = in_box.map({True: BLUE, False: GREY})
    axes.scatter(days, rows, s=scale * roosts["bats"], c=colours, linewidths=0)
    for size in sorted({roosts["bats"].min(), int(roosts["bats"].median()), roosts["bats"].max()}):
        axes.scatter([], [], s=scale * size, c=BLACK, linewidths=0, label=f"{size} bats")
    stride = math.ceil(len(names) / _MOST_LABELS)
    axes.set_yticks(range(0, len(names), stride), names[::stride])
    axes.set(xlabel="Day of the season", xlim=(0, days.max() + 1), ylim=(len(names), -1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3)
    return figure
