"""The figures of any run's report, each under its caption. They are SVG, which costs no time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from herdsim.core.tables import Run
from herdsim.viz.colours import LEADER, THREATS, state_colour, state_colours
from herdsim.viz.scenery import Scenery
from herdsim.viz.svg import arrows, draw, lines, marks, round_up
from herdsim.viz.words import natural_order, number, short

_MOST_ANIMALS = 30
_MOST_ROWS = 300  # Of one animal's positions, and of its switches
_ROWS_AMONG_SCENERY = 4  # Times as many, so that a journey is seen to its end
_WIDTH, _HEIGHT, _LEFT = 1800, 1100, 260  # Of the plot, and of the room for ids beside it
_ROW = 40


def paths_figure(
    truth: pd.DataFrame, states: Sequence[str], leaders: Sequence[str], scenery: Scenery
) -> dict[str, str]:
    """The true paths of some animals, for the first part of a long run."""
    ids = truth["id"].drop_duplicates()
    others = truth["id"][truth["id"].isin(leaders) | truth["state"].isin(THREATS)].unique()
    shown = truth[truth["id"].isin([*others, *_some(ids[~ids.isin(others)], truth)])]
    times = shown["time"][~shown["id"].isin(others)].groupby(shown["id"])
    ends = times.nth(
        _MOST_ROWS * (_ROWS_AMONG_SCENERY if scenery.lines and not scenery.wrap else 1)
    )
    shown = shown[shown["time"] <= ends.min()] if len(ends) else shown
    positions = (shown["x"] + 1j * shown["y"]).to_numpy()
    known = np.append(positions[np.isfinite(positions)], scenery.points)
    known = known if len(known) else np.zeros(1, complex)
    low = complex(known.real.min(), known.imag.min())
    size = complex(known.real.max(), known.imag.max()) - low
    scale = 0.9 / (max(size.real / _WIDTH, size.imag / _HEIGHT) or 1 / _HEIGHT)

    def place(points: np.ndarray) -> np.ndarray:
        return np.conj(points - low - size / 2) * scale + complex(_WIDTH, _HEIGHT) / 2

    points = place(positions)
    names = np.where(shown["id"].isin(leaders), "leader", shown["state"])
    colours = state_colours(states) | ({"leader": LEADER} if "leader" in names else {})
    steps, last, last_rows = defaultdict(list), defaultdict(list), {}
    for name, rows in shown.groupby("id", sort=False).indices.items():
        jumps = scenery.jumps(np.diff(positions[rows]))
        for start, end in compress(pairwise(rows), ~jumps):
            steps[names[start]].append(points[[start, end]])
        last[names[rows[-1]]].append(points[rows[-1]])
        last_rows[name] = rows[-1]
    layers = [
        (short(name), colour, lines(steps[name]), marks(last[name]), name in THREATS)
        for name, colour in colours.items()
    ]
    follows = shown["follows"].to_numpy() if "follows" in shown else [None] * len(shown)
    linked = [
        (row, last_rows[follows[row]])
        for row in last_rows.values()
        if follows[row] in last_rows and follows[row] not in leaders
    ]
    links = arrows(points[np.array(linked, int)], short_by=10)
    bar = round_up(_WIDTH / scale / 15)
    parts = {"layers": layers, "ground": scenery.drawn(place), "arrows": links}
    figure = draw("run_figures.html", "paths", **parts, bar=bar, bar_width=bar * scale)
    some = f" of {shown['id'].nunique()} of the animals" if shown["id"].nunique() < len(ids) else ""
    caption = (
        f"The true paths{some} up to hour {number(shown['time'].max(), 4)}, by state. Straight "
        "lines join the recorded positions, and a dot marks the last. North is up."
    )
    caption += " Arrows show who then followed whom." * bool(links)
    caption += " Dashes mark a route." * any(line.kind == "route" for line in scenery.lines)
    return {caption: figure}


def _some(ids: pd.Series, truth: pd.DataFrame) -> list[str]:
    """The first animals. Each that is followed at the end brings one of its followers."""
    last = truth.drop_duplicates("id", keep="last")
    follower_of = dict(zip(last["follows"], last["id"], strict=True)) if "follows" in last else {}
    pairs = (
        each for name in ids.head(_MOST_ANIMALS) for each in (name, follower_of.get(name, name))
    )
    return list(dict.fromkeys(pairs))[:_MOST_ANIMALS]


def states_figure(switches: pd.DataFrame, states: Sequence[str], run: Run) -> dict[str, str]:
    """A band for each of the first animals, which changes colour at each switch."""
    everyone = switches["id"].drop_duplicates()
    ids = sorted(everyone.head(_MOST_ANIMALS), key=natural_order)
    shown = switches[switches["id"].isin(ids)]
    end = min([run.hours, *shown.groupby("id")["time"].nth(_MOST_ROWS)]) or 1.0
    removed = {entry.value: entry.hour for entry in run.log if entry.key == "remove"}
    bands = defaultdict(list)
    for name, own in shown[shown["time"] < end].groupby("id"):
        hours = np.append(own["time"], min(end, removed.get(name, end)))
        points = (_WIDTH - _LEFT) * hours / end + 1j * _ROW * (ids.index(name) + 0.5)
        for index, state in enumerate(own["state"]):
            bands[state].append(points[index : index + 2])
    changes = sorted({entry.hour for entry in run.log if entry.hour <= end})[:_MOST_ANIMALS]
    figure = draw(
        "run_figures.html",
        "states",
        layers=[(short(s), colour, lines(bands[s])) for s, colour in state_colours(states).items()],
        ids=[short(name) for name in ids],
        ticks=_ticks(end),
        changes=[(_WIDTH - _LEFT) * hour / end for hour in changes],
    )
    some = f", for {len(ids)} of the animals" if len(ids) < len(everyone) else ""
    dashes = " Dashes mark the changes." if changes else ""
    return {f"The states over time, from the exact times of the switches{some}.{dashes}": figure}


def growth_figure(tables: Mapping[str, pd.DataFrame], end: float) -> dict[str, str]:
    """For a model with no positions: how the rows of each table with a `time` came in."""
    grid = np.linspace(0, end or 1.0, _MOST_ROWS)
    counts = {
        name: np.searchsorted(np.sort(table["time"]), grid, side="right")
        for name, table in tables.items()
        if "time" in table and table["time"].dtype.kind in "if"
    }
    top = round_up(max((count[-1] for count in counts.values()), default=0))
    across = np.linspace(0, _WIDTH - _LEFT, _MOST_ROWS)
    layers = [
        (short(name), state_colour(index), lines([across + 500j * (1 - count / top)]))
        for index, (name, count) in enumerate(counts.items())
    ]
    figure = draw("run_figures.html", "growth", layers=layers, top=top, ticks=_ticks(grid[-1]))
    return {"The number of rows in each table, as the run went on.": figure} if counts else {}


def _ticks(end: float) -> list[tuple[float, float]]:
    """Round hours, and where each lies."""
    hours = np.arange(0, end * (1 + 1e-9), round_up(end / 8))
    return [(hour, (_WIDTH - _LEFT) * hour / end) for hour in hours.tolist()]
