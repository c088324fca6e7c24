"""Each kind of file gives the same result however it was saved."""

import codecs
import io
import re

import pandas as pd
import pytest

from herdsim.data.covariates import read_animal_covariates
from herdsim.data.events import read_events
from herdsim.data.lists import read_activity, read_boxes, read_roster
from herdsim.data.options import ReadOptions
from herdsim.data.readings import read_readings
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError

TRACKS = "id,time,x,y\nÅsa,0.5,1.25,-2.5\nBo,0.5,0,0\nÅsa,2.5,3.5,4.75\nBo,2.5,-6.5,1.5\n"
KINDS = {
    "tracks": (lambda path: read_tracks(path).table, TRACKS),
    "movebank": (
        lambda path: read_tracks(path).to_frame(),
        "visible,timestamp,location-long,location-lat,individual-local-identifier\n"
        "true,2021-03-04 05:00:00,31.7639,-24.3529,Åsa\n"
        "false,2021-03-04 06:00:00,31.7649,-24.3539,Åsa\n"
        "true,2021-03-04 07:00:00,31.7659,-24.3549,Åsa\n",
    ),
    "wide": (
        lambda path: read_tracks(path).table,
        "time,1_x,1_y,2_x,2_y\n0,1.5,2.5,,\n1,3.5,4.5,-5.5,6.5\n",
    ),
    "readings": (
        lambda path: read_readings(path).table,
        "id,time,box\nÅsa,2021-06-14 23:10:05,0b\n0033,2021-06-14 23:11:00,0b\n",
    ),
    "events": (lambda path: read_events(path).table, "Leader_ID,Follower_ID\nÅsa,0033\n0033,Bo\n"),
    "boxes": (read_boxes, "box,first_occupied\nÅ1,2021-06-20\n0b,\n"),
    "activity": (read_activity, "id,activity\nÅsa,0.75\n0033,0.25\n"),
    "roster": (read_roster, "id\nÅsa\n0033\n"),
    "covariates": (
        lambda path: read_animal_covariates(path).set_axis(["sex", "age"], axis=1),
        "id,sex,age\nÅsa,F,1.5\nBo,M,3\n",
    ),
}


def below_header(text, row):
    head, body = text.split("\n", 1)
    return f"{head}\n{row(head)}\n{body}"


FORMS = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "UTF-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": lambda t: codecs.BOM_UTF16_BE + t.encode("utf-16-be"),
    "UTF-16, unmarked": lambda t: t.encode("utf-16-le"),
    "byte-order mark": lambda t: t.encode("utf-8-sig"),
    "Windows-1252": lambda t: t.encode("cp1252"),
    "CR": lambda t: t.replace("\n", "\r"),
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "capitals": lambda t: re.sub(".*", lambda head: head[0].upper(), t, count=1),
    "empty rows": lambda t: "\n" + t.replace("\n", "\n\n") + ",,\n \n",
    "title": lambda t: "Field season 2021, north site\n\n" + t,
    "units row": lambda t: below_header(t, lambda head: re.sub("[^,]+", "(-)", head)),
    "units above": lambda t: re.sub("[^,]+", "(-)", t.split("\n")[0]) + "\n" + t,
    "repeated header": lambda t: below_header(t, lambda head: head),
    "quotes": lambda t: re.sub("[^,\n]+", r'"\g<0>"', t),
    "spaces": lambda t: t.replace(",", " , "),
    "trailing separators": lambda t: t.replace("\n", ",\n"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_agree(file, kind, form):
    read, text = KINDS[kind]
    pd.testing.assert_frame_equal(read(file(FORMS[form](text), "other.csv")), read(file(text)))


@pytest.mark.parametrize("kind", KINDS)
def test_workbooks_parquet_and_frames_agree(file, tmp_path, kind):
    read, text = KINDS[kind]
    frame = pd.read_csv(io.StringIO(text), dtype={"id": str})
    for name in {"timestamp", "first_occupied", *(["time"] if kind == "readings" else [])}:
        if name in frame:
            frame[name] = pd.to_datetime(frame[name])
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["this study"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2)
    frame.to_parquet(tmp_path / "table.parquet")
    for source in (frame, tmp_path / "book.xlsx", tmp_path / "table.parquet"):
        pd.testing.assert_frame_equal(read(source), read(file(text)))


def test_the_plain_file_is_read_rightly(file):
    assert read_tracks(file(TRACKS)).table.to_numpy().tolist() == [
        ["Bo", 0.5, 0, 0],
        ["Åsa", 0.5, 1.25, -2.5],
        ["Bo", 2.5, -6.5, 1.5],
        ["Åsa", 2.5, 3.5, 4.75],
    ]


def test_two_sheets_of_data_need_a_choice(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name in ("May", "June"):
            pd.DataFrame({"id": [name]}).assign(time=0, x=0, y=0).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="May, June with --sheet"):
        read_tracks(path)
    assert read_tracks(path, options=ReadOptions(sheet="june")).ids == ["June"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ('"715,851.5","5,505,339"', [715851.5, 5505339]),
        ('"715.851,5","5.505"', [715851.5, 5505]),
        ('"715 851,5","1,234"', [715851.5, 1.234]),
        ('0.5,"1,234"', [0.5, 1234]),
        ("1.234,\u22122.5e1", [1.234, -25]),
    ],
)
def test_numbers_follow_the_evidence(file, cells, values):
    assert read_tracks(file(f"id,time,x,y|a,0,{cells}")).table.loc[0, ["x", "y"]].tolist() == values


