"""Animals never merge, and rival columns are asked about only where they differ."""

import numpy as np
import pandas as pd
import pytest

from herdsim.data.options import ReadOptions
from herdsim.data.readings import read_readings
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError


def collars(**columns):
    """Two collars, 300 m apart and out of step. Each column has a value for each of them."""
    steps = np.random.default_rng(1).normal(0, 20, (2, 24))
    frame = pd.DataFrame(
        {
            "time": np.r_[np.arange(12), np.arange(12) + 0.3],
            "x": steps[0] + np.repeat([0, 300], 12),
            "y": steps[1],
        }
    )
    return frame.assign(**{name: np.repeat(pair, 12) for name, pair in columns.items()})


def taking(name):
    return ReadOptions(columns={"id": name})


@pytest.mark.parametrize("blank", ["N/A", "", "NA", "unknown", "-"])
def test_a_column_of_placeholders_gives_way(blank):
    tracks = read_tracks(collars(animal_id=[blank] * 2, tag_serial=["7", "8"]))
    assert tracks.ids == ["7", "8"] and tracks.account.columns["id"] == ["tag_serial"]


@pytest.mark.parametrize(
    "columns",
    [
        {"animal": ["0", "0"], "collar": ["7", "8"]},
        {"animal": ["Ada", "N/A"], "collar": ["7", "8"]},
        {"id": ["1", "1"], "collar": ["7", "8"]},
    ],
)
def test_rival_ids_that_differ_need_a_choice(columns):
    with pytest.raises(InputError, match="--column id=collar"):
        read_tracks(collars(**columns))
    assert read_tracks(collars(**columns), options=taking("collar")).ids == ["7", "8"]


def test_rivals_that_agree_and_collars_in_turn_need_none():
    assert read_tracks(collars(id=["a", "b"], collar=["7", "8"])).ids == ["a", "b"]
    frame = collars(animal=["Ada", "Ada"], collar=["7", "8"]).assign(time=range(24))
    assert read_tracks(frame).ids == ["Ada"]


def test_numbers_of_detections_do_not_pass_for_tracks():
    frame = collars(track=["11", "12"]).assign(id=["1", "2"] * 12)
    with pytest.raises(InputError, match="--column id=track"):
        read_tracks(frame)


def test_unknown_tags_are_no_animal(file):
    read = read_readings(file("tag,time_s,box|a,1,x|N/A,2,x|?,3,x|NA,4,x"))
    assert list(read.table["id"]) == ["a", "NA"] and set(read.dropped["reason"]) == {"no id"}


@pytest.mark.parametrize("order", ["ewe", "time"])
def test_an_id_column_of_an_unknown_name_is_noticed(order):
    frame = collars(ewe=["a", "b"]).sort_values(order, kind="stable")
    with pytest.raises(InputError, match="--column id=ewe"):
        read_tracks(frame)
    assert read_tracks(frame, options=taking("file")).ids == ["table"]


def test_other_columns_of_one_animal_are_not_taken_for_ids():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, 300)).cumsum(axis=1)
    frame = pd.DataFrame(
        {"time": range(300), "x": x, "y": y, "satellites": rng.integers(4, 9, 300)}
    )
    frame = frame.assign(hour=frame["time"] % 24, day=frame["time"] // 24, fix=frame["time"])
    assert read_tracks(frame).ids == ["table"]


def test_files_that_share_an_id_at_once_need_a_choice(file):
    frame = collars(id=["1", "1"])
    a, b, again = (
        file(frame[rows].to_csv(index=False), f"{name}.csv")
        for name, rows in [("a", slice(12)), ("b", slice(12, 24)), ("again", slice(6, 12))]
    )
    with pytest.raises(InputError, match="--column id=file"):
        read_tracks([a, b])
    assert read_tracks([a, b], options=taking("file")).ids == ["a", "b"]
    assert len(read_tracks([a, again]).table) == 12


@pytest.mark.parametrize("tag", ["9.82E+14", "9,82E+14", "1E+15", "9.82000123e+14", "6.20E+07"])
def test_tags_that_lost_digits_stop_the_reading(file, tag):
    with pytest.raises(InputError, match="lost digits"):
        read_readings(file(f"tag;time_s;box|{tag};1;x"))


@pytest.mark.parametrize("tag", ["9e42", "000658E480", "1e+05", "9.82000123456789e+14"])
def test_tags_that_only_look_like_numbers_stay(file, tag):
    assert read_readings(file(f"tag,time_s,box|{tag},1,x")).table["id"][0] == tag


def test_floats_are_tags_if_they_hold_every_digit(tmp_path):
    frame = pd.DataFrame({"tag": [982000123456000.0, 982000123456001.0], "time_s": 1, "box": 2.0})
    frame.to_parquet(tmp_path / "log.parquet")
    for source in frame, tmp_path / "log.parquet":
        table = read_readings(source).table
        assert list(table["id"]) == ["982000123456000", "982000123456001"]
    frame.assign(tag=frame["tag"] * 10).to_excel(tmp_path / "log.xlsx")
    for source in frame.astype({"tag": "float32"}), tmp_path / "log.xlsx":
        with pytest.raises(InputError, match="lost digits"):
            read_readings(source)


def test_rival_boxes_and_positions(file):
    with pytest.raises(InputError, match="--column box=station"):
        read_readings(file("id,time_s,feeder,station|a,1,x,1|a,2,y,2|a,3,y,1"))
    rows = file("X,id,time,easting,northing|1,a,0,500,70|2,a,1,520,90")
    with pytest.raises(InputError, match="--column x=easting"):
        read_tracks(rows)
    assert read_tracks(rows, options=ReadOptions(columns={"x": "easting"})).table["x"][0] == 500
