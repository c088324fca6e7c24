import math

import pandas as pd
import pytest

from herdsim.colony import ColonyScenario, knowledge_curve, measure_colony, simulate_colony

START = pd.Timestamp("2024-06-01")


def season(hung, visits):
    """Four bats for ten days. Visits are (box, days since its noon of hanging, source)."""
    run = simulate_colony(ColonyScenario(bats=4, nights=10), seed=1)
    installed = {box: START + pd.Timedelta(days=day) for box, day in hung.items()}
    boxes = pd.DataFrame({"box": installed.keys(), "installed": installed.values()})
    rows = [(box, installed[box] + pd.Timedelta(days=age + 0.5), how) for box, age, how in visits]
    knowledge = pd.DataFrame(rows, columns=["box", "time", "source"]).sort_values("time")
    knowledge["id"] = "bat" + (knowledge.groupby("box").cumcount() + 1).astype(str)
    return run.part(run.scenario, boxes=boxes.assign(first_occupied=pd.NaT), knowledge=knowledge)


VISITS = [("a", 0.5, "alone"), ("a", 2.5, "led"), ("b", 1.5, "alone"), ("c", 0.5, "alone")]


def test_the_curve_leaves_out_boxes_that_were_hung_too_late():
    curve = knowledge_curve(season({"a": 0, "b": 7, "c": 8}, VISITS), days=3)
    assert (8 * curve["alone"]).tolist() == [0, 1, 2, 2]
    assert (8 * curve["informed"]).tolist() == [0, 1, 2, 3]


def test_the_median_wait_allows_for_boxes_still_waiting():
    # c drops out after 2 days, so a is one of two at risk at 2.5 days.
    measures = measure_colony(season({"a": 0, "b": 7, "c": 8}, VISITS))
    assert measures["days_to_half"] == pytest.approx(2.5)
    assert (measures["share_led"], measures["informed_after_week"]) == (0.25, 0.5)
    assert math.isnan(measure_colony(season({"a": 0, "b": 0, "c": 0}, VISITS))["days_to_half"])


def test_leading_speeds_learning():
    scenario = ColonyScenario(nights=7, hanging_nights=0)
    led, unled = (simulate_colony(scenario.replace(lead_rate=rate), seed=2) for rate in (0.3, 0))
    assert led.bats.equals(unled.bats)
    assert unled.true_events.empty
    known = [measure_colony(run)["informed_after_week"] for run in (led, unled)]
    assert known[0] > 1.5 * known[1]
