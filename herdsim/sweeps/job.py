"""What a worker does with a batch. A job holds all that it needs, so it reads no file."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from herdsim.core.analysis import Estimate
from herdsim.core.ledger import sha256
from herdsim.core.scenario import Scenario
from herdsim.data.movebank import Place
from herdsim.errors import InputError, describe_error, users_line
from herdsim.runs.catalogue import resolve
from herdsim.runs.movebank import movebank_rows
from herdsim.runs.own_code import is_built_in, pack, unpack
from herdsim.runs.scenarios import Template
from herdsim.sweeps.parts import Parts
from herdsim.sweeps.plan import Batch, Run
from herdsim.sweeps.settings import SweepSettings

Row = dict[str, Any]
Packed = tuple[tuple[str, bytes], ...]  # Each part of a job, under its name for messages

_COLUMNS_OF_A_RUN = {"run", "point", "replicate", "seed", "error"}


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
        files: The contents of the files that the scenarios name.
    """

    template: Template
    settings: SweepSettings
    tables: bool
    movebank: Place | None
    start: complex
    files: dict[str, Any]

    def packed(self, registrations: dict[str, Callable[[], object]]) -> Packed:
        """The job and what must be called before it, with any of the user's code that they need."""
        parts = sorted(registrations.items())
        parts.append((f"model {self.template.model.__name__}", self))  # type: ignore[arg-type]
        return tuple((name, pack(name, part)) for name, part in parts)


def run_batch(packed: Packed, batch: Batch, folder: Path) -> Outcome:
    """Do the runs, and write their tables under an empty folder. One that fails leaves no rows."""
    *registrations, job = _unpacked(packed)
    for register in registrations:
        register()
    model = job.template.model
    parts = Parts(folder, model, alone=len(batch) == 1)
    runs: list[Row] = []
    estimates: list[Row] = []
    made: dict[int, Scenario] = {}
    for run in batch:
        try:
            if job.template.fitted or run.point not in made:
                made = {run.point: job.template.make(run.values, run.seed)}
            measures, found = _do_run(job, run, made[run.point], parts)
        except Exception as error:
            if isinstance(error, OSError) and not users_line(error):
                raise  # A full disk is no fault of the run, and stops the sweep.
            parts.discard(run.number)
            measures = {"error": describe_error(error, None if is_built_in(model) else model)}
            found = []
        runs.append({"run": run.number} | measures)
        estimates += [{"run": run.number} | each._asdict() for each in found]
    files = {name: {"rows": rows} | _size(folder / name) for name, rows in parts.close().items()}
    return Outcome(runs, estimates, files)


@lru_cache(maxsize=1)
def _unpacked(packed: Packed) -> list[Any]:
    return [unpack(name, part) for name, part in packed]


def _do_run(job: Job, run: Run, scenario: Scenario, parts: Parts) -> tuple[Row, list[Estimate]]:
    model = job.template.model(scenario, rng=run.seed, **scenario.read_files(job.files))
    layout = movebank_rows(job.movebank, scenario, run.seed, job.start) if job.movebank else None
    for stretch in [model.run()] if job.settings.analyse else model.chunks():
        if job.tables:
            parts.add(run.number, stretch.growing(), layout)
    if job.tables:
        parts.add(run.number, stretch.whole())
    measures: Row = model.checked_measures()
    judged: Row = {}
    estimates: list[Estimate] = []
    if job.settings.analyse:
        judged, estimates = resolve(model.analysis)().judge(stretch, run.seed, job.settings.fit)
    if taken := measures.keys() & {*_COLUMNS_OF_A_RUN, *run.values, *judged}:
        raise InputError(f"runs.csv has a column {min(taken)!r} already. Rename that measure.")
    return measures | judged, estimates


def _size(path: Path) -> Row:
    return {"sha256": sha256(path), "bytes": path.stat().st_size}
