"""A tour: the built-in herd and colony, simulated and then analysed as field data would be."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from herdsim.data.output import OutputFolder, read_run
from herdsim.inference.fitting import Progress
from herdsim.workflows.events import write_events
from herdsim.workflows.fit import fit_herd
from herdsim.workflows.fit_results import FitResults
from herdsim.workflows.nulls import NullResults, write_nulls
from herdsim.workflows.simulate import write_simulation


@dataclass(frozen=True, eq=False)
class Demo:
    """The two analyses, and each report with what it shows."""

    herd: FitResults
    colony: NullResults
    reports: dict[Path, str]


def write_demo(
    out: str | Path,
    *,
    seed: int = 1,
    force: bool = False,
    progress: Callable[[Progress], None] = lambda progress: None,
) -> Demo:
    """Run the tour into a folder. An earlier tour with the same seed is replaced."""
    earlier = read_run(out) if Path(out, "run.json").exists() and not force else {}
    again = (earlier.get("command"), earlier.get("seed")) == ("demo", seed)
    folder = OutputFolder(out, force=force or again)
    parts = ["herd", "herd-fit", "colony", "colony-events", "colony-nulls"]
    for part in parts:  # Refuses a run of the user's own that has one of these names.
        OutputFolder(folder.path / part, force=force or again)
    folder.write_run("demo", seed=seed, settings={}, finished=False)
    herd, fit, colony, events, nulls = map(folder.subfolder, parts)

    progress(Progress("simulating the herd"))
    write_simulation("herd", herd, seed=seed, force=True)
    fitted = fit_herd(herd, truth=herd, seed=seed, out=fit, force=True, progress=progress)
    progress(Progress("simulating the colony"))
    write_simulation("colony", colony, seed=seed, force=True)
    progress(Progress("comparing null models of who leads whom", 0.5))
    write_events(colony, events, boxes=colony, force=True)
    compared = write_nulls(events, nulls, activity=events, seed=seed, force=True)

    folder.write_run("demo", seed=seed, settings={}, finished=True)
    reports = {
        fit: "who follows and who strays in the herd, against the truth",
        colony: "how the simulated bats learned of their boxes",
        nulls: "which rule of pairing could have made their network",
    }
    return Demo(fitted, compared, {path / "report.html": text for path, text in reports.items()})
