"""Which column is the time, in which unit, and with which date."""

import numpy as np
import pandas as pd
import pytest

from herdsim.data.events import read_events
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.readings import read_readings
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError


def frame(columns):
    table = pd.DataFrame(columns)
    return table.assign(id="a", x=100.0 * np.arange(len(table)), y=0)


def read_hours(table, **options):
    source = frame(table) if isinstance(table, dict) else table
    return read_tracks(source, options=ReadOptions(**options)).table["hours"].tolist()


def steps(table, **options):
    return np.diff(read_hours(table, **options)).tolist()


@pytest.mark.parametrize(
    ("name", "step"),
    [("seconds", 1800), ("timeSec", 1800), ("t_min", 30), ("Elapsed [ms]", 1.8e6), ("TimeH", 0.5)],
)
def test_the_header_gives_the_unit(name, step):
    assert steps({name: [0, step]}) == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("columns", "option", "value"),
    [
        ({"t": [0, 1800]}, "time_unit", "s"),
        ({"frame_no": [0, 54_000]}, "frame_rate", 30),
        ({"frame": [0, 1], "time": [0, 1800]}, "time_unit", "s"),
        ({"time": ["064500", "071500"]}, "time_unit", "hhmmss"),
        ({"time": [94500, 101500]}, "time_unit", "hhmmss"),
        ({"time": [930, 1000, 1030]}, "time_unit", "hhmm"),
        ({"time": ["6:45:00", "7:15:00"]}, "time_unit", "hhmmss"),
        ({"Time (frames)": [0, 54_000]}, "frame_rate", 30),
        ({"time (ticks)": [0, 1800]}, "time_unit", "s"),
        ({"date": "2024-05-14", "time": [0.25, 13 / 48]}, "time_unit", "excel"),
        ({"time": [0, 1_800_000]}, "time_unit", "ms"),
    ],
)
def test_a_unit_is_asked_for(columns, option, value):
    with pytest.raises(InputError, match="--" + option.replace("_", "-")):
        steps(columns)
    assert steps(columns, **{option: value})[0] == pytest.approx(0.5)


@pytest.mark.parametrize("step", [0.04, 1, 2, 12, 24, 50, 100, 250])
@pytest.mark.parametrize("count", [3, 30, 100])
def test_bare_numbers_called_time_are_hours(step, count):
    assert steps({"time": step * np.arange(count)}) == pytest.approx([step] * (count - 1))


def test_readings_and_files_without_a_unit_ask(file):
    with pytest.raises(InputError, match="--time-unit"):
        read_readings(file("id,time,box|a,5,x"))
    with pytest.raises(InputError, match="Only some files"):
        read_tracks([file("time_s,x,y|0,1,2", "a.csv"), file("time,x,y|0,1,2", "b.csv")])


def test_durations_carry_their_unit(tmp_path):
    table = frame({"t": pd.to_timedelta([0, 90, 3000], "min")})
    table.to_parquet(tmp_path / "a.parquet")
    table.to_csv(tmp_path / "a.csv")
    table.assign(t=["0:00:00", "1:30:00", "50:00:00"]).to_csv(tmp_path / "b.csv")
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(list(table))
    for time, *rest in table.itertuples(index=False):
        book.active.append([time.to_pytimedelta(), *rest])
    book.save(tmp_path / "a.xlsx")
    for path in tmp_path.iterdir():
        assert steps(path) == steps(path, time_unit="s") == [1.5, 48.5]


def test_rival_times_need_a_choice_only_if_they_differ():
    stamps = ["2024-05-14 06:00", "2024-05-14 07:00"]
    later = ["2024-05-14 08:00", "2024-05-14 09:00"]
    for columns in {"time": [0, 1], "ts": [0, 1000]}, {"timestamp": stamps, "datetime": later}:
        with pytest.raises(InputError, match=f"--column time={[*columns][1]}"):
            steps(columns)
    assert steps({"time_s": [0, 3600], "time_min": [0, 60]}) == [1]
    assert steps({"datetime": stamps, "date": "2024-05-14", "time": ["6:00", "7:00"], "T": 9}) == [
        1
    ]
    tracks = read_tracks(frame({"Time (local)": later, "Time (UTC)": stamps}))
    assert tracks.account.first == "2024-05-14T06:00:00Z"


