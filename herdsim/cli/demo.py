"""`herdsim demo`."""

from pathlib import Path
from typing import Annotated

import typer

from herdsim.cli.options import Force, Out, echo_notes
from herdsim.cli.progress import fit_progress


def demo(
    out: Out = Path("herdsim-demo"),
    seed: Annotated[int, typer.Option(min=0, help="Seed of the random draws.")] = 1,
    force: Force = False,
) -> None:
    """Simulate a herd and a bat colony, analyse both, and write the reports."""
    from herdsim.lessons.demo import write_demo

    with fit_progress() as progress:
        done = write_demo(out, seed=seed, force=force, progress=progress)
    share = done.herd.derived.set_index("quantity").loc["share_following"]
    lines = [
        f"The herd: animals follow {share['q50']:.0%} of the time (95% interval "
        f"{share['q2.5']:.0%} to {share['q97.5']:.0%})."
        + ("" if done.herd.converged else " The fit has not converged."),
        f"The colony: {done.colony.verdicts['text'].iloc[0]}",
    ]
    reports = [f"  {path}: {text}" for path, text in done.reports.items()]
    echo_notes(["", *lines, "", "Open these in a browser:", *reports])
    if not done.herd.converged:
        raise typer.Exit(3)
