"""Run a scenario many times, into tables or into a folder that can be resumed."""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from herdsim import __version__
from herdsim.core.folders import open_output
from herdsim.core.output import RUN, OutputFolder, plain, read_run
from herdsim.core.seeds import chosen_seed
from herdsim.core.settings import with_changes
from herdsim.data.movebank import ONLY_HERDS, Place
from herdsim.errors import InputError
from herdsim.herd import HerdScenario
from herdsim.herd.model import MAX_ROWS_IN_MEMORY
from herdsim.runs.scenarios import Overrides, Scenario, Template, open_template, parse_setting
from herdsim.sweeps.cluster import run_on_cluster
from herdsim.sweeps.dataset import describe_dataset
from herdsim.sweeps.job import Job, pack_rules
from herdsim.sweeps.journal import JOURNAL, Journal
from herdsim.sweeps.local import run_locally
from herdsim.sweeps.plan import Plan, Run
from herdsim.sweeps.results import SweepResults, tabulate
from herdsim.sweeps.settings import SweepSettings, parse_vary

MAX_WORKERS = 1024
_BYTES_A_POSITION = 16  # x and y alone, which do not compress


def sweep(
    scenario: str | Path | Scenario,
    vary: Mapping[str, Any] | Iterable[str] | None = None,
    *,
    replicates: int | None = None,
    samples: int | None = None,
    overrides: Overrides = (),
    analyse: bool | None = None,
    fit: Overrides = (),
    seed: int | None = None,
    only: Iterable[int] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    tables: bool = True,
    movebank: Place | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Callable[[float], object] = lambda share: None,
    say: Callable[[str], object] = lambda line: None,
) -> SweepResults:
    """Run a herd or colony scenario over a grid or a Latin hypercube, with replicates.

    What is left out comes from the scenario's own `[sweep]` table. A run that fails raises
    nothing: see `failed` in the results.

    Args:
        scenario: The name of a built-in scenario, a TOML file, a fit's folder, or a scenario.
        vary: For each key a list of values, or a range such as "0.5..3" or "0.1..10:log".
        replicates: Runs at each point. By default 10.
        samples: The size of the Latin hypercube over the ranges.
        overrides: Keys to change in every run.
        analyse: Analyse each run as field data, and report bias, coverage and power.
        fit: How a herd's fit differs from the model that made the data, and its `max_minutes`.
        seed: By default a fresh one, or that of the sweep being resumed.
        only: The numbers of the runs to do, if not all.
        workers: Local processes. By default, one for each core.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        out: A folder for the results, the runs' tables and the report. Without it none is kept.
        tables: Whether to write the runs' tables into that folder.
        movebank: Also write a herd's fixes in Movebank's layout, starting at this place.
        force: Replace earlier results in the folder.
        resume: Go on with the sweep in the folder, doing only the runs that it lacks.
        progress: Is told the share of the runs that is done.
        say: Is given lines for the user as the sweep goes.
    """
    _check_options(workers, scheduler, movebank, tables and out is not None, force and resume)
    given = {"replicates": replicates, "samples": samples, "analyse": analyse}
    template = open_template(scenario, overrides)
    settings = _settings(template, vary, fit, given)
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_output(
            scratch if out is None else out,
            "sweep",
            force=force,
            inputs=filter(None, [template.path]),
            resume=resume,
            unfinished=_is_unfinished,
        ) as folder,
    ):
        path = folder.path
        earlier = read_run(path) if folder.holds(RUN) else {}
        plan = Plan(template, settings, chosen_seed(earlier.get("seed") if seed is None else seed))
        job = _job(plan, tables and out is not None, movebank)
        runs = _chosen_runs(plan, only)
        folder.add_inputs(plan.rasters)
        record = _record(plan, job, folder, sorted(set(only)))
        if earlier:
            _refuse_another_sweep(path, earlier, plan.seed, record)
        elif job.tables:
            _refuse_full_disk(path, sum(plan.positions[run.point - 1] for run in runs))
        folder.write_run(seed=plan.seed, settings=record, finished=False)

        journal = Journal(folder)
        left = [run for run in runs if not journal.has_succeeded(run.number)]
        say(f"Runs to do: {len(left):,} of {len(runs):,}. The seed is {plan.seed}.")
        done = len(runs) - len(left)

        def advance(count: int) -> None:
            nonlocal done
            done += count
            progress(done / len(runs))

        queue, staging = deque(plan.batches(left)), path / ".herdsim-staging"
        shutil.rmtree(staging, ignore_errors=True)
        finished = (
            run_on_cluster(job, queue, staging, scheduler, say)
            if scheduler
            else run_locally(job, queue, staging, workers)
        )
        try:
            with closing(finished):
                journal.follow(finished, queue, advance)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

        found = tabulate(runs, journal.runs, journal.estimates)
        results = SweepResults(*found, settings, plan.seed, template.notes)
        if out is not None:
            _write(folder, job, plan.first.model, results, journal)
            ending = {"finished": True, "failed": len(results.failed), "notes": results.notes}
            folder.write_run(seed=plan.seed, settings=record, **ending)
    return results


def _check_options(
    workers: int | None, scheduler: str | None, movebank: Place | None, tables: bool, both: bool
) -> None:
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"--workers must be from 1 to {MAX_WORKERS}.")
    if scheduler is not None and (workers or not scheduler.strip()):
        raise InputError("Give --scheduler an address, and no --workers: the cluster has its own.")
    if movebank and not tables:
        raise InputError("--movebank writes tables, so it needs --out and cannot have --no-tables.")
    if both:
        raise InputError("Give --resume to go on, or --force to start again, but not both.")


