"""`herdsim events`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, echo_notes, file_or_none, reads
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.shell import path_word, quoted
from herdsim.nullmodels.options import Thresholds


@reads("readings", thresholds=Thresholds)
def events(
    readings: Annotated[
        list[Path],
        typer.Argument(metavar="READINGS...", help="RFID readings: an id, a time and a box."),
    ],
    boxes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="When each box became a day roost. By default, boxes.csv beside the readings.",
        ),
    ] = None,
    no_boxes: Annotated[bool, typer.Option("--no-boxes", help="Use no such dates.")] = False,
    out: Out = Path("herdsim-events"),
    force: Force = False,
    *,
    thresholds: Thresholds,
    selection: Selection,
    options: ReadOptions,
) -> None:
    """Infer who led whom to which box from RFID readings."""
    from herdsim.data.account import told
    from herdsim.nullmodels.find import write_events

    found = write_events(
        readings,
        out,
        selection,
        options,
        boxes=file_or_none(boxes, no_boxes, "boxes"),
        thresholds=thresholds,
        force=force,
    )
    lines = [
        *told(found.accounts),
        *found.notes,
        "",
        f"Found {len(found.events):,} events in {found.activity['readings'].sum():,} readings of "
        f"{len(found.activity):,} animals.",
        "Events as one threshold at a time is changed (* as chosen):",
    ]
    for name, trials in found.sensitivity.groupby("threshold", sort=False):
        counts = [f"{row.value}{'*' * row.chosen}: {row.events:,}" for row in trials.itertuples()]
        lines.append(f"  --{name.replace('_', '-'):<12}" + "   ".join(counts))
    then = f"herdsim nulls {quoted(path_word(out / 'events.csv'))}"
    advice = f" To compare rules of pairing: {then}" if len(found.events) else ""
    echo_notes([*lines, "", f"Wrote {out}.{advice}"])
