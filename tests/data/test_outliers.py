"""Wild fixes go, however many hide each other, and real steps stay, however long."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.data.options import ReadOptions
from herdsim.data.tracks import read_tracks
from herdsim.herd import simulate_herd
from herdsim.runs.simulate import write_simulation

HERD = simulate_herd(seed=1, duration=1195, fix_interval=6, followers=4).tracks  # 800 fixes
HERD = HERD.sort_values(["id", "time"], ignore_index=True)
HERD[["x", "y"]] *= 10  # Steps of about 100 m


def dropped(frame, **options):
    return sorted(read_tracks(frame, options=ReadOptions(**options)).dropped["line"] - 1)


def in_degrees(frame):
    return frame[["id", "time"]].assign(lon=20 + frame["x"] / 1e5, lat=frame["y"] / 1e5 + 9)


def with_dates(frame):
    return frame.assign(time=pd.Timestamp("2024-05-01") + pd.to_timedelta(frame["time"], "h"))


@given(
    st.integers(0, 2**32),
    st.integers(1, 40),
    st.sampled_from(["scattered", "in a row", "first"]),
    st.booleans(),
    st.sampled_from([lambda frame: frame, with_dates, in_degrees]),
)
def test_up_to_a_twentieth_of_the_fixes_may_be_wild(seed, count, where, alike, form):
    rng, frame = np.random.default_rng(seed), HERD.copy()
    wild = {"in a row": np.arange(count) + 270, "first": np.arange(count)}.get(where)
    wild = rng.choice(800, count, replace=False) if wild is None else wild
    size = 1 if alike else count
    shift = rng.uniform(2e5, 2e6, size) * np.exp(2j * np.pi * rng.random(size))
    frame.loc[wild, "x"] += np.resize(shift.real, count)
    frame.loc[wild, "y"] += np.resize(shift.imag, count)
    assert dropped(form(frame)) == sorted(wild)


def test_control_judging_by_the_99th_percentile_lets_them_hide(monkeypatch):
    frame = HERD.copy()
    frame.loc[10::25, "x"] += 5e5
    assert len(dropped(frame)) == 32
    monkeypatch.setattr("herdsim.data.steps._WILD_SHARE", 0.002)
    assert dropped(frame) == []


@pytest.mark.parametrize("filler", [0, -9999])
def test_fillers_go_even_if_they_are_many(filler):
    frame = HERD.assign(x=HERD["x"] + 4e5, y=HERD["y"] + 6e6)
    frame.loc[:299, ["x", "y"]] = filler
    assert dropped(frame) == list(range(300))


@pytest.mark.parametrize("form", [lambda frame: frame, in_degrees])
def test_the_flights_of_an_animal_that_mostly_sits_stay(form):
    rng = np.random.default_rng(1)
    flight = np.zeros(2000)
    for start in range(100, 2000, 400):
        flight[start : start + 4], flight[start + 10 : start + 14] = 30_000, -30_000
    x, y = rng.normal(0, 5, (2, 2000))
    frame = pd.DataFrame({"id": "a", "time": range(2000), "x": x + flight.cumsum(), "y": y})
    assert dropped(form(frame)) == []


def test_no_fix_of_a_simulated_herd_is_dropped_unless_it_was_changed(tmp_path):
    keys = {"sigma_bm": 1e5, "lambda12": 0.01, "alpha": 20}
    write_simulation("herd", tmp_path, overrides=keys, seed=1)
    assert dropped(tmp_path) == []
    tracks = simulate_herd(seed=1, **keys).tracks
    assert dropped(tracks) == dropped(tracks.sort_values("id")) == []
    assert dropped(tracks.assign(x=tracks["x"].mask(tracks.index == 7, 1e9)))[0] == 7
    with (tmp_path / "tracks.csv").open("a") as file:
        file.write("1,100.0,1e9,0\n")
    assert 251 in dropped(tmp_path)
