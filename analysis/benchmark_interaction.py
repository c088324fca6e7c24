"""How fast flocks and chains of followers are simulated, as ratios within one run.

Run as `python -m analysis.benchmark_interaction`. It exits with 1 if a target is missed.
"""

import math
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

from mesa.examples.basic.boid_flockers.model import BoidFlockers

import herdsim

REPEATS = 5
# As Mesa's example by default: a torus of side 100, a vision of 10 and a separation of 2.
LIKE_BOIDS = herdsim.FlockScenario(space="periodic", width=100, sight=10, personal_space=2)


def boids(size: int, seed: int) -> tuple[float, Callable[[], object]]:
    """The amount of work, and a function that does it. Building the model is not timed."""
    model = BoidFlockers(population_size=size)
    return 20 * size, lambda: [model.step() for _ in range(20)]


def flock(size: int, seed: int, **keys: Any) -> tuple[float, Callable[[], object]]:
    """Decisions, with the fixes and measures of every hour."""
    model = herdsim.FlockModel(LIKE_BOIDS, rng=seed, members=size, **{"duration": 20} | keys)
    return model.scheduler.candidate_rate * model.settings.duration, model.run


def herd(seed: int, **keys: Any) -> tuple[float, Callable[[], object]]:
    """Fixes. Building the model and making its tables are timed."""
    return 1000 * 100, lambda: herdsim.simulate(
        seed=seed, followers=1000, duration=200, **keys
    ).tables()


def at_density(size: int, **keys: Any) -> Callable[[int], tuple[float, Callable[[], object]]]:
    """As dense as 200 on Mesa's torus, for 5 hours: too short for either to clump much."""
    return partial(flock, size, width=100 * math.sqrt(size / 200), duration=5, **keys)


CASES: dict[str, Callable[[int], tuple[float, Callable[[], object]]]] = {
    "Boids, 200": partial(boids, 200),
    "flock, 200": partial(flock, 200),
    "Boids, 400": partial(boids, 400),
    "flock, 400": partial(flock, 400),
    "200 at one density": at_density(200),
    "20,000 at that density": at_density(20_000),
    "200, nearest 7": at_density(200, nearest=7),
    "20,000, nearest 7": at_density(20_000, nearest=7),
    "plain herd of 1,000": herd,
    "500 mothers, 500 calves": partial(herd, calves=500),
}
# One case's speed over another's, and the least that it should be.
TARGETS = [
    ("flock, 200", "Boids, 200", 10),
    ("flock, 400", "Boids, 400", 10),
    ("20,000 at that density", "200 at one density", 1 / 3),
    ("20,000, nearest 7", "200, nearest 7", 1 / 3),
    ("500 mothers, 500 calves", "plain herd of 1,000", 1 / 3),
]


def main() -> int:
    """Print the best of each case, and return the exit status. The cases take turns."""
    speeds = dict.fromkeys(CASES, 0.0)
    for seed in range(REPEATS):
        for name, case in CASES.items():
            amount, work = case(seed)
            start = time.process_time()
            work()
            speeds[name] = max(speeds[name], amount / (time.process_time() - start))
    print(f"Mesa {version('mesa')}. Agent steps, decisions or fixes in a CPU second:")
    for name, speed in speeds.items():
        print(f"  {name:<26}{speed:>10,.0f}")
    missed = False
    for name, other, least in TARGETS:
        ratio = speeds[name] / speeds[other]
        missed |= ratio < least
        print(f"{name} over {other}: {ratio:.2f} (at least {least:.2f})")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
