"""`herdsim animate`."""

from pathlib import Path
from typing import Annotated

import typer


def animate(
    folder: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A folder of `herdsim simulate` or `herdsim fit`."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.gif", help="The file to write.")] = Path(
        "herdsim.gif"
    ),
    start: Annotated[
        float, typer.Option("--from", metavar="HOURS", help="Begin so long after the data do.")
    ] = 0,
    end: Annotated[
        float | None,
        typer.Option("--to", metavar="HOURS", help="End so long after the data begin."),
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long it plays, up to 30.")] = 10,
    width: Annotated[int, typer.Option(help="In pixels, from 320 to 1280.")] = 960,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Turn a simulated run or a fit into a GIF, for slides."""
    from herdsim.runs.animate import animate as write

    path = write(folder, out, start=start, end=end, seconds=seconds, width=width, force=force)
    typer.echo(f"Wrote {path} ({path.stat().st_size / 1000:,.0f} kB).")
