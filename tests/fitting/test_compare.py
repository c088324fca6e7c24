"""`herdsim compare`, from folders of real fits to its files."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from herdsim import InputError, compare_fits, read_tracks, simulate_herd
from herdsim.core.output import OutputFolder
from herdsim.fitting.comparison import Ranking
from herdsim.fitting.folder import fit_files
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.inference.scoring.evidence import Score

QUICK = {"seed": 1, "effort": 0.2}
FIXES = simulate_herd(seed=1, followers=4, duration=50, leader_collared=True).tracks
SET = {"alpha": "lognormal:1.2,0.1", "lambda21": "lognormal:0.4,0.3"}  # These converge quickly.


@pytest.fixture(scope="module")
def fits():
    tracks = read_tracks(FIXES)
    models = {
        "plain": Model(switching=False, rest=False),
        "led": Model(switching=False, rest=False, leader_id="1"),
        "=<b>true": Model(rest=False, leader_id="leader", priors=SET),
    }
    return {name: fit(tracks, model, seed=1) for name, model in models.items()}


def save(result, path):
    folder = OutputFolder(path, "fit")
    for name, content in fit_files(result).items():
        with folder.file(name) as file:
            file.write_bytes(content)
    folder.write_run(seed=result.seed, settings={})
    return path


def test_the_command_ranks_folders_as_the_function_ranks_fits(fits, tmp_path, command):
    save(fits["plain"], tmp_path / "plain")
    save(replace(fits["=<b>true"], converged=False), tmp_path / "true")
    said = command("compare", "plain", "true", "--seed", 1, "--effort", 0.2, "--out", "out").stdout
    table = pd.read_csv(tmp_path / "out/comparison.csv")
    assert list(table)[:3] == ["fit", "score", "se"]
    assert table["fit"].tolist() == ["true", "plain"]
    assert table["se"][0] == 0 < 2 * table["se"][1] < table["score"][0] - table["score"][1]
    assert table["converged"].tolist() == [False, True]
    same = compare_fits(fits, **QUICK).table.set_index("fit").loc[["=<b>true", "plain"]]
    assert table[["score", "se"]].to_numpy() == pytest.approx(same[["score", "se"]].to_numpy())
    run = json.loads((tmp_path / "out/run.json").read_text())
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    for text in (said, page, str(run)):
        assert "true has not converged" in text
        assert "true predicts the tracks best" in text
    assert run["seed"] == 1
    assert any(each["path"].endswith("posterior.nc") for each in run["inputs"])


def test_names_stay_text(fits, tmp_path):
    compare_fits(fits, out=tmp_path, **QUICK)
    assert "<b>true" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "\n=<b>" not in (tmp_path / "comparison.csv").read_text(encoding="utf-8")


def test_the_unit_of_length_changes_no_difference(fits):
    """It would if a fit with a seen leader scored one fix more than the others."""
    tracks = read_tracks(FIXES.assign(x=1000 * FIXES["x"] + 5e6, y=1000 * FIXES["y"]))
    names = ["plain", "led"]
    scaled = {name: fit(tracks, fits[name].model, seed=2) for name in names}
    tables = [
        compare_fits({name: each[name] for name in names}, **QUICK).table for each in (fits, scaled)
    ]
    assert tables[0]["fit"].tolist() == tables[1]["fit"].tolist()
    assert tables[0]["difference"][1] == pytest.approx(tables[1]["difference"][1], abs=0.3)


@pytest.mark.parametrize(
    ("fixes", "cause"),
    [
        (FIXES[FIXES["id"] != "3"], "only one has the animal 3"),
        (FIXES.iloc[1:], "125 and 124 fixes"),
        (FIXES.assign(time=1.01 * FIXES["time"]), "times differ"),
        (FIXES.assign(x=FIXES["x"] + 0.01 * (FIXES.index == 40)), "positions"),
    ],
)
def test_fits_of_different_data_are_refused(fits, fixes, cause, tmp_path):
    other = replace(fits["plain"], tracks=read_tracks(fixes))
    with pytest.raises(InputError, match=f"one and other are fits of different data.*{cause}"):
        compare_fits({"one": fits["plain"], "other": other}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bad_usage_is_refused(fits, tmp_path):
    one, two = save(fits["plain"], tmp_path / "one"), save(fits["led"], tmp_path / "two")
    for folders, options, message in [
        (one, {}, "at least two"),
        ([one, two / ".." / "one"], {}, "given twice"),
        ([one, tmp_path], {}, "no run.json"),
        ([one, two], {"effort": np.nan}, "effort must be"),
        ([one, two], {"out": one, "force": True}, "would replace the input"),
    ]:
        with pytest.raises(InputError, match=message):
            compare_fits(folders, **options)


@pytest.mark.parametrize(
    ("lead", "mc_error", "decided"), [(25, 0.1, True), (15, 0.1, False), (25, 2.5, False)]
)
def test_the_verdict_allows_for_both_errors(fits, lead, mc_error, decided):
    rounds = pd.Series(np.resize([1.0, -1.0], 100))  # A paired standard error of 10
    scores = {"plain": Score(lead, 0.1, rounds), "led": Score(0, mc_error, 0 * rounds)}
    ranking = Ranking(fits, scores, 1)
    assert ("predicts the tracks best" in ranking.verdict) == decided
    assert any("--effort" in warning for warning in ranking.warnings) == (mc_error > 1)
