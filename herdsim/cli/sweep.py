"""`herdsim sweep`."""

import logging
import signal
from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, Seed, echo_notes
from herdsim.cli.progress import progress_bar
from herdsim.cli.scenario_options import Changes, Date, Lat, Lon, Movebank, ScenarioName, place


def sweep(
    scenario: ScenarioName,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,...",
            help="A key and its values, or with --samples a range: alpha=0.5..3 or 0.1..10:log. "
            "Repeatable. It replaces what the scenario itself varies.",
        ),
    ] = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", help="Points of a Latin hypercube over the ranges.")
    ] = None,
    replicates: Annotated[
        int | None, typer.Option(metavar="N", help="Runs at each point. By default 10.")
    ] = None,
    changes: Changes = None,
    analyse: Annotated[
        bool | None,
        typer.Option(
            "--analyse/--no-analyse",
            "--analyze/--no-analyze",
            help="Analyse each run as field data, and report bias, coverage and power.",
        ),
    ] = None,
    fit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE", help="Change a herd's fit, as in max_minutes=5 or rest=false."
        ),
    ] = None,
    tables: Annotated[bool, typer.Option(help="Write the runs' tables as Parquet.")] = True,
    movebank: Movebank = False,
    lon: Lon = None,
    lat: Lat = None,
    date: Date = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Local processes. By default, one for each core."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    only: Annotated[
        list[int] | None, typer.Option(metavar="RUN", help="Do only this run. Repeatable.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the same sweep: do the runs that it lacks.")
    ] = False,
    seed: Seed = None,
    out: Out = Path("herdsim-sweep"),
    force: Force = False,
) -> None:
    """Run a scenario over many settings, to explore it, plan a study or make a data set.

    The exit status is 1 if any run failed, and otherwise 3 if any fit did not converge.
    """
    from herdsim.sweeps.workflow import sweep as run

    logging.getLogger("distributed.client").disabled = True  # A lost scheduler gets one message.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As a batch system stops a job
    try:
        with progress_bar("Sweeping") as progress:
            found = run(
                scenario,
                vary,
                replicates=replicates,
                samples=samples,
                overrides=changes or (),
                analyse=analyse,
                fit=fit or (),
                seed=seed,
                only=only or (),
                workers=workers,
                scheduler=scheduler,
                out=out,
                tables=tables,
                movebank=place(movebank, lon, lat, date),
                force=force,
                resume=resume,
                progress=progress,
                say=lambda line: print(line, flush=True),  # The bar makes room for print.
            )
    except KeyboardInterrupt:
        typer.echo("Stopped. To go on, repeat the command with --resume.", err=True)
        raise typer.Exit(130) from None
    lines, status = list(found.notes), 0
    if late := int((found.runs["converged"] == 0).sum()) if "converged" in found.runs else 0:
        lines, status = [*lines, f"{late:,} of the fits ran out of time before converging."], 3
    if len(failed := found.failed):
        first, status = failed.iloc[0], 1
        lines += [f"{len(failed):,} of {len(found.runs):,} runs failed. runs.csv has each error."]
        lines += [f"Run {first['run']}: {first['error']}"]
    echo_notes([*lines, f"Open {out / 'report.html'}. A row for each run is in runs.csv."])
    raise typer.Exit(status)
