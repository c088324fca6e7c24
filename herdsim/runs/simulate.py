"""Run any model once, into tables or into a folder."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pandas as pd

from herdsim.core.folders import open_output
from herdsim.core.output import OutputFolder
from herdsim.core.seeds import chosen_seed
from herdsim.core.simulation import Simulation
from herdsim.core.spreadsheet import append_csv
from herdsim.core.tables import Run
from herdsim.data.movebank import MovebankRows, Place
from herdsim.runs.catalogue import MODELS, resolve
from herdsim.runs.movebank import movebank_rows
from herdsim.runs.own_code import Model, describe_model
from herdsim.runs.scenarios import Overrides, Source, open_template


class Written(NamedTuple):
    """The seed of a run, the number of rows in each of its files, and what to tell the user."""

    seed: int
    rows: dict[str, int]
    notes: list[str]


def simulate(
    scenario: Source | None = None,
    *,
    seed: int | None = None,
    model: Model | str | None = None,
    **keys: Any,
) -> Any:
    """Simulate any model, and return its tables as a `Run`.

    Args:
        scenario: The name of a built-in scenario, a TOML file, a fit's folder, a scenario, or a
            model's class for its defaults. By default, the first built-in model with its own.
        seed: The same seed gives the same tables, here and from `herdsim simulate`.
        model: Your own model, to run that scenario: a class, or "FILE.py:CLASS".
        **keys: Scenario keys to override.
    """
    if scenario is None and model is None:
        model = next(iter(MODELS))
    template, seed = open_template(scenario, keys, model), chosen_seed(seed)
    template.warn()
    return template.model(template.make(seed=seed), rng=seed).run()


def write_simulation(
    scenario: Source | None,
    out: str | Path,
    *,
    overrides: Overrides = (),
    model: Model | str | None = None,
    seed: int | None = None,
    movebank: Place | None = None,
    force: bool = False,
    progress: Callable[[float], object] = lambda share: None,
) -> Written:
    """Simulate into a folder. Rows go to disk as they come, so memory stays flat.

    Args:
        scenario: As for `simulate`.
        out: The folder.
        overrides: Keys to change, as a mapping or as "KEY=VALUE" texts.
        model: As for `simulate`.
        seed: By default a fresh one, which run.json records.
        movebank: Also write the fixes in Movebank's layout, starting at this place.
        force: Replace earlier results in the folder.
        progress: Is told the share of the run that is done.
    """
    template, seed = open_template(scenario, overrides, model), chosen_seed(seed)
    settings = template.make(seed=seed)
    record: dict[str, Any] = {"notes": template.notes}
    layout = None
    if movebank:
        layout = movebank_rows(movebank, settings, seed)
        record["movebank"] = {"crs": layout.plane.crs, "time_zero": f"{layout.origin}Z"}
    if own := describe_model(template.model):
        record["model_class"] = own
    inputs = [*filter(None, [template.path]), *settings.files()]
    with open_output(out, "simulate", force=force, inputs=inputs) as folder:
        simulation = template.model(settings, rng=seed)
        first = last = None

        def stretches() -> Iterable[Run]:
            nonlocal first, last
            for last in simulation.chunks():
                first = first or last
                yield last
                progress(simulation.clock / simulation.settings.hours)

        rows = write_tables(stretches(), type(simulation), folder, layout)
        assert last is not None
        folder.write_text("report.html", resolve(simulation.picture)().report(simulation, first))
        record |= {"rows": rows, "measures": simulation.checked_measures()}
        folder.write_run(seed=seed, settings=settings, changes=changes_record(last), **record)
    return Written(seed, rows, template.notes)


def changes_record(run: Run) -> list[dict[str, Any]]:
    """A run's changes, as run.json has them."""
    return [entry._asdict() for entry in run.log]


def write_tables(
    stretches: Iterable[Run],
    model: type[Simulation],
    folder: OutputFolder,
    movebank: MovebankRows | None = None,
) -> dict[str, int]:
    """Write the stretches of one run as CSV files. Returns the number of rows in each."""
    files: dict[str, BinaryIO] = {}
    rows: Counter[str] = Counter()

    def append(stem: str, table: pd.DataFrame) -> None:
        name = f"{stem}.csv"
        if name not in files:
            files[name] = stack.enter_context(stack.enter_context(folder.file(name)).open("wb"))
        append_csv(table, files[name])
        rows[name] += len(table)

    with ExitStack() as stack:
        for run in stretches:
            for stem, table in run.histories().items():
                append(stem, _with_dates(table, model, stem))
            if movebank:
                append("movebank", movebank.convert(run.tracks))
        for stem, table in run.whole().items():
            append(stem, _with_dates(table, model, stem))
    return dict(rows)


def _with_dates(table: pd.DataFrame, model: type[Simulation], stem: str) -> pd.DataFrame:
    """Dates as text, so that they are written with no time of day."""
    columns = model.describe_table(stem).columns
    dates = [name for name, (kind, _) in columns.items() if kind is date]
    return table.assign(**{name: table[name].dt.strftime("%Y-%m-%d") for name in dates})
