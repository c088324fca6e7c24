from itertools import combinations

import numpy as np
import pandas as pd
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.data.options import ReadOptions, Selection
from herdsim.data.steps import Fixes, Limit
from herdsim.data.together import require_herd
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError
from herdsim.herd import simulate_herd


def walk(lon=31.0, lat=-24.0, count=40):
    steps = np.random.default_rng(1).normal(0, 0.002, (2, count))
    east, north = np.cumsum(steps, axis=1) - np.cumsum(steps, axis=1).mean(axis=1, keepdims=True)
    times = pd.date_range("2021-07-01", periods=count, freq="10min")
    lons = (lon + east + 180) % 360 - 180
    return pd.DataFrame({"id": "a", "time": times, "lon": lons, "lat": lat + north})


def test_each_dropped_row_has_its_line_and_reason(file):
    path = file(
        "Title|id,time,lon,lat,manually_marked_outlier,note|"
        'a,2021-07-01 01:00,31,-24,,"two|lines"||'
        "a,2021-07-01 01:00,31.0,-24,,|a,2021-07-01 02:00,NA,-24,,|a,2021-07-01 03:00,0,0,,|"
        "a,2021-07-01 04:00,31,-24,true,|a,2021-07-01 25:00,31,-24,,|"
        "a,2021-07-01 05:00,31,-24,,|a,2021-07-01 05:00,31.001,-24,,|"
        "a,2021-07-01 06:00,inf,-24,,|a,2021-07-01 07:00,31,-95,,|,2021-07-01 08:00,31,-24,,|"
        "a,2021-07-01 00:00,31.002,-24,,"
    )
    tracks = read_tracks(path, options=ReadOptions(max_bad=1))
    assert dict(zip(tracks.dropped["line"], tracks.dropped["reason"], strict=True)) == {
        6: "exact duplicate",
        7: "empty position",
        8: "longitude and latitude (0, 0)",
        9: "marked invisible or as an outlier",
        10: "impossible time",
        11: "conflicting duplicate",
        12: "conflicting duplicate",
        13: "position is not a finite number",
        14: "longitude or latitude out of range",
        15: "no id",
    }
    assert tracks.table["hours"].tolist() == [0, 1]
    assert "Left out 10 of 12 rows" in tracks.notes[0]
    with pytest.raises(InputError, match="conflicting duplicate, as on line 11"):
        read_tracks(path)


def test_one_unreadable_animal_among_many_stops_the_reading():
    frame = pd.concat([walk(count=200), walk(count=5).assign(id="b", time="soon")])
    with pytest.raises(InputError, match="5 of the rows of b"):
        read_tracks(frame)


@pytest.mark.parametrize("bad", [[0], [39], [1], [0, 1], [10, 11, 12], [10, 12]])
def test_impossible_speeds(bad):
    frame = walk()
    frame.loc[bad, "lat"] += 3
    assert (read_tracks(frame).dropped["line"] - 1).tolist() == bad
    assert read_tracks(frame, options=ReadOptions(max_speed=3000)).dropped.empty


def test_a_lasting_jump_is_kept_and_mentioned():
    frame = walk(count=60)
    frame.loc[30:, "lat"] += 30
    tracks = read_tracks(frame)
    assert tracks.dropped.empty
    assert "line 31" in tracks.notes[0]


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=7))
def test_the_fewest_fixes_are_left_out(places):
    def possible(kept):
        return bool((abs(np.diff(np.take(places, kept))) <= np.diff(kept)).all())

    count = len(places)
    fixes = Fixes(np.zeros(count), np.arange(float(count)), np.c_[places, np.zeros(count)])
    kept = np.delete(np.arange(count), Limit(speed=1.0).outliers(fixes))
    assert possible(kept)
    assert not any(possible(more) for more in combinations(range(count), len(kept) + 1))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"sigma_bm": 500, "lambda12": 0.005},
        {"rho": 5000, "sigma": 700, "sigma_bm": 2000},
        {"rho": 0.005, "sigma": 0.0007, "sigma_bm": 0.002},
        {"duration": 0.01, "fix_interval": 0.001},
        {"duration": 2000, "fix_interval": 200},
        {"rho": 0, "lambda21": 0},
        {"synchronised": False, "miss_chance": 0.3, "location_error": 1, "rest_start": 0.3},
    ],
)
def test_simulated_herds_load_whole_and_count_as_herds(keys):
    for seed in range(3):
        fixes = simulate_herd(seed=seed, **keys).tracks
        tracks = read_tracks(fixes)
        require_herd(tracks)
        assert not tracks.geographic
        assert sorted(tracks.table["x"]) == sorted(fixes["x"])


