"""Folders that release 0.1.0 wrote open whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import herdsim


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).with_name("released"), tmp_path / "released")


@pytest.mark.parametrize("name", ["herd", "colony"])
def test_a_run_is_animated_and_its_record_repeats_it(released, command, tmp_path, name):
    assert herdsim.animate(released / name, tmp_path / "a.gif", seconds=0.1, width=320).exists()
    record = json.loads((released / name / "run.json").read_text())
    run = herdsim.simulate(name, seed=record["seed"], **record["settings"])
    assert {f"{stem}.csv" for stem in run.tables()} == set(record["rows"])
    for stem, table in run.tables().items():
        dates = list(table.select_dtypes("datetime"))
        stored = pd.read_csv(released / name / f"{stem}.csv", parse_dates=dates, dtype={"id": str})
        pd.testing.assert_frame_equal(table[[*stored]], stored.astype(table.dtypes[[*stored]]))


def test_a_fit_has_all_its_tables_and_serves_as_a_scenario(released):
    fit = herdsim.load_fit(released / "fit")
    for name in ("summary", "derived", "states", "leader", "strays"):
        stored = pd.read_csv(released / "fit" / f"{name}.csv", dtype={"id": str})
        pd.testing.assert_frame_equal(getattr(fit, name)[list(stored)], stored, check_dtype=False)
    assert fit.converged and fit.seed == 1 and "alpha" in fit.draws
    assert len(herdsim.simulate(released / "fit", seed=1).tracks) == 45


@pytest.mark.filterwarnings("ignore:.*so it is kept")  # That release kept no hashes.
def test_a_sweep_is_resumed_with_nothing_left_to_do(released):
    folder, said = released / "sweep", []
    stored, truth = pd.read_csv(folder / "runs.csv"), pd.read_parquet(folder / "tables/truth")
    keys = {"overrides": {"followers": 2, "duration": 10}, "replicates": 1}
    herdsim.sweep("herd", {"alpha": [1, 2]}, out=folder, resume=True, say=said.append, **keys)
    assert said[0].startswith("Runs to do: 0 of 2")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "runs.csv"), stored)
    assert pd.read_parquet(folder / "tables/truth").equals(truth)
