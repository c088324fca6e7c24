"""`herdsim sweep`."""

import logging
import signal
from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, echo_notes, takes
from herdsim.cli.progress import progress_bar
from herdsim.cli.scenario_options import (
    Date,
    Lat,
    Lon,
    ModelFile,
    Movebank,
    ScenarioName,
    own_model,
    place,
)
from herdsim.sweeps.options import SweepOptions


@takes(options=SweepOptions)
def sweep(
    scenario: ScenarioName = None,
    model: ModelFile = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,...",
            help="A key and its values, or with --samples a range: alpha=0.5..3 or 0.1..10:log. "
            "Repeatable. It replaces what the scenario itself varies.",
        ),
    ] = None,
    movebank: Movebank = False,
    lon: Lon = None,
    lat: Lat = None,
    date: Date = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the same sweep: do the runs that it lacks.")
    ] = False,
    out: Out = Path("herdsim-sweep"),
    force: Force = False,
    *,
    options: SweepOptions,
) -> None:
    """Run a scenario over many settings, to explore it, plan a study or make a data set.

    The exit status is 1 if any run failed, and otherwise 3 if any fit did not converge.
    """
    from herdsim.sweeps.workflow import sweep as run

    logging.getLogger("distributed.client").disabled = True  # A lost scheduler gets one message.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As a batch system stops a job
    try:
        with own_model(model) as own, progress_bar("Sweeping") as progress:
            found = run(
                scenario,
                vary,
                options,
                model=own,
                out=out,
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
