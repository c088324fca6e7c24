"""`herdsim fit`."""

import errno
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from herdsim.cli.options import Force, Out, Seed, echo_notes, reads
from herdsim.cli.progress import fit_progress
from herdsim.data.options import ReadOptions, Selection
from herdsim.errors import InputError

if TYPE_CHECKING:
    from herdsim.fitting.results import FitResults

_RESUME = "run the same command again with --resume"


def _option(metavar: str, text: str, *flag: str) -> Any:
    return typer.Option(*flag, metavar=metavar, help=text)


@reads("tracks")
def fit(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="The herd's tracks, in any form that inspect reads."
        ),
    ],
    out: Out = Path("herdsim-fit"),
    rest: Annotated[
        bool | None,
        typer.Option(help="Whether the whole herd rests at times. By default the data decide."),
    ] = None,
    switching: Annotated[
        bool, typer.Option(help="Whether animals leave and rejoin, or always follow.")
    ] = True,
    leader: Annotated[
        str,
        _option("brownian|ou", "A leader that wanders, or an Ornstein-Uhlenbeck one with a home."),
    ] = "brownian",
    leader_id: Annotated[str | None, _option("ID", "The leader, if it wears a collar.")] = None,
    location_error: Annotated[
        str, _option("SD|estimate", "The error of a fix, in x and in y.")
    ] = "0",
    prior: Annotated[
        list[str] | None,
        _option("NAME=PRIOR", "lognormal:MEDIAN,LOG_SD, or normal:MEAN,SD for a home or effect."),
    ] = None,
    time_of_day: Annotated[
        bool, typer.Option("--time-of-day", help="Let the switching rates follow the local day.")
    ] = False,
    covariate: Annotated[
        list[str] | None,
        _option("COLUMN", "Let them follow a column with one value per animal. Repeatable."),
    ] = None,
    animal_covariates: Annotated[
        Path | None, _option("FILE", "Let them follow the columns of a table id,NAME...")
    ] = None,
    time_covariates: Annotated[
        Path | None, _option("FILE", "Let them follow the columns of a table time,NAME...")
    ] = None,
    allow_apart: Annotated[
        bool, typer.Option("--allow-apart", help="Fit animals even if they never meet.")
    ] = False,
    truth: Annotated[
        Path | None, _option("FILE", "A simulation's truth.csv or folder, to show in the report.")
    ] = None,
    habitat: Annotated[
        Path | None, _option("FILE", "A GeoTIFF to map the states on, and count them by class.")
    ] = None,
    habitat_class: Annotated[
        list[str] | None, _option("VALUE=NAME", "Name a value of that map. Repeatable.")
    ] = None,
    max_minutes: Annotated[
        float, _option("M", "Stop after this long, converged or not. If not, exit with status 3.")
    ] = 30,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the fit in --out.")] = False,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Chains to run at once. By default, one per core."),
    ] = None,
    seed: Seed = None,
    force: Force = False,
    *,
    selection: Selection,
    options: ReadOptions,
) -> None:
    """Estimate how a herd follows its leader, and who strays when."""
    try:
        from herdsim.fitting.fit import fit_herd

        with fit_progress() as progress:
            results = fit_herd(
                files,
                selection,
                options,
                switching=switching,
                leader=leader.lower(),
                leader_id=leader_id,
                location_error=location_error,
                rest=rest,
                priors=_priors(prior or []),
                time_of_day=time_of_day,
                covariates=covariate or (),
                animal_covariates=animal_covariates,
                time_covariates=time_covariates,
                allow_apart=allow_apart,
                truth=truth,
                habitat=habitat,
                habitat_classes=habitat_class,
                seed=seed,
                max_minutes=max_minutes,
                workers=workers,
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


def _priors(texts: list[str]) -> dict[str, str]:
    priors: dict[str, str] = {}
    for text in texts:
        name, sign, prior = (part.strip() for part in text.partition("="))
        if not sign:
            raise InputError(f"Write --prior like alpha=lognormal:1,0.5, not {text!r}.")
        if priors.setdefault(name, prior) != prior:
            raise InputError(f"--prior gives {name} two different priors.")
    return priors


def _outcome(results: "FitResults", out: Path) -> list[str]:
    from herdsim.viz.page import number

    table = results.summary[["parameter", "q50", "q2.5", "q97.5", "unit", "ess_bulk", "r_hat"]]
    formats = {"ess_bulk": "{:.0f}".format, "r_hat": "{:.3f}".format}
    shown = table.to_string(index=False, float_format=number, formatters=formats)
    lines = ["", *shown.splitlines(), "", *results.fit.notes]
    lines += [f"Failed check: {warning}" for warning in results.warnings]
    if not results.converged:
        lines.append(
            "Time ran out and the fit has not converged, so do not use these numbers. To go on, "
            f"{_RESUME}."
        )
    return [*lines, f"Open {out / 'report.html'}. The seed was {results.fit.seed}."]
