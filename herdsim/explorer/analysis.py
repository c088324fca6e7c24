"""Analyse a run as if it were field data, and set the answer beside the truth."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from herdsim.colony import ColonyRun
from herdsim.colony.records import stamps
from herdsim.data.options import ReadOptions
from herdsim.data.tracks import read_tracks
from herdsim.dynamics.rates import DAY_COVARIATES
from herdsim.errors import InputError
from herdsim.explorer.drawing import draw
from herdsim.explorer.sliders import HERD_SLIDERS
from herdsim.herd import HerdRun, HerdScenario
from herdsim.herd.follower import INDEPENDENT
from herdsim.herd.scenario import LEADER_ID
from herdsim.inference.fitting import Progress, fit
from herdsim.inference.model import Model
from herdsim.inference.result import Fit
from herdsim.workflows.events import find_events
from herdsim.workflows.nulls import compare_nulls

# So that a class does not wait long, a fit takes the latest fixes of the first few animals.
ANIMALS, FIXES, LEAST_FIXES = 6, 50, 10
MINUTES = 2
LEAST_EVENTS = 5
_DRAWS = 100  # Of rewired networks, whose scores the explorer does not show.
_LABELS = {slider.key: slider.label for slider in HERD_SLIDERS}


def analyse(
    run: HerdRun | ColonyRun, since: float, seed: int, unit: str, report: Callable[[str], object]
) -> str:
    """Fit a herd or test a colony's rule, and return the HTML of the answer.

    Args:
        run: The tables, and the scenario that now holds.
        since: The hour from which it has held. Only later data are used, so there is one truth.
        seed: Of the analysis.
        unit: The name of the unit of length.
        report: Is given HTML that says how the work is getting on.

    Raises:
        InputError: If there are too few data.
    """
    if isinstance(run, ColonyRun):
        return _test_rule(run, since, seed)

    def progress(now: Progress) -> None:
        message = f"The fit stops when its chains agree, or after {MINUTES} minutes."
        report(draw("analysis.html", "working", stage=now.stage, done=now.done, message=message))

    fixes = latest_fixes(run, since)
    tracks = read_tracks(fixes, options=ReadOptions(coords="planar", time_unit="h"))
    model = _true_form(run.scenario, fixes)
    found = fit(tracks, model, seed=seed, max_minutes=MINUTES, progress=progress)
    return _beside_truth(found, run, since, unit)


def latest_fixes(run: HerdRun, since: float) -> pd.DataFrame:
    """The fixes that a fit is given.

    Raises:
        InputError: If there are too few.
    """
    fixes = run.tracks[run.tracks["time"] >= since]
    ids = fixes["id"].drop_duplicates().head(ANIMALS)
    fixes = fixes[fixes["id"].isin(ids)].groupby("id").tail(FIXES)
    most = max(fixes["id"][fixes["id"] != LEADER_ID].value_counts(), default=0)
    if most < LEAST_FIXES:
        when = " since the last change of a slider" if since else ""
        raise InputError(
            f"A fit needs {LEAST_FIXES} fixes from a collar, and there are {most}{when}. Let the "
            f"herd run on: {FIXES} fixes take about {FIXES * run.scenario.fix_interval:g} hours."
        )
    return fixes


def _true_form(scenario: HerdScenario, fixes: pd.DataFrame) -> Model:
    """The variant of the model that made the data. Its parameters are left to the fit."""
    switching = scenario.lambda12 > 0
    daily = any(size and key.endswith(DAY_COVARIATES) for key, size in scenario.effects.items())
    return Model(
        switching=switching,
        leader="ou" if scenario.beta else "brownian",
        leader_id=LEADER_ID if LEADER_ID in set(fixes["id"]) else None,
        location_error=scenario.location_error,
        rest=scenario.rest_start > 0,
        time_of_day=switching and daily,
    )


def _beside_truth(found: Fit, run: HerdRun, since: float, unit: str) -> str:
    scenario, fixes = run.scenario, found.tracks.table
    rows = []
    for key, row in found.summary.set_index("parameter").iterrows():
        if key in _LABELS:
            true, quantiles = getattr(scenario, key), row[["q2.5", "q50", "q97.5"]].to_numpy(float)
            places = np.log10(quantiles / true).clip(-1, 1).round(3).tolist() if true else None
            values = dict(zip(("low", "median", "high"), quantiles, strict=True))
            rows.append(
                {"key": key, "label": _LABELS[key], "truth": true, "places": places} | values
            )

    truth = run.truth.rename(columns={"time": "hours"})
    states = pd.merge_asof(
        found.states.astype({"id": object}),
        truth.astype({"id": object}),
        on="hours",
        by="id",
        direction="nearest",
    )
    strayed = states["state"] == INDEPENDENT
    scores = {
        "right": ((states["p_independent"] > 0.5) == strayed).mean(),
        "guess": max(strayed.mean(), 1 - strayed.mean()),
    }
    leader = truth[truth["id"] == LEADER_ID]

    def error(path: pd.DataFrame) -> float:
        x, y = (path[c] - np.interp(path["hours"], leader["hours"], leader[c]) for c in "xy")
        return float(np.sqrt(np.mean(x**2 + y**2)))

    centroid = fixes.groupby("hours", as_index=False)[["x", "y"]].mean()
    notes = ["By chance, about one interval in twenty should miss the truth."]
    if not found.converged:
        notes = [f"The fit did not converge in {MINUTES} minutes. Do not trust these figures."]
    if since:
        notes.append(f"A slider moved at hour {since:.1f}, so earlier fixes were left out.")
    if scenario.animals or any(not key.endswith(DAY_COVARIATES) for key in scenario.effects):
        notes.append(
            "This herd has covariates or animals with values of their own, which the fit was not "
            "told of. It estimates averages, and they need not match the sliders."
        )
    data = {"fixes": len(fixes), "animals": fixes["id"].nunique()}
    return draw(
        "analysis.html",
        "herd",
        data=data | {"start": fixes["hours"].min(), "end": fixes["hours"].max()},
        rows=rows,
        states=scores if found.model.switching else None,
        leader={"error": error(found.leader), "centroid": error(centroid), "unit": unit},
        notes=notes,
    )


def _test_rule(run: ColonyRun, since: float, seed: int) -> str:
    too_few = InputError(
        f"The readings show fewer than {LEAST_EVENTS} leading events"
        f"{' since the rule changed' if since else ''}. Run on, or raise the rate of meeting."
    )
    if run.readings.empty:
        raise too_few
    found = find_events(run.readings, boxes=run.boxes)
    start = stamps([since], run.scenario.start)[0]
    events, true = (table[table["Leader_TS"] >= start] for table in (found.events, run.true_events))
    if len(events) < LEAST_EVENTS:
        raise too_few
    nulls = compare_nulls(
        events, activity=found.activity, arrivals=found.arrivals, draws=_DRAWS, seed=seed
    )
    right = events.merge(true, on=["Leader_ID", "Follower_ID", "ID"])
    counts = {"readings": run.readings, "found": events, "right": right, "true": true}
    note = f"The rule changed on night {since // 24 + 1:.0f}, so earlier events were left out."
    return draw(
        "analysis.html",
        "colony",
        data={name: len(table) for name, table in counts.items()},
        models=nulls.models.to_dict("records"),
        rule=run.scenario.rule,
        verdict=nulls.verdicts["text"].iloc[0],
        notes=[note] if since else [],
    )
