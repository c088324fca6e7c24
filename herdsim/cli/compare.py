"""`herdsim compare`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, Seed, echo_notes


def compare(
    fits: Annotated[
        list[Path],
        typer.Argument(metavar="FIT_DIR...", help="Two or more fits of the same tracks."),
    ],
    effort: Annotated[
        float, typer.Option(metavar="TIMES", help="More work, for a smaller Monte Carlo error.")
    ] = 1.0,
    seed: Seed = None,
    out: Out = Path("herdsim-compare"),
    force: Force = False,
) -> None:
    """Rank fits by how well they predict each fix from those before it."""
    from herdsim.fitting.compare import compare_fits

    ranking = compare_fits(
        fits,
        seed=seed,
        effort=effort,
        out=out,
        force=force,
        progress=lambda line: echo_notes([line]),
    )
    table = ranking.table[["fit", "score", "difference", "se", "mc_error", "model"]]
    lines = ["", *table.to_string(index=False, float_format="{:.1f}".format).splitlines(), ""]
    lines += [ranking.verdict, *(f"Warning: {warning}" for warning in ranking.warnings)]
    echo_notes([*lines, f"Open {out / 'report.html'}. The seed was {ranking.seed}."])
