"""How an iteration's time and memory grow with the length of a study and the size of the herd.

Run it as `python -m analysis.sampler_scaling`. Herds have Table 1's values and unsynchronised
fixes. Chains start from the true paths, so that they hold as many switches as in a real fit.
"""

import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd

from herdsim.data.tracks import read_tracks
from herdsim.herd import HerdScenario, simulate_herd
from herdsim.inference.chain import advance, start_chain
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare

SIZES = [(5, 50), (5, 360), (5, 3600), (10, 360), (20, 360), (40, 360), (79, 360), (160, 360)]


def measure(animals: int, fixes: int) -> dict[str, float]:
    """One chain's cost for an iteration."""
    scenario = HerdScenario(followers=animals, duration=2 * fixes, synchronised=False)
    run = simulate_herd(scenario, seed=1)
    problem = prepare(read_tracks(run.tracks), Model(rest=False))
    first = run.truth.groupby("id")["state"].first()[problem.ids] == "independent"
    switches = run.switches.groupby("id")["time"].agg(list).reindex(problem.ids)
    times = [
        [time for time in own if start < time < end] if isinstance(own, list) else []
        for own, start, end in zip(switches, problem.study.start, problem.study.end, strict=False)
    ]
    chain = replace(
        start_chain(problem, np.random.SeedSequence(1)),
        free=np.log([getattr(scenario, name) for name in problem.priors]),
        first=np.append(first, 0),
        offsets=np.cumsum([0, *map(len, times), 0]),
        times=np.concatenate(times),
    )
    count = max(3, 100_000 // (animals * fixes))
    tracemalloc.start()
    chain = advance(problem, chain, np.zeros(1), np.zeros(1, bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    began = time.process_time()
    advance(problem, chain, np.zeros(count), np.zeros(count, bool))
    seconds = (time.process_time() - began) / count
    per_fix = 1e6 * seconds / len(run.tracks)
    return {"ms": 1000 * seconds, "microseconds a fix": per_fix, "MB": peak / 1e6}


def main() -> None:
    """Print the costs, and each fix's as a ratio to that for 5 animals with 360 fixes."""
    measure(*SIZES[0])  # Compile first.
    table = pd.DataFrame.from_dict({size: measure(*size) for size in SIZES}, orient="index")
    table["ratio"] = table["microseconds a fix"] / table.loc[SIZES[1], "microseconds a fix"]
    print(table.rename_axis(["animals", "fixes"]).round(2).to_string())


if __name__ == "__main__":
    main()
