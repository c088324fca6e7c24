import copy
import gc
import weakref

import mesa
import numpy as np
import pytest

from herdsim.colony import ColonyModel
from herdsim.errors import InputError
from herdsim.herd import Follower, HerdModel


@pytest.mark.parametrize("kind", [HerdModel, ColonyModel])
def test_a_model_that_has_run_is_freed(kind):
    model = kind(rng=1)
    model.advance(12)
    mesa.Agent(model)
    assert sorted(model.agents.get("unique_id")) == list(range(1, len(model.agents) + 1))
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def same(first, second):
    tables = second.tables()
    return all(table.equals(tables[name]) for name, table in first.tables().items())


@pytest.mark.parametrize("kind", [HerdModel, ColonyModel])
def test_mesas_time_is_the_clock(kind):
    model = kind(rng=1)
    model.advance(10)
    model.run_until(12)
    assert model.clock == model.time == 12
    model.run_for(0.5)
    model.step()
    assert model.clock == model.time == 13.5
    assert model.datacollector.get_model_vars_dataframe()["clock"].tolist() == [0, 11, 12, 13.5]


@pytest.mark.skipif(not hasattr(mesa.Model, "schedule_event"), reason="this Mesa has no events")
def test_mesas_events_fire_at_their_times_under_run():
    from mesa.time import Priority, Schedule

    model, heard = HerdModel(rng=1), []

    def late():
        heard.append(("late", model.clock))

    def early():
        heard.append(("early", model.time))

    model.schedule_event(late, at=2.5)
    model.schedule_event(early, at=2.5, priority=Priority.HIGH)
    model.schedule_event(late, at=3).cancel()
    model.schedule_recurring(early, Schedule(interval=40))
    model.scheduler.at(7.25, lambda time: model.schedule_event(late, after=0.25))
    assert same(model.run(), HerdModel(rng=1).run())
    assert heard == [("early", 2.5), ("late", 2.5), ("late", 7.5), ("early", 40), ("early", 80)]


def test_a_step_of_ones_own_is_taken_each_hour_and_can_stop_the_run():
    class Stepping(HerdModel):
        def step(self):
            self.running = self.steps < 7

    model = Stepping(rng=1)
    list(model.chunks(rows=10))
    assert (model.steps, model.clock) == (7, 7)


def test_a_generator_is_a_seed():
    rng = np.random.default_rng(1)
    first, second = (HerdModel(rng=rng).run() for _ in range(2))
    assert same(first, HerdModel(rng=np.random.default_rng(1)).run())
    assert not same(first, second)


class Jumpy(Follower):
    def __init__(self, model, name, parameters):
        super().__init__(model, name, parameters)
        model.scheduler.add(lambda time: 0.1, lambda time: self.switch(time), 0.1, owner=self)


class JumpyHerd(HerdModel):
    follower_class = Jumpy


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        (HerdModel, {"synchronised": False, "location_error": 1, "rest_start": 0.2}),
        (JumpyHerd, {"changes": [{"at": 50, "remove": {"count": 2}, "add": 1}]}),
        (ColonyModel, {"nights": 4, "hanging_nights": 0, "lead_rate": 3, "search_rate": 5}),
    ],
)
@pytest.mark.parametrize("hour", [0, 36.3, 41.1])
def test_a_copy_repeats_the_original_and_leaves_it_alone(kind, keys, hour):
    model = kind(rng=1, **keys)
    model.advance(hour)
    twin, treated = model.copy(), copy.deepcopy(model)
    treated.change(remove={"count": 2})
    whole = kind(rng=1, **keys).run()
    assert not same(treated.run(), whole)
    assert same(twin.run(), whole) and same(model.run(), whole)


def test_control_a_plain_deep_copy_would_act_on_the_original(monkeypatch):
    monkeypatch.setattr(JumpyHerd, "__deepcopy__", None)
    model = JumpyHerd(rng=1)
    assert not same(copy.deepcopy(model).run(), JumpyHerd(rng=1).run())


def test_a_generator_under_way_is_named():
    model = ColonyModel(rng=1)
    model.bats[0].start(wait for wait in [1.0, 2.0])
    with pytest.raises(InputError, match="is under way"):
        model.copy()
