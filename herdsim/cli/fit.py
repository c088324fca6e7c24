"""`herdsim fit`."""

import errno
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from herdsim.cli.options import Force, Out, echo_notes, reads
from herdsim.cli.progress import fit_progress
from herdsim.data.options import ReadOptions, Selection
from herdsim.errors import InputError
from herdsim.fitting.options import FitOptions

if TYPE_CHECKING:
    from herdsim.fitting.results import FitResults

_RESUME = "run the same command again with --resume"


@reads("tracks", settings=FitOptions)
def fit(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="The herd's tracks, in any form that inspect reads."
        ),
    ],
    out: Out = Path("herdsim-fit"),
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the fit in --out.")] = False,
    force: Force = False,
    *,
    settings: FitOptions,
    selection: Selection,
    options: ReadOptions,
) -> None:
    """Estimate how a herd follows its leader, and who strays when.

    The exit status is 3 if time runs out before the fit has converged.
    """
    try:
        from herdsim.fitting.fit import fit_herd

        with fit_progress() as progress:
            results = fit_herd(
                files,
                selection,
                options,
                settings,
                out=out,
                force=force,
                resume=resume,
                progress=progress,
            )
    except KeyboardInterrupt:
        typer.echo(f"Stopped. To go on from the last checkpoint, {_RESUME}.", err=True)
        raise typer.Exit(130) from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"Cannot write in {out}: {error.strerror}. Make room there, then {_RESUME}."
        ) from error
    echo_notes(_outcome(results, out))
    if not results.converged:
        raise typer.Exit(3)


def _outcome(results: "FitResults", out: Path) -> list[str]:
    from herdsim.viz.words import number

    table = results.summary[["parameter", "q50", "q2.5", "q97.5", "unit", "ess_bulk", "r_hat"]]
    if results.method == "quick":
        table = table.drop(columns=["ess_bulk", "r_hat"])
    formats = {"ess_bulk": "{:.0f}".format, "r_hat": "{:.3f}".format}
    shown = table.to_string(index=False, float_format=number, formatters=formats)
    lines = ["", *shown.splitlines(), "", *results.fit.notes]
    lines += [f"Caution: {caution}" for caution in results.cautions]
    lines += [f"Failed check: {warning}" for warning in results.warnings]
    if results.method == "quick":
        lines.append(
            "This quick fit is approximate. Check it with --method exact before publishing."
        )
    if not results.converged:
        lines.append(
            "Time ran out and the fit has not converged, so do not use these numbers. To go on, "
            f"{_RESUME}."
        )
    return [*lines, f"Open {out / 'report.html'}. The seed was {results.fit.seed}."]
