"""Figures of a fit's parameters and of its checks."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from scipy import stats

from herdsim.dynamics.rates import RATES
from herdsim.fitting.checks import LEVELS, Checks
from herdsim.fitting.meanings import VERBS, daily_rate, unbounded
from herdsim.inference.result import Fit
from herdsim.viz.colours import BLACK, BLUE, GREY, PALETTE, SKY, VERMILION
from herdsim.viz.words import number, short

TRUTH = VERMILION
_TRACE_POINTS = 400


def priors_figure(fit: Fit, true: dict[str, float]) -> Figure:
    """Each parameter's posterior over its prior."""
    figure, panels = _grid(fit, 1.6)
    for name, axes in panels.items():
        (draws, centre), prior = unbounded(fit, name), fit.priors[name]
        logged = prior.family == "lognormal"
        reach = np.linspace(centre - 2.5 * prior.sd, centre + 2.5 * prior.sd, 100)
        axes.fill_between(reach, np.exp(-(((reach - centre) / prior.sd) ** 2) / 2) / 2, fc="#DDD")
        counts, edges = np.histogram(draws, 25)
        axes.stairs(counts / counts.max(), edges, fill=True, fc=BLUE, ec=BLUE, lw=1.5)
        if name in true and (true[name] > 0 or not logged):
            axes.axvline(math.log(true[name]) if logged else true[name], color=TRUTH, lw=0.7)
        axes.set(yticks=[], ylim=(0, 1.05))
        axes.spines["left"].set_visible(False)
        if logged:
            low, high = axes.get_xlim()
            ticks = _round_values(math.exp(low), math.exp(high))
            axes.set_xticks(np.log(ticks), [number(tick) for tick in ticks])
        else:
            axes.locator_params(axis="x", nbins=3)
    return figure


def traces_figure(fit: Fit) -> Figure:
    """Each chain's draws, in the order that it made them."""
    figure, panels = _grid(fit, 1.4)
    for name, axes in panels.items():
        draws = fit.draws[name]
        kept = np.arange(0, draws.shape[1], draws.shape[1] // _TRACE_POINTS + 1)
        for chain, colour in zip(draws, PALETTE, strict=False):
            axes.plot(kept, chain[kept], color=colour, lw=0.4, alpha=0.8)
        axes.locator_params(nbins=3)
    return figure


def daily_figure(fit: Fit, true: dict[str, float]) -> Figure:
    """The two rates over the local day."""
    figure = Figure(figsize=(9, 2.6))
    hours = np.linspace(0, 24, 49)
    for rate, axes in zip(RATES, figure.subplots(1, 2), strict=True):
        low, middle, high = np.quantile(daily_rate(fit.draws, rate, hours), [0.025, 0.5, 0.975], 1)
        axes.fill_between(hours, low, high, color=SKY, alpha=0.4, lw=0)
        axes.plot(hours, middle, color=BLUE)
        if rate in true:
            known = {name: np.array(value) for name, value in true.items()}
            axes.plot(hours, daily_rate(known, rate, hours), color=TRUTH, lw=1)
        axes.set(xlabel="local hour", xticks=range(0, 25, 6), xlim=(0, 24), ylim=0)
        axes.set_ylabel(f"rate of {VERBS[rate]} (1/h)")
    return figure


def checks_figure(checks: Checks, unit: str) -> Figure:
    """The real steps and spread among the simulated ones, and the residuals' quantiles."""
    curves = {f"step length ({unit})": checks.steps}
    if checks.distances is not None:
        curves[f"distance from the herd's centre ({unit})"] = checks.distances
    figure = Figure(figsize=(9, 2.9))
    *panels, last = figure.subplots(1, len(curves) + 1)
    for axes, (label, (real, *simulated)) in zip(panels, curves.items(), strict=True):
        if simulated:
            band = np.quantile(simulated, [0.025, 0.975], axis=0)
            axes.fill_betweenx(100 * LEVELS, *band, color=SKY, alpha=0.5, lw=0, label="simulated")
        axes.plot(real, 100 * LEVELS, color=BLACK, label="real")
        axes.set(xlabel=label, ylabel="% that are shorter", xlim=0, ylim=(0, 100))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
        axes.locator_params(nbins=4)
    panels[0].legend(loc="lower right")
    scores = np.sort(checks.residuals[["x", "y"]].to_numpy().ravel())
    normal = stats.norm.ppf((np.arange(len(scores)) + 0.5) / len(scores))
    last.axline((0, 0), slope=1, color=GREY, lw=1)
    last.plot(normal, scores, ".", color=BLACK, ms=2)
    last.set(xlabel="as the model expects", ylabel="one-step-ahead residual")
    last.locator_params(nbins=4)
    return figure


def _grid(fit: Fit, height: float) -> tuple[Figure, dict[str, Axes]]:
    columns = 3 if len(fit.draws) in (3, 5, 6, 9) else 4
    rows = math.ceil(len(fit.draws) / columns)
    figure = Figure(figsize=(9, height * rows))
    panels = {name: figure.add_subplot(rows, columns, n) for n, name in enumerate(fit.draws, 1)}
    for name, axes in panels.items():
        axes.set_title(short(name), fontsize="medium", y=1)
    return figure, panels


def _round_values(low: float, high: float) -> list[float]:
    """Up to four round numbers for a logarithmic axis."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for leads in [(1,), (1, 3), (1, 2, 5)]:
        ticks = [lead * 10.0**n for n in powers for lead in leads if low <= lead * 10.0**n <= high]
        if len(ticks) > 1:
            return ticks[:: math.ceil(len(ticks) / 4)]
    return [tick for tick in MaxNLocator(3).tick_values(low, high) if low <= tick <= high]
