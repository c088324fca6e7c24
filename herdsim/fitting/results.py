"""A fit as its user sees it: tables with the input's own times, checks, a report and a folder."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from herdsim.core.output import OutputFolder, read_run
from herdsim.core.spreadsheet import write_csv
from herdsim.data.account import Account
from herdsim.data.habitat import Habitat
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.fitting.checks import Checks, check_fit
from herdsim.fitting.folder import fit_files, read_fit, status
from herdsim.fitting.meanings import derived_table, too_fast
from herdsim.fitting.report import fit_report
from herdsim.fitting.truth import Truth
from herdsim.inference.model import Model, Prior
from herdsim.inference.result import EXACT, Fit

_ESTIMATES = ("summary", "derived", "states", "leader", "rest", "strays", "checks", "habitat")
FILES = (
    *(f"{name}.csv" for name in (*_ESTIMATES, "tracks", "dropped")),
    *(f"{name}.geojson" for name in ("tracks", "states", "leader")),
    *("posterior.nc", "fit.json", "report.html", "run.json"),
)


@dataclass(frozen=True, eq=False)
class FitResults:
    """A fitted herd: what `fit_herd` and `load_fit` return, and `compare_fits` and `animate` take.

    Each table is written as the CSV file of its name. `time` is as the input had it. Here it comes
    with `hours`, on which a table joins `tracks.table`. In a quick fit, and until an exact one has
    converged, each table has a column `status` that says so.

    Attributes:
        fit: The sampler's own output, from which all this is worked out.
    """

    fit: Fit
    _reading_notes: list[str] = field(default_factory=list)
    _truth: Truth | None = field(default=None, repr=False)
    _habitat: Habitat | None = field(default=None, repr=False)

    @property
    def notes(self) -> list[str]:
        """What the user should be told."""
        return [*self._reading_notes, *self.fit.notes]

    @property
    def draws(self) -> dict[str, np.ndarray]:
        """Each parameter's draws, as (chains, draws)."""
        return self.fit.draws

    @property
    def tracks(self) -> Tracks:
        """The data, as they were fitted."""
        return self.fit.tracks

    @property
    def model(self) -> Model:
        """The variant of the model that was fitted. Its `rest` is True or False."""
        return self.fit.model

    @property
    def priors(self) -> dict[str, Prior]:
        """The prior of each parameter."""
        return self.fit.priors

    @property
    def method(self) -> str:
        """Which gave the results: "exact", or "quick" for an approximation."""
        return self.fit.method

    @property
    def seed(self) -> int:
        """The seed of the chains."""
        return self.fit.seed

    @property
    def iterations(self) -> int:
        """How many each chain made, warm-up included."""
        return self.fit.iterations

    @property
    def converged(self) -> bool:
        """Whether the estimates can be used."""
        return self.fit.converged

    @property
    def summary(self) -> pd.DataFrame:
        """`parameter,mean,sd,q2.5,q50,q97.5,ess_bulk,r_hat,unit`."""
        return self._shown(self.fit.summary)

    @property
    def derived(self) -> pd.DataFrame:
        """Plainer quantities, such as the share of time following."""
        return self._shown(derived_table(self.fit))

    @property
    def states(self) -> pd.DataFrame:
        """`id,time,p_independent,x,y`, a row for each fix of a follower."""
        return self._shown(self.fit.states.merge(self.fit.tracks.table, on=["id", "hours"]))

    @property
    def leader(self) -> pd.DataFrame:
        """`time,x,y,sd`, a row for each time with a fix."""
        return self._shown(self.fit.leader)

    @property
    def rest(self) -> pd.DataFrame | None:
        """`time,p_rest`, if the model has rest."""
        return None if self.fit.rest is None else self._shown(self.fit.rest)

    @property
    def strays(self) -> pd.DataFrame:
        """Each follower's share of time independent: `id,mean,q2.5,q50,q97.5`."""
        return self._shown(self.fit.strays)

    @property
    def habitat(self) -> pd.DataFrame | None:
        """The states by class of habitat, if a map was given."""
        return self._habitat and self._shown(self._habitat.tabulate(self.fit.states))

    @property
    def checks(self) -> pd.DataFrame:
        """`check,measure,real,expected,low,high,p,passed`."""
        return self._shown(self._checks.table)

    @property
    def warnings(self) -> list[str]:
        """Each failed check in plain words, with the option that is likely to mend it."""
        return [" ".join([*each.problems, each.remedy]) for each in self._checks.failures]

    @property
    def cautions(self) -> list[str]:
        """What the fit says happens faster than these fixes can show."""
        return too_fast(self.fit)

    def report(self) -> str:
        """The self-contained HTML page."""
        return fit_report(self.fit, self._checks, self._reading_notes, self._truth, self._habitat)

    def write(
        self,
        folder: OutputFolder,
        settings: dict[str, Any],
        accounts: list[Account],
        *,
        same_fit: bool,
    ) -> None:
        """Write every file under a hidden name, then give them their names, and run.json last.

        Args:
            folder: Where to write.
            settings: For run.json.
            accounts: What was read, likewise.
            same_fit: Whether the folder holds this very fit already, so that it stays valid.
        """
        fit, tracks = self.fit, self.fit.tracks
        tables = {name: table for name in _ESTIMATES if (table := getattr(self, name)) is not None}
        tables = {name: own.drop(columns="hours", errors="ignore") for name, own in tables.items()}
        tables |= {"tracks": tracks.to_frame(), "dropped": tracks.dropped}
        contents = fit_files(fit) | {"report.html": self.report().encode()}
        if tracks.geographic:
            for name, line_by in [("tracks", "id"), ("states", None), ("leader", None)]:
                shapes = tracks.geojson(tables[name], line_by)
                contents[f"{name}.geojson"] = json.dumps(shapes).encode()
        with ExitStack() as unnamed:
            for name, table in tables.items():
                write_csv(table, unnamed.enter_context(folder.file(f"{name}.csv")))
            for name, content in contents.items():
                unnamed.enter_context(folder.file(name)).write_bytes(content)
            for name in () if same_fit else reversed(FILES):
                folder.remove(name)
        folder.write_run(
            seed=fit.seed,
            settings=settings,
            read=accounts,
            method=fit.method,
            status=status(fit),
            converged=fit.converged,
            iterations=fit.iterations,
            rest=fit.model.rest,
            priors=fit.priors,
            length_unit=tracks.unit,
            crs=tracks.plane.crs if tracks.plane else None,
            failed_checks=self.warnings,
            cautions=self.cautions,
            notes=self.notes,
        )

    @cached_property
    def _checks(self) -> Checks:
        return check_fit(self.fit)

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        hours = table.get("hours")
        tracks, table = self.fit.tracks, table.rename(columns={"hours": "time"})
        if "time" in table:
            table["time"] = tracks.clock.time(table["time"])
        if "x" in table and tracks.geographic:
            table["lon"], table["lat"] = np.round(tracks.lonlat(table["x"], table["y"]), 9)
        if "time" in table:
            table["hours"] = hours
        final = self.converged and self.method == EXACT
        return table if final else table.assign(status=status(self.fit))


def load_fit(folder: str | Path) -> FitResults:
    """The fit that `herdsim fit` wrote into a folder. The original input is not needed.

    Raises:
        InputError: If the folder holds no finished fit, or its files are damaged.
    """
    fit = read_fit(folder)
    return FitResults(
        fit, [note for note in read_run(folder).get("notes", []) if note not in fit.notes]
    )


def posterior_of(given: FitResults | Fit | str | Path) -> Fit:
    """The sampler's output, from a fit, from its `fit`, or from its folder."""
    if isinstance(given, FitResults):
        return given.fit
    if not isinstance(given, Fit | str | Path):
        raise InputError(f"Expected a fit or its folder, and got a {type(given).__name__}.")
    return given if isinstance(given, Fit) else read_fit(given)
