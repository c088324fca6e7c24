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
from herdsim.core.analysis import Analysis
from herdsim.core.folders import open_output
from herdsim.core.output import RUN, OutputFolder, plain, read_run
from herdsim.core.seeds import chosen_seed
from herdsim.core.settings import as_mapping, dotted, with_changes
from herdsim.core.simulation import MAX_ROWS_IN_MEMORY
from herdsim.data.movebank import Place
from herdsim.errors import InputError
from herdsim.runs.catalogue import resolve
from herdsim.runs.movebank import movebank_rows
from herdsim.runs.own_code import Model, describe_model, is_built_in
from herdsim.runs.scenarios import Source, Template, open_template
from herdsim.sweeps.cluster import run_on_cluster
from herdsim.sweeps.dataset import describe_dataset
from herdsim.sweeps.job import Job
from herdsim.sweeps.journal import JOURNAL, Journal
from herdsim.sweeps.local import run_locally
from herdsim.sweeps.options import SweepOptions
from herdsim.sweeps.plan import Plan, Run
from herdsim.sweeps.results import SweepResults, tabulate
from herdsim.sweeps.settings import SweepSettings, parse_vary

_BYTES_A_POSITION = 16  # x and y alone, which do not compress


def sweep(
    scenario: Source | None,
    vary: Mapping[str, Any] | Iterable[str] | None = None,
    options: SweepOptions | None = None,
    *,
    model: Model | str | None = None,
    out: str | Path | None = None,
    movebank: Place | None = None,
    force: bool = False,
    resume: bool = False,
    progress: Callable[[float], object] = lambda share: None,
    say: Callable[[str], object] = lambda line: None,
    **keywords: Any,
) -> SweepResults:
    """Run any model over a grid or a Latin hypercube, with replicates.

    A run that fails raises nothing: see `failed` in the results.

    Args:
        scenario: The name of a built-in scenario, a TOML file, a fit's folder, a scenario, or a
            model's class for its defaults.
        vary: For each key a list of values, or a range such as "0.5..3" or "0.1..10:log". By
            default, what the scenario's own `[sweep]` table varies.
        options: How to sweep.
        model: Your own model, to run that scenario: a class, or "FILE.py:CLASS".
        out: A folder for the results, the runs' tables and the report. Without it none is kept.
        movebank: Also write the fixes in Movebank's layout, starting at this place.
        force: Replace earlier results in the folder.
        resume: Go on with the sweep in the folder, doing only the runs that it lacks.
        progress: Is told the share of the runs that is done.
        say: Is given lines for the user as the sweep goes.
        **keywords: Any of `SweepOptions`, in place of those in `options`.
    """
    asked = replace(options or SweepOptions(), **keywords)
    tables = asked.tables and out is not None
    if movebank and not tables:
        raise InputError("--movebank writes tables, so it needs --out and cannot have --no-tables.")
    if force and resume:
        raise InputError("Give --resume to go on, or --force to start again, but not both.")
    template = open_template(scenario, asked.overrides, model)
    settings = _settings(template, vary, asked)
    analysis = _analysis(template) if settings.analyse else Analysis()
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
        seed = chosen_seed(earlier.get("seed") if asked.seed is None else asked.seed)
        plan = Plan(template, settings, seed)
        job = _job(plan, analysis, tables, movebank)
        packed = job.packed(plan.registrations)
        runs = _chosen_runs(plan, asked.only)
        folder.add_inputs(plan.files)
        record = _record(plan, job, folder, list(asked.only))
        if earlier:
            _refuse_another_sweep(path, earlier, plan, record)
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
            run_on_cluster(packed, queue, staging, asked.scheduler, say)
            if asked.scheduler
            else run_locally(packed, queue, staging, asked.workers)
        )
        try:
            with closing(finished):
                journal.follow(finished, queue, advance)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

        meanings = {**template.model.meanings, **analysis.meanings}
        found = tabulate(runs, journal.runs, journal.estimates, meanings)
        results = SweepResults(*found, settings, plan.seed, template.notes)
        if out is not None:
            _write(folder, job, analysis, results, journal)
            ending = {"finished": True, "failed": len(results.failed), "notes": results.notes}
            folder.write_run(seed=plan.seed, settings=record, **ending)
    return results


