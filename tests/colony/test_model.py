import gc
import math
import weakref

import mesa
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from herdsim import InputError
from herdsim.colony import (
    RULES,
    Bat,
    ColonyModel,
    ColonyScenario,
    State,
    measure_colony,
    recruitment_rule,
    simulate_colony,
)
from herdsim.runs.scenarios import built_in_scenarios, load_scenario

BUSY = ColonyScenario(bats=10, nights=8, hanging_nights=4, lead_rate=0.5, join_chance=0.5)


def same(first, second):
    return all(table.equals(second.tables()[name]) for name, table in first.tables().items())


def test_the_seed_alone_decides_the_season():
    run = simulate_colony(BUSY, seed=1)
    model = ColonyModel(BUSY, rng=1)
    model.advance(0.25)
    model.advance(10.75)
    model.result()
    while model.running:
        model.step()
    assert same(run, model.result())
    assert not same(run, simulate_colony(BUSY, seed=2))
    assert model.leading_events == len(run.true_events) > 0
    assert model.share_informed == len(run.knowledge) / (10 * 24)


def test_readers_only_thin_the_readings():
    scenario = BUSY.replace(nights=40, miss_chance=0)
    full = simulate_colony(scenario, seed=3)
    missed = simulate_colony(scenario.replace(miss_chance=0.3), seed=3)
    assert missed.knowledge.equals(full.knowledge)
    assert len(missed.readings.merge(full.readings)) == len(missed.readings)
    assert stats.binomtest(len(missed.readings), len(full.readings), 0.7).pvalue > 0.01
    assert stats.binomtest(len(missed.readings), len(full.readings), 0.6).pvalue < 1e-4

    few = simulate_colony(scenario.replace(readers=5), seed=3)
    watched = few.boxes["box"][few.boxes["reader"]]
    assert len(watched) == 5
    kept = full.readings[full.readings["box"].isin(watched)]
    assert few.readings.equals(kept.reset_index(drop=True))


def test_bats_fly_at_their_speed_and_beside_their_leader():
    model = ColonyModel(BUSY, rng=4, nights=2, speed=4, hanging_nights=0, lead_rate=3)
    model.advance(model.next_dusk)
    speeds, together, states = [], 0, set()
    for _ in range(9 * 360):
        before = [bat.position for bat in model.bats]
        model.advance(10 / 3600)
        for bat, was in zip(model.bats, before, strict=True):
            speeds.append(math.dist(was, bat.position) / 10)
            states.add(bat.behaviour)
            leader = bat.leader
            if leader and bat.destination == leader.destination != leader.position:
                assert bat.position == pytest.approx(leader.position)
                together += 1
    assert max(speeds) == pytest.approx(4)
    assert together > 20
    assert states == set(State)


@given(
    seed=st.integers(0, 1000),
    scenario=st.builds(
        ColonyScenario,
        bats=st.integers(2, 8),
        nights=st.integers(1, 5),
        boxes=st.integers(1, 6),
        trees=st.integers(1, 3),
        hanging_nights=st.integers(0, 8),
        rule=st.sampled_from(["M1", "M2", "M3", "M4", "M5"]),
        activity_cv=st.sampled_from([0, 0.5, 3]),
        tendency_cv=st.sampled_from([0, 0.7, 3]),
        emerge_rate=st.sampled_from([0.05, 3]),
        lead_rate=st.sampled_from([0, 1, 5]),
        join_chance=st.sampled_from([0, 0.5, 1]),
        speed=st.sampled_from([0.5, 5]),
        extent=st.sampled_from([100, 10_000]),
        detection_range=st.sampled_from([0, 50, 5000]),
        split_chance=st.floats(0, 1),
        miss_chance=st.just(0),
    ),
)
def test_the_tables_of_any_season_agree(scenario, seed):
    run = simulate_colony(scenario, seed=seed)
    first_read = run.readings.groupby(["id", "box"])["time"].min().to_dict()
    learned = run.knowledge.set_index(["id", "box"])
    assert learned.index.is_unique
    assert learned["time"].to_dict() == first_read
    assert run.readings["time"].is_monotonic_increasing
    assert (run.readings.merge(run.boxes).eval("time > installed")).all()

    assert len(run.true_events) == (learned["source"] == "led").sum()
    for event in run.true_events.itertuples():
        leader = learned.loc[event.Leader_ID, event.ID]
        follower = learned.loc[event.Follower_ID, event.ID]
        assert leader["time"] <= min(event.Leader_TS, event.Follower_TS)
        assert (follower["time"], follower["teacher"]) == (event.Follower_TS, event.Leader_ID)
        assert (event.Info == "social") == (leader["source"] == "led")

    days = run.roosts.groupby("date")["bats"].sum()
    assert days.tolist() == [scenario.bats] * scenario.nights
    in_boxes = run.roosts[run.roosts["roost"].str.startswith("box")].groupby("roost")["date"]
    assert in_boxes.min().to_dict() == dict(run.boxes.dropna()[["box", "first_occupied"]].values)
    assert measure_colony(run)["readings"] == len(run.readings)


