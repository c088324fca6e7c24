"""A tour: the built-in herd and colony, simulated and then analysed as field data would be."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from herdsim.core.folders import open_output
from herdsim.core.ledger import Ledger
from herdsim.core.output import RUN, read_run
from herdsim.fitting.fit import fit_herd
from herdsim.fitting.results import FitResults
from herdsim.inference.fitting import Progress
from herdsim.nullmodels.compare import NullResults, write_nulls
from herdsim.nullmodels.find import write_events
from herdsim.runs.scenarios import BUILT_IN
from herdsim.runs.simulate import write_simulation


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
    """Run the tour into a folder. An earlier tour with the same seed is replaced, if unchanged."""
    force = force or _is_same_tour(Path(out), seed)
    parts = ["herd", "herd-fit", "colony", "colony-events", "colony-nulls"]
    with open_output(out, "demo", force=force) as folder:
        for part in () if force else parts:
            with open_output(Path(out, part), "demo"):
                pass  # That refuses a run of the user's own which has one of these names.
        folder.write_run(seed=seed, settings={}, finished=False)
        herd, fit, colony, events, nulls = map(folder.subfolder, parts)

        progress(Progress("simulating the herd"))
        write_simulation(BUILT_IN + "herd", herd, seed=seed, force=True)
        fitted = fit_herd(herd, truth=herd, seed=seed, out=fit, force=True, progress=progress)
        progress(Progress("simulating the colony"))
        write_simulation(BUILT_IN + "colony", colony, seed=seed, force=True)
        progress(Progress("comparing null models of who leads whom", 0.5))
        write_events(colony, events, force=True)
        compared = write_nulls(events, nulls, seed=seed, force=True)
        folder.write_run(seed=seed, settings={}, finished=True)
    reports = {
        fit: "who follows and who strays in the herd, against the truth",
        colony: "how the simulated bats learned of their boxes",
        nulls: "which rule of pairing could have made their network",
    }
    return Demo(fitted, compared, {path / "report.html": text for path, text in reports.items()})


def _is_same_tour(out: Path, seed: int) -> bool:
    earlier = read_run(out) if (out / RUN).exists() else {}
    same = (earlier.get("command"), earlier.get("seed")) == ("demo", seed)
    return same and not Ledger(out).changed()
