"""How fast herds are simulated, and whether a long run's memory stays flat.

Run as `python -m analysis.benchmark_simulation`. It exits with 1 if the target is missed.
"""

import platform
import statistics
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from herdsim.herd import HerdModel, HerdScenario, simulate_herd
from herdsim.runs.simulate import write_simulation

TARGET = 250_000  # Fixes a second, for the first two cases.
REPEATS = 3

SMALL = HerdScenario(followers=5, duration=100_000)
LARGE = HerdScenario(followers=10_000, duration=100)
SHORTER = SMALL.replace(duration=20_000)


def in_memory(scenario: HerdScenario, seed: int) -> int:
    """Build the model, run it and make its tables. Returns the number of fixes."""
    return len(simulate_herd(scenario, seed=seed).tables()["tracks"])


def to_disk(scenario: HerdScenario, seed: int) -> int:
    """The same, with every table written as CSV."""
    with tempfile.TemporaryDirectory() as folder:
        return write_simulation(scenario, folder, seed=seed).rows["tracks.csv"]


CASES: dict[str, Callable[[int], int]] = {
    "5 followers": partial(in_memory, SMALL),
    "10,000 followers": partial(in_memory, LARGE),
    "5, home range and rest": partial(in_memory, SHORTER.replace(beta=0.1, rest_start=0.2)),
    "5, unsynchronised collars": partial(in_memory, SHORTER.replace(synchronised=False)),
    "5, two alphas": partial(in_memory, SHORTER.replace(**{"animals.1.alpha": 2})),
    "5, written as CSV": partial(to_disk, SMALL),
}


def speeds(case: Callable[[int], int]) -> tuple[float, float]:
    """The median fixes per CPU second and per second of wall time."""
    by_cpu, by_wall = [], []
    for seed in range(REPEATS):
        cpu, wall = time.process_time(), time.perf_counter()
        fixes = case(seed)
        by_cpu.append(fixes / (time.process_time() - cpu))
        by_wall.append(fixes / (time.perf_counter() - wall))
    return statistics.median(by_cpu), statistics.median(by_wall)


def peak_memory(duration: float) -> int:
    """The most bytes that Python holds while a run is taken in chunks."""
    tracemalloc.start()
    for _ in HerdModel(rng=1, duration=duration).chunks(rows=5_000):
        pass
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> int:
    """Print the figures, and return the exit status."""
    print(f"Python {platform.python_version()}, Mesa {version('mesa')}")
    print(f"{'':<28}{'fixes/CPU s':>12}{'fixes/wall s':>14}{'of the first':>14}")
    simulate_herd(seed=0)  # Loads what pandas imports on first use.
    results = []
    for name, case in CASES.items():
        by_cpu, by_wall = speeds(case)
        results.append(by_cpu)
        print(f"{name:<28}{by_cpu:>12,.0f}{by_wall:>14,.0f}{by_cpu / results[0]:>14.2f}")
    ratio = peak_memory(40_000) / peak_memory(4_000)
    print(f"Peak memory in chunks, for a run ten times as long: {ratio:.2f} times as much")
    met = min(results[:2]) >= TARGET
    print(f"Target of {TARGET:,} fixes per CPU second: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