def test_bats_spend_the_day_in_their_groups_roost():
    model = ColonyModel(BUSY, rng=5)
    for _ in range(8):
        model.advance(24)
        for roost, members in model.groups.items():
            assert {(bat.behaviour, bat.position) for bat in members} == {
                (State.ROOSTING, roost.position)
            }


def test_parameters_act_at_once():
    model = ColonyModel(BUSY, rng=6, bats=30, lead_rate=0, hanging_nights=0, suitable_share=0)
    model.advance(3 * 24 + 12)
    assert model.hour_of_day == 0
    assert model.leading_events == 0
    model.set_parameters(lead_rate=5, rule="M1")
    model.advance(0.5)
    assert model.leading_events > 5
    with pytest.raises(InputError, match="Cannot change bats"):
        model.set_parameters(bats=5, lead_rate=0)
    assert model.settings.lead_rate == 5


def test_mesas_batch_run_drives_it():
    settings = {"bats": [3, 4], "nights": 2, "rng": 1}
    rows = pd.DataFrame(mesa.batch_run(ColonyModel, settings, display_progress=False))
    assert sorted(rows["bats"]) == [3, 4]
    assert rows["clock"].between(47, 48).all()


def test_a_finished_season_frees_its_bats(monkeypatch):
    alive = weakref.WeakSet()

    class Watched(Bat):
        def emerge(self, time):
            alive.add(self)
            super().emerge(time)

    monkeypatch.setattr(ColonyModel, "bat_class", Watched)
    assert len(simulate_colony(BUSY, seed=1).readings)
    gc.collect()
    assert not alive


@pytest.fixture
def own_rules():
    before = set(RULES)
    yield
    for name in set(RULES) - before:
        del RULES[name]


def test_a_users_rule_decides_who_leads(own_rules):
    @recruitment_rule("Elders")
    def elders(leader, follower):
        return leader.id < follower.id

    events = simulate_colony(BUSY.replace(rule="elders"), seed=7).true_events
    assert len(events) > 20
    assert (events["Leader_ID"] < events["Follower_ID"]).all()
    with pytest.raises(InputError, match="already a recruitment rule called M1"):
        recruitment_rule("M1")(elders)


@pytest.mark.parametrize("weight", [-1, math.nan, math.inf, None])
def test_a_bad_weight_is_named(own_rules, weight):
    recruitment_rule("bad")(lambda leader, follower: weight)
    with pytest.raises(InputError, match="bad gave bat01 leading bat02"):
        ColonyModel(rule="bad")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": "M6"}, "no recruitment rule 'M6'"),
        ({"readers": 25}, "only 24 boxes"),
        ({"readers": -1}, 'whole number of boxes, or "all"'),
        ({"readers": 2.5}, 'whole number of boxes, or "all"'),
        ({"search_rate": 1e9}, "limit is 10,000,000"),
        ({"return_rate": 1e9}, "limit is 10,000,000"),
        ({"bats": 501}, "bats should be less than or equal to 500"),
        ({"miss_chance": 5}, "miss_chance"),
    ],
)
def test_bad_settings_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        ColonyScenario(**changes)


def test_dusk_and_dawn_may_be_clock_times():
    scenario = load_scenario("colony", ["dusk=22:15:00", "dawn=4:30"])
    assert (scenario.dusk, scenario.dawn) == (22.25, 4.5)


@pytest.mark.parametrize("keys", [{}, {"return_rate": 1000}])
def test_the_limit_is_on_an_estimate_that_covers_the_real_count(keys):
    model = ColonyModel(BUSY, rng=8, miss_chance=0, **keys)
    candidates = []
    model.scheduler.listener = lambda *candidate: candidates.append(candidate)
    count = len(model.run().readings) + len(candidates)
    assert count < model.settings.implied_events < 2 * count
    assert ColonyScenario(bats=500, nights=365).implied_events > 1e6


def test_the_built_in_file_holds_every_key_at_its_default():
    scenario = load_scenario("colony")
    assert scenario.model_fields_set == set(ColonyScenario.model_fields) - {"changes"}
    assert scenario.model_dump() == ColonyScenario().model_dump()
    assert {"colony-small", "colony-large"} <= built_in_scenarios().keys()