def test_a_time_goes_with_its_own_date():
    columns = {"Date (GMT)": "2024-05-14", "Time (GMT)": ["20:00", "23:00"]}
    columns |= {"Date (local)": ["2024-05-14", "2024-05-15"], "Time (local)": ["22:00", "01:00"]}
    local = {"time": "Time (local)"}
    assert read_hours(columns) == [20, 23]
    assert read_hours(columns, columns=local) == [22, 25]
    del columns["Date (local)"]
    with pytest.raises(InputError, match="--column date=NAME"):
        read_hours(columns, columns=local)


def test_seconds_beside_days():
    days = ["2024-05-14", "2024-05-14", "2024-05-15"]
    assert read_hours({"date": days, "time_s": [3600, 7200, 5400]}) == [1, 2, 25.5]
    assert read_hours({"date": [1, 1, 2], "time_s": [3600, 7200, 90_000]}) == [1, 2, 25]
    for date in days, [1, 1, 2]:
        onward = {"date": date, "time_s": [0, 3600, 7200]}
        with pytest.raises(InputError, match="--column time=NAME"):
            read_hours(onward)
        assert read_hours(onward, columns={"time": "time_s"}) == [0, 1, 2]


def test_dates_that_a_spreadsheet_half_converted():
    times = {"time": ["2024-11-03 00:00", "2024-12-03 00:00", "13.03.2024 00:00"]}
    for options in {}, {"date_order": "dmy"}:
        with pytest.raises(InputError, match=r"2024-11-03 and 13.03.2024.*--swapped-dates"):
            steps(times, **options)
    assert steps(times, swapped_dates=True) == [24, 24]
    assert steps(times, swapped_dates=False)[1] == 30 * 24
    assert steps({"time": ["2024-03-13", "14.03.2024"]}) == [24]  # These cannot be swapped.


def test_one_spelling_does_not_settle_the_order_of_another():
    times = {"time": ["3/11/24", "3/12/24", "13/03/2024"]}
    with pytest.raises(InputError, match="3/11/24 could be"):
        steps(times)
    assert steps(times, date_order="mdy") == [24, 24]
    assert steps({"time": ["9/03/2024", "13/03/2024"]}) == [96]


def test_part_of_a_time_does_not_pass_for_all_of_it():
    with pytest.raises(InputError, match="no time column"):
        steps({"hour": [6, 7], "minute": 0, "seconds": [5, 9]})
    with pytest.raises(InputError, match="pass midnight"):
        steps({"time": [2330, 30]}, time_unit="hhmm")


def test_one_file_does_not_settle_the_date_order_of_another(file):
    paths = [
        file("time,x,y|12/03/2024,1,2|13/03/2024,3,4", "sure.csv"),
        file("time,x,y|03/11/2024,1,2|03/12/2024,3,4", "open.csv"),
    ]
    with pytest.raises(InputError, match=r"open.csv.*--date-order"):
        read_tracks(paths)
    tracks = read_tracks(paths, options=ReadOptions(date_order="mdy"))
    assert (tracks.account.first, tracks.account.hours) == ("2024-03-11T00:00:00", 48)


@pytest.mark.parametrize("minutes", [10, 60, 120, 240])
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Warsaw", "2023-03-25"),
        ("Europe/Lisbon", "2023-10-28"),
        ("America/Denver", "2022-03-12"),
        ("America/Denver", "2022-11-05"),
    ],
)
def test_a_change_of_clocks_asks_for_the_zone(zone, day, minutes):
    true = pd.date_range(day, periods=3000 // minutes, freq=f"{minutes}min", tz="UTC")
    local = {"time": true.tz_convert(zone).tz_localize(None)}
    with pytest.raises(InputError, match=r"daylight saving.*--timezone"):
        steps(local)
    even = pytest.approx([minutes / 60] * (len(true) - 1))
    assert steps({"time": true.tz_localize(None)}) == even
    if minutes <= 10 or "-03-" in day:  # A lone stamp in the repeated hour cannot be placed.
        assert steps(local, timezone=zone) == even
    before = Selection(end=f"{day} 12:00")
    assert read_tracks(frame(local), before).dropped.empty


@pytest.mark.parametrize("time", ["9.1", "soon", "1700000000", "01/02/2024"])
def test_a_list_of_events_needs_no_times(file, time):
    path = file(f"leader,follower,time,date|a,b,{time},21.8.2022|b,c,{time},21.8.2022")
    assert len(read_events(path).table) == 2
    with pytest.raises(InputError):
        read_events(path, Selection(start="2022-08-01"))
