"""From folders of fits to their ranking and its report."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path

from herdsim.core.folders import open_output
from herdsim.core.seeds import chosen_seed
from herdsim.errors import InputError
from herdsim.fitting.compare_report import compare_report
from herdsim.fitting.comparison import Ranking, rank
from herdsim.fitting.results import FitResults, posterior_of
from herdsim.inference.result import Fit


def compare_fits(
    fits: Iterable[str | Path] | Mapping[str, str | Path | FitResults | Fit],
    *,
    seed: int | None = None,
    effort: float = 1.0,
    out: str | Path | None = None,
    force: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Ranking:
    """Rank fits of the same tracks by their marginal likelihood.

    Args:
        fits: Folders that `herdsim fit` wrote; or, by name, such folders or fits.
        seed: By default a fresh one.
        effort: Multiplies the work, for a smaller Monte Carlo error.
        out: A folder for comparison.csv, report.html and run.json.
        force: Replace earlier results there.
        progress: Is given a line as work on each fit begins.

    Raises:
        InputError: If a folder holds no fit, or the fits are of different data.
    """
    if isinstance(fits, str | Path):
        fits = [fits]
    named = dict(fits) if isinstance(fits, Mapping) else {str(each): each for each in fits}
    paths = {name: Path(each) for name, each in named.items() if isinstance(each, str | Path)}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError("One folder is given twice.")
    with (
        nullcontext()
        if out is None
        else open_output(out, "compare", force=force, inputs=paths.values())
    ) as folder:
        loaded = {name: posterior_of(each) for name, each in named.items()}
        ranking = rank(loaded, chosen_seed(seed), effort, progress)
        if folder:
            folder.write_csv("comparison.csv", ranking.table)
            folder.write_text("report.html", compare_report(ranking))
            folder.write_run(
                seed=ranking.seed,
                settings={"fits": list(named), "effort": effort},
                verdict=ranking.verdict,
                warnings=ranking.warnings,
            )
    return ranking
