"""Whether the length of its steps gives a leader away.

Run as `python -m analysis.leader_steps`.
"""

from typing import Any

import numpy as np
from scipy.stats import binomtest

import herdsim

RUNS = 400
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "hierarchy": ("hierarchy", {}),
    "hierarchy, with no handovers": ("hierarchy", {"handover_rate": 0}),
    "the paper's herd": ("herd", {"followers": 7, "leader_collared": True, "fix_interval": 0.5}),
}


def places_of_leader(scenario: str, keys: dict[str, Any], seed: int) -> tuple[int, int]:
    """The rank by mean step, from 0 for the longest, of whoever led most; and among how many."""
    run = herdsim.simulate(scenario, seed=seed, **keys)
    leading = run.truth["id"][run.truth["state"] == "leading"]
    leader = leading.mode()[0] if len(leading) else "leader"
    moves = run.tracks.groupby("id")[["x", "y"]].diff()
    steps = np.hypot(moves["x"], moves["y"]).groupby(run.tracks["id"]).mean()
    return int((steps > steps[leader]).sum()), len(steps)


if __name__ == "__main__":
    for name, (scenario, keys) in CASES.items():
        ranks, sizes = np.array([places_of_leader(scenario, keys, seed) for seed in range(RUNS)]).T
        print(f"{name}; by chance {1 / sizes[0]:.1%}")
        for which, hits in ("longest", ranks == 0), ("shortest", ranks == sizes - 1):
            low, high = binomtest(int(hits.sum()), RUNS).proportion_ci()
            print(f"  its step is the {which} in {hits.mean():.1%} ({low:.1%} to {high:.1%})")
