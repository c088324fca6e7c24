"""`herdsim simulate` and `herdsim examples`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from herdsim.cli.options import Force, Out, Seed, echo_notes
from herdsim.errors import InputError

if TYPE_CHECKING:
    from herdsim.data.movebank import Place

ScenarioName = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO",
        help="herd, colony, another name that `herdsim examples` lists, a TOML file, or the folder "
        "of a fit.",
    ),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key, as in followers=20 or effects.lambda12_day_cos=1. Repeatable.",
    ),
]
Movebank = Annotated[
    bool,
    typer.Option(
        "--movebank", help="Also write a herd's fixes in Movebank's layout. Lengths are metres."
    ),
]
Lon = Annotated[
    float | None, typer.Option(metavar="DEGREES", help="For --movebank: the start, degrees east.")
]
Lat = Annotated[
    float | None, typer.Option(metavar="DEGREES", help="For --movebank: the start, degrees north.")
]
Date = Annotated[
    str | None, typer.Option(metavar="YYYY-MM-DD", help="For --movebank: the first day.")
]


def place(movebank: bool, lon: float | None, lat: float | None, date: str | None) -> "Place | None":
    """The place that the options for Movebank's layout describe."""
    from herdsim.data.movebank import Place

    if not movebank and (lon, lat, date) == (None, None, None):
        return None
    if lon is None or lat is None or date is None:
        raise InputError("--movebank needs all three: --lon 19.1 --lat 65.6 --date 2024-02-01.")
    return Place(lon, lat, date)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], object]]:
    """A function that shows the share done, if there is a terminal to show it on."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


def simulate(
    scenario: ScenarioName,
    changes: Changes = None,
    movebank: Movebank = False,
    lon: Lon = None,
    lat: Lat = None,
    date: Date = None,
    seed: Seed = None,
    out: Out = Path("herdsim-simulate"),
    force: Force = False,
) -> None:
    """Simulate a herd or a colony, and write its data with the truth beside them."""
    from herdsim.workflows.simulate import write_simulation

    with progress_bar("Simulating") as progress:
        written = write_simulation(
            scenario,
            out,
            overrides=changes or (),
            seed=seed,
            movebank=place(movebank, lon, lat, date),
            force=force,
            progress=progress,
        )
    echo_notes(written.notes)
    typer.echo(f"Simulated {scenario} with seed {written.seed}, into {out}:")
    for name, rows in written.rows.items():
        typer.echo(f"  {name:<16}{rows:>12,} rows")
    if (out / "report.html").exists():
        typer.echo(f"Open {out / 'report.html'}.")


def examples(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to copy them into.")
    ] = Path("herdsim-examples"),
    force: Annotated[
        bool, typer.Option("--force", help="Replace files there that you have changed.")
    ] = False,
) -> None:
    """Copy out the built-in scenarios and the lessons, to read and edit."""
    from herdsim.workflows.simulate import write_examples

    for path, description in write_examples(folder, force=force).items():
        typer.echo(f"{path}\n    {description}")
