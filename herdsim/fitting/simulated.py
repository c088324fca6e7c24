"""A simulated herd, analysed as if it were field data and judged against its truth."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import pandas as pd

from herdsim.core.analysis import Analysis, Estimate, Judgement
from herdsim.core.changes import Change
from herdsim.core.tables import Measure
from herdsim.data.options import AS_SIMULATED
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError
from herdsim.fitting.explanation import explain_fit, usable_part
from herdsim.herd import HerdRun, HerdScenario
from herdsim.herd.follower import INDEPENDENT
from herdsim.herd.keys import LEADER_ID, without_one_value
from herdsim.inference.model import Model

FACTOR = 2.0  # A positive parameter is pinned down if its interval is within this factor of it.
_MAX_MINUTES = 10.0
# Where one of these is 0, the others have no part in making the data.
_IDLE_WITHOUT = {
    "beta": ("home_x", "home_y"),
    "lambda12": ("lambda21", "sigma_bm"),
    "rest_start": ("rest_end", "rest_pace"),
}


class HerdAnalysis(Analysis):
    """Fits a simulated herd's fixes."""

    meanings: ClassVar[Mapping[str, Measure]] = {
        "converged": Measure("Share of fits that converged", "yes_or_no"),
        "state_accuracy": Measure("Share of fixes in the right state", "share"),
        "strays_found": Measure("Share of independent fixes found", "share"),
    }
    explanation = (
        "Each run was fitted as if it were field data. Power is the share of runs whose whole 95% "
        "interval lies within a factor of two of the true value. For the effect of a covariate it "
        "is the share whose interval excludes 0 on the right side, which is the rate of false "
        "alarms if the true effect is 0. Bias is that of the posterior median, and coverage the "
        "share of 95% intervals that hold the truth. A parameter that changes is not judged."
    )

    def check(self, scenario: HerdScenario, fit: Mapping[str, Any]) -> None:
        fit_settings(scenario, fit)

    def judge(self, run: HerdRun, seed: int, fit: Mapping[str, Any]) -> Judgement:
        return analyse_herd(run, seed, fit)

    def usable_part(self, run: HerdRun, settings: HerdScenario) -> tuple[HerdRun, float]:
        return usable_part(run, settings)

    def explain(
        self, report: Callable[[str], object], run: HerdRun, since: float, seed: int, unit: str
    ) -> str:
        return explain_fit(report, run, since, seed, unit)


def fit_settings(scenario: HerdScenario, changes: Mapping[str, Any]) -> tuple[Model, float]:
    """The model that made the data, as far as a fit knows it, and the minutes that a fit may take.

    Args:
        scenario: The run's settings.
        changes: Keys of `Model` that are to differ, and `max_minutes`.
    """
    changes = dict(changes)
    minutes = changes.pop("max_minutes", _MAX_MINUTES)
    if not (isinstance(minutes, int | float) and minutes > 0):
        raise InputError(f"max_minutes must be a number above 0, not {minutes!r}.")
    ids, shift = scenario.follower_ids, scenario.start_hour
    seen = scenario.leader_collared or scenario.leader_fix_times
    model = Model(
        switching=any(own.lambda12 for own in scenario.follower_parameters()),
        leader="ou" if scenario.beta else "brownian",
        leader_id=LEADER_ID if seen and not scenario.leaders else None,
        location_error=scenario.location_error,
        rest=scenario.rest_start > 0,
    ).replace(**{key: changes[key] for key in changes.keys() & {"switching"}})
    covariates = {
        "time_of_day": any(key.endswith(("day_cos", "day_sin")) for key in scenario.effects),
        "animal_covariates": {
            name: dict(zip(ids, column, strict=True))
            for name, column in scenario.animal_covariates.items()
        },
        "time_covariates": {
            name: {"times": [time + shift for time in step.times], "values": step.values}
            for name, step in scenario.time_covariates.items()
        },
    }
    return model.replace(**(covariates if model.switching else {}) | changes), minutes


def analyse_herd(run: HerdRun, seed: int, changes: Mapping[str, Any]) -> Judgement:
    """Fit the fixes. A fit that runs out of time is marked, and counts as no success."""
    from herdsim.inference.fitting import fit  # The explorer's server never loads numba.

    scenario, tracks, truth = run.scenario, run.tracks, run.truth
    model, minutes = fit_settings(scenario, changes)
    shift = scenario.start_hour  # A fit counts hours from a midnight.
    seen = read_tracks(tracks.assign(time=tracks["time"] + shift), options=AS_SIMULATED)
    found = fit(seen, model, seed=seed, max_minutes=minutes, workers=1)

    true = _steady_values(run, list(found.draws))
    summary = found.summary[["parameter", "q50", "q2.5", "q97.5"]].itertuples(index=False)
    estimates = [
        _judge(name, true[name], median, low, high, found.priors[name].family == "lognormal")
        for name, median, low, high in summary
        if name in true
    ]
    if not found.converged:
        estimates = [each._replace(converged=False, success=each.success * 0) for each in estimates]

    labels = truth.assign(hours=truth["time"] + shift).astype({"id": found.states["id"].dtype})
    states = pd.merge_asof(found.states, labels, on="hours", by="id", direction="nearest")
    apart, called = states["state"] == INDEPENDENT, states["p_independent"] > 0.5
    measures = {"state_accuracy": (apart == called).mean(), "strays_found": called[apart].mean()}
    trusted = {name: float(v) if found.converged else math.nan for name, v in measures.items()}
    return {"converged": int(found.converged)} | trusted, estimates


def _steady_values(run: HerdRun, fitted: list[str]) -> dict[str, float]:
    """The truth of each fitted parameter that had the same one for all of a run."""
    stages = [run.scenario.at_start()]
    for hour, key, value in run.log:
        if key not in Change.model_fields:
            changed = stages[-1].replace(**{key: value})
            stages = [*stages, changed] if hour else [changed]
    first, *later = (_true_values(stage, fitted) for stage in stages)
    return {
        name: true for name, true in first.items() if all(each.get(name) == true for each in later)
    }


def _true_values(scenario: HerdScenario, fitted: list[str]) -> dict[str, float]:
    """The truth of each fitted parameter that has just one."""
    true = {name: getattr(scenario, name, scenario.effects.get(name, 0.0)) for name in fitted}
    for switch, names in _IDLE_WITHOUT.items():
        for name in () if getattr(scenario, switch) else names:
            true.pop(name, None)
    for animal in scenario.animals.values():
        for name in animal.model_dump(exclude_none=True):
            true.pop(name, None)
    for name in without_one_value(dict(scenario)):
        true.pop(name, None)
    for effect, size in scenario.effects.items():
        if size and effect not in fitted:  # The fit sees only some average of this rate.
            true.pop(effect.partition("_")[0], None)
    return true


def _judge(
    name: str, true: float, estimate: float, low: float, high: float, positive: bool
) -> Estimate:
    judged = Estimate(name, true, estimate, low, high, covered=float(low <= true <= high))
    if positive and true:
        pinned = true / FACTOR <= low and high <= true * FACTOR
        return judged._replace(relative_error=estimate / true - 1, success=float(pinned))
    if positive or name.startswith("home"):
        return judged
    return judged._replace(success=float((low > 0 and true >= 0) or (high < 0 and true <= 0)))
