import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from herdsim import ColonyModel, HerdModel, InputError, read_tracks, simulate
from herdsim.colony import State, knowledge_curve
from herdsim.colony.records import stamps
from herdsim.fitting.truth import read_truth
from herdsim.runs.simulate import write_simulation

BUSY = {"bats": 8, "nights": 4, "boxes": 5, "hanging_nights": 0, "lead_rate": 4}
BUSY |= {"detection_range": 150, "join_chance": 0.5, "suitable_share": 1}


def test_a_planned_change_equals_one_by_hand_and_both_are_recorded():
    planned = simulate(seed=1, changes=[{"at": 31, "set": {"alpha": 3}, "remove": ["2"], "add": 1}])
    model = HerdModel(rng=1)
    model.advance(31)
    model.set_parameters(alpha=3)
    model.followers[1].remove()
    model.change(add=1)
    by_hand = model.run()
    assert by_hand.scenario.alpha == 1.2
    for run in planned, by_hand, simulate(by_hand.scenario, seed=1):
        assert run.log == [(31, "alpha", 3), (31, "remove", "2"), (31, "add", "6")]
        assert run.truth.equals(planned.truth)
    spans = planned.tracks.groupby("id")["time"].agg(["min", "max"])
    assert spans.loc[["2", "6"]].to_numpy().tolist() == [[0, 30], [32, 98]]


def test_a_changed_parameter_has_no_single_truth(tmp_path):
    changes = [{"at": 50, "set": {"alpha": 3}}]
    write_simulation("herd", tmp_path, overrides={"changes": changes}, seed=1)
    assert json.loads((tmp_path / "run.json").read_text())["changes"][0]["hour"] == 50
    run = simulate(seed=1, changes=changes)
    for source in tmp_path, run:
        whole, before, after = (
            read_truth(source, read_tracks(run.tracks.query(part))).parameters
            for part in ("time >= 0", "time < 50", "time >= 50")
        )
        assert "alpha" not in whole and whole["rho"] == 5
        assert (before["alpha"], after["alpha"]) == (1.2, 3)


def test_without_its_leader_a_herd_wanders():
    run = simulate(seed=1, followers=200, duration=30, changes=[{"at": 10, "remove": ["leader"]}])
    after = run.truth[run.truth["time"] >= 10]
    assert set(after["state"]) == {"independent"}
    steps = after.groupby("id")["x"].diff().dropna()
    assert stats.kstest(steps / (2 * np.sqrt(2)), "norm").pvalue > 0.001
    assert stats.kstest(steps / (1.5 * np.sqrt(2)), "norm").pvalue < 0.001


def test_a_rule_takes_those_that_know_most_and_shares_count_the_rest():
    model = ColonyModel(rng=1, nights=10, hanging_nights=0)
    model.advance(120)
    known = {bat.id: bat.boxes_known for bat in model.bats}
    model.change(remove={"count": 5, "most": "boxes_known"})
    left = [known[bat.id] for bat in model.bats]
    assert sorted(left) == sorted(known.values())[:15]
    run = model.run()
    assert model.measures()["informed_at_end"] == pytest.approx(model.share_informed)
    curve = knowledge_curve(run)["informed"]
    assert curve[5] == pytest.approx(sum(left) / (15 * 24))
    assert curve[10] == pytest.approx(model.share_informed)


@given(
    seed=st.integers(0, 1000),
    hour=st.sampled_from([0, 34.2, 36.1, 38.7, 41.2, 60.5, 70]),
    bats=st.integers(0, 8),
    boxes=st.integers(0, 5),
    added=st.integers(0, 2),
)
def test_what_is_removed_leaves_no_more_rows_and_nobody_stuck(seed, hour, bats, boxes, added):
    change = {"at": hour, "remove": {"count": bats}, "remove_boxes": {"count": boxes}, "add": added}
    model = ColonyModel(rng=seed, changes=[change], **BUSY)
    run = model.run()
    gone = {entry.value for entry in run.log if entry.key != "add"}
    assert len(gone) == bats + boxes and len(model.bats) == 8 - bats + added
    then = stamps([hour], run.scenario.start)[0]
    later = pd.concat([table[table["time"] > then] for table in (run.readings, run.knowledge)])
    assert not gone & {*later["id"], *later["box"]}
    led = run.true_events[run.true_events["Leader_TS"] > then + pd.Timedelta(minutes=20)]
    assert not gone & {*led["Leader_ID"], *led["Follower_ID"], *led["ID"]}
    assert all(bat.behaviour is State.ROOSTING and bat.is_home for bat in model.bats)
    assert sum(map(len, model.groups.values())) == len(model.bats)
    assert not any(box.id in gone for box in model.groups)
    assert model.measures()["readings"] == len(run.readings)


def test_those_whom_a_removed_bat_was_leading_go_back_to_foraging():
    model = ColonyModel(rng=1, **BUSY)
    while not (follower := next((bat for bat in model.bats if bat.leader), None)):
        model.advance(1 / 3600)
    follower.leader.remove()
    assert (follower.behaviour, follower.leader) == (State.FORAGING, None)


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        ("herd", {"at": 500, "add": 1}, "ends before that"),
        ("herd", {"at": 5}, "needs one of"),
        ("herd", {"at": 5, "set": {"followers": 9}}, "Cannot change followers"),
        ("herd", {"at": 5, "set": {"alpha": -1}}, "hour 5: alpha should be"),
        ("herd", {"at": 5, "remove": ["9"]}, "no animal '9'"),
        ("herd", {"at": 5, "remove": 2}, "count = 2"),
        ("herd", {"at": 5, "remove": {"count": 6}}, "6 animals of 5"),
        ("herd", {"at": 5, "add": ["leader"]}, "is taken"),
        ("herd", {"at": 5, "remove_boxes": ["a"]}, "Unknown key"),
        ("colony", {"at": 5, "remove": {"count": 1, "most": "boxes_know"}}, "'boxes_known'"),
        ("colony", {"at": 5, "remove": {"count": 1, "most": "forage"}}, "not a number"),
        ("colony", {"at": 5, "remove_boxes": ["box24"]}, "no hanging box"),
    ],
)
def test_a_bad_change_is_refused(model, change, message):
    with pytest.raises(InputError, match=message):
        simulate(model, changes=[change])
