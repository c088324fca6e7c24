"""Analyse a run as if it were field data, and set the answer beside the truth."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from herdsim.colony import ColonyRun
from herdsim.colony.records import stamps
from herdsim.data.options import AS_SIMULATED
from herdsim.data.tracks import read_tracks
from herdsim.dynamics.rates import DAY_COVARIATES
from herdsim.errors import InputError
from herdsim.explorer.drawing import draw
from herdsim.explorer.sliders import HERD_SLIDERS
from herdsim.fitting.truth import read_truth
from herdsim.herd import HerdRun, HerdScenario
from herdsim.herd.scenario import LEADER_ID
from herdsim.inference.model import Model

if TYPE_CHECKING:
    from herdsim.inference.result import Fit

# So that a class does not wait long, a fit takes the latest fixes of the first few animals.
ANIMALS, FIXES, LEAST_FIXES = 6, 50, 10
MINUTES = 2
LEAST_EVENTS = 5
_DRAWS = 100  # Of rewired networks, whose scores the explorer does not show.
_LABELS = {slider.key: slider.label for slider in HERD_SLIDERS}


def analyse(
    report: Callable[[str], object], run: HerdRun | ColonyRun, since: float, seed: int, unit: str
) -> str:
    """Fit a herd or test a colony's rule, and return the HTML of the answer.

    Args:
        report: Is given HTML that says how the work is getting on.
        run: The `usable_part` of the tables, and the scenario that now holds.
        since: The hour from which it has held. Only later data are used, so there is one truth.
        seed: Of the analysis.
        unit: The name of the unit of length.

    Raises:
        InputError: If there are too few data.
    """
    if isinstance(run, ColonyRun):
        return _test_rule(run, since, seed)
    from herdsim.inference.fitting import Progress, fit  # The server itself never loads numba.

    def progress(now: Progress) -> None:
        message = f"The fit stops when its chains agree, or after {MINUTES} minutes."
        report(
            draw(
                "explorer/analysis.html", "working", stage=now.stage, done=now.done, message=message
            )
        )

    tracks = read_tracks(run.tracks, options=AS_SIMULATED)
    model = _true_form(run.scenario, run.tracks)
    found = fit(tracks, model, seed=seed, max_minutes=MINUTES, progress=progress)
    return _beside_truth(found, run, since, unit)


def usable_part(run: HerdRun | ColonyRun, since: float) -> HerdRun | ColonyRun:
    """A herd's latest fixes from the hour `since` on, with their truth; or all of a colony's run.

    Raises:
        InputError: If there are too few.
    """
    if isinstance(run, ColonyRun):
        if run.readings.empty:
            raise InputError("No bat has been read at a box yet. Let the colony run on.")
        return run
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
    truth = run.truth[run.truth["id"].isin([*ids, LEADER_ID])]
    truth = truth[truth["time"] >= fixes["time"].min()]
    return replace(
        run, tracks=fixes, truth=truth, switches=run.switches[run.switches["id"].isin(ids)]
    )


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


def _beside_truth(found: "Fit", run: HerdRun, since: float, unit: str) -> str:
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

    truth = read_truth(run, found.tracks)
    states = found.states.merge(truth.states, on=["id", "hours"])
    strayed = states["independent"] == 1
    scores = {
        "right": ((states["p_independent"] > 0.5) == strayed).mean(),
        "guess": max(strayed.mean(), 1 - strayed.mean()),
    }
    leader = truth.leader

    def error(path: pd.DataFrame) -> float:
        x, y = (path[c] - np.interp(path["hours"], leader["hours"], leader[c]) for c in "xy")
        return float(np.sqrt(np.mean(x**2 + y**2)))

    centroid = fixes.groupby("hours", as_index=False)[["x", "y"]].mean()
    notes = ["By chance, about one interval in twenty should miss the truth."]
    if since:
        notes.append(f"A slider moved at hour {since:.1f}, so earlier fixes were left out.")
    if scenario.animals or any(not key.endswith(DAY_COVARIATES) for key in scenario.effects):
        notes.append(
            "This herd has covariates or animals with values of their own, which the fit was not "
            "told of. It estimates averages, and they need not match the sliders."
        )
    data = {"fixes": len(fixes), "animals": fixes["id"].nunique()}
    return draw(
        "explorer/analysis.html",
        "herd",
        data=data | {"start": fixes["hours"].min(), "end": fixes["hours"].max()},
        converged=found.converged,
        rows=rows,
        states=scores if found.model.switching else None,
        leader={"error": error(found.leader), "centroid": error(centroid), "unit": unit},
        notes=notes,
    )


def _test_rule(run: ColonyRun, since: float, seed: int) -> str:
    from herdsim.nullmodels.compare import compare_nulls
    from herdsim.nullmodels.find import find_events

    found = find_events(run.readings, boxes=run.boxes)
    start = stamps([since], run.scenario.start)[0]
    events, true = (table[table["Leader_TS"] >= start] for table in (found.events, run.true_events))
    if len(events) < LEAST_EVENTS:
        raise InputError(
            f"The readings show fewer than {LEAST_EVENTS} leading events"
            f"{' since the rule changed' if since else ''}. Run on, or raise the rate of meeting."
        )
    nulls = compare_nulls(
        events, activity=found.activity, arrivals=found.arrivals, draws=_DRAWS, seed=seed
    )
    right = events.merge(true, on=["Leader_ID", "Follower_ID", "ID"])
    counts = {"readings": run.readings, "found": events, "right": right, "true": true}
    note = f"The rule changed on night {since // 24 + 1:.0f}, so earlier events were left out."
    return draw(
        "explorer/analysis.html",
        "colony",
        data={name: len(table) for name, table in counts.items()},
        models=nulls.models.to_dict("records"),
        rule=run.scenario.rule,
        verdict=nulls.verdicts["text"].iloc[0],
        notes=[note] if since else [],
    )
