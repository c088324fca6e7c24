import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.sensitivity_accuracy import TRUE, ishigami_indices
from herdsim import InputError, sweep
from herdsim.sweeps.report import sweep_report


def test_indices_are_those_of_ishigamis_function():
    found = ishigami_indices(1000, seed=1)
    assert found["index"].tolist() == pytest.approx(TRUE, abs=0.05)
    assert ((found["low"] <= TRUE) & (found["high"] >= TRUE)).all()
    assert (found["high"] - found["low"]).max() < 0.2
    # Control: squared correlations, which miss the second key, would not pass.
    assert found["correlation"].tolist() != pytest.approx(TRUE, abs=0.05)


def test_a_hypercube_names_the_key_that_matters(tmp_path, in_process):
    vary, keys = {"sigma": "0.5..5", "home_x": "0..9"}, {"lambda12": 0, "duration": 20}
    found = sweep("herd", vary, samples=60, replicates=1, overrides=keys, seed=1, out=tmp_path)
    table = pd.read_csv(tmp_path / "sensitivity.csv", index_col=["measure", "key"])
    assert list(table) == ["index", "low", "high"]
    assert (
        table.loc[("spread", "sigma"), "low"] > 0.5 and table.loc[("spread", "home_x"), "low"] == 0
    )
    assert table.loc["fixes"].isna().all(axis=None)
    assert "First-order sensitivity" in sweep_report(found, "A sweep", "")


def test_a_control_shares_its_seeds_and_differences_are_paired(tmp_path, in_process):
    keys = {"changes.1.at": 170, "bats": 10, "boxes": 8}
    found = sweep("losing-informed-bats", replicates=5, overrides=keys, seed=1, out=tmp_path)
    control, treated = (runs for _, runs in found.runs.groupby("changes.1.remove.count"))
    assert control["seed"].tolist() == treated["seed"].tolist()
    assert control["informed_after_week"].tolist() == treated["informed_after_week"].tolist()
    paired = stats.ttest_rel(*(np.array(runs["readings"], float) for runs in (treated, control)))
    row = pd.read_csv(tmp_path / "differences.csv", index_col="measure").loc["readings"]
    assert [row["low"], row["high"]] == pytest.approx(list(paired.confidence_interval()))
    assert row["high"] < 0 and "Readings: -" in sweep_report(found, "A sweep", "")
    assert len(pd.read_parquet(tmp_path / "tables/changes")) == 25


def test_a_control_must_be_among_the_values():
    with pytest.raises(InputError, match="control has alpha=3"):
        sweep("herd", {"alpha": [1, 2]}, control={"alpha": 3})
