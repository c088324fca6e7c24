import numpy as np
import pandas as pd
import pytest

from analysis.grouping_accuracy import edge_errors, proposals_for, split_and_merge
from herdsim.data.tracks import read_tracks
from herdsim.herd import simulate_herd
from herdsim.leadership import links
from herdsim.leadership.proposals import propose


def collars(path, noise, count=3):
    """Collars that all go along one path, each with its own location error."""
    rng = np.random.default_rng(2)
    places = [path + rng.normal(0, noise, path.shape) for _ in range(count)]
    tables = [pd.DataFrame(each, columns=["x", "y"]).assign(id=n) for n, each in enumerate(places)]
    return pd.concat(tables).rename_axis("time")


def wander(size, steps=200):
    return np.cumsum(np.random.default_rng(3).normal(0, size, (steps, 2)), axis=0)


def test_herds_that_split_and_merge():
    errors = np.array([edge_errors(proposals_for(split_and_merge(seed))) for seed in range(10)])
    assert (errors.max(axis=1) <= 48).sum() >= 8  # Within one window.


def test_units_and_origin_change_nothing():
    fixes = split_and_merge(0)
    moved = fixes.assign(x=fixes["x"] * 1000 + 7e6, y=fixes["y"] * 1000 - 5e6)
    assert proposals_for(moved) == proposals_for(fixes)


def test_alike_but_far_apart_is_no_group():
    herd = simulate_herd(seed=1).tracks
    twin = herd.assign(id="far " + herd["id"], x=herd["x"] + 1000)
    assert sorted(len(each.animals) for each in proposals_for(pd.concat([herd, twin]))) == [5, 5]


def test_near_but_resting_is_no_group():
    shared_error = np.random.default_rng(4).normal(0, 5, (200, 2))
    assert proposals_for(collars(np.zeros((200, 2)), 5, count=10)) == []
    assert proposals_for(collars(shared_error, 1)) == []


def test_a_truck_is_no_group(monkeypatch):
    truck = collars(wander(5000), 10)
    assert proposals_for(truck) == []
    assert links.find_parties(read_tracks(truck)).lockstep.all()
    monkeypatch.setattr(links, "LOCKSTEP", 0)  # Correlation and nearness alone are fooled.
    assert len(proposals_for(truck)) == 1


def test_one_ride_between_two_shelves_is_no_group():
    ride = np.clip(np.arange(200) - 100, 0, 4)[:, None] * [40_000.0, 10_000.0]
    assert proposals_for(collars(ride, 10)) == []


def test_a_long_excursion_does_not_cut_the_window():
    herd = simulate_herd(seed=1, lambda12=0, duration=200).tracks
    herd.loc[(herd["id"] == "1") & herd["time"].between(90, 120), "x"] += 300
    best = proposals_for(herd)[0]
    assert (best.start, best.end) == pytest.approx((0, 200), abs=4)
    assert len(best.animals) == 5


def test_a_late_collar_does_not_break_the_group():
    herd = simulate_herd(seed=1, lambda12=0).tracks
    (group,) = proposals_for(herd[(herd["id"] != "1") | (herd["time"] > 30)])
    assert (len(group.animals), group.start) == (5, pytest.approx(0, abs=4))


@pytest.mark.parametrize(
    ("name", "animals", "start", "end", "slack"),
    [
        ("buffalo_kruger_movebank.csv", 3, "2005-07-28", "2005-08-13", 12),
        ("newfoundland_xy.csv", 7, "2017-01-19", "2017-01-28", 12),
        ("goats_tsaobis", 16, "07:25", "08:00", 0.05),  # Five goats join the rest by 07:25.
    ],
)
def test_field_herds(field_data, name, animals, start, end, slack):
    tracks = read_tracks(field_data / "data/gps" / name)
    best = propose(tracks, links.find_parties(tracks))[0]
    assert len(best.animals) == animals
    expected = [tracks.clock.hours(start), tracks.clock.hours(end)]
    assert [best.start, best.end] == pytest.approx(expected, abs=slack)
