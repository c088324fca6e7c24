"""A fit as a scenario, for synthetic data like the user's own."""

import math
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from herdsim.core.settings import with_changes
from herdsim.fitting.folder import read_fit
from herdsim.herd.keys import LEADER_ID
from herdsim.herd.model import simulate_herd
from herdsim.herd.scenario import MAX_FOLLOWERS, HerdScenario
from herdsim.inference.problem import prepare
from herdsim.inference.result import QUICK, Fit

# Changing any of these asks for another study, to which the fitted timetable cannot apply.
_DESIGN = {
    *("followers", "ids", "duration", "fix_interval", "fix_jitter"),
    *("synchronised", "collared", "leader_collared"),
}


class FittedHerd:
    """The herds that a fit believes in. Time is in hours from the study's first fix.

    Attributes:
        names: Each fitted animal's id in the simulations, where only the leader is "leader".
        interval: The usual time between an animal's fixes.
        floor: The location error that the coordinates' resolution adds.
        notes: What the user should be told.
    """

    model = "herd"

    def __init__(self, fit: Fit) -> None:
        model, table = fit.model, fit.tracks.table
        problem = prepare(fit.tracks, model)
        self._draws = {name: draws.ravel() for name, draws in fit.draws.items()}
        self.floor, self.interval = problem.study.floor, problem.study.interval
        spare = LEADER_ID.ljust(max(map(len, fit.tracks.ids)) + 1, "_")
        self.names = {name: spare if name == LEADER_ID else name for name in problem.ids}
        self.notes = [] if fit.converged else ["The fit has not converged: its draws may mislead."]
        self.notes += ["This is a quick fit: its draws are approximate."] * (fit.method == QUICK)

        start, leader = table["hours"].iloc[0], fit.leader.iloc[0]
        table = table.assign(hours=table["hours"] - start)
        self._covariates = {
            name: [values[each] for each in problem.ids]
            for name, values in model.animal_covariates.items()
        }
        self._herd: dict[str, Any] = {
            "followers": len(problem.ids),
            "duration": table["hours"].iloc[-1],
            "fix_interval": self.interval,
            "leader_x": leader["x"],
            "leader_y": leader["y"],
            "leader_sd": leader["sd"],
            "home_x": leader["x"],
            "home_y": leader["y"],
            "lambda12": 0.0,
            "location_error": model.location_error,
            "start_hour": fit.tracks.clock.hour_of_day(start)[0],
            "leader_collared": model.leader_id is not None,
            "time_covariates": {
                name: {"times": [time - start for time in step.times], "values": step.values}
                for name, step in model.time_covariates.items()
            },
        }

        self._study: dict[str, Any] = {"ids": [*self.names.values()], "start": "first_fix"}
        # The truth is recorded at every interval, which long gaps must not make a vast job.
        self._study["fix_interval"] = max(self.interval, self._herd["duration"] / len(table))
        animals = self._study["animals"] = {}
        for name, own in table.groupby("id"):
            times, first = own["hours"].tolist(), own.iloc[0]
            if name == model.leader_id:
                self.names[name] = LEADER_ID
                self._study["leader_fix_times"] = times
            elif times[0] <= self.interval:
                animals[self.names[name]] = {"fix_times": times, "x": first["x"], "y": first["y"]}
            else:  # The simulated herd will be elsewhere by then, so this animal travels with it.
                animals[self.names[name]] = {"fix_times": times}
                self._study["start"] = "together"
        names = table["id"].map(self.names).to_numpy(object)
        self._rows = np.argsort(np.argsort(names, kind="stable"))

    def draw(
        self,
        seed: int,
        changes: Mapping[str, Any] | None = None,
        kind: type[HerdScenario] = HerdScenario,
    ) -> HerdScenario:
        """A scenario with one draw from the posterior, and the study's animals and fix times.

        Args:
            seed: Chooses the draw.
            changes: Keys to override. Changing the number of animals, the duration or the collars'
                schedule replaces the study's timetable by a regular one.
            kind: The class of the scenario.
        """
        changes = changes or {}
        index = np.random.default_rng([seed, 1]).integers(len(self._draws["alpha"]))
        drawn = {name: float(draws[index]) for name, draws in self._draws.items()}
        effects = {
            name: drawn.pop(name) for name in [*drawn] if name not in HerdScenario.model_fields
        }
        values: dict[str, Any] = self._herd | drawn | {"effects": effects}
        values["location_error"] = math.hypot(values["location_error"], self.floor)
        if not _DESIGN & changes.keys():
            values |= self._study
        asked = changes.get("followers")  # The scenario refuses any other kind of value.
        size = asked if type(asked) is int and 0 < asked <= MAX_FOLLOWERS else values["followers"]
        values["animal_covariates"] = {
            name: list(islice(cycle(column), size)) for name, column in self._covariates.items()
        }
        return kind(**with_changes(values, changes))

    def replicate(self, seed: int) -> np.ndarray:
        """The positions in one simulated study, as x + iy, in the order of the real fixes."""
        scenario = self.draw(seed)
        # No truth is wanted between the fixes, of which a long gap would hold a great deal.
        sparse = scenario.model_copy(update={"fix_interval": scenario.duration})
        tracks = simulate_herd(sparse, seed=seed).tracks
        places = tracks["x"].to_numpy() + 1j * tracks["y"].to_numpy()
        return places[np.argsort(tracks["id"].to_numpy(object), kind="stable")][self._rows]


def open_fitted(folder: Path) -> FittedHerd:
    """The herds that the fit in a folder believes in."""
    return FittedHerd(read_fit(folder))
