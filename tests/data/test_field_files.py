"""Real files, read with no option beyond the selection."""

import pandas as pd
import pytest

from herdsim.data.events import read_events
from herdsim.data.lists import read_boxes
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.readings import read_readings
from herdsim.data.together import require_herd
from herdsim.data.tracks import read_tracks
from herdsim.errors import InputError

BUFFALO = Selection("Cilla,Gabs,Mvubu", start="2005-07-28", end="2005-08-13")
CARIBOU = Selection("A,B,C,E,F,G,I", start="2017-01-19", end="2017-01-28")


@pytest.mark.parametrize(
    ("name", "selection", "fixes"),
    [
        ("data/gps/buffalo_kruger_movebank.csv", BUFFALO, 1151),
        ("data/gps/newfoundland_xy.csv", CARIBOU, 753),
        ("data/gps/goats_tsaobis", Selection(start="07:10", end="08:00", every="30s"), 1600),
        ("data/gps/reindeer_njaarke_wide.csv", None, 207),
        ("reference/reindeer_tracks.csv", None, 206),
        ("reference/regular_tracks.csv", None, 250),
        ("reference/low_diffusion_tracks.csv", None, 250),
        ("reference/irregular_tracks.csv", None, 155),
    ],
)
def test_herds(field_data, name, selection, fixes):
    tracks = read_tracks(field_data / name, selection)
    require_herd(tracks)
    assert len(tracks.table) == fixes


@pytest.mark.parametrize("name", ["buffalo_kruger_movebank.csv", "newfoundland_xy.csv"])
def test_whole_files_are_not_one_herd(field_data, name):
    with pytest.raises(InputError, match="herdsim inspect"):
        require_herd(read_tracks(field_data / "data/gps" / name))


def test_the_two_buffalo_exports_agree(field_data):
    new, old = (read_tracks(path, BUFFALO).table for path in field_data.glob("data/gps/buffalo*"))
    pd.testing.assert_frame_equal(new, old, check_exact=True)


def test_the_far_first_fixes_of_two_buffalo(field_data):
    path = field_data / "data/gps/buffalo_kruger_movebank.csv"
    assert "step of Cilla, Queen is far longer" in read_tracks(path).notes[0]
    slow = read_tracks(path, options=ReadOptions(max_speed=8))
    assert sorted(slow.dropped["id"]) == ["Cilla", "Queen"]


def test_the_goats_lose_their_outlier(field_data):
    tracks = read_tracks(field_data / "data/gps/goats_tsaobis")
    assert (len(tracks.ids), len(tracks.dropped)) == (16, 7)
    assert tracks.table["x"].max() - tracks.table["x"].min() < 1000


def test_colonies(field_data):
    folder = field_data / "data/bats"
    for name, count in [
        ("gb2_2011_events", 108),
        ("gb2_2008_events", 296),
        ("bs_2007_table_s1", 14),
    ]:
        assert len(read_events(folder / f"{name}.csv").table) == count
    assert len(read_events(folder / "ants_albipennis_tandem_runs.txt", by="Colony_ID").table) == 904
    assert read_boxes(folder / "bs_2007_boxes.csv")["first_occupied"].count() == 12
    second = Selection(where={"experiment": "exp2"})
    assert len(read_readings(folder / "feedr_chickadees.csv", second).table) == 15956


def test_trials_and_readings_in_seconds(field_data):
    seconds, folder = ReadOptions(time_unit="s"), field_data / "data/leaders"
    for name, run, options, animals in [
        ("ants_temnothorax_tandem", "H14T001R002", seconds, 2),
        ("sheep_dog_trials1-6", "1-1", seconds, 16),
        ("goats_departures", "1", None, 10),
    ]:
        tracks = read_tracks(folder / f"{name}.csv", Selection(where={"run": run}), options)
        assert (len(tracks.ids), len(tracks.dropped)) == (animals, 0)
    assert len(read_tracks(folder / "mflica_ts.csv").table) == 24_000
    tits = field_data / "data/bats/tits_wytham_readings.csv"
    assert len(read_readings(tits, options=seconds).table) == 88_816
    with pytest.raises(InputError, match="--time-unit"):
        read_readings(tits)


@pytest.mark.parametrize("count", [5, 37])
@pytest.mark.parametrize("spoil", [lambda x: x + 500_000, lambda x: 0 * x - 9999])
def test_wild_fixes_among_the_caribou(field_data, count, spoil):
    frame = read_tracks(field_data / "data/gps/newfoundland_xy.csv", CARIBOU).to_frame()
    wild = frame.sample(count, random_state=1).index
    frame.loc[wild, ["x", "y"]] = spoil(frame.loc[wild, ["x", "y"]])
    assert sorted(read_tracks(frame).dropped["line"] - 1) == sorted(wild)
