"""The page of `herdsim fit`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from herdsim.data.habitat import Habitat
from herdsim.dynamics.rates import RATES
from herdsim.fitting import checks as rules
from herdsim.fitting import meanings, parameter_figures, track_figures
from herdsim.fitting.checks import Checks
from herdsim.fitting.findings import MEASURES
from herdsim.fitting.truth import Truth
from herdsim.inference import diagnostics
from herdsim.inference.result import EXACT, Fit
from herdsim.viz.figures import figure_style
from herdsim.viz.habitat import HABITAT_CAPTION, habitat_figure
from herdsim.viz.page import render
from herdsim.viz.words import natural_order, number, span


@figure_style()
def fit_report(
    fit: Fit, checks: Checks, notes: list[str], truth: Truth | None, habitat: Habitat | None
) -> str:
    """The page, as HTML."""
    tracks, model = fit.tracks, fit.model
    true = truth.parameters if truth else {}
    strays = fit.strays.sort_values("q50", ascending=False, kind="stable")
    lanes, panels = (
        sorted(strays["id"][:n], key=natural_order)
        for n in (track_figures.MOST_LANES, track_figures.MOST_PANELS)
    )
    figures: dict[str, Any] = {
        "priors": parameter_figures.priors_figure(fit, true),
        "checks": parameter_figures.checks_figure(checks, tracks.unit),
        "coordinates": track_figures.coordinates_figure(fit, truth),
        "map": track_figures.map_figure(fit, panels, truth),
    }
    if fit.method == EXACT:
        figures["traces"] = parameter_figures.traces_figure(fit)
    if model.switching:
        figures["states"] = track_figures.states_figure(fit, lanes, truth)
        figures["strays"] = track_figures.strays_figure(strays.head(len(lanes)), truth)
    if fit.rest is not None:
        figures["rest"] = track_figures.rest_figure(fit, fit.rest, truth)
    if model.time_of_day:
        figures["daily"] = parameter_figures.daily_figure(fit, true)
    if habitat:
        located = habitat.located(fit.states)
        figures["habitat"] = habitat_figure(habitat.raster, located, habitat.names)
    return render(
        "fitting/fit.html",
        fit=fit,
        period=[
            f"{hours:.6g} h" if tracks.clock.origin is None else tracks.clock.text(hours)
            for hours in tracks.table["hours"].iloc[[0, -1]]
        ],
        notes=notes,
        figures=figures,
        plain=_plain(fit, true),
        parameters=_parameters(fit, true),
        too_fast=meanings.too_fast(fit),
        weak=meanings.weakly_informed(fit),
        at_odds=meanings.at_odds(fit),
        effects=_effects(fit),
        peaks=[_peak(fit, rate) for rate in RATES] if model.time_of_day else [],
        strays=strays.to_dict("records"),
        lanes=len(lanes),
        panels=len(panels),
        checks=checks,
        check_table=_check_table(checks, tracks.unit),
        truth=truth,
        agreement=_agreement(fit, truth) if truth else None,
        habitat=habitat and habitat.tabulate(fit.states).rename(columns=_spaced),
        habitat_caption=HABITAT_CAPTION,
        limits=diagnostics,
        rules=rules,
    )


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _estimate(draws: np.ndarray, show: Callable[[float], str]) -> dict[str, str]:
    low, middle, high = map(show, np.quantile(draws, [0.025, 0.5, 0.975]))
    return {"Estimate": middle, "95% interval": f"{low} to {high}"}


def _plain(fit: Fit, true: dict[str, float]) -> pd.DataFrame:
    shows: dict[str, Callable[[float], str]] = {
        "h": lambda hours: span(hours) if np.isfinite(hours) else "never",
        "share": lambda share: f"{100 * share:.0f}%",
        "length": lambda length: f"{number(length)} {fit.tracks.unit}",
    }
    with np.errstate(divide="ignore", invalid="ignore"):  # A true rate may be 0.
        values = dict.fromkeys(fit.draws, np.nan) | true  # Some may have had no single value.
        known = meanings.quantities({n: np.array(v) for n, v in values.items()})
    truths = {
        name: "" if np.isnan(each.values) else shows[each.unit](float(each.values))
        for name, each in known.items()
    }
    rows = {
        name: {"": each.meaning, **_estimate(each.values, shows[each.unit])}
        | ({"Truth": truths[name]} if true else {})
        for name, each in meanings.quantities(fit.draws).items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _parameters(fit: Fit, true: dict[str, float]) -> pd.DataFrame:
    rows, diagnosed = [], fit.summary["r_hat"].notna().any()
    for row in fit.summary.itertuples():
        name = row.parameter
        # Enough digits to show the uncertainty, which for a home in UTM is far down.
        digits = int(np.clip(np.log10(abs(row.q50) / (row.sd or 1) + 1) + 2, 3, 9))
        # An effect that the scenario lacks is 0. Any other missing one had no single true value.
        unknown = name in meanings.PARAMETERS and name not in true
        truth = "" if unknown else number(true.get(name, 0.0), digits)
        rows.append(
            {"Parameter": name, "Meaning": meanings.meaning(name)}
            | _estimate(fit.draws[name], partial(number, digits=digits))
            | ({"Truth": truth} if true else {})
            | {"Unit": row.unit}
            | ({"ESS": f"{row.ess_bulk:,.0f}", "R-hat": f"{row.r_hat:.3f}"} if diagnosed else {})
        )
    return pd.DataFrame(rows)


def _effects(fit: Fit) -> pd.DataFrame:
    rows = []
    for row in meanings.rate_ratios(fit).to_dict("records"):
        low, high = row["q2.5"], row["q97.5"]
        rows.append(
            {
                "One unit more of": row["covariate"],
                "multiplies the rate of": meanings.VERBS[row["rate"]],
                "by": number(row["q50"], 4),
                "95% interval": f"{number(low, 4)} to {number(high, 4)}",
                "So the rate": "rises" if low > 1 else "falls" if high < 1 else "may not change",
            }
        )
    return pd.DataFrame(rows)


def _peak(fit: Fit, rate: str) -> str:
    """When a rate is highest, if its daily rhythm is clear."""
    effects = np.array([fit.draws[f"{rate}_day_{part}"].ravel() for part in ("cos", "sin")])
    centre, verb = effects.mean(axis=1), meanings.VERBS[rate]
    if centre @ np.linalg.pinv(np.cov(effects)) @ centre < 5.99:  # 95% of a chi-square on 2
        return f"The data show no clear daily rhythm in {verb}."
    hour = round(np.arctan2(centre[1], centre[0]) * 24 / (2 * np.pi)) % 24
    ratio = _estimate(np.exp(2 * np.hypot(*effects)), partial(number, digits=2))
    return (
        f"The rate of {verb} peaks at about {hour:02}:00, at {ratio['Estimate']} times its lowest "
        f"(95% interval {ratio['95% interval']})."
    )


def _check_table(checks: Checks, unit: str) -> pd.DataFrame:
    rows = []
    for row in checks.table.itertuples():
        measure = MEASURES[row.measure]
        real, low, high = (
            number(value) if measure.length else f"{value:.2f}"
            for value in (row.real, row.low, row.high)
        )
        rows.append(
            {
                "Measure": measure.title + (f", in {unit}" if measure.length else ""),
                "Real": real,
                "The model (95%)": f"{low} to {high}",
                "Result": "passed" if row.passed else "FAILED",
            }
        )
    return pd.DataFrame(rows)


def _agreement(fit: Fit, truth: Truth) -> float:
    """The share of fixes at which the more probable state is the true one."""
    both = fit.states.merge(truth.states, on=["id", "hours"])
    return float(((both["p_independent"] > 0.5) == (both["independent"] == 1)).mean())
