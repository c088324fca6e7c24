"""Effective samples per CPU second of the slowest parameter, beside the paper's algorithm.

Run it as `python -m analysis.sampler_benchmark [TRACKS] [--animals N --fixes N] [--paper SECONDS]`.
Without a file it simulates Table 1's herd. The model is the paper's, with default priors.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from analysis.reference.motion import Data
from analysis.reference.sampler import sample
from herdsim.data.tracks import Tracks, read_tracks
from herdsim.herd import simulate_herd
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare

MODEL = Model(rest=False)


def ours(tracks: Tracks, seed: int, workers: int | None, minutes: float) -> dict[str, float]:
    """A whole fit, warm-up included."""
    cpu, wall = time.process_time(), time.perf_counter()
    found = fit(tracks, MODEL, seed=seed, workers=workers, max_minutes=minutes)
    return {
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
        "ESS": found.summary["ess_bulk"].min(),
        "R-hat": found.summary["r_hat"].max(),
        "iterations": found.iterations,
    }


def papers(tracks: Tracks, seconds: float) -> dict[str, float]:
    """One chain. So short a chain overstates its ESS, which flatters the paper's algorithm."""
    problem = prepare(tracks, MODEL)
    data = Data(tracks.table, problem.study.centre, problem.study.leader_sd, problem.study.floor)
    began = time.process_time()
    sample(data, problem.priors, iterations=10, warm_up=0, seed=0)
    count = int(10 * seconds / (time.process_time() - began))
    began = time.process_time()
    found = sample(data, problem.priors, iterations=count - count // 4, warm_up=count // 4, seed=1)
    ess = array_stats.ess(np.array(list(found.draws.values()))[:, None], method="bulk")
    return {"CPU s": time.process_time() - began, "ESS": ess.min(), "iterations": count}


def main() -> None:
    """Print a row for each fit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracks", type=Path, nargs="?")
    parser.add_argument("--animals", type=int, default=5)
    parser.add_argument("--fixes", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--max-minutes", type=float, default=30)
    parser.add_argument("--paper", type=float, default=60, help="its CPU seconds; 0 for none")
    given = parser.parse_args()
    size = {"followers": given.animals, "duration": 2 * given.fixes}
    tracks = read_tracks(given.tracks or simulate_herd(None, seed=1, **size).tracks)
    fit(tracks, MODEL, max_minutes=1e-9)  # Compile first.
    rows = {
        f"herdsim, seed {seed}": ours(tracks, seed, given.workers, given.max_minutes)
        for seed in range(1, 1 + given.seeds)
    }
    if given.paper:
        rows["the paper's"] = papers(tracks, given.paper)
    table = pd.DataFrame.from_dict(rows, orient="index")
    table["ESS per CPU s"] = table["ESS"] / table["CPU s"]
    table["ratio"] = table["ESS per CPU s"] / table["ESS per CPU s"].iloc[-1]
    print(table.round(3).to_string())
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
