from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.core.spreadsheet import iso_stamps
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.parsing.stamps import parse_stamps
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError


def tracks(times, name="time", selection=None, **options):
    frame = pd.DataFrame({"id": "a", name: times, "x": 100.0 * np.arange(len(times)), "y": 0})
    return read_tracks(frame, selection, ReadOptions(**options))


def written(times, **options):
    return iso_stamps(tracks(times, **options).to_frame()["time"]).tolist()


@pytest.mark.parametrize(
    ("text", "stamp"),
    [
        ("2021-03-14 7:05", "2021-03-14T07:05:00"),
        ("20210314T070509", "2021-03-14T07:05:09"),
        ("20210314070509", "2021-03-14T07:05:09"),
        ("14.03.2021 07:05:09,3", "2021-03-14T07:05:09.300"),
        ("14/03/21 07:05", "2021-03-14T07:05:00"),
        ("3/14/2021 12:05:09 AM", "2021-03-14T00:05:09"),
        ("3/14/2021 12:05 pm", "2021-03-14T12:05:00"),
        ("March 14, 2021 7:05 PM", "2021-03-14T19:05:00"),
        ("14-Mar-2021", "2021-03-14T00:00:00"),
        ("2021/03/14 24:00:00", "2021-03-15T00:00:00"),
        ("2021-03-14T07:05:09-03:30", "2021-03-14T10:35:09Z"),
        ("2021-03-14 07:05:09 UTC", "2021-03-14T07:05:09Z"),
    ],
)
def test_spellings(text, stamp):
    assert written([text]) == [stamp]


@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p", "%d %B %Y, %H:%M:%S.%f"]),
)
def test_stamps_agree_with_strftime(moments, form):
    wall, _ = parse_stamps(pd.Series([moment.strftime(form) for moment in moments]), "mdy")
    assert wall.tolist() == moments


def test_a_column_has_one_date_order():
    assert written(["01/02/2021", "13/02/2021"])[0] == "2021-02-01T00:00:00"
    assert written(["01/02/2021", "01/13/2021"])[0] == "2021-01-02T00:00:00"
    assert written(["01/02/2021"], date_order="mdy") == ["2021-01-02T00:00:00"]
    with pytest.raises(InputError, match=r"01 February 2021 or 02 January 2021.*--date-order"):
        tracks(["01/02/2021", "02/02/2021"])
    with pytest.raises(InputError, match="mix day-first and month-first"):
        tracks(["13/02/2021", "02/14/2021"])


def test_numbers_that_are_not_hours():
    with pytest.raises(InputError, match="epoch seconds"):
        tracks([1_600_000_000, 1_600_000_060])
    with pytest.raises(InputError, match="serial dates"):
        tracks([44000.5, 44000.75])
    assert written([1_600_000_000], time_unit="s") == ["2020-09-13T12:26:40Z"]
    assert written([1_600_000_000_500], time_unit="ms") == ["2020-09-13T12:26:40.500Z"]
    assert written([44000.5], time_unit="excel") == ["2020-06-18T12:00:00"]
    assert tracks([0, 90], time_unit="min").table["hours"].tolist() == [0, 1.5]
    assert tracks([0, 90], name="Time (min)").table["hours"].tolist() == [0, 1.5]
    assert tracks(pd.to_timedelta([0, 90], "min")).table["hours"].tolist() == [0, 1.5]


@pytest.mark.parametrize("top", ["id,time,x,y|,s,km,km", ",(s),(km),(km)|id,time,x,y"])
def test_a_units_row_is_heeded(file, top):
    read = read_tracks(file(top + "|a,0,0,0|a,1800,1,1"))
    assert (read.table["hours"].tolist(), read.unit) == ([0, 0.5], "km")


def test_an_offset_in_the_header_is_heeded():
    assert written(["2021-01-14 12:00"], name="Time (UTC-3:30)") == ["2021-01-14T15:30:00Z"]
    summer = written(["2021-01-14 12:00"], name="time [GMT+2]", timezone="Europe/Berlin")
    assert summer == ["2021-01-14T10:00:00Z"]


@pytest.mark.parametrize(("times", "hours"), [((1500, 233000), 23.5), ((15, 730), 7.5)])
def test_times_of_day_that_lost_their_zeros(times, hours):
    frame = pd.DataFrame({"id": "a", "date": "2021-06-14", "time": times, "x": 0, "y": 0})
    assert read_tracks(frame).table["hours"].tolist() == [0.25, hours]


def test_offsets_give_elapsed_and_local_time():
    times = ["2021-03-28T01:30+01:00", "2021-03-28T03:30+02:00"]
    read = tracks(times)
    assert np.diff(read.table["hours"]).tolist() == [1]
    assert read.clock.hour_of_day(read.table["hours"]).tolist() == [1.5, 3.5]
    assert read.clock.hours("2021-03-28 03:30") == read.table["hours"][1]
    assert tracks(times, selection=Selection(start="03:00")).table["x"].tolist() == [100]


def test_daylight_saving_in_a_named_zone():
    autumn = [f"2021-10-31 {clock}" for clock in ["01:30", "02:30", "02:30", "03:30"]]
    assert np.diff(tracks(autumn, timezone="Europe/Berlin").table["hours"]).tolist() == [1, 1, 1]
    unsure = tracks(autumn[:2], timezone="Europe/Berlin")
    spring = tracks(["2021-03-28 01:30", "2021-03-28 02:30"], timezone="Europe/Berlin")
    assert unsure.dropped["line"].tolist() == spring.dropped["line"].tolist() == [2]
    assert written(["2021-07-01 12:00"], timezone="Europe/Berlin") == ["2021-07-01T10:00:00Z"]


def test_stamps_with_and_without_a_zone_need_one():
    with pytest.raises(InputError, match="--timezone"):
        tracks(["2021-07-01 12:00", "2021-07-01 13:00Z"])
    with pytest.raises(InputError, match="not a time zone"):
        tracks(["2021-07-01 12:00"], timezone="Berlin")


def test_movebank_is_in_utc_whatever_the_local_zone(file):
    path = file("timestamp,location.long,location.lat|2021-07-01 12:00:00.000,-150,61")
    solar, zoned = (read_tracks(path, options=ReadOptions(timezone=z)) for z in (None, "-08:00"))
    assert solar.to_frame()["time"][0] == zoned.to_frame()["time"][0]
    assert solar.clock.hour_of_day(12) == pytest.approx([2])
    assert zoned.clock.hour_of_day(12) == pytest.approx([4])
    assert solar.clock.hours("2021-07-01 12:00") == 12


def test_numeric_time_of_day():
    assert tracks([0, 1]).clock.hour_of_day([25.5, -1]).tolist() == [1.5, 23]


def test_a_reset_clock_is_an_impossible_time():
    read = tracks(["1980-01-06 00:00", *(f"2021-07-01 0{hour}:00" for hour in range(5))])
    assert read.dropped[["line", "reason"]].to_numpy().tolist() == [[1, "impossible time"]]