def _settings(
    template: Template,
    vary: Mapping[str, Any] | Iterable[str] | None,
    fit: Overrides,
    given: dict[str, Any],
) -> SweepSettings:
    """The scenario's own sweep, as the user changes it. A key that is set is no longer varied."""
    values = dict(template.sweep)
    if vary:
        values["vary"] = vary if isinstance(vary, Mapping) else parse_vary(vary)
        values.pop("samples", None)
    if given["analyse"] is False:
        values.pop("fit", None)
    values |= {key: value for key, value in given.items() if value is not None}
    changes = fit.items() if isinstance(fit, Mapping) else map(parse_setting, fit)
    settings = SweepSettings(**with_changes(values, {f"fit.{key}": v for key, v in changes}))
    fixed = sorted(settings.vary.keys() & template.overrides.keys())
    if fixed and vary:
        raise InputError(f"{fixed[0]} is both set and varied. Choose one.")
    kept = {key: each for key, each in settings.vary.items() if key not in fixed}
    sampled = any(isinstance(each, str) for each in kept.values())
    return settings.replace(vary=kept, samples=settings.samples if sampled else None)


def _job(plan: Plan, tables: bool, movebank: Place | None) -> Job:
    first, settings = plan.first, plan.settings
    if not isinstance(first, HerdScenario):
        if movebank or settings.fit:
            raise InputError(ONLY_HERDS if movebank else "--fit is for a herd, not for a colony.")
    elif settings.analyse:
        from herdsim.sweeps.analyses import fit_settings

        fit_settings(first, settings.fit)
        if max(plan.positions) > MAX_ROWS_IN_MEMORY:
            raise InputError(
                f"A run has {max(plan.positions):.3g} positions, and the limit for --analyse is "
                f"{MAX_ROWS_IN_MEMORY:,}. Lower followers or duration, or raise fix_interval."
            )
    if movebank:
        movebank.check(plan.longest)
    start = first.start_centre if isinstance(first, HerdScenario) else 0j
    template = replace(plan.template, path=None)  # A path of one system may not load on another.
    return Job(template, settings, tables, movebank, start, plan.rasters, pack_rules(plan.rules))


def _chosen_runs(plan: Plan, only: Iterable[int]) -> list[Run]:
    wanted, total = set(only), len(plan.points) * plan.settings.replicates
    if unknown := [number for number in wanted if not 1 <= number <= total]:
        raise InputError(f"There is no run {unknown[0]}: the runs are numbered 1 to {total}.")
    return [run for run in plan.runs() if not wanted or run.number in wanted]


def _is_unfinished(path: Path) -> bool:
    begun = (path / JOURNAL).is_file() and (path / RUN).is_file()
    return begun and not read_run(path).get("finished")


def _record(plan: Plan, job: Job, folder: OutputFolder, only: list[int]) -> dict[str, Any]:
    """All that decides the results. The workers are no part of it."""
    scenario = plain(plan.first) | {key: "varied" for key in plan.settings.vary if "." not in key}
    if plan.template.fitted:  # Each run draws its own values.
        scenario = dict(plan.template.overrides)
    own_file = 1 if plan.template.path and not plan.template.fitted else 0  # Comments may change.
    data = [file["sha256"] for file in folder.input_hashes()[own_file:]]
    options = {"only": only, "tables": job.tables, "movebank": job.movebank, "input_files": data}
    return plain({"scenario": scenario} | plain(plan.settings) | options)


def _refuse_another_sweep(path: Path, earlier: dict, seed: int, record: dict[str, Any]) -> None:
    def compared(settings: dict[str, Any], seed: int, version: str) -> dict[str, Any]:
        vary = list(settings["vary"].items())  # The order of the keys numbers the runs.
        rest = {key: value for key, value in settings.items() if key != "scenario"}
        return (
            settings["scenario"] | rest | {"vary": vary, "seed": seed, "herdsim version": version}
        )

    was = compared(earlier["settings"], earlier["seed"], earlier["herdsim_version"])
    now = compared(record, seed, __version__)
    if changed := [key for key in now | was if now.get(key) != was.get(key)]:
        raise InputError(
            f"The sweep in {path} differs in {', '.join(changed[:5])}. To resume it, repeat its "
            "command with --resume. Its settings are in run.json."
        )


def _refuse_full_disk(path: Path, positions: float) -> None:
    existing = next(folder for folder in [path, *path.resolve().parents] if folder.exists())
    needed, free = _BYTES_A_POSITION * positions, shutil.disk_usage(existing).free
    if needed > free:
        raise InputError(
            f"The runs' tables need over {needed / 1e9:,.1f} GB, and the disk has "
            f"{free / 1e9:,.1f} GB free. Choose another --out, or give --no-tables."
        )


def _write(
    folder: OutputFolder, job: Job, model: str, results: SweepResults, journal: Journal
) -> None:
    from herdsim.sweeps.report import sweep_report

    for name in ("runs", "points", "estimates", "design"):
        if len(table := getattr(results, name)):
            folder.write_csv(f"{name}.csv", table)
    if job.tables:
        describe_dataset(folder, job, model, results, journal.files)
    folder.write_text("report.html", sweep_report(results, model))
