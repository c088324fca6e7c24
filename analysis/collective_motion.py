"""Three classic results, reproduced by the flock.

Run as `python -m analysis.collective_motion [informed|disagreement|order]...`. Each prints a table,
and draws docs/images/NAME.png.
"""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import herdsim
from herdsim.viz.colours import BLACK, BLUE, GREY, VERMILION
from herdsim.viz.figures import as_png, figure_style

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SEED = 1
ACCURATE = 0.9
INFORMED = {10: [1, 2, 3, 4, 6], 30: [1, 2, 3, 5, 8, 12], 100: [1, 3, 5, 8, 12, 20, 30]}


def informed() -> Figure:
    """Couzin et al. (2005): accuracy by the informed share, for three sizes of group."""
    figure = Figure(figsize=(6, 3.2))
    axes = figure.subplots()
    for size, counts in INFORMED.items():
        keys: dict[str, Any] = {"overrides": {"members": size}, "replicates": 40, "seed": SEED}
        runs = herdsim.sweep("informed-few", {"informed": counts}, **keys).runs
        accuracy = runs.groupby("informed")["accuracy"].agg(["mean", "sem"])
        shares = 100 * accuracy.index / size
        needed = np.interp(ACCURATE, accuracy["mean"].cummax(), shares)
        whole = (runs["groups"] == 1).groupby(runs["informed"]).mean()
        print(f"{size} members: {needed:.1f}% informed for an accuracy of {ACCURATE}")
        print(accuracy.assign(still_one_group=whole).round(2))
        axes.errorbar(
            shares, accuracy["mean"], accuracy["sem"], marker="o", label=f"{size} animals"
        )
    axes.axhline(ACCURATE, color=GREY, linestyle="--", linewidth=0.8)
    axes.set(xlabel="informed (% of the group)", ylabel="accuracy", xlim=(0, 62), ylim=(0, 1.03))
    axes.legend()
    return figure


def disagreement() -> Figure:
    """Couzin et al. (2005): two parties of 5 in a group of 50, at a widening angle."""
    angles = list(range(20, 181, 20))
    keys: dict[str, Any] = {"overrides": {"rivals": 5}, "replicates": 40, "seed": SEED}
    runs = herdsim.sweep("informed-few", {"rival_direction": angles}, **keys).runs
    angle, split = runs["rival_direction"], runs["largest_group"] < 0.9 + 1e-9
    between = runs["deviation"] / angle  # 0 at the first party's goal, and 1 at the second's
    averaged = (between - 0.5).abs() < 0.25
    outcome = np.select([split, averaged], ["split", "averaged"], "chose")
    print(pd.crosstab(angle, outcome, normalize="index").round(2))

    figure = Figure(figsize=(6, 3.6))
    axes = figure.subplots()
    spread = angle + np.random.default_rng(SEED).uniform(-4, 4, len(runs))
    axes.plot([0, 180], [0, 180], [0, 180], [0, 0], color=BLACK, linewidth=0.8)
    axes.plot([0, 180], [0, 90], color=BLACK, linewidth=0.8, linestyle="--", label="the average")
    axes.scatter(spread[~split], runs["deviation"][~split], 9, BLUE, label="stayed together")
    axes.scatter(spread[split], runs["deviation"][split], 14, VERMILION, marker="x", label="split")
    axes.set(xlabel="angle between the parties (degrees)", xticks=range(0, 181, 20))
    axes.set(ylabel="travel, from the first party's goal (degrees)", yticks=range(0, 181, 30))
    axes.legend(loc="upper left")
    return figure


def order() -> Figure:
    """Vicsek et al. (1995): polarisation by noise, at 4 animals to a unit of area."""
    figure = Figure(figsize=(6, 3.2))
    axes = figure.subplots()
    noises, table = list(range(0, 121, 10)), {}
    for size in (40, 100, 400):
        keys: dict[str, Any] = {
            "overrides": {"members": size, "width": math.sqrt(size / 4)},
            "seed": SEED,
        }
        runs = herdsim.sweep("onset-of-order", {"turn_noise": noises}, **keys).runs
        found = runs.groupby("turn_noise")["polarisation"].agg(["mean", "sem"])
        table[size] = found["mean"]
        axes.errorbar(noises, found["mean"], found["sem"], marker="o", label=f"{size} animals")
    print(pd.DataFrame(table).round(2))
    axes.set(xlabel="sd of the error of a turn (degrees)", ylabel="polarisation", ylim=(0, 1.03))
    axes.legend()
    return figure


if __name__ == "__main__":
    studies = {study.__name__: study for study in (informed, disagreement, order)}
    for name in sys.argv[1:] or studies:
        with figure_style():
            (IMAGES / f"{name}.png").write_bytes(as_png(studies[name]()))
