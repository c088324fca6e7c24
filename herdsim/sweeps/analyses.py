"""A simulated run, analysed as if it were field data and judged against its truth."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from herdsim.colony import ColonyRun
from herdsim.colony.measures import score_events
from herdsim.data.options import AS_SIMULATED
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError
from herdsim.herd import HerdScenario
from herdsim.herd.follower import INDEPENDENT
from herdsim.herd.scenario import LEADER_ID
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.nullmodels.comparison import compare_models
from herdsim.nullmodels.events import activity_shares, first_arrivals, infer_events
from herdsim.nullmodels.models import PAPER_MODELS

FACTOR = 2.0  # A positive parameter is pinned down if its interval is within this factor of it.
_MAX_MINUTES = 10.0
_FEWEST_DRAWS = 100  # The verdict does not use the rewired networks.
# Where one of these is 0, the others have no part in making the data.
_IDLE_WITHOUT = {
    "beta": ("home_x", "home_y"),
    "lambda12": ("lambda21", "sigma_bm"),
    "rest_start": ("rest_end", "rest_pace"),
}


class Estimate(NamedTuple):
    """One quantity in one run. NaN marks what does not apply to it.

    Attributes:
        covered: 1 if the 95% interval, or the 95% set of rules, holds the truth, else 0.
        success: 1 if the study would have found what it looked for, else 0. Its mean is the power.
    """

    parameter: str
    true: float = math.nan
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    relative_error: float = math.nan
    covered: float = math.nan
    success: float = math.nan
    converged: bool = True


Analysis = tuple[dict[str, Any], list[Estimate]]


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
    model = Model(
        switching=any(own.lambda12 for own in scenario.follower_parameters()),
        leader="ou" if scenario.beta else "brownian",
        leader_id=LEADER_ID if scenario.leader_collared or scenario.leader_fix_times else None,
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


def analyse_herd(
    scenario: HerdScenario,
    tracks: pd.DataFrame,
    truth: pd.DataFrame,
    seed: int,
    changes: Mapping[str, Any],
) -> Analysis:
    """Fit the fixes. A fit that runs out of time is marked, and counts as no success."""
    model, minutes = fit_settings(scenario, changes)
    shift = scenario.start_hour  # A fit counts hours from a midnight.
    seen = read_tracks(tracks.assign(time=tracks["time"] + shift), options=AS_SIMULATED)
    found = fit(seen, model, seed=seed, max_minutes=minutes, workers=1)

    true = _true_values(scenario, list(found.draws))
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


def analyse_colony(run: ColonyRun, seed: int) -> Analysis:
    """Infer events from the readings, and ask the null models for the rule."""
    rule, true_events = run.scenario.rule, len(run.true_events)
    events, verdict, probability = run.true_events[:0], "no events", pd.Series(dtype=float)
    share_led = math.nan
    if len(run.readings):
        events = infer_events(run.readings, run.boxes)
        first_visits = len(run.readings.drop_duplicates(["id", "box"]))
        share_led = len(events.drop_duplicates(["Follower_ID", "ID"])) / first_visits
    if len(events):
        activity, arrivals = activity_shares(run.readings), first_arrivals(run.readings, run.boxes)
        found = compare_models(events, activity, arrivals, seed=seed, draws=_FEWEST_DRAWS)
        verdict = found.verdict.model or found.verdict.outcome
        probability = found.models.set_index("model")["probability"]

    true_share = float((run.knowledge["source"] == "led").mean())
    estimates = [
        Estimate(name, true, estimate, relative_error=estimate / true - 1 if true else math.nan)
        for name, true, estimate in [
            ("events", true_events, len(events)),
            ("share_led", true_share, share_led),
        ]
    ]
    models = [model.name for model in PAPER_MODELS]
    if rule in models:  # The smallest set with 95% holds the rule if the likelier ones have less.
        likelier = probability[probability > probability.get(rule, 0)].sum()
        covered = float(likelier < 0.95) if len(probability) else math.nan
        estimates.append(Estimate("rule", covered=covered, success=float(verdict == rule)))
    measures = {"events": len(events), **score_events(events, run), "verdict": verdict}
    return measures | {"wrong_rule": int(verdict in models and verdict != rule)}, estimates


def _true_values(scenario: HerdScenario, fitted: list[str]) -> dict[str, float]:
    """The truth of each fitted parameter that has just one."""
    true = {name: getattr(scenario, name, scenario.effects.get(name, 0.0)) for name in fitted}
    for switch, names in _IDLE_WITHOUT.items():
        for name in () if getattr(scenario, switch) else names:
            true.pop(name, None)
    for animal in scenario.animals.values():
        for name in animal.model_dump(exclude_none=True):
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
