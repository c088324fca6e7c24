"""How long the quick fit takes, and what it says of real herds.

Run as `python -m analysis.quick_benchmark FOLDER [CASE...]`, where FOLDER holds the field data
(see docs/figures/field-data.md). Times are by the clock, on all cores, with the choice on rest.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import herdsim
from analysis.field_fits import STUDIES

SIMULATED: dict[str, dict[str, Any]] = {
    "5x50": {},
    "79x360": {"followers": 79, "duration": 720},
    "79x360-unsynchronised": {"followers": 79, "duration": 720, "synchronised": False},
    "100-for-a-year": {"followers": 100, "duration": 8760},
}
REAL = ("reindeer", "buffalo", "newfoundland", "goats")


def main(folder: str, *cases: str) -> None:
    """Only a real herd's time includes the checks and the report."""
    herdsim.fit_herd(herdsim.simulate(seed=0).tracks, method="quick", seed=1).report()  # Compiles.
    for case in cases or (*SIMULATED, *REAL):
        with tempfile.TemporaryDirectory() as out:
            given: dict[str, Any]
            if case in SIMULATED:
                given = {"source": herdsim.simulate(seed=1, **SIMULATED[case]).tracks}
            else:
                file, selection = STUDIES[case]
                given = {"source": Path(folder, file), "selection": selection, "out": out}
            start = time.perf_counter()
            fit = herdsim.fit_herd(**given, method="quick", seed=1)
            seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"\n{case}: {seconds:.1f} s; at most {peak:.1f} GB so far")
        print(fit.summary.set_index("parameter")[["q2.5", "q50", "q97.5"]].T.to_string())
        resting = 0 if fit.rest is None else fit.rest["p_rest"].mean()
        print(f"Independent {fit.strays['mean'].mean():.0%}, at rest {resting:.0%}")
        print(*fit.fit.notes, *fit.cautions, sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
