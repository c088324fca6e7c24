"""The report of `herdsim nulls`, with the paper's figures."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from herdsim.nullmodels.comparison import Comparison
from herdsim.nullmodels.verdict import CONFIDENCE, MISFIT
from herdsim.viz.colours import BLACK, BLUE, GREY, ORANGE, SKY, VERMILION
from herdsim.viz.figures import figure_style
from herdsim.viz.page import render

_MOST_LABELS = 70
_MOST_EDGES = 2_000


@figure_style()
def nulls_report(
    groups: Mapping[str, Comparison], scores: pd.DataFrame | None, draws: int, notes: list[str]
) -> str:
    """The page for one comparison or, with the table of their density scores, for several."""
    return render(
        "nullmodels/nulls.html",
        groups=groups,
        scores=scores,
        draws=draws,
        notes=notes,
        confidence=CONFIDENCE,
        misfit=MISFIT,
        most_edges=_MOST_EDGES,
        model_table=_model_table,
        outside=_outside,
        ranks_figure=ranks_figure,
        network_figure=network_figure,
        bands_figure=bands_figure,
    )


@figure_style()
def ranks_figure(centrality: pd.DataFrame) -> Figure:
    """Each bat's shares of readings, leading and following, ranked by the first that is known."""
    shares = centrality.set_index("id")[["activity", "leading", "following"]].dropna(axis="columns")
    shares = shares.sort_values(shares.columns[0], ascending=False, kind="stable")
    figure = Figure(figsize=(8, 3.2))
    axes = figure.subplots()
    looks = {"activity": (BLACK, "o-"), "leading": (BLUE, "^"), "following": (ORANGE, "v")}
    for name in shares:
        colour, style = looks[name]
        axes.plot(shares[name].to_numpy(), style, color=colour, label=name, ms=4, clip_on=False)
    axes.set(ylabel="share", xlabel=f"bats, ranked by {shares.columns[0]}", ylim=(0, None))
    _label_bats(axes, shares.index)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@figure_style()
def network_figure(network: nx.DiGraph) -> Figure:
    """The bats on a circle in order of in-degree, with arrows from follower to leader."""
    bats = pd.DataFrame.from_dict(dict(network.nodes(data=True)), orient="index")
    bats = bats.sort_values("in_degree", ascending=False, kind="stable")
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(bats)) / len(bats)
    places = np.column_stack([np.cos(angles), np.sin(angles)])
    sizes = (30 + 470 * bats["in_degree"] / bats["in_degree"].max()) * min(1, 30 / len(bats))
    edges = sorted(network.edges(data="weight"), key=lambda edge: edge[2])[-_MOST_EDGES:]
    figure = Figure(figsize=(7, 6))
    axes = figure.subplots()
    nx.draw_networkx_edges(
        network,
        dict(zip(bats.index, places, strict=True)),
        [(follower, leader) for follower, leader, _ in edges],
        width=[0.3 + 1.7 * events / max(edges[-1][2], 4) for *_, events in edges],
        edge_color=GREY,
        alpha=0.5,
        arrowsize=8,
        nodelist=list(bats.index),
        node_size=list(sizes),
        ax=axes,
    )
    x, y = places.T
    dots = axes.scatter(x, y, s=sizes, c=bats["eigenvector"], cmap="viridis", vmin=0, zorder=2)
    figure.colorbar(dots, label="eigenvector centrality", shrink=0.6)
    if len(bats) <= _MOST_LABELS:
        for label, (x, y) in zip(_short(bats.index), 1.17 * places, strict=True):
            axes.text(x, y, label, ha="center", va="center", fontsize=7)
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.25, 1.25), aspect="equal")
    axes.set_axis_off()
    return figure


@figure_style()
def bands_figure(band: pd.DataFrame) -> Figure:
    """One model's 95% band for each bat's centrality, and the observed values."""
    band = band.sort_values("observed", ascending=False, kind="stable", ignore_index=True)
    figure = Figure(figsize=(8, 2.8))
    axes = figure.subplots()
    height = band["high"] - band["low"]
    axes.bar(band.index, height, 1, band["low"], color=SKY, alpha=0.45, label="95% of rewirings")
    axes.plot(band["mean"], "_", color=BLUE, label="mean of rewirings")
    for outside, colour, label in (False, BLACK, "observed"), (True, VERMILION, "outside the band"):
        observed = band.loc[band["outside"] == outside, "observed"]
        axes.plot(observed, "D" if outside else "x", color=colour, label=label, ms=4, clip_on=False)
    axes.set(ylabel="second-degree centrality", ylim=(0, None))
    _label_bats(axes, pd.Index(band["id"]))
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _short(ids: pd.Index) -> list[str]:
    """Long tags by as few last characters, four or more, as tell them apart."""
    longest = max(map(len, ids))
    if longest <= 8:
        return list(ids)
    keep = next((n for n in range(4, 16) if ids.str[-n:].is_unique), 16)
    return [name if len(name) <= max(keep, 8) else "…" + name[-keep:] for name in ids]


def _label_bats(axes: Axes, ids: pd.Index) -> None:
    if len(ids) <= _MOST_LABELS:
        axes.set_xticks(range(len(ids)), _short(ids), rotation=90, fontsize=7)


def _model_table(models: pd.DataFrame) -> pd.DataFrame:
    misfits = models["worst_fit"].where(models["fit_p"] <= 0.05, "")
    return pd.DataFrame(
        {
            "Model": models["model"],
            "Rule": models["description"],
            "Log evidence": models["log_evidence"].map("{:.1f}".format),
            "Probability": models["probability"].map(_probability),
            "Fit p": models["fit_p"].map("{:.3f}".format),
            "Departs most in": misfits,
            "Density score": models["density_score"].map("{:,.1f}".format),
        }
    )


def _probability(value: float) -> str:
    return "< 0.001" if value < 0.001 else "> 0.999" if value > 0.999 else f"{value:.3f}"


def _outside(band: pd.DataFrame) -> str:
    sides = {"Above": band["observed"] > band["high"], "Below": band["observed"] < band["low"]}
    lists = [
        f"{side} the band: {', '.join(band['id'][bats])}."
        for side, bats in sides.items()
        if bats.any()
    ]
    return " ".join(lists) or "No bat is outside the band."
