import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import csv

from herdsim.core.spreadsheet import append_csv
from herdsim.errors import InputError
from herdsim.herd import HerdScenario
from herdsim.lessons import lessons
from herdsim.lessons.examples import write_examples
from herdsim.runs.scenarios import built_in_scenarios, load_scenario
from herdsim.runs.simulate import simulate, write_simulation


def read(path):
    options = csv.ConvertOptions(column_types={"id": "string"}, strings_can_be_null=True)
    return csv.read_csv(path, convert_options=options).to_pandas()


def test_the_files_hold_the_tables_exactly_and_run_json_repeats_them(tmp_path):
    written = write_simulation("varying-rates", tmp_path, overrides=["rest_start=0.1"])
    record = json.loads((tmp_path / "run.json").read_text())
    tables = simulate(HerdScenario(**record["settings"]), seed=record["seed"]).tables()
    assert list(tables) == ["tracks", "truth", "switches", "rest", "animals", "covariates"]
    assert written.rows == {f"{stem}.csv": len(table) for stem, table in tables.items()}
    for stem, table in tables.items():
        pd.testing.assert_frame_equal(read(tmp_path / f"{stem}.csv"), table, check_exact=True)
    assert tables["covariates"].to_dict("list") == {"time": [0, 240], "snow": [0, 1]}
    assert tables["animals"].iloc[3].to_dict() == {"id": "M1", "male": 1}


@given(st.lists(st.floats(allow_nan=False), max_size=6), st.integers(0, 6))
def test_streamed_numbers_come_back_unchanged(numbers, cut):
    table, file = pd.DataFrame({"x": numbers}, dtype=float), io.BytesIO()
    append_csv(table[:cut], file)
    append_csv(table[cut:], file)
    file.seek(0)
    back = read(file)["x"]
    assert back.tolist() == numbers
    assert back.empty or back.dtype == float


def test_every_kind_of_column_is_written_as_pandas_writes_it():
    table = pd.DataFrame(
        {
            "whole": [1, -2, 2**60],
            "gappy": pd.array([1, None, 3], "Int64"),
            "real": [0.1, float("nan"), float("-inf")],
            "truth": [True, False, True],
            "mixed": [1, True, None],
            "kind": pd.Categorical(["a,b", None, 'c"']),
            "none": [None] * 3,
        }
    )
    for part in table, table[["none"]], table[:0]:
        file = io.BytesIO()
        append_csv(part, file)
        assert file.getvalue().decode() == part.to_csv(index=False, lineterminator="\n")


def test_odd_ids_stay_text(tmp_path):
    ids = ["=1+1", 'say "a,b"', "Åsa", "007", "two\nlines"]
    write_simulation("herd", tmp_path, overrides={"ids": ids}, seed=1)
    assert read(tmp_path / "tracks.csv")["id"].unique().tolist() == ["'=1+1", *ids[1:]]


def test_a_colony_is_written_too(tmp_path):
    written = write_simulation("colony", tmp_path, overrides=["nights=5"], seed=1)
    assert {"readings.csv", "boxes.csv", "true_events.csv"} <= set(written.rows)
    assert len(read(tmp_path / "readings.csv")) == len(
        simulate("colony", seed=1, nights=5).readings
    )


def test_examples_are_the_built_ins_and_edits_are_kept(tmp_path):
    write_examples(tmp_path)
    assert {path.stem for path in tmp_path.glob("*.toml")} == set(built_in_scenarios())
    assert {path.name for path in tmp_path.glob("lessons/*")} == set(lessons())
    assert set(write_examples(tmp_path)) == set(tmp_path.rglob("*.*"))
    assert load_scenario(tmp_path / "resting.toml") == load_scenario("resting")
    (tmp_path / "herd.toml").write_text("alpha = 9")
    with pytest.raises(InputError, match=r"herd\.toml"):
        write_examples(tmp_path)
    assert load_scenario(tmp_path / "herd.toml").alpha == 9
    write_examples(tmp_path, force=True)
    assert load_scenario(tmp_path / "herd.toml").alpha == 1.2


def test_from_the_command_line(command, tmp_path):
    (tmp_path / "mine.toml").write_text("followers = 2")
    done = command("simulate", "mine.toml", "--set", "duration=10", "--seed", 3)
    assert "seed 3" in done.stdout
    tracks = (tmp_path / "herdsim-simulate/tracks.csv").read_text()
    assert tracks.startswith("id,time,x,y\n1,0.0,")
    assert len(tracks.splitlines()) == 11
    assert "--force" in command("simulate", "herd", status=2).stderr
    assert (tmp_path / "herdsim-simulate/tracks.csv").read_text() == tracks
