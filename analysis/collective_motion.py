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
    axes.legend(loc="lower right")
    return figure


def disagreement() -> Figure:
    """Couzin et al. (2005): two parties of 5 in a group of 50, at a widening angle."""
    figure = Figure(figsize=(9, 3.6))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, weight in zip(panels, (0.5, 1.0), strict=True):
        angles = {"rival_direction": list(range(20, 181, 20))}
        keys = {"rivals": 5, "goal_weight": weight}
        runs = herdsim.sweep("informed-few", angles, overrides=keys, replicates=40, seed=SEED).runs
        angle, travel = runs["rival_direction"], runs["deviation"]
        split = runs["largest_group"] * 50 < 45.5  # As many as a party have left.
        nearer_the_average = (travel / angle - 0.5).abs() < 0.25
        outcome = np.select([split, nearer_the_average], ["split", "averaged"], "chose")
        print(f"goal_weight {weight}", pd.crosstab(angle, outcome, normalize="index"), sep="\n")

        spread = angle + np.random.default_rng(SEED).uniform(-4, 4, len(runs))
        axes.plot([180, 0, 180], [180, 0, 0], color=BLACK, linewidth=0.8, label="the two goals")
        axes.plot([0, 180], [0, 90], color=BLACK, linewidth=0.8, ls="--", label="their average")
        axes.scatter(spread[~split], travel[~split], 9, BLUE, label="stayed together")
        axes.scatter(spread[split], travel[split], 14, VERMILION, marker="x", label="split")
        axes.set(title=f"goal_weight {weight:g}", xlabel="angle between the goals (degrees)")
        axes.set(xticks=range(0, 181, 20), yticks=range(0, 181, 30))
    panels[0].set_ylabel("travel, from the first goal (degrees)")
    panels[0].legend(loc="upper left")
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
