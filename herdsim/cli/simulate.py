"""`herdsim simulate` and `herdsim examples`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, Seed


def simulate(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO",
            help="herd, colony, another name that `herdsim examples` lists, or a TOML file.",
        ),
    ],
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a key, as in followers=20 or effects.lambda12_day_cos=1. Repeatable.",
        ),
    ] = None,
    seed: Seed = None,
    out: Out = Path("herdsim-simulate"),
    force: Force = False,
) -> None:
    """Simulate a herd or a colony, and write its data with the truth beside them."""
    from rich.console import Console
    from rich.progress import Progress

    from herdsim.workflows.simulate import write_simulation

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Simulating", total=1)
        written = write_simulation(
            scenario,
            out,
            overrides=changes or (),
            seed=seed,
            force=force,
            progress=lambda share: bar.update(task, completed=share),
        )
    typer.echo(f"Simulated {scenario} with seed {written.seed}, into {out}:")
    for name, rows in written.rows.items():
        typer.echo(f"  {name:<16}{rows:>12,} rows")


def examples(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The folder to copy them into.")
    ] = Path("herdsim-examples"),
    force: Annotated[
        bool, typer.Option("--force", help="Replace files there that you have changed.")
    ] = False,
) -> None:
    """Copy out the built-in scenarios, to read and edit."""
    from herdsim.workflows.simulate import write_examples

    for path, description in write_examples(folder, force=force).items():
        typer.echo(f"{path}\n    {description}")
