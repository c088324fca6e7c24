"""`herdsim nulls`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, Seed, echo_notes, file_or_none, reads
from herdsim.data.options import ReadOptions, Selection


@reads("events")
def nulls(
    events: Annotated[
        list[Path],
        typer.Argument(metavar="EVENTS...", help="Events: a leader and a follower in each row."),
    ],
    activity: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Each bat's activity. By default, activity.csv beside the events.",
        ),
    ] = None,
    no_activity: Annotated[bool, typer.Option("--no-activity", help="Use no such table.")] = False,
    arrivals: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Who first came to which box when. By default, arrivals.csv beside the events.",
        ),
    ] = None,
    as_list: Annotated[
        bool, typer.Option("--as-list", help="Judge as if any bat could have led in any event.")
    ] = False,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The members. By default, the bats in any event."),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Analyse each value of this column apart."),
    ] = None,
    draws: Annotated[
        int, typer.Option(metavar="N", help="Rewired networks for each model.")
    ] = 100_000,
    seed: Seed = None,
    out: Out = Path("herdsim-nulls"),
    force: Force = False,
    *,
    selection: Selection,
    options: ReadOptions,
) -> None:
    """Build the leading-following network, and ask which rule of pairing could have made it."""
    from herdsim.data.account import told
    from herdsim.nullmodels.compare import write_nulls

    found = write_nulls(
        events,
        out,
        selection,
        options,
        activity=file_or_none(activity, no_activity, "activity"),
        arrivals=arrivals,
        roster=roster,
        by=by,
        as_list=as_list,
        draws=draws,
        seed=seed,
        force=force,
    )
    lines = [*told(found.accounts), *found.notes]
    for group, comparison in found.groups.items():
        shown = comparison.models[
            ["model", "density_score", "log_evidence", "probability", "fit_p"]
        ]
        table = shown.round({"density_score": 1, "log_evidence": 1, "probability": 3})
        lines += [f"== {by} {group}"] if by else []
        lines += [*comparison.notes, "", *table.to_string(index=False).splitlines(), ""]
        lines += [f"Verdict: {comparison.verdict.text}", ""]
    echo_notes([*lines, f"Open {out / 'report.html'}. The seed was {found.seed}."])
