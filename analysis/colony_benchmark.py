"""Seconds for one season with its tables: the median of five seeds, imports aside.

Run it as `python -m analysis.colony_benchmark`.
"""

import time

import pandas as pd

from herdsim.colony import ColonyScenario, simulate_colony


def timed(bats: int, seed: int) -> dict[str, float]:
    """Time the default season of 80 nights."""
    cpu, wall = time.process_time(), time.perf_counter()
    run = simulate_colony(ColonyScenario(bats=bats), seed=seed)
    return {
        "bats": bats,
        "readings": len(run.readings),
        "cpu": time.process_time() - cpu,
        "wall": time.perf_counter() - wall,
    }


def main() -> None:
    """Print the times, and their ratios to that for 34 bats."""
    rows = [timed(bats, seed) for seed in range(5) for bats in (7, 20, 34, 100, 500)]
    table = pd.DataFrame(rows).groupby("bats").median()
    print(table.assign(cpu_ratio=table["cpu"] / table["cpu"][34]).round(2).to_string())


if __name__ == "__main__":
    main()