def test_animals_apart_in_time_or_space_are_refused():
    herd = simulate_herd(seed=1).tracks
    for change, message in [("time", "same time"), ("x", "day's travel")]:
        other = herd.assign(id="far " + herd["id"], **{change: herd[change] + 500})
        tracks = read_tracks(pd.concat([herd, other]))
        require_herd(tracks, allow_apart=True)
        with pytest.raises(InputError, match=rf"{message}.*\[1, 2, 3, 4, 5\].*herdsim inspect"):
            require_herd(tracks)


@pytest.mark.parametrize("place", [(180, 65), (0, 0.001), (-70, -55), (20, 89.9)])
def test_projection_keeps_distances_and_goes_back(place):
    frame = walk(*place)
    back = read_tracks(frame).to_frame()
    true = pyproj.Geod(ellps="WGS84").line_lengths(frame["lon"], frame["lat"])
    assert np.hypot(np.diff(back["x"]), np.diff(back["y"])) == pytest.approx(true, rel=1e-5)
    assert back[["lon", "lat"]].to_numpy() == pytest.approx(frame[["lon", "lat"]], abs=1e-8)


def test_a_named_crs_works_both_ways():
    options = ReadOptions(crs="EPSG:32736")
    projected = read_tracks(walk(33, -24), options=options).to_frame()
    assert projected["x"].mean() == pytest.approx(500_000, abs=1)  # The zone's central meridian.
    planar = read_tracks(projected[["id", "time", "x", "y"]], options=options)
    assert (planar.unit, planar.to_frame()["lon"].mean()) == ("m", pytest.approx(33))
    assert "distorts" in read_tracks(walk(), options=ReadOptions(crs="EPSG:3857")).notes[0]
    for crs, message in [("EPSG:4326", "projected"), ("Mars", "not a known CRS")]:
        with pytest.raises(InputError, match=message):
            read_tracks(walk(), options=ReadOptions(crs=crs))


def test_geojson_lines_are_cut_at_180_degrees():
    tracks = read_tracks(walk(180, 65))
    (line,) = tracks.geojson(tracks.table, "id")["features"]
    parts = line["geometry"]["coordinates"]
    assert len(parts) > 1
    assert all(np.ptp(np.array(part)[:, 0]) < 1 for part in parts)
    point = tracks.geojson(tracks.to_frame())["features"][0]
    assert point["properties"] == {"id": "a", "time": "2021-07-01T00:00:00"}


def test_x_and_y_that_look_like_degrees_need_a_choice():
    frame = walk().rename(columns={"lon": "x", "lat": "y"})
    with pytest.raises(InputError, match="--coords"):
        read_tracks(frame)
    assert read_tracks(frame, options=ReadOptions(coords="lonlat")).unit == "m"
    assert read_tracks(frame, options=ReadOptions(coords="planar")).table["x"].equals(frame["x"])


@pytest.mark.parametrize("grid", [0.01, 0.25, 1, None])
def test_resolution_scales_and_ignores_the_origin(grid):
    herd = simulate_herd(seed=1).tracks.set_index(["id", "time"])
    herd = (herd / grid).round() * grid if grid else herd
    resolution = read_tracks(herd).resolution
    assert resolution == pytest.approx(grid) if grid else 0 < resolution < 0.002
    assert read_tracks(herd * 1000).resolution == pytest.approx(1000 * resolution)
    assert read_tracks(herd + 5_432_109.8765).resolution == pytest.approx(resolution)


def test_resolution_of_degrees_is_in_metres():
    assert read_tracks(walk().round({"lon": 5, "lat": 5})).resolution == pytest.approx(1.11, 0.01)


def test_one_file_for_each_animal(file, tmp_path):
    file("date,time,x,y|2021-07-14,7:00:00,1,2", "collars/01.csv")
    file("Y;X;Time;Date|4;3;7:00:30 PM;14.07.2021", "collars/02.CSV")
    file("About these", "collars/README.txt")
    table = read_tracks(tmp_path / "collars").table
    assert table.to_numpy().tolist() == [["01", 7, 1, 2], ["02", pytest.approx(19 + 1 / 120), 3, 4]]


def test_named_columns(file):
    options = ReadOptions(columns={"id": "Goat", "time": "when", "x": "e", "y": "n"}, time_unit="h")
    table = read_tracks(file("id,goat,when,e,n|1,a,2,3,4"), options=options).table
    assert table.to_numpy().tolist() == [["a", 2, 3, 4]]


