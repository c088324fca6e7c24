"""What a sweep costs beyond its runs, how it scales, and how fast it writes a large data set.

Run as `python -m analysis.benchmark_sweeps [overhead] [workers] [writing] [--scale SHARE]`; by
default all three. Each times whole commands, from start-up to the report. It exits with 1 if a
target is missed. The wall times need two idle cores.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow.dataset

ALPHAS = (0.5, 1, 2, 4)

# The runs' own work and no more: each is simulated and measured, and nothing is kept.
BARE_LOOP = f"""
import sys
from herdsim.herd import HerdScenario
from herdsim.herd import HerdModel

for alpha in {ALPHAS}:
    scenario = HerdScenario(alpha=alpha)
    for seed in range(int(sys.argv[1])):
        model = HerdModel(scenario, rng=seed)
        list(model.chunks())
        model.measures()
"""


class Cost(NamedTuple):
    """Seconds, and the most bytes in memory at once, over a command and its workers."""

    wall: float
    cpu: float
    memory: int

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, {self.memory / 1e6:.0f} MB"


def timed(*words: str) -> Cost:
    """Run Python with these arguments."""
    before, began, memory = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with psutil.Popen([sys.executable, *words], stdout=subprocess.DEVNULL) as command:
        looks = count()
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if next(looks) % 40 == 0:  # Finding children means reading every process.
                    family = [command, *command.children(recursive=True)]
                memory = max(memory, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
    if command.returncode:
        sys.exit(f"The command failed: {' '.join(words)}")
    wall, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(wall, sum(after[:2]) - sum(before[:2]), memory)


def timed_sweep(*options: str, fixes: int) -> Cost:
    """Run a sweep of the built-in herd, and check that it wrote all its fixes."""
    with tempfile.TemporaryDirectory() as out:
        cost = timed("-m", "herdsim", "sweep", "herd", "--seed=1", f"--out={out}", *options)
        written = pyarrow.dataset.dataset(Path(out, "tables/tracks")).count_rows()
    if written != fixes:
        sys.exit(f"The sweep wrote {written:,} fixes, not {fixes:,}.")
    return cost


def over_alphas(replicates: int, duration: int, workers: int) -> Cost:
    """A sweep with four points."""
    vary = "--vary=alpha=" + ",".join(map(str, ALPHAS))
    options = f"--replicates={replicates}", f"--set=duration={duration}", f"--workers={workers}"
    return timed_sweep(vary, *options, fixes=len(ALPHAS) * replicates * 5 * duration // 2)


def overhead(scale: float) -> bool:
    """10,000 runs of 250 fixes on one worker, against a script that only loops over them."""
    replicates = round(2500 * scale)
    bare, whole = timed("-c", BARE_LOOP, str(replicates)), over_alphas(replicates, 100, workers=1)
    by_wall, by_cpu = 1 - bare.wall / whole.wall, 1 - bare.cpu / whole.cpu
    print(f"{len(ALPHAS) * replicates:,} small runs. Bare loop: {bare}. Sweep: {whole}.")
    print(f"Overhead: {by_wall:.1%} of the time, {by_cpu:.1%} of the CPU time (target: under 20%)")
    return by_wall < 0.2


def workers(scale: float) -> bool:
    """1,200 runs of 5,000 fixes, on one worker and on two."""
    one, two = (over_alphas(round(300 * scale), 2000, n) for n in (1, 2))
    print(f"One worker: {one}. Two: {two}.")
    print(f"Two are {one.wall / two.wall:.2f} times as fast (target: at least 1.7)")
    return one.wall / two.wall >= 1.7


def writing(scale: float) -> bool:
    """10 million fixes with their truth from one run on one worker, and a tenth as many."""
    for duration in round(4000 * scale), round(40_000 * scale):
        keys = "--set=followers=250", "--set=fix_interval=1", f"--set=duration={duration}"
        cost = timed_sweep(*keys, "--replicates=1", fixes=250 * duration)
        print(f"{250 * duration:,} fixes: {cost}")
    print("(target for 10 million: under 60 s and 1000 MB)")
    return cost.wall < 60 and cost.memory < 1e9


def main() -> int:
    """Print the figures, and return the exit status."""
    studies = {study.__name__: study for study in (overhead, workers, writing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=", ".join(studies))
    parser.add_argument("--scale", type=float, default=1.0, help="The share of the full size.")
    given = parser.parse_args()
    missed = [name for name in given.studies or studies if not studies[name](given.scale)]
    print(f"MISSED: {', '.join(missed)}" if missed else "Every target was met.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
