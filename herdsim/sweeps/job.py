"""What a worker does with a batch. A job holds all that it needs, so it reads no file."""

import inspect
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import pandas as pd

from herdsim.colony import RULES, ColonyScenario, measure_colony, simulate_colony
from herdsim.core.ledger import sha256
from herdsim.data.movebank import MovebankRows, Place
from herdsim.data.raster import Raster
from herdsim.errors import InputError
from herdsim.herd import HerdScenario
from herdsim.herd.measures import MeasuredHerd
from herdsim.herd.recorder import covariate_tables
from herdsim.runs.scenarios import Scenario, Template, habitat_file
from herdsim.sweeps.parts import Parts
from herdsim.sweeps.plan import Batch, Run
from herdsim.sweeps.settings import SweepSettings

Row = dict[str, Any]


class Outcome(NamedTuple):
    """What came of a batch.

    Attributes:
        runs: For each run its number, `run`, and its measures or its `error`.
        estimates: For each run that was analysed, a row for each parameter.
        files: The `rows`, `bytes` and `sha256` of each file, by its name in the data set.
    """

    runs: list[Row]
    estimates: list[Row]
    files: dict[str, Row]


@dataclass(frozen=True, eq=False)
class Job:
    """What all the runs of a sweep share.

    Attributes:
        tables: Whether to write the runs' tables.
        movebank: Where on Earth to put the point `start`, if Movebank's layout is wanted.
        rasters: The GeoTIFFs that the scenarios name.
        rules: The user's own recruitment rules, from `pack_rules`.
    """

    template: Template
    settings: SweepSettings
    tables: bool
    movebank: Place | None
    start: complex
    rasters: dict[str, Raster]
    rules: dict[str, bytes]


def pack_rules(names: Iterable[str]) -> dict[str, bytes]:
    """The code of those rules that are the user's own, for workers that cannot import it.

    Raises:
        InputError: If a rule holds something that cannot leave this process.
    """
    packed = {}
    for name in sorted(names):
        module = inspect.getmodule(RULES[name])
        if module and module.__name__.startswith("herdsim."):
            continue
        if module:
            cloudpickle.register_pickle_by_value(module)
        try:
            packed[name] = cloudpickle.dumps(RULES[name])
        except Exception as error:
            raise InputError(
                f"The recruitment rule {name} cannot be sent to the workers: {error}. Let it use "
                "only plain data, and no open file, lock or connection."
            ) from error
        finally:
            if module:
                cloudpickle.unregister_pickle_by_value(module)
    return packed


def run_batch(job: Job, batch: Batch, folder: Path) -> Outcome:
    """Do the runs, and write their tables under an empty folder. One that fails leaves no rows."""
    _install(job.rules)
    parts = Parts(folder, alone=len(batch) == 1)
    runs: list[Row] = []
    estimates: list[Row] = []
    made: dict[int, Scenario] = {}
    for run in batch:
        try:
            if job.template.fitted or run.point not in made:
                made = {run.point: job.template.make(run.values, run.seed)}
            scenario = made[run.point]
            if isinstance(scenario, HerdScenario):
                measures, found = _run_herd(job, run, scenario, parts)
            else:
                measures, found = _run_colony(job, run, scenario, parts)
        except OSError:  # A full disk is no fault of the run, and stops the sweep.
            raise
        except Exception as error:
            parts.discard(run.number)
            measures, found = {"error": _describe(error)}, []
        runs.append({"run": run.number} | measures)
        estimates += [{"run": run.number} | each._asdict() for each in found]
    files = {name: {"rows": rows} | _size(folder / name) for name, rows in parts.close().items()}
    return Outcome(runs, estimates, files)


def _run_herd(job: Job, run: Run, scenario: HerdScenario, parts: Parts) -> tuple[Row, list]:
    model = MeasuredHerd(
        scenario, rng=run.seed, raster=job.rasters.get(habitat_file(scenario) or "")
    )
    layout = None
    if place := job.movebank:
        study = f"herdsim simulation with seed {run.seed}"
        layout = MovebankRows(place.plane(job.start), place.origin(scenario.start_hour), study)
    tracks, truth = [], []
    for tables in model.stretches():
        if not scenario.rest_start:
            del tables["rest"]
        if job.tables:
            parts.add(run.number, tables, layout)
        if job.settings.analyse:
            tracks.append(pd.DataFrame(tables["tracks"]))
            truth.append(pd.DataFrame(tables["truth"]))
    if job.tables:
        parts.add(run.number, covariate_tables(scenario))
    if not job.settings.analyse:
        return model.measures(), []
    from herdsim.sweeps.analyses import analyse_herd  # Other sweeps need not load the sampler.

    seen = pd.concat(tracks, ignore_index=True), pd.concat(truth, ignore_index=True)
    measures, estimates = analyse_herd(scenario, *seen, run.seed, job.settings.fit)
    return model.measures() | measures, estimates


def _run_colony(job: Job, run: Run, scenario: ColonyScenario, parts: Parts) -> tuple[Row, list]:
    season = simulate_colony(scenario, seed=run.seed)
    if job.tables:
        parts.add(run.number, season.tables())
    if not job.settings.analyse:
        return measure_colony(season), []
    from herdsim.sweeps.analyses import analyse_colony

    measures, estimates = analyse_colony(season, run.seed)
    return measure_colony(season) | measures, estimates


def _install(rules: dict[str, bytes]) -> None:
    for name, code in rules.items():
        try:
            RULES[name] = cloudpickle.loads(code)
        except Exception as error:
            raise InputError(
                f"A worker cannot load the recruitment rule {name}: {error}. Install what the rule "
                "imports on every worker."
            ) from error


def _describe(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} (in {frame.name}, line {frame.lineno})"


def _size(path: Path) -> Row:
    return {"sha256": sha256(path), "bytes": path.stat().st_size}
