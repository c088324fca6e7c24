"""`herdsim simulate` and `herdsim examples`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, Seed, echo_notes
from herdsim.cli.progress import progress_bar
from herdsim.cli.scenario_options import (
    Changes,
    Date,
    Lat,
    Lon,
    ModelFile,
    Movebank,
    ScenarioName,
    own_model,
    place,
)


def simulate(
    scenario: ScenarioName = None,
    model: ModelFile = None,
    changes: Changes = None,
    movebank: Movebank = False,
    lon: Lon = None,
    lat: Lat = None,
    date: Date = None,
    seed: Seed = None,
    out: Out = Path("herdsim-simulate"),
    force: Force = False,
) -> None:
    """Simulate any model, and write its data with the truth beside them."""
    from herdsim.runs.simulate import write_simulation

    with own_model(model) as own, progress_bar("Simulating") as progress:
        written = write_simulation(
            scenario,
            out,
            overrides=changes or (),
            model=own,
            seed=seed,
            movebank=place(movebank, lon, lat, date),
            force=force,
            progress=progress,
        )
    echo_notes(written.notes)
    typer.echo(f"Simulated {scenario or model} with seed {written.seed}, into {out}:")
    for name, rows in written.rows.items():
        typer.echo(f"  {name:<16}{rows:>12,} rows")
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
    from herdsim.lessons.examples import write_examples

    for path, description in write_examples(folder, force=force).items():
        typer.echo(f"{path}\n    {description}")
