"""Simulation-based calibration: are the fit's intervals and state probabilities right?

Run it as `python -m analysis.calibration [SETS] [--figure FILE]`. Parameters are drawn from fixed
priors, the agent simulator makes tracks from them, and the sampler fits those. If all is right, the
true value's rank among the draws is uniform. No data set is discarded.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from herdsim.data.tracks import read_tracks
from herdsim.herd import simulate_herd
from herdsim.inference.chain import advance, start_chain
from herdsim.inference.kernel import tally
from herdsim.inference.model import LeaderStart, Model
from herdsim.inference.problem import prepare
from herdsim.inference.run import adaptation
from herdsim.viz.figures import figure_style

MEDIANS = {"alpha": 1, "rho": 3, "sigma": 1, "sigma_bm": 2, "lambda12": 0.2, "lambda21": 0.5}
LOG_SD = 0.5
DRAWS = 99
# Collars, in turn: regular; unsynchronised; unsynchronised, with missed fixes.
COLLARS: tuple[dict[str, Any], ...] = (
    {},
    {"synchronised": False},
    {"synchronised": False, "miss_chance": 0.25},
)


class Calibration(NamedTuple):
    """Each data set's ranks, from 0 to DRAWS, and each fix's `set`, `p` and true state."""

    ranks: pd.DataFrame
    states: pd.DataFrame


def one_set(seed: int, fixes: int, thin: int, wrong: bool) -> tuple[np.ndarray, pd.DataFrame]:
    """Simulate and fit four animals. If `wrong`, the fit alone has a location error."""
    rng = np.random.default_rng([seed, 1])
    true = {name: rng.lognormal(np.log(median), LOG_SD) for name, median in MEDIANS.items()}
    keys = {"followers": 4, "duration": 2 * fixes, "start": "first_fix", "leader_sd": 5}
    run = simulate_herd(None, seed=seed, **keys, **COLLARS[seed % len(COLLARS)], **true)
    tracks = read_tracks(run.tracks)
    # The simulator draws the leader at time 0, and a fit starts it at the first fix.
    model = Model().replace(
        rest=False,
        location_error=0.7 * wrong,
        priors={name: f"lognormal:{median},{LOG_SD}" for name, median in MEDIANS.items()},
        leader_start=LeaderStart(x=0, y=0, sd=5),
    )
    problem = prepare(tracks, model)
    problem.study.start[-1] = 0
    chain, warm_up = start_chain(problem, np.random.SeedSequence([seed, 2])), 25 * thin
    chain = advance(problem, chain, adaptation(np.arange(warm_up)), np.zeros(warm_up, bool))
    kept = np.arange(DRAWS * thin) % thin == 0
    chain = advance(problem, chain.emptied(), np.zeros(len(kept)), kept)
    ranks = (problem.natural(chain.draws[:, : len(true)]) < list(true.values())).sum(axis=0)
    states = tracks.to_frame().assign(set=seed, p=chain.sums[:, tally.STRAYING] / len(kept))
    states = states.merge(run.truth[["id", "time", "state"]], validate="one_to_one")
    return ranks, states.assign(independent=states["state"] == "independent")


def calibrate(
    sets: int, *, fixes: int = 25, thin: int = 40, wrong: bool = False, workers: int = 1
) -> Calibration:
    """Fit so many data sets, each with one chain that keeps every `thin`th iteration."""
    with ThreadPoolExecutor(workers) as pool:
        found = list(pool.map(lambda seed: one_set(seed, fixes, thin, wrong), range(sets)))
    ranks = pd.DataFrame([each[0] for each in found], columns=list(MEDIANS))
    return Calibration(ranks, pd.concat(each[1] for each in found))


def rank_table(ranks: pd.DataFrame) -> pd.DataFrame:
    """Each parameter's 90% coverage, and the p-value of uniform ranks times the number of tests."""
    counts = [np.bincount(ranks[name] // 10, minlength=10) for name in ranks]
    p = stats.chisquare(counts, axis=1).pvalue
    cover = ((ranks >= 5) & (ranks <= DRAWS - 5)).mean()
    return pd.DataFrame({"coverage": cover, "p": p, "adjusted p": np.minimum(1, p * len(p))})


def state_table(states: pd.DataFrame) -> pd.DataFrame:
    """How often fixes given each probability were independent. Errors are clustered by data set."""
    bins = pd.cut(states["p"], [0, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1], include_lowest=True)
    groups = states.assign(miss=states["independent"] - states["p"]).groupby(bins, observed=True)
    table = groups.agg(fixes=("p", "size"), p=("p", "mean"), observed=("independent", "mean"))
    spread = groups.apply(lambda own: np.linalg.norm(own.groupby("set")["miss"].sum()))
    # A bin that expects a few surprises and has none shows almost no spread.
    binomial = groups["p"].agg(lambda p: np.sqrt(p @ (1 - p)))
    return table.assign(se=np.maximum(spread, binomial) / table["fixes"])


def draw(found: Calibration, path: Path) -> None:
    """Rank histograms with their 95% bands, and the states' reliability."""
    with figure_style():
        figure = Figure(figsize=(10, 4), layout="constrained")
        mosaic: Any = [[*list(MEDIANS)[:3], "s"], [*list(MEDIANS)[3:], "s"]]
        axes = figure.subplot_mosaic(mosaic)
        for name in MEDIANS:
            axes[name].axhspan(*stats.binom.interval(0.95, len(found.ranks), 0.1), color="0.88")
            axes[name].hist(found.ranks[name], range(0, 101, 10), histtype="step", lw=1.5)
            axes[name].set(title=name, xlabel="Rank of the true value")
        axes["alpha"].set_ylabel("Data sets")
        axes["sigma_bm"].set_ylabel("Data sets")
        table = state_table(found.states)
        axes["s"].plot([0, 1], [0, 1], color="0.7")
        axes["s"].errorbar(table["p"], table["observed"], 2 * table["se"], fmt="o", ms=4)
        axes["s"].set(title="States", xlabel="p_independent", ylabel="Share truly independent")
        figure.savefig(path, dpi=100)


def main() -> None:
    """Run the study and print its tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=int, nargs="?", default=240)
    parser.add_argument("--figure", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    found = calibrate(options.sets, workers=options.workers)
    print(rank_table(found.ranks).round(3), state_table(found.states).round(3), sep="\n")
    if options.figure:
        draw(found, options.figure)


if __name__ == "__main__":
    main()
