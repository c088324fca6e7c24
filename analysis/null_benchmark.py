"""Speed and memory of event inference and the null models, once compiled.

Run it as `python -m analysis.null_benchmark [rewiring] [readings] [large]`; by default all three.
"""

import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from analysis.pairing_samples import listed_events
from herdsim.nullmodels.compare import write_nulls
from herdsim.nullmodels.comparison import DRAWS, compare_models
from herdsim.nullmodels.events import infer_events
from herdsim.nullmodels.find import write_events
from herdsim.nullmodels.models import PAPER_MODELS
from herdsim.nullmodels.season import Season

LOOP_DRAWS = 400  # For each model. The loop's time is scaled up from these.


def timed(label: str, work: Callable[[], object], scale: float = 1) -> np.ndarray:
    """Print and return the CPU and wall seconds."""
    start = np.array([time.process_time(), time.perf_counter()])
    work()
    seconds = (np.array([time.process_time(), time.perf_counter()]) - start) * scale
    print(f"{label}: {seconds[0]:.2f} s CPU, {seconds[1]:.2f} s wall", flush=True)
    return seconds


def networkx_loop(season: Season, rng: np.random.Generator) -> None:
    """Draw pairs with numpy, and build a graph of each network to take its centralities."""
    bats = len(season.ids)
    for model in PAPER_MODELS:
        weights = model.pair_weights(season).ravel()  # All five draw whole pairs, the cheapest way.
        for cells in rng.choice(
            bats**2, (LOOP_DRAWS, len(season.leader)), p=weights / weights.sum()
        ):
            graph = nx.DiGraph()
            graph.add_nodes_from(range(bats))
            counts = Counter(cells.tolist())
            graph.add_weighted_edges_from((*divmod(cell, bats), counts[cell]) for cell in counts)
            degree = dict(graph.in_degree(weight="weight"))
            second = {bat: float(degree[bat]) for bat in graph}
            for follower, leader, events in graph.edges(data="weight"):
                second[leader] += 0.5 * events * degree[follower]


def rewiring() -> None:
    """The whole comparison of five models for 34 bats, against only the draws by networkx."""
    rng = np.random.default_rng(1)
    events, activity = listed_events("M5", rng, events=296)
    compare_models(events, activity, seed=1, draws=100)
    ours = timed("5 models x 100,000 draws", lambda: compare_models(events, activity, seed=1))
    season = Season.from_tables(events, activity)
    loop = timed("networkx loop", lambda: networkx_loop(season, rng), DRAWS / LOOP_DRAWS)
    print("ratio: {:.0f} by CPU, {:.0f} by wall".format(*loop / ours))


def readings() -> None:
    """A million readings of 50 bats at 200 boxes over 100 days, in visits of four readings."""
    rng = np.random.default_rng(1)
    visits = 250_000
    seconds = rng.integers(100 * 86400, size=visits).repeat(4) + rng.integers(200, size=4 * visits)
    table = pd.DataFrame(
        {
            "id": rng.choice([f"{bat:010X}" for bat in range(50)], visits).repeat(4),
            "time": pd.Timestamp("2024-05-01") + pd.to_timedelta(seconds, unit="s"),
            "box": rng.choice([f"box{box}" for box in range(200)], visits).repeat(4),
        }
    )
    infer_events(table.head(100))
    timed("1,000,000 readings, inference alone", lambda: infer_events(table))
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "readings.csv"
        table.to_csv(file, index=False)
        timed("1,000,000 readings, file to folder", lambda: write_events(file, Path(name) / "out"))


def large() -> None:
    """500 bats and 20,000 events at 100,000 draws, with the report."""
    events, activity = listed_events("M5", np.random.default_rng(1), bats=500, events=20_000)
    with tempfile.TemporaryDirectory() as name:
        timed(
            "500 bats, 20,000 events", lambda: write_nulls(events, name, activity=activity, seed=1)
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e6):.2f} GB")


def main() -> None:
    """Run the benchmarks named on the command line."""
    for benchmark in rewiring, readings, large:
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            benchmark()


if __name__ == "__main__":
    main()
