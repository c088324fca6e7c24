import json
import shlex

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from herdsim.cli import app
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.together import require_herd
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError
from herdsim.herd import simulate_herd
from herdsim.leadership.inspection import inspect_tracks, write_inspection
from herdsim.runs.simulate import write_simulation

IDS = ["<b>Åsa</b>", "$\\bad{$", "=1+1", "a,b", "it's $(me)"]


@pytest.fixture
def export(tmp_path):
    herd = simulate_herd(seed=1, ids=IDS, lambda12=0).tracks
    frame = pd.DataFrame(
        {
            "goat": herd["id"],
            "time": pd.Timestamp("2021-07-14") + pd.to_timedelta(herd["time"], "h"),
            "lon": 15 + herd["x"] / 1e4,
            "lat": -22 + herd["y"] / 1e4,
            "site": "north ridge",
        }
    )
    frame.loc[7, "lon"] = None
    frame.to_csv(path := tmp_path / "my goats.csv", index=False)
    return path


def test_the_command_writes_what_a_fit_would_see(command, export, tmp_path):
    done = command("inspect", export, "--column", "id=goat", "--timezone", "+02:00")
    assert "1 empty position" in done.stdout
    assert "herdsim fit " in done.stdout
    out = tmp_path / "herdsim-inspect"
    again = read_tracks(out)
    first = read_tracks(export, options=ReadOptions(columns={"id": "goat"}, timezone="+02:00"))
    pd.testing.assert_frame_equal(again.to_frame(), first.to_frame(), atol=1e-3)
    assert "2021-07-13T22:00:00Z" in (out / "tracks.csv").read_text(encoding="utf-8")
    assert pd.read_csv(out / "dropped.csv")["line"].tolist() == [9]
    assert len(json.loads((out / "tracks.geojson").read_text())["features"]) == 5
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>Åsa" not in page
    assert "&lt;b&gt;Åsa" in page
    assert "--force" in command("inspect", export, status=2).stderr


@pytest.fixture
def paste(monkeypatch, tmp_path):
    """Run a `herdsim fit` command until it has accepted its tracks as a herd, and give them."""
    seen = []

    def accept(tracks, allow_apart):
        require_herd(tracks, allow_apart)
        seen.append(tracks)
        raise typer.Exit

    def run(command):
        result = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return seen.pop()

    monkeypatch.setattr("herdsim.fitting.fit.require_herd", accept)
    monkeypatch.chdir(tmp_path)
    return run


def test_a_pasted_command_reads_the_proposed_group(export, paste):
    given = Selection(where={"site": "north ridge"}, start="2021-07-14 07:30")
    found = inspect_tracks(export, given, ReadOptions(columns={"id": "goat"}, timezone="+02:00"))
    tracks = paste(found.groups["command"][0])
    assert tracks.ids == sorted(IDS)
    assert len(tracks.table) == found.groups["fixes"][0] > 200


@pytest.mark.parametrize("name", ["buffalo_kruger_movebank.csv", "newfoundland_xy.csv"])
def test_fit_accepts_each_group_of_a_field_file(field_data, paste, name):
    groups = inspect_tracks(field_data / "data/gps" / name).groups
    assert len(groups) > 1
    assert [len(paste(each).table) for each in groups["command"]] == groups["fixes"].tolist()


@pytest.mark.parametrize("rows", ["a,0,0,0", "a,0,0,0\nb,0,0,0", "a,0,0,0\na,1,0,0\nb,5,1,1"])
def test_tiny_files_get_a_report(tmp_path, rows):
    (path := tmp_path / "tiny.csv").write_text("id,time,x,y\n" + rows)
    assert write_inspection(path, tmp_path / "out").groups.empty
    assert "Who was tracked when" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_results_in_an_input_folder_do_not_change_what_it_means(tmp_path):
    for name, own in simulate_herd(seed=1).tracks.groupby("id"):
        own.to_csv(tmp_path / f"collar {name}.csv", index=False)
    write_inspection(tmp_path, tmp_path, Selection("1,2"))
    for _ in range(2):
        assert len(write_inspection(tmp_path, tmp_path, force=True).tracks.ids) == 5
    (account,) = json.loads((tmp_path / "run.json").read_text())["read"]
    assert (len(account["files"]), account["time"], account["hours"]) == (5, "hours", 98)
    assert account["passed_over"][str(tmp_path / "tracks.csv")] == "herdsim's results"
    write_simulation("herd", tmp_path, force=True)
    with pytest.raises(InputError, match=r"both herdsim's tracks\.csv and your collar 1"):
        read_tracks(tmp_path)


@pytest.mark.parametrize("ride", [0, 25])
def test_no_proposed_window_holds_a_ride(ride):
    herd = simulate_herd(seed=1, lambda12=0, duration=160).tracks
    carried = herd.assign(x=herd["x"] + 400 * np.clip(herd["time"] / 2 - ride, 0, 2))
    groups = inspect_tracks(carried).groups[["start", "end"]].astype(float)
    assert len(groups) and ((groups["end"] <= 2 * ride) | (groups["start"] >= 2 * ride + 4)).all()


def test_bounds_and_any_id_on_a_narrow_console(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    herd = simulate_herd(seed=1, followers=3, lambda12=0, ids=["Żubr", "Ťapka", "鹿"]).tracks
    herd.assign(hdop=herd["time"]).to_csv(tmp_path / "herd.csv", index=False)
    said = command("inspect", "herd.csv", "--where", "hdop<=80").stdout
    assert "Read 123 fixes of 3 animals" in said and "\\u017bubr" in said