def test_a_comma_that_could_be_either_needs_a_choice(file):
    path = file('id,time,x,y|a,0,"1,234","5,678"')
    with pytest.raises(InputError, match="--decimal"):
        read_tracks(path)
    assert read_tracks(path, options=ReadOptions(decimal="point")).table["x"][0] == 1234


def test_degrees_with_minutes_and_hemispheres(file):
    frame = read_tracks(file("id;time;lon;lat|a;0;15°30'36\u2033 W;22,25 S")).to_frame()
    assert frame.loc[0, ["lon", "lat"]].tolist() == pytest.approx([-15.51, -22.25])


def test_row_names_from_r(file):
    path = file('"id" "time" "x" "y"|"1" "a" 0 1 2|"2" "a" 1 30 40')
    assert read_tracks(path).table.to_numpy().tolist() == [["a", 0, 1, 2], ["a", 1, 30, 40]]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "nothing in it"),
        ("id,time,x,y|", "a.csv", "no rows"),
        ("My herd|id,time,x|a,1,2|a,2,3", "a.csv", "no y column .* among id, time, x"),
        ("id,time,x,y,X|a,1,2,3,4", "a.csv", "have one name"),
        ("time,a.x,a.y,b.x|1,2,3,4", "a.csv", "b has only one"),
        ('id,time,x,y|"a,1,2,3|b,1,2,3', "a.csv", "quotation mark"),
        ("id,time,x,y|a,1,2,5,3,5", "a.csv", "more cells than the header"),
        ("id,time,x,y\nŤapka,0,0,0".encode("cp1250"), "a.csv", "--encoding"),
        ("not a workbook", "a.xlsx", "cannot be opened"),
        ("not a table", "a.parquet", "cannot be read"),
    ],
)
def test_refusals_name_the_cause(file, content, name, message):
    with pytest.raises(InputError, match=message):
        read_tracks(file(content, name))


@pytest.mark.parametrize(
    "limit", ["parsing.sheets.MAX_ROWS", "files.MAX_BYTES", "rows.MAX_ANIMALS"]
)
def test_limits(file, monkeypatch, limit):
    monkeypatch.setattr(f"herdsim.data.{limit}", 1)
    with pytest.raises(InputError, match="limit"):
        read_tracks(file(TRACKS))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_late_in_a_large_file(file, encoding):
    rows = "".join(f"Bo,{hour},0,0,{'-' * 5000}\n" for hour in range(1000))
    path = file(f"id,time,x,y,note\n{rows}Åsa,0,0,0,\n".encode(encoding))
    assert read_tracks(path).ids == ["Bo", "Åsa"]