def _settings(
    template: Template, vary: Mapping[str, Any] | Iterable[str] | None, asked: SweepOptions
) -> SweepSettings:
    """The scenario's own sweep, as the user changes it. A key that is set is no longer varied."""
    values = dict(template.sweep)
    if vary:
        values["vary"] = vary if isinstance(vary, Mapping) else parse_vary(vary)
        values.pop("samples", None)
        if isinstance(control := values.get("control"), Mapping):  # It holds for keys still varied.
            varied = dotted(values["vary"])
            values["control"] = {
                key: each for key, each in dotted(control).items() if key in varied
            }
    if asked.control:
        values["control"] = as_mapping(asked.control)
    if asked.analyse is False:
        values.pop("fit", None)
    given = {"replicates": asked.replicates, "samples": asked.samples, "analyse": asked.analyse}
    values |= {key: value for key, value in given.items() if value is not None}
    fit = {f"fit.{key}": value for key, value in as_mapping(asked.fit).items()}
    settings = SweepSettings(**with_changes(values, fit))
    fixed = sorted(settings.vary.keys() & template.overrides.keys())
    if fixed and vary:
        raise InputError(f"{fixed[0]} is both set and varied. Choose one.")
    kept = {key: each for key, each in settings.vary.items() if key not in fixed}
    sampled = any(isinstance(each, str) for each in kept.values())
    return settings.replace(
        vary=kept,
        samples=settings.samples if sampled else None,
        control={key: each for key, each in settings.control.items() if key in kept},
    )


def _analysis(template: Template) -> Analysis:
    if template.model.analysis is None:
        raise InputError(f"{template.model.__name__} has no analysis, so leave out --analyse.")
    return resolve(template.model.analysis)()


def _job(plan: Plan, analysis: Analysis, tables: bool, movebank: Place | None) -> Job:
    first, settings = plan.first, plan.settings
    analysis.check(first, settings.fit)
    if settings.analyse and max(plan.positions) > MAX_ROWS_IN_MEMORY:
        raise InputError(
            f"A run has {max(plan.positions):.3g} positions, and the limit for --analyse is "
            f"{MAX_ROWS_IN_MEMORY:,}. Lower the animals or duration, or raise fix_interval."
        )
    start = 0j
    if movebank:
        movebank_rows(movebank, plan.longest, plan.seed)  # Its refusals come before any run.
        start, _ = first.earth_anchor()
    template = replace(plan.template, path=None)  # A path of one system may not load on another.
    return Job(template, settings, tables, movebank, start, plan.files)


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
    options["model_class"] = describe_model(plan.template.model)
    return plain({"scenario": scenario} | plain(plan.settings) | options)


def _refuse_another_sweep(path: Path, earlier: dict, plan: Plan, record: dict[str, Any]) -> None:
    def compared(settings: dict[str, Any], seed: int, version: str) -> dict[str, Any]:
        vary = list(settings["vary"].items())  # The order of the keys numbers the runs.
        rest = {key: value for key, value in settings.items() if key != "scenario"}
        return (
            settings["scenario"] | rest | {"vary": vary, "seed": seed, "herdsim version": version}
        )

    was = compared(earlier["settings"], earlier["seed"], earlier["herdsim_version"])
    now = compared(record, plan.seed, __version__)
    # A key that is empty, or that was not given, says nothing unless the earlier record has it.
    defaults = type(plan.first).model_fields.keys() - plan.first.model_fields_set
    stated = was | {key: value for key, value in now.items() if value and key not in defaults}
    if changed := [key for key in stated if now.get(key) != was.get(key)]:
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
    folder: OutputFolder, job: Job, analysis: Analysis, results: SweepResults, journal: Journal
) -> None:
    from herdsim.sweeps.report import sweep_report

    for name in ("runs", "points", "differences", "sensitivity", "estimates", "design"):
        if len(table := getattr(results, name)):
            folder.write_csv(f"{name}.csv", table)
    if job.tables:
        describe_dataset(folder, job, results, journal.files)
    model = job.template.model
    swept = f"a simulated {job.template.written['model']}" if is_built_in(model) else model.__name__
    page = sweep_report(results, f"A sweep of {swept}", analysis.explanation)
    folder.write_text("report.html", page)