def test_selection():
    herd = simulate_herd(seed=1).tracks
    herd["sex"] = np.where(herd["id"] < "3", "F", "M")
    chosen = Selection("1,2,4", {"Sex": "f"}, start=10, end="20")
    tracks = read_tracks(herd, chosen, animal_columns=["sex"])
    assert tracks.animals["sex"].to_dict() == {"1": "F", "2": "F"}
    assert sorted(set(tracks.table["hours"])) == [10, 12, 14, 16, 18]
    for wrong, message in [
        (Selection("9"), "no animal 9"),
        (Selection(where={"sex": "?"}), "It holds F, M"),
        (Selection(where={"age": "1"}), "no column 'age'"),
        (Selection(start=500), "run from 0 to 98"),
        (Selection(start="2021-07-01"), "must be one too"),
    ]:
        with pytest.raises(InputError, match=message):
            read_tracks(herd, wrong)
    with pytest.raises(InputError, match="one value for each animal"):
        read_tracks(herd, animal_columns=["x"])


def test_every_picks_the_nearest_real_fix():
    hours = [0, 0.9, 1.98, 2.9, 4.03, 5.1, 9.99, 11.9]
    frame = pd.DataFrame({"id": "a", "time": hours, "x": range(8), "y": 0})
    table = read_tracks(frame, Selection(end=12, every="120min")).table
    assert table["x"].tolist() == [0, 2, 4, 5, 6]
    assert table["hours"].tolist() == [0, 1.98, 4.03, 5.1, 9.99]


def test_replicates_are_not_pooled():
    runs = pd.concat([simulate_herd(seed=n).tracks.assign(replicate=n) for n in (1, 2)])
    with pytest.raises(InputError, match="--where replicate=1"):
        read_tracks(runs)
    assert len(read_tracks(runs, Selection(where={"replicate": 2})).table) == 250


def test_hemispheres_in_columns_of_their_own(file):
    path = file("time,Latitude,N/S,Longitude,E/W|0,22.1,S,15.2,W|9,-22.2,S,15.3,W")
    frame = read_tracks(path).to_frame()
    assert frame[["lon", "lat"]].to_numpy().ravel() == pytest.approx([-15.2, -22.1, -15.3, -22.2])


def test_x_and_y_that_the_header_calls_degrees(file):
    assert read_tracks(file("id,time,x (deg),y (deg)|a,0,15.1,45.1")).geographic


def test_utm_zones_are_not_mixed(file):
    text = "id,time,utm-easting,utm-northing,utm-zone|a,0,730000,5000000,32T|a,99,270000,5000000,"
    assert len(read_tracks(file(text + "32U")).table) == 2
    with pytest.raises(InputError, match="zones 32, 33"):
        read_tracks(file(text + "33T"))


def test_failed_fixes_on_a_map_grid_go_and_a_real_origin_stays():
    frame = read_tracks(walk()).to_frame()[["id", "time", "x", "y"]]
    frame[["x", "y"]] -= frame.loc[0, ["x", "y"]].astype(float)
    assert read_tracks(frame).dropped.empty
    frame[["x", "y"]] += [500_000, 7_000_000]
    frame.loc[::4, ["x", "y"]] = 0
    assert read_tracks(frame).dropped["line"].tolist() == list(range(1, 41, 4))


def test_a_far_first_fix_is_mentioned_and_a_speed_limit_removes_it():
    frame = walk(count=200)
    assert read_tracks(frame).notes == []
    frame.loc[0, "lat"] += 0.1
    assert "first or last step of a" in read_tracks(frame).notes[0]
    assert read_tracks(frame, options=ReadOptions(max_speed=20)).dropped["line"].tolist() == [1]


def test_row_numbers_are_not_taken_for_animals(file, tmp_path):
    for name in "ab":
        file(walk().assign(id=range(40), goat=name).to_csv(index=False), f"collars/{name}.csv")
    with pytest.raises(InputError, match="seems to number the rows"):
        read_tracks(tmp_path / "collars")
    for column, count in [("goat", 2), ("id", 40)]:
        options = ReadOptions(columns={"id": column})
        assert len(read_tracks(tmp_path / "collars", options=options).ids) == count


@pytest.mark.parametrize(
    ("ids", "note"),
    [
        (["NA", "a"], "If it means unknown"),
        (["Bo", "bo"], "look alike"),
        (["A\u030asa", "Åsa"], "look alike"),
    ],
)
def test_doubtful_ids_are_kept_and_mentioned(ids, note):
    tracks = read_tracks(pd.DataFrame({"id": ids}).assign(time=0, x=0, y=0))
    assert tracks.ids == ids
    assert note in tracks.notes[0]


@pytest.mark.parametrize(("header", "unit"), [("x (km),y (km)", None), ("x,y", "km")])
def test_kilometres_are_not_taken_for_the_metres_of_a_crs(file, header, unit):
    source = file(f"id,time,{header}|a,0,500.1,7500.2|a,1,500.9,7501.1")
    with pytest.raises(InputError, match="in km, but EPSG:32736 counts in m"):
        read_tracks(source, options=ReadOptions(crs="EPSG:32736", length_unit=unit))
    assert read_tracks(source, options=ReadOptions(length_unit=unit)).unit == "km"
