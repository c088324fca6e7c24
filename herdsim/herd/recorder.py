"""What a run leaves behind: fixes and truth, gathered as it goes and handed over as tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from herdsim.core.simulated import mark_simulated
from herdsim.herd.scenario import HerdScenario

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class HerdRun:
    """The tables of a simulated herd, or of one stretch of it. Rows are in order of time.

    Attributes:
        scenario: The settings.
        tracks: id, time, x, y: the fixes.
        truth: id, time, x, y, state: every animal at each multiple of `fix_interval`, and the
            animal and the leader at each fix. The leader has no state.
        switches: id, time, state: each follower's first state, then each state that it entered.
        rest: time, state: the same for the herd, "travelling" or "resting".
    """

    scenario: HerdScenario
    tracks: pd.DataFrame
    truth: pd.DataFrame
    switches: pd.DataFrame
    rest: pd.DataFrame

    def histories(self) -> dict[str, pd.DataFrame]:
        """The tables that grow with time, by the stem of their file. Rest only if it can occur."""
        tables = {"tracks": self.tracks, "truth": self.truth, "switches": self.switches}
        return tables | ({"rest": self.rest} if self.scenario.rest_start else {})

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that `herdsim simulate` writes, by the stem of its file."""
        return self.histories() | covariate_tables(self.scenario)


def covariate_tables(scenario: HerdScenario) -> dict[str, pd.DataFrame]:
    """`animals` (id, ...) and `covariates` (time, ...), each if the scenario has any."""
    tables = {}
    if scenario.animal_covariates:
        tables["animals"] = pd.DataFrame({"id": scenario.follower_ids} | scenario.animal_covariates)
    if steps := scenario.time_covariates:
        times = sorted({time for step in steps.values() for time in step.times})
        values = {name: [step.at(time) for time in times] for name, step in steps.items()}
        tables["covariates"] = pd.DataFrame({"time": times} | values)
    return tables


class Recorder:
    """Rows not yet handed over. Each list holds its rows end to end, the cheapest way to add one.

    Attributes:
        tracks: id, time, position, id, time, position, ...
        truth: id, time, position, state, ...
        switches: id, time, state, ...
        rest: time, state, ...
        truth_may_repeat: Set when an animal's truth may have been recorded twice at one time.
    """

    def __init__(self) -> None:
        self.tracks: list[Any] = []
        self.truth: list[Any] = []
        self.switches: list[Any] = []
        self.rest: list[Any] = []
        self.truth_may_repeat = False

    def drain(self, scenario: HerdScenario) -> HerdRun:
        """Hand over the rows as tables, and forget them."""
        tables = self.drain_columns()
        run = HerdRun(scenario, **{stem: pd.DataFrame(tables[stem]) for stem in tables})
        mark_simulated(run.tracks)
        return run

    def drain_columns(self) -> dict[str, Columns]:
        """`drain` as plain arrays. For a small run, DataFrames cost more than the simulation."""
        truth = _drain(self.truth, "id", "time", "position", "state")
        if self.truth_may_repeat:
            first = ~pd.DataFrame({name: truth[name] for name in ("id", "time")}).duplicated()
            truth = {name: column[first.to_numpy()] for name, column in truth.items()}
            self.truth_may_repeat = False
        return {
            "tracks": _drain(self.tracks, "id", "time", "position"),
            "truth": truth,
            "switches": _drain(self.switches, "id", "time", "state"),
            "rest": _drain(self.rest, "time", "state"),
        }


def _drain(cells: list[Any], *names: str) -> Columns:
    columns: Columns = {}
    for index, name in enumerate(names):
        values = cells[index :: len(names)]
        if name == "position":
            positions = np.fromiter(values, complex, len(values))
            columns["x"], columns["y"] = positions.real, positions.imag
        else:
            columns[name] = np.fromiter(values, float if name == "time" else object, len(values))
    cells.clear()
    return columns
