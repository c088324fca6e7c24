"""`herdsim animate`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import takes
from herdsim.cli.scenario_options import ModelFile, own_model
from herdsim.runs.options import GifOptions


@takes(options=GifOptions)
def animate(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A folder of `herdsim simulate` or `herdsim fit`."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.gif", help="The file to write.")] = Path(
        "herdsim.gif"
    ),
    model: ModelFile = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    *,
    options: GifOptions,
) -> None:
    """Turn a simulated run or a fit into a GIF, for slides."""
    from herdsim.runs.animate import animate as write

    with own_model(model) as own:
        path = write(folder, out, model=own, force=force, **vars(options))
    typer.echo(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB).")
