import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from herdsim.data.options import Selection
from herdsim.data.output import OutputFolder, read_run
from herdsim.data.spreadsheet import write_csv
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return sorted(path.relative_to(folder).as_posix() for path in files)


@pytest.fixture
def earlier(tmp_path):
    out = OutputFolder(tmp_path / "out")
    out.write_text("old.csv", "old")
    out.write_text("parts/0.csv", "old")
    OutputFolder(out.subfolder("inner")).write_text("deep.csv", "old")
    out.write_run("fit", seed=1, settings={})
    return out.path


def test_earlier_results_are_refused(earlier):
    with pytest.raises(InputError, match="--force"):
        OutputFolder(earlier)


def test_force_clears_results_at_the_first_write_and_keeps_other_files(earlier):
    for name in ("notes.txt", "inner/mine.csv", "new.csv"):
        (earlier / name).write_text("mine")
    out = OutputFolder(earlier, force=True)
    assert (earlier / "old.csv").exists()
    out.write_text("new.csv", "result")
    assert visible(earlier) == ["inner/mine.csv", "new.csv", "new.kept-1.csv", "notes.txt"]
    assert (earlier / "new.kept-1.csv").read_text() == "mine"
    assert not (earlier / "parts").exists()


@pytest.mark.parametrize("name", ["old.csv", "inner/deep.csv"])
def test_force_never_removes_an_input(earlier, name):
    with pytest.raises(InputError, match="would replace the input"):
        OutputFolder(earlier, force=True, inputs=[earlier / name])


def test_an_input_is_never_overwritten(file):
    source = file("mine", "tracks.csv")
    with pytest.raises(InputError, match="would replace the input"):
        OutputFolder(source.parent, inputs=[source]).write_text("tracks.csv", "result")
    assert source.read_text() == "mine"


def test_a_ledger_cannot_reach_outside_its_folder(earlier, file):
    outside = file("mine")
    (earlier / ".herdsim-files").write_text(f"../data.csv\n{outside}\n")
    OutputFolder(earlier, force=True).write_text("new.csv", "")
    assert outside.exists()


def test_resume_keeps_what_is_there(earlier):
    out = OutputFolder(earlier, resume=True)
    out.write_text("old.csv", "newer")
    out.remove("parts/0.csv")
    assert visible(earlier) == ["inner/deep.csv", "old.csv", "run.json"]


def test_an_interrupted_write_leaves_the_last_whole_file(earlier):
    with (
        pytest.raises(KeyboardInterrupt),
        OutputFolder(earlier, resume=True).file("old.csv") as path,
    ):
        path.write_text("hal")
        raise KeyboardInterrupt
    assert (earlier / "old.csv").read_text() == "old"
    assert not list(earlier.glob("*.partial"))


def test_run_json_comes_back(tmp_path, file):
    out = OutputFolder(tmp_path / "out", inputs=[file("abc")])
    settings = {"selection": Selection("a,b"), "n": np.int64(3), "cap": np.inf, "to": Path("x")}
    out.write_run("fit", seed=7, settings=settings, converged=True)
    run = read_run(out.path, "fit")
    assert (run["seed"], run["converged"], run["settings"]["n"]) == (7, True, 3)
    assert run["settings"]["selection"]["animals"] == ["a", "b"]
    assert run["inputs"][0]["sha256"] == hashlib.sha256(b"abc").hexdigest()
    with pytest.raises(InputError, match="not `herdsim nulls`"):
        read_run(out.path, "nulls")
    for text, message in [(json.dumps(run | {"format_version": 2}), "later"), ("[", "damaged")]:
        out.write_text("run.json", text)
        with pytest.raises(InputError, match=message):
            read_run(out.path)


ID = st.text("'=+-@\",;\n aE01é$<", min_size=1, max_size=6).filter(
    lambda text: text == text.strip()
)


@given(st.lists(ID, min_size=1, max_size=4, unique=True))
@example(["NA", "nan", "0033", "000658E480", "=1+1", "'=1+1", "-5", "true", "1.0"])
def test_ids_are_no_formulas_and_come_back_unchanged(tmp_path_factory, ids):
    path = tmp_path_factory.mktemp("ids") / "tracks.csv"
    write_csv(pd.DataFrame({"id": ids, "time": 0.0, "x": -1.5, "y": 0.1 + 0.2}), path)
    with path.open(newline="", encoding="utf-8") as text:
        for cell, *_ in csv.reader(text):
            assert cell[0] not in "=+-@" or float(cell) <= 0
    tracks = read_tracks(path)
    assert tracks.ids == sorted(ids)
    assert set(tracks.table["y"]) == {0.1 + 0.2}
