import math

import pandas as pd
import pytest

from analysis.colony_realism import SCENARIOS, medians, misses
from herdsim.colony import ColonyScenario, measure_colony, simulate_colony
from herdsim.colony.measures import score_events
from herdsim.nullmodels.events import infer_events
from herdsim.runs.simulate import write_simulation


def test_scores_count_reversed_and_missing_events_as_wrong():
    run = simulate_colony(ColonyScenario(nights=20), seed=1)
    true = run.true_events
    swapped = true[:1].rename(columns={"Leader_ID": "Follower_ID", "Follower_ID": "Leader_ID"})
    scores = score_events(pd.concat([true[1:4], swapped]), run)
    assert scores == {"precision": 0.75, "recall": 3 / len(true)}
    assert math.isnan(score_events(true[:0], run)["precision"])


def test_nine_in_ten_events_are_found_when_no_read_is_missed():
    def recall(miss_chance, seed):
        run = simulate_colony(ColonyScenario(miss_chance=miss_chance), seed=seed)
        return score_events(infer_events(run.readings, run.boxes), run)["recall"]

    assert min(recall(0, seed) for seed in range(3)) >= 0.9
    assert recall(0.5, 0) < 0.9


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.slow
def test_built_in_colonies_are_within_the_field_ranges(name):
    figures = medians(name)
    assert misses(figures) == []
    assert "readings" in misses(figures * 10)


def test_a_season_goes_through_events_and_nulls(command, tmp_path):
    write_simulation("colony", tmp_path, seed=1)
    command("events", "readings.csv", "--boxes", "boxes.csv", "--out", "events")
    command("nulls", "events/events.csv", "--activity", "events/activity.csv", "--draws", 1000)
    run = simulate_colony(seed=1)
    written = pd.read_csv(tmp_path / "events/events.csv")
    assert score_events(written, run) == score_events(infer_events(run.readings, run.boxes), run)
    assert len(pd.read_csv(tmp_path / "herdsim-nulls/models.csv")) == 5

    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    unled = simulate_colony(ColonyScenario(lead_rate=0), seed=1)
    led, unled = (f"{measure_colony(r)['informed_after_week']:.0%}" for r in (run, unled))
    assert f"{led} of the colony knew it, against {unled} without leading" in page
    assert page.count("<img") == 3


def test_a_season_in_which_nothing_happens_is_written_too(tmp_path):
    nothing = {"bats": 2, "nights": 1, "search_rate": 0, "readers": 0}
    written = write_simulation("colony", tmp_path, overrides=nothing, seed=1)
    assert written.rows["readings.csv"] == written.rows["true_events.csv"] == 0
    assert list(pd.read_csv(tmp_path / "readings.csv")) == ["id", "time", "box"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "No bat led another" in page
    assert "Boxes hung: 1 of 24" in page
    assert "nan%" not in page
