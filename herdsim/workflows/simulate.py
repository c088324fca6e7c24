"""Run a scenario of either species, into tables or into a folder."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pandas as pd

from herdsim.colony import ColonyRun, simulate_colony
from herdsim.data.csv_stream import append_csv
from herdsim.data.output import OutputFolder
from herdsim.errors import InputError
from herdsim.herd import HerdModel, HerdRun, HerdScenario, simulate_herd
from herdsim.herd.recorder import covariate_tables
from herdsim.scenarios import Scenario, built_in_scenarios, load_scenario, scenario_file
from herdsim.workflows.colony import write_colony


class Written(NamedTuple):
    """The seed of a run, and the number of rows in each of its files."""

    seed: int
    rows: dict[str, int]


def simulate(
    scenario: str | Path | Scenario = "herd", *, seed: int | None = None, **changes: Any
) -> HerdRun | ColonyRun:
    """Simulate a herd or a colony, and return its tables.

    Args:
        scenario: The name of a built-in scenario, a TOML file, or a scenario.
        seed: The same seed gives the same tables, here and from `herdsim simulate`.
        **changes: Scenario keys to override.
    """
    settings = load_scenario(scenario, changes)
    if isinstance(settings, HerdScenario):
        return simulate_herd(settings, seed=seed)
    return simulate_colony(settings, seed=_chosen(seed))


def write_simulation(
    scenario: str | Path | Scenario,
    out: str | Path,
    *,
    overrides: Mapping[str, Any] | Iterable[str] = (),
    seed: int | None = None,
    force: bool = False,
    progress: Callable[[float], object] = lambda share: None,
) -> Written:
    """Simulate into a folder. A herd's rows go to disk as they come, so memory stays flat.

    Args:
        scenario: The name of a built-in scenario, a TOML file, or a scenario.
        out: The folder.
        overrides: Keys to change, as a mapping or as "KEY=VALUE" texts.
        seed: By default a fresh one, which run.json records.
        force: Replace earlier results in the folder.
        progress: Is told the share of a herd's run that is done.
    """
    settings = load_scenario(scenario, overrides)
    file = None if isinstance(scenario, Scenario) else scenario_file(scenario)
    folder = OutputFolder(out, force=force, inputs=[file] if file else [])
    seed = _chosen(seed)
    if isinstance(settings, HerdScenario):
        rows = _stream(HerdModel(settings, rng=seed), folder, progress)
        rows |= _write(covariate_tables(settings), folder)
    else:
        rows = write_colony(settings, folder, seed=seed)
    folder.write_run("simulate", seed=seed, settings=settings, rows=rows)
    return Written(seed, rows)


def write_examples(folder: str | Path, *, force: bool = False) -> dict[Path, str]:
    """Copy the built-in scenarios into a folder, and return each file's description.

    Raises:
        InputError: If a file there would lose its changes, unless `force` is set.
    """
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder.")
    files = {folder / f"{name}.toml": text for name, text in built_in_scenarios().items()}
    changed = [
        path.name
        for path, text in files.items()
        if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text
    ]
    if changed and not force:
        raise InputError(
            f"{folder} already has its own {', '.join(changed)}. Choose another folder, or add "
            "--force to replace."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    return {path: text.splitlines()[0].removeprefix("# ") for path, text in files.items()}


def _chosen(seed: int | None) -> int:
    return secrets.randbits(32) if seed is None else seed


def _write(tables: Mapping[str, pd.DataFrame], folder: OutputFolder) -> dict[str, int]:
    for stem, table in tables.items():
        folder.write_csv(f"{stem}.csv", table)
    return {f"{stem}.csv": len(table) for stem, table in tables.items()}


def _stream(
    model: HerdModel, folder: OutputFolder, progress: Callable[[float], object]
) -> dict[str, int]:
    files: dict[str, BinaryIO] = {}
    rows: Counter[str] = Counter()
    with ExitStack() as stack:
        for chunk in model.chunks():
            for stem, table in chunk.histories().items():
                name = f"{stem}.csv"
                if name not in files:
                    path = stack.enter_context(folder.file(name))
                    files[name] = stack.enter_context(path.open("wb"))
                append_csv(table, files[name])
                rows[name] += len(table)
            progress(model.clock / model.settings.duration)
    return dict(rows)
