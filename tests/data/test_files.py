"""Folders, archives and formats: every file is read or accounted for."""

import csv
import gzip
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.data.files import read_bytes
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import Layout
from herdsim.data.parsing.text import read_text
from herdsim.data.readings import read_readings
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError

ONE = "time,x,y\n0,1,2\n1,3,4\n"


def test_packed_files_in_a_folder_are_read_and_others_are_named(file, tmp_path):
    file(ONE, "herd/Ada.csv")
    file(gzip.compress(ONE.encode()), "herd/Bo.CSV.GZ")
    file("notes", "herd/map.png")
    file(ONE, "herd/old/Ada.csv")
    with zipfile.ZipFile(tmp_path / "herd/more.zip", "w") as archive:
        archive.writestr("export/Cleo.csv", ONE)
        archive.writestr("__MACOSX/export/._Cleo.csv", "junk")
    tracks = read_tracks(tmp_path / "herd")
    assert tracks.ids == ["Ada", "Bo", "Cleo"] and len(tracks.account.files) == 3
    assert sorted(tracks.account.passed_over.values()) == ["a folder", "no table of tracks"]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.gpx"])
def test_damaged_files_are_named(file, name):
    with pytest.raises(InputError, match=rf"{name}.*cannot be"):
        read_tracks(file(gzip.compress(ONE.encode())[:20] if "gpx" not in name else "<gpx", name))


def test_the_limit_of_size_holds_once_unpacked(file):
    with pytest.raises(InputError, match="may have 1 MB"):
        read_bytes(file(gzip.compress(bytes(2_000_000)), "a.csv.gz"), 1_000_000)


def test_files_of_one_name_are_different_animals(file, tmp_path):
    paths = [file(ONE, f"study/{name}/fixes.csv") for name in ("Ada", "Bo")]
    for source in paths, tmp_path / "study", tmp_path / "study/*/fixes.csv":
        assert read_tracks(source).ids == ["Ada", "Bo"]
    with pytest.raises(InputError, match="same name"):
        read_tracks([paths[0], file(ONE, "study/Ada/fixes.txt")])


def test_partitioned_parquet_keeps_its_keys_as_text(tmp_path):
    ids = ["007", "7", "a/b c"]
    frame = pd.DataFrame({"animal": ids, "year": 2024, "time": 0.5, "x": 1.5, "y": 2.5})
    frame.to_parquet(tmp_path / "set", partition_cols=["year", "animal"])
    assert read_tracks(tmp_path / "set").ids == ids


def test_gpx(file):
    def track(name, lat):
        points = (
            f'<trkpt lat="{lat}" lon="5.00{n}"><time>2024-05-01T0{n}:00:00+02:00</time></trkpt>'
            for n in (2, 3)
        )
        return f"<trk>{name}<trkseg>{''.join(points)}</trkseg></trk>"

    def gpx(*tracks):
        return file(f'<gpx version="1.1">{"".join(tracks)}</gpx>', "walk.gpx")

    frame = read_tracks(gpx(track("<name>Åsa</name>", 50), track("", 50.01))).to_frame()
    assert list(frame["id"]) == ["walk 2", "Åsa"] * 2
    assert list(frame["lat"]) == pytest.approx([50.01, 50] * 2)
    assert str(frame["time"][0]) == "2024-05-01 00:00:00+00:00"
    with pytest.raises(InputError, match="--column id=track"):
        read_tracks(gpx(track("<name>Log</name>", 50), track("<name>Log</name>", 50.01)))


def test_the_advice_for_a_log_with_no_header_works(file):
    log = "NEST7\r0A11 07/14/23 22:00:05\r0B22 07/14/23 22:04:09\r"
    with pytest.raises(InputError, match=r"no header row.*id date time"):
        read_readings(file(log, "NEST7.TXT"))
    table = read_readings(file("id date time\r" + log, "NEST7.TXT")).table
    assert table[["id", "box"]].to_numpy().tolist() == [["0A11", "NEST7"], ["0B22", "NEST7"]]
    with pytest.raises(InputError, match="no box column"):
        read_readings(file("id,time,nest|a,2023-07-14 22:00,7"))


def test_the_advice_for_a_stacked_header_works(file):
    body = "0,1,2,0.9,300,4,0.9|1,50,6,0.9,370,8,0.9"
    stack = "scorer,n,n,n,n,n,n|bodyparts,a,a,a,b,b,b|coords,x,y,likelihood,x,y,likelihood|"
    with pytest.raises(InputError, match="stacked") as refusal:
        read_tracks(file(stack + body))
    header = str(refusal.value).partition("such as ")[2].partition(", and")[0]
    assert read_tracks(file(f"{header}|{body}"), options=ReadOptions(frame_rate=30)).ids == [*"ab"]


CELL = st.text('a1 ,"\n', max_size=3)


@given(st.lists(st.lists(CELL, min_size=1, max_size=3), min_size=1, max_size=4))
def test_cells_and_lines_are_those_of_pythons_csv(rows):
    """A line break in a cell sends a file through our own loop, and else Arrow reads it."""
    text, lines = io.StringIO(), []
    text.write("p,q\n")
    for row in rows:
        lines.append(text.getvalue().count("\n") + 1)
        csv.writer(text, lineterminator="\n").writerow(row)
    layout = Layout({"p": 0, "q": 1})
    cells = read_text(text.getvalue().encode(), lambda header: layout, ReadOptions()).cells
    trimmed = [[*(cell.strip() for cell in row), "", ""] for row in rows]
    assert cells[["0", "1"]].to_numpy().tolist() == [row[:2] for row in trimmed]
    assert cells["line"].tolist() == lines
    assert cells["overlong"].tolist() == [bool(row[2]) for row in trimmed]
