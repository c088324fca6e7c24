"""For the explorer: fit a herd as if it were field data, and set the answer beside the truth."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from herdsim.data.options import AS_SIMULATED
from herdsim.data.tracks import read_tracks
from herdsim.dynamics.rates import DAY_COVARIATES
from herdsim.errors import InputError
from herdsim.fitting.truth import read_truth
from herdsim.herd import HerdRun, HerdScenario
from herdsim.herd.keys import LEADER_ID
from herdsim.herd.sliders import HERD_SLIDERS
from herdsim.inference.model import Model
from herdsim.viz.svg import draw

if TYPE_CHECKING:
    from herdsim.inference.result import Fit

# So that a class does not wait long, a fit takes the latest fixes of the first few animals.
ANIMALS, FIXES, LEAST_FIXES = 6, 50, 10
MINUTES = 2
_LEAVE_THE_TRUTH = {"fix_interval", "miss_chance", "duration", "add", "remove"}
_LABELS = {slider.key: slider.label for slider in HERD_SLIDERS}


def explain_fit(
    report: Callable[[str], object], run: HerdRun, since: float, seed: int, unit: str
) -> str:
    """Fit the `usable_part` of a run, and return the HTML of the answer."""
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


def usable_part(run: HerdRun, settings: HerdScenario) -> tuple[HerdRun, float]:
    """A herd's latest fixes since its truth last changed, with that truth, and that hour.

    Raises:
        InputError: If there are too few, or the herd is not one that a fit knows.
    """
    if not settings.plain:
        raise InputError(
            "A fit knows only a herd with one wandering leader, in which no animal looks at "
            "another. Choose such a scenario, or download this run and analyse it yourself."
        )
    since = max((one.hour for one in run.log if one.key not in _LEAVE_THE_TRUTH), default=0.0)
    fixes = run.tracks[run.tracks["time"] >= since]
    ids = fixes["id"].drop_duplicates().head(ANIMALS)
    fixes = fixes[fixes["id"].isin(ids)].groupby("id").tail(FIXES)
    most = max(fixes["id"][fixes["id"] != LEADER_ID].value_counts(), default=0)
    if most < LEAST_FIXES:
        when = " since the herd last changed" if since else ""
        raise InputError(
            f"A fit needs {LEAST_FIXES} fixes from a collar, and there are {most}{when}. Let the "
            f"herd run on: {FIXES} fixes take about {FIXES * settings.fix_interval:g} hours."
        )
    truth = run.truth[run.truth["id"].isin([*ids, LEADER_ID])]
    truth = truth[truth["time"] >= fixes["time"].min()]
    switches = run.switches[run.switches["id"].isin(ids)]
    return run.part(settings, tracks=fixes, truth=truth, switches=switches), since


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
        notes.append(f"The herd changed at hour {since:.1f}, so earlier fixes were left out.")
    if scenario.animals or any(not key.endswith(DAY_COVARIATES) for key in scenario.effects):
        notes.append(
            "This herd has covariates or animals with values of their own, which the fit was not "
            "told of. It estimates averages, and they need not match the sliders."
        )
    data = {"fixes": len(fixes), "animals": fixes["id"].nunique()}
    return draw(
        "fitting/explanation.html",
        "herd",
        data=data | {"start": fixes["hours"].min(), "end": fixes["hours"].max()},
        converged=found.converged,
        rows=rows,
        states=scores if found.model.switching else None,
        leader={"error": error(found.leader), "centroid": error(centroid), "unit": unit},
        notes=notes,
    )
