"""How often the checks fail: on data from the fitted model, and when a herd's rest is ignored.

python -m analysis.check_rates [--studies 20] [--kinds travelling ignored resting]
"""

import argparse
import time
from collections import Counter
from typing import Any

import herdsim

# Rest 30% of the time, at a twentieth of the pace
REST = {"rest_start": 0.15, "rest_end": 0.35, "rest_pace": 0.05}
COLLARS = {"synchronised": False, "miss_chance": 0.1}

# Each kind of study: how it differs from the built-in herd, and how it is fitted.
KINDS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "travelling": ({}, {"rest": False}),
    "ignored": (REST, {"rest": False}),
    "resting": (REST, {"rest": True}),
    "unsynchronised": (COLLARS, {"rest": False}),
    "no-switching": ({"lambda12": 0}, {"rest": False, "switching": False}),
}


def study(kind: str, seed: int, max_minutes: float) -> dict[str, Any]:
    """Simulate five animals with 100 fixes each, fit them, and check the fit."""
    changes, model = KINDS[kind]
    tracks = herdsim.simulate_herd(seed=seed, duration=200, **changes).tracks
    results = herdsim.fit_herd(tracks, seed=seed, max_minutes=max_minutes, **model)
    began = time.process_time()
    checks = results.checks
    return {
        "converged": results.converged,
        "failed": checks.loc[~checks["passed"], "measure"].tolist(),
        "told to try --rest": any("Try --rest" in warning for warning in results.warnings),
        "seconds": round(time.process_time() - began, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--max-minutes", type=float, default=30, help="for each fit")
    asked = parser.parse_args()
    found: dict[str, list[dict[str, Any]]] = {kind: [] for kind in asked.kinds}
    for seed in range(1, asked.studies + 1):
        for kind, results in found.items():
            results.append(study(kind, seed, asked.max_minutes))
            print(kind, seed, results[-1], flush=True)
    for kind, results in found.items():
        counts = {
            key: sum(bool(result[key]) for result in results)
            for key in ("converged", "failed", "told to try --rest")
        }
        measures = Counter(name for result in results for name in result["failed"])
        print(f"{kind}, of {len(results)} studies: {counts}; failures by measure: {dict(measures)}")


if __name__ == "__main__":
    main()
