import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from herdsim.herd import HerdModel, HerdScenario, simulate_herd


def errors(run):
    both = run.tracks.merge(run.truth, on=["id", "time"], suffixes=("", "_true"), validate="1:1")
    assert len(both) == len(run.tracks)
    return both[["x", "y"]].to_numpy() - both[["x_true", "y_true"]].to_numpy()


def normal(values, sd):
    return stats.kstest(np.ravel(values) / sd, "norm").pvalue > 0.001


def test_the_built_in_herd_has_fifty_exact_fixes_two_hours_apart():
    run = simulate_herd(seed=1)
    times = run.tracks.groupby("id")["time"].agg(list).to_dict()
    assert times == {name: list(range(0, 100, 2)) for name in "12345"}
    assert not errors(run).any()
    assert len(run.truth) == 6 * 50


@pytest.mark.parametrize(
    ("duration", "interval", "count"), [(1, 0.1, 10), (1, 1 / 3, 3), (2.1, 0.7, 3), (1, 1e9, 1)]
)
def test_the_end_is_left_out_despite_rounding(duration, interval, count):
    run = simulate_herd(seed=1, followers=1, duration=duration, fix_interval=interval)
    assert len(run.tracks) == count


def test_jitter_delays_each_fix_uniformly():
    delays = simulate_herd(seed=1, followers=20, fix_jitter=0.5).tracks["time"] % 2
    assert len(delays) == 1000
    assert stats.kstest(delays / 0.5, "uniform").pvalue > 0.001


def test_unsynchronised_collars_each_keep_their_own_phase():
    tracks = simulate_herd(seed=1, followers=200, duration=10, synchronised=False).tracks
    times = tracks.groupby("id")["time"]
    assert times.diff().dropna().to_numpy() == pytest.approx(2)
    assert stats.kstest(times.min() / 2, "uniform").pvalue > 0.001


@pytest.mark.parametrize("synchronised", [True, False])
def test_missed_fixes_and_location_error(synchronised):
    run = simulate_herd(
        seed=1, followers=40, miss_chance=0.3, location_error=2, synchronised=synchronised
    )
    assert stats.binomtest(len(run.tracks), 2000, 0.7).pvalue > 0.001
    assert normal(errors(run), 2)
    assert not normal(errors(run), 2 / np.sqrt(2))
    assert abs(np.corrcoef(errors(run).T)[0, 1]) < 0.1


def test_error_and_misses_leave_the_true_herd_alone():
    noisy = simulate_herd(seed=1, miss_chance=0.3, location_error=2, collared=2)
    assert noisy.truth.equals(simulate_herd(seed=1).truth)


def test_only_collared_animals_are_tracked():
    run = simulate_herd(seed=1, collared=2, leader_collared=True)
    assert set(run.tracks["id"]) == {"leader", "1", "2"}
    assert set(run.truth["id"]) == {"leader", *"12345"}


def test_animals_enter_at_their_given_first_fixes():
    animals = {
        "a": {"x": 1, "y": 2, "fix_times": [0, 1.5, 4]},
        "b": {"x": -3, "y": 4, "fix_times": [2.5, 5]},
    }
    run = simulate_herd(
        seed=1,
        followers=2,
        ids=["a", "b"],
        duration=5,
        start="first_fix",
        location_error=0.1,
        animals=animals,
    )
    for name, animal in animals.items():
        own = run.tracks[run.tracks["id"] == name]
        assert own["time"].tolist() == animal["fix_times"]
        assert own[["x", "y"]].iloc[0].tolist() == [animal["x"], animal["y"]]
        for table in (run.truth, run.switches):
            assert table[table["id"] == name]["time"].min() == animal["fix_times"][0]
    assert errors(run).all()


@pytest.mark.parametrize("start", ["together", "first_fix"])
def test_where_the_leader_and_followers_start(start):
    scenario = HerdScenario(followers=1, start=start, leader_x=50, leader_sd=10, start_sd=3)
    leaders, followers = [], []
    for seed in range(300):
        model = HerdModel(scenario, rng=seed)
        model.advance(0)
        leaders.append(model.leader.position - 50)
        followers.append(model.followers.get("position")[0] - 50)
    leaders, followers = np.array(leaders).view(float), np.array(followers).view(float)
    assert normal(leaders, 10)
    assert normal(followers - leaders, 3) == (start == "together")
    assert normal(followers, 3) == (start == "first_fix")


@settings(max_examples=30)
@given(
    fix_interval=st.floats(0.3, 5),
    fix_jitter=st.sampled_from([0, 0.3]),
    synchronised=st.booleans(),
    miss_chance=st.sampled_from([0, 0.6]),
    collared=st.integers(0, 5),
    leader_collared=st.booleans(),
    start=st.sampled_from(["together", "first_fix"]),
)
def test_any_collars_give_tidy_tables(**keys):
    run = simulate_herd(seed=1, duration=12, **keys)
    assert not errors(run).any()
    assert set(run.tracks["time"]) <= set(run.truth.query("id == 'leader'")["time"])
    for table in run.tables().values():
        assert table["time"].is_monotonic_increasing
        assert table["time"].between(0, 12).all()
        assert np.isfinite(table.select_dtypes(float)).all(axis=None)


def test_the_leader_can_keep_its_own_timetable():
    run = simulate_herd(seed=1, leader_collared=True, leader_fix_times=[0, 0.7, 100])
    fixes = run.tracks[run.tracks["id"] == "leader"]
    assert fixes["time"].tolist() == [0, 0.7, 100]
    assert len(fixes.merge(run.truth)) == 3
