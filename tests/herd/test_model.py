import gc
import weakref

import mesa
import pandas as pd
import pytest

from herdsim.errors import InputError
from herdsim.herd import Follower, HerdModel, HerdScenario, Leader, simulate_herd

BUSY = HerdScenario(
    rest_start=0.2, synchronised=False, fix_jitter=1, miss_chance=0.2, location_error=1
)


def test_the_seed_decides_the_run():
    first, again, other = (simulate_herd(BUSY, seed=seed) for seed in (1, 1, 2))
    for name, table in first.tables().items():
        assert table.equals(again.tables()[name])
        assert not table.equals(other.tables()[name])


@pytest.mark.parametrize("scenario", [HerdScenario(), BUSY])
def test_chunks_add_up_to_the_whole_run_and_leave_nothing_behind(scenario):
    model = HerdModel(scenario, rng=1)
    chunks = list(model.chunks(rows=60))
    assert len(chunks) > 5
    assert max(len(chunk.truth) for chunk in chunks) <= 60
    for name, whole in simulate_herd(scenario, seed=1).tables().items():
        joined = pd.concat([chunk.tables()[name] for chunk in chunks], ignore_index=True)
        pd.testing.assert_frame_equal(joined, whole, check_dtype=False, check_exact=True)
    assert all(table.empty for table in model.drain().tables().values())


def test_a_run_too_large_for_memory_is_refused_but_can_be_streamed():
    model = HerdModel(rng=1, duration=1e7)
    with pytest.raises(InputError, match="chunks"):
        model.run()
    assert 0 < len(next(model.chunks(rows=1000)).truth) <= 1000


def test_finished_runs_do_not_pile_up_in_memory(monkeypatch):
    made, enter = [], Follower.enter
    monkeypatch.setattr(
        Follower, "enter", lambda self, at: (made.append(weakref.ref(self)), enter(self, at))
    )
    simulate_herd(seed=1)
    gc.collect()
    assert [follower() for follower in made] == [None] * 5


def test_agent_sets_and_data_collectors():
    model = HerdModel(rng=1, duration=10)
    assert len(model.agents_by_type[Leader]) == 1
    assert model.followers.get("name") == list("12345")
    model.datacollector = mesa.DataCollector(
        model_reporters={"clock": "clock"}, agent_reporters={"x": "x", "name": "name"}
    )
    model.run_model()
    assert model.datacollector.get_model_vars_dataframe()["clock"].tolist() == list(range(1, 11))
    collected = model.datacollector.get_agent_vars_dataframe().loc[4]
    truth = model.drain().truth.query("time == 4")
    assert collected[["name", "x"]].to_numpy().tolist() == truth[["id", "x"]].to_numpy().tolist()


def test_batch_run():
    class Seeded(HerdModel):  # Mesa 3.3 and 3.5 pass seeds to a batch in different ways.
        def __init__(self, rng=None, **keys):
            super().__init__(rng=1, **keys)

    keys = {"sigma": [0.1, 10], "lambda12": 0, "followers": 30, "duration": 5}
    tight, loose = mesa.batch_run(Seeded, keys, display_progress=False)
    assert tight["share_following"] == 1
    assert loose["spread"] == pytest.approx(100 * tight["spread"])


def test_a_removed_follower_leaves_no_more_rows():
    model = HerdModel(rng=1)
    model.advance(9)
    model.drain()
    model.followers.select(lambda follower: follower.name != "2").do("remove")
    model.set_parameters(alpha=2)
    run = model.run()
    assert set(run.tracks["id"]) == set(run.switches["id"]) == {"2"}


def test_collars_can_change_during_a_run():
    model = HerdModel(rng=1, followers=1, duration=7)
    model.advance(4.5)
    model.set_parameters(fix_interval=1)
    assert model.run().tracks["time"].tolist() == [0, 2, 4, 5.5, 6.5]
    model.set_parameters(duration=9)
    assert model.run().tracks["time"].tolist() == [7.5, 8.5]


@pytest.mark.parametrize(
    "changes", [{"followers": 9}, {"alpha": -1}, {"animals.1.fix_times": [50]}, {"lambda12": 1e12}]
)
def test_a_refused_change_changes_nothing(changes):
    model = HerdModel(rng=1)
    model.advance(3)
    with pytest.raises(InputError):
        model.set_parameters(**changes)
    assert model.run().truth.equals(simulate_herd(seed=1).truth)
