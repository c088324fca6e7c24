"""Time and memory to read a large Movebank export and a large RFID log.

    python -m analysis.reading_benchmark [ROWS]

Each reader runs in a fresh process, beside `pandas.read_csv` on the same file for scale.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from herdsim.data.readings import read_readings
from herdsim.data.tracks import read_tracks

ANIMALS = 50
OUTLIERS = 20  # Of each animal


def write_export(path: Path, rows: int) -> None:
    """Random walks in Movebank's layout, with nearly every stamp different, and some outliers."""
    rng, each = np.random.default_rng(1), rows // ANIMALS
    with path.open("wb") as file:
        for animal in range(ANIMALS):
            seconds = 1_600_000_000 + np.cumsum(rng.integers(240, 360, each))
            lon, lat = np.cumsum(rng.normal(0, 2e-4, (2, each)), axis=1) + np.array([[31], [-24]])
            lat[:: each // OUTLIERS] += 5
            columns = {
                "event-id": 1_930_000_000 + animal * each + np.arange(each),
                "visible": np.ones(each, bool),
                "timestamp": (1000 * seconds).astype("M8[ms]"),
                "location-long": lon.round(8),
                "location-lat": lat.round(8),
                "algorithm-marked-outlier": pa.nulls(each),
                "external-temperature": rng.normal(25, 5, each).round(1),
                "manually-marked-outlier": pa.nulls(each),
                "sensor-type": ["gps"] * each,
                "individual-taxon-canonical-name": ["Syncerus caffer"] * each,
                "tag-local-identifier": [f"T{animal}"] * each,
                "individual-local-identifier": [f"Animal {animal}"] * each,
                "study-name": ["Random walks, GPS tracking, made for a benchmark"] * each,
            }
            options = pyarrow.csv.WriteOptions(include_header=animal == 0)
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def write_log(path: Path, rows: int) -> None:
    """Unsorted readings of 40 tags at 24 boxes over four months."""
    rng = np.random.default_rng(2)
    columns = {
        "id": np.array([f"0006CC{tag:04X}" for tag in range(40)])[rng.integers(40, size=rows)],
        "time": (1_600_000_000 + rng.integers(10_000_000, size=rows)).astype("M8[s]"),
        "box": rng.integers(24, size=rows),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)


def measure(read: Callable, path: Path) -> tuple[int, float, float, float]:
    """Rows kept, CPU seconds, wall seconds and the process's peak memory in GB."""
    cpu, wall = time.process_time(), time.perf_counter()
    result = read(path)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / 1e9 if sys.platform == "darwin" else peak * 1024 / 1e9
    return len(getattr(result, "table", result)), cpu, wall, gigabytes


def main() -> None:
    """Print the table."""
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
    cases = [(write_export, rows, read_tracks), (write_log, rows // 5, read_readings)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for write, count, reader in cases:
            write(path, count)
            print(f"{count:,} rows, {path.stat().st_size / 1e6:.0f} MB")
            for read in (reader, pd.read_csv):
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    kept, cpu, wall, peak = pool.apply(measure, (read, path))
                print(
                    f"  {read.__name__:<14}{kept:>10,} kept{cpu:>7.1f} s CPU{wall:>7.1f} s wall"
                    f"{peak:>6.2f} GB"
                )


if __name__ == "__main__":
    main()
