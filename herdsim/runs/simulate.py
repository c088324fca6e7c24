"""Run a scenario of either species, into tables or into a folder."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pandas as pd

from herdsim.colony import ColonyRun, ColonyScenario, simulate_colony
from herdsim.core.folders import open_output
from herdsim.core.output import OutputFolder
from herdsim.core.seeds import chosen_seed
from herdsim.core.spreadsheet import append_csv
from herdsim.data.movebank import ONLY_HERDS, MovebankRows, Place
from herdsim.errors import InputError
from herdsim.herd import HerdModel, HerdRun, HerdScenario, simulate_herd
from herdsim.herd.recorder import covariate_tables
from herdsim.lessons import lessons
from herdsim.runs.scenarios import (
    Overrides,
    Scenario,
    built_in_scenarios,
    load_scenario,
    open_template,
)

_DATES = {"date", "installed", "first_occupied"}  # A colony's columns that hold no time of day


class Written(NamedTuple):
    """The seed of a run, the number of rows in each of its files, and what to tell the user."""

    seed: int
    rows: dict[str, int]
    notes: list[str]


def simulate(
    scenario: str | Path | Scenario = "herd", *, seed: int | None = None, **changes: Any
) -> HerdRun | ColonyRun:
    """Simulate a herd or a colony, and return its tables.

    Args:
        scenario: The name of a built-in scenario, a TOML file, a fit's folder, or a scenario.
        seed: The same seed gives the same tables, here and from `herdsim simulate`.
        **changes: Scenario keys to override.
    """
    seed = chosen_seed(seed)
    settings = load_scenario(scenario, changes, seed=seed)
    if isinstance(settings, HerdScenario):
        return simulate_herd(settings, seed=seed)
    return simulate_colony(settings, seed=seed)


def write_simulation(
    scenario: str | Path | Scenario,
    out: str | Path,
    *,
    overrides: Overrides = (),
    seed: int | None = None,
    movebank: Place | None = None,
    force: bool = False,
    progress: Callable[[float], object] = lambda share: None,
) -> Written:
    """Simulate into a folder. A herd's rows go to disk as they come, so memory stays flat.

    Args:
        scenario: The name of a built-in scenario, a TOML file, a fit's folder, or a scenario.
        out: The folder.
        overrides: Keys to change, as a mapping or as "KEY=VALUE" texts.
        seed: By default a fresh one, which run.json records.
        movebank: Also write a herd's fixes in Movebank's layout, starting at this place.
        force: Replace earlier results in the folder.
        progress: Is told the share of a herd's run that is done.
    """
    template, seed = open_template(scenario, overrides), chosen_seed(seed)
    settings = template.make(seed=seed)
    if movebank and not isinstance(settings, HerdScenario):
        raise InputError(ONLY_HERDS)
    record: dict[str, Any] = {"notes": template.notes}
    with open_output(out, "simulate", force=force, inputs=template.inputs([settings])) as folder:
        if isinstance(settings, HerdScenario):
            layout = None
            if movebank:
                movebank.check(settings.duration)
                plane = movebank.plane(settings.start_centre)
                origin = movebank.origin(settings.start_hour)
                layout = MovebankRows(plane, origin, f"herdsim simulation with seed {seed}")
                record["movebank"] = {"crs": plane.crs, "time_zero": f"{origin}Z"}
            rows = _write_herd(HerdModel(settings, rng=seed), folder, layout, progress)
        else:
            rows = _write_colony(settings, folder, seed)
        folder.write_run(seed=seed, settings=settings, rows=rows, **record)
    return Written(seed, rows, template.notes)


def write_examples(folder: str | Path, *, force: bool = False) -> dict[Path, str]:
    """Copy the built-in scenarios and the lessons into a folder. Returns what each file is.

    Raises:
        InputError: If a file there would lose its changes, unless `force` is set.
    """
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder.")
    files = {
        folder / f"{name}.toml": (text.splitlines()[0].removeprefix("# "), text)
        for name, text in built_in_scenarios().items()
    }
    files |= {folder / "lessons" / name: lesson for name, lesson in lessons().items()}
    changed = [
        path.name
        for path, (_, text) in files.items()
        if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text
    ]
    if changed and not force:
        raise InputError(
            f"{folder} already has its own {', '.join(changed)}. Choose another folder, or add "
            "--force to replace."
        )
    for path, (_, text) in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return {path: title for path, (title, _) in files.items()}


def _write(tables: Mapping[str, pd.DataFrame], folder: OutputFolder) -> dict[str, int]:
    for stem, table in tables.items():
        folder.write_csv(f"{stem}.csv", table)
    return {f"{stem}.csv": len(table) for stem, table in tables.items()}


def _write_colony(scenario: ColonyScenario, folder: OutputFolder, seed: int) -> dict[str, int]:
    from herdsim.colony.report import colony_report  # Runs that draw nothing skip matplotlib.

    run = simulate_colony(scenario, seed=seed)
    page = colony_report(run, simulate_colony(scenario, seed=seed, lead_rate=0))
    rows = _write({stem: _with_dates(table) for stem, table in run.tables().items()}, folder)
    folder.write_text("report.html", page)
    return rows


def _with_dates(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: table[name].dt.strftime("%Y-%m-%d") for name in _DATES & {*table}})


def _write_herd(
    model: HerdModel,
    folder: OutputFolder,
    movebank: MovebankRows | None,
    progress: Callable[[float], object],
) -> dict[str, int]:
    files: dict[str, BinaryIO] = {}
    rows: Counter[str] = Counter()
    with ExitStack() as stack:
        for chunk in model.chunks():
            if not files:
                _draw_landscape(model, chunk, folder)
            tables = chunk.histories()
            if movebank:
                tables["movebank"] = movebank.convert(chunk.tracks)
            for stem, table in tables.items():
                name = f"{stem}.csv"
                if name not in files:
                    path = stack.enter_context(folder.file(name))
                    files[name] = stack.enter_context(path.open("wb"))
                append_csv(table, files[name])
                rows[name] += len(table)
            progress(model.clock / model.settings.duration)
    return dict(rows) | _write(covariate_tables(model.settings), folder)


def _draw_landscape(model: HerdModel, first: HerdRun, folder: OutputFolder) -> None:
    habitat = model.settings.habitat
    if habitat and model.raster and first.truth["state"].notna().any():
        from herdsim.herd.picture import landscape_report  # Other herds skip matplotlib.

        folder.write_text("report.html", landscape_report(first.truth, model.raster, habitat.names))
