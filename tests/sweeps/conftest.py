from itertools import count

import pandas as pd
import pytest

from herdsim.colony import RULES
from herdsim.sweeps.job import run_batch


@pytest.fixture
def in_process(monkeypatch):
    """Sweeps run here, last batch first, with no report. Gives the numbers of the runs done."""
    done = []

    def run_here(job, queue, staging, workers):
        for number in count():
            if not queue:
                return
            batch, folder = queue.pop(), staging / str(number)
            done.extend(run.number for run in batch)
            yield batch, run_batch(job, batch, folder), folder

    monkeypatch.setattr("herdsim.sweeps.workflow.run_locally", run_here)
    monkeypatch.setattr("herdsim.sweeps.report.sweep_report", lambda *arguments: "")
    return done


@pytest.fixture
def contents():
    """The bytes of each table in a sweep's folder."""

    def read(folder):
        files = [*folder.rglob("*.csv"), *folder.rglob("*.parquet"), folder / "manifest.json"]
        assert len(pd.read_csv(folder / "runs.csv")) > 1
        return {str(file.relative_to(folder)): file.read_bytes() for file in files}

    return read


@pytest.fixture
def own_rules():
    """The registry of recruitment rules, which is put back afterwards."""
    before = set(RULES)
    yield RULES
    for name in set(RULES) - before:
        del RULES[name]


@pytest.fixture
def geotiff():
    """Writes an array, or a stack of bands, as a GeoTIFF."""
    rasterio = pytest.importorskip("rasterio")

    def write(path, cells, *, west, north, cell, colours=None, **profile):
        bands = cells.reshape(-1, *cells.shape[-2:])
        shape = dict(zip(["count", "height", "width"], bands.shape, strict=True))
        profile = {"transform": rasterio.Affine(cell, 0, west, 0, -cell, north)} | profile
        with rasterio.open(path, "w", "GTiff", dtype=cells.dtype, **shape, **profile) as file:
            file.write(bands)
            if colours:
                file.write_colormap(1, colours)
        return path

    return write
