"""`herdsim inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, echo_notes, reads
from herdsim.data.options import ReadOptions, Selection


@reads("tracks")
def inspect(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Tracks: CSV, Excel, Parquet or GPX; or folders."),
    ],
    out: Out = Path("herdsim-inspect"),
    force: Force = False,
    *,
    selection: Selection,
    options: ReadOptions,
) -> None:
    """Show who was tracked when and who travelled together, and propose groups to fit."""
    from herdsim.data.account import told
    from herdsim.leadership.inspection import write_inspection

    found = write_inspection(files, out, selection, options, force=force)
    lines = [*told([found.tracks.account]), *found.notes]
    if found.groups.empty:
        lines += ["", "No group was found that travelled together."]
    for group in found.groups.itertuples():
        title = f"Group {group.group}: {group.animals}; {group.fixes:,} fixes in its window"
        lines += ["", title, f"  {group.command}"]
    echo_notes([*lines, "", f"Open {out / 'report.html'}. Rows left out are in dropped.csv."])
