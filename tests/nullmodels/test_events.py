import datetime
from itertools import product

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from herdsim.errors import InputError
from herdsim.nullmodels import events as module
from herdsim.nullmodels.chains import chain_lengths
from herdsim.nullmodels.events import (
    Thresholds,
    activity_shares,
    first_arrivals,
    infer_events,
    threshold_sensitivity,
)

MIDNIGHT = pd.Timestamp("2020-06-01")


def readings(*rows, start=MIDNIGHT):
    """Rows are (id, minute) or (id, minute, box)."""
    table = pd.DataFrame([(*row, "x")[:3] for row in rows], columns=["id", "time", "box"])
    return table.assign(time=start + pd.to_timedelta(table["time"], unit="min"))


def pairs(events):
    return list(zip(events["Leader_ID"], events["Follower_ID"], strict=True))


def by_the_rules(rows, delay, turnaround):
    """The smallest gap, and the directions that reach it, for each box and pair."""
    experienced, naive = [], []
    for bat, box in {(bat, box) for bat, _, box in rows}:
        times = sorted(time for *who, time in ((b, x, t) for b, t, x in rows) if who == [bat, box])
        back = False
        for previous, time in zip(times[:1] + times, times, strict=False):
            back = back or time - previous > turnaround
            (experienced if back else naive).append((bat, time, box))
    found = {}
    for (leader, led, box), (follower, followed, there) in product(experienced, naive):
        if box == there and leader != follower and abs(led - followed) <= delay:
            candidate = (abs(led - followed), leader, led, followed)
            found.setdefault((box, frozenset([leader, follower])), []).append(candidate)
    return {key: [c for c in found[key] if c[0] == min(found[key])[0]] for key in found}


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from("ABCD"), st.integers(0, 25), st.sampled_from("xxy")),
        min_size=8,
        max_size=40,
    ),
    st.integers(0, 7),
    st.integers(0, 5),
)
def test_the_sweep_agrees_with_forming_all_pairs(rows, delay, turnaround):
    events = infer_events(readings(*rows), thresholds=Thresholds(delay, turnaround))
    expected = by_the_rules(rows, delay, turnaround)
    assert len(events) == len(expected)
    for event in events.itertuples():
        led, followed = ((t - MIDNIGHT).seconds / 60 for t in (event.Leader_TS, event.Follower_TS))
        best = expected[event.ID, frozenset([event.Leader_ID, event.Follower_ID])]
        assert (abs(led - followed), event.Leader_ID, led, followed) in best


@pytest.mark.parametrize("in_hours", [False, True])
@pytest.mark.parametrize(
    ("back", "arrives", "count"),
    [(3, 4, 0), (3.01, 4, 1), (20, 25, 1), (20, 25.01, 0), (20, 15, 1)],
)
def test_turnaround_is_strict_and_delay_is_not(back, arrives, count, in_hours):
    table = readings(("A", 0), ("A", back), ("B", arrives))
    if in_hours:
        table["time"] = 1000.1 + (table["time"] - MIDNIGHT) / pd.Timedelta(hours=1)
    assert pairs(infer_events(table)) == [("A", "B")] * count


RELAY = ("0033", 0), ("0033", 60), ("a b", 61), ("a b", 298), ("C", 299), ("a b", 300), ("D", 300)


def test_info_follows_the_news():
    events = infer_events(readings(*RELAY))
    assert pairs(events) == [("0033", "a b"), ("a b", "C"), ("a b", "D")]
    assert list(events["Info"]) == ["personal", "social", "social"]


def test_arrivals_end_at_the_deadline():
    boxes = pd.DataFrame({"box": ["x"], "first_occupied": [MIDNIGHT]})
    arrivals = first_arrivals(readings(*RELAY, ("D", 600, "y")), boxes).fillna(-1).round(2)
    assert arrivals.to_numpy().tolist() == [
        ["0033", "x", 0, 5],
        ["a b", "x", 1.02, 5],
        ["C", "x", 4.98, 5],
        ["D", "y", 10, -1],
    ]


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_the_deadline_is_local_and_only_for_occupied_boxes(zone):
    table = readings(*RELAY, start=MIDNIGHT.tz_localize(zone))
    boxes = pd.DataFrame({"box": ["x", "y"], "first_occupied": [MIDNIGHT, pd.NaT]})
    assert list(infer_events(table, boxes)["Follower_ID"]) == ["a b", "C"]
    assert len(infer_events(table, boxes, Thresholds(deadline=datetime.time(5, 1)))) == 3
    assert len(infer_events(table, boxes.assign(box=["y", "x"]))) == 3


def test_dates_and_hours_do_not_mix():
    with pytest.raises(InputError, match="both be dates"):
        infer_events(readings(*RELAY), pd.DataFrame({"box": ["x"], "first_occupied": [24.0]}))


@pytest.mark.parametrize("minutes", [-1, float("nan"), float("inf")])
def test_impossible_thresholds_are_refused(minutes):
    with pytest.raises(InputError, match="--lf-delay"):
        Thresholds(lf_delay=minutes)


def test_too_many_events_are_refused(monkeypatch):
    infer_events(readings(*RELAY))  # Compile with the real limit.
    monkeypatch.setattr(module, "MAX_PAIRINGS", 2)
    with pytest.raises(InputError, match="limit"):
        infer_events(readings(*RELAY))


def test_activity_is_the_share_of_all_readings():
    shares = activity_shares(readings(*RELAY)).set_index("id")["activity"]
    assert shares.to_dict() == {"0033": 2 / 7, "C": 1 / 7, "D": 1 / 7, "a b": 3 / 7}


def test_sensitivity_varies_one_threshold_at_a_time():
    boxes = pd.DataFrame({"box": ["x"], "first_occupied": [MIDNIGHT]})
    table = threshold_sensitivity(readings(*RELAY), boxes, Thresholds(lf_delay=0.5))
    counts = table.set_index(["threshold", "value"])["events"]
    assert (counts["lf_delay", "0.5"], counts["lf_delay", "1"]) == (0, 2)
    assert (counts["deadline", "05:00"], counts["deadline", "08:00"]) == (0, 1)
    assert list(table.loc[table["chosen"], "value"]) == ["0.5", "3", "05:00"]


def test_table_s1_is_rebuilt_from_its_readings(field_data):
    published = pd.read_csv(field_data / "data/bats/bs_2007_table_s1.csv", dtype=str)
    rows = [
        (event[f"{role}_ID"], pd.Timestamp(event[f"{role}_TS"]), event["ID"])
        for event, role in product(published.to_dict("records"), ["Leader", "Follower"])
    ]
    scouts = published.loc[published["Info"] == "personal", "Leader_ID"].unique()
    rows += [(bat, pd.Timestamp(2007, 8, 1 + day), "0b") for day, bat in enumerate(scouts)]
    events = infer_events(pd.DataFrame(rows, columns=["id", "time", "box"]))
    assert len(events) == 14
    assert dict(zip(pairs(events), events["Info"], strict=True)) == dict(
        zip(pairs(published), published["Info"], strict=True)
    )


def test_chains_stay_within_a_box_and_run_forward():
    rows = ["CDx3", "ABx1", "BCx2", "ECx2", "DFy4", "GAx5"]
    events = pd.DataFrame(
        map(list, rows), columns=["Leader_ID", "Follower_ID", "ID", "Follower_TS"]
    )
    table = chain_lengths(events)
    assert table[["length", "chains"]].to_numpy().tolist() == [[1, 6], [2, 3], [3, 1]]
    assert list(table["share"]) == [0.6, 0.3, 0.1]
