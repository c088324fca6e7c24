import json
import shlex

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from analysis.pairing_samples import listed_events
from herdsim.cli import app
from herdsim.colony import ColonyScenario, simulate_colony
from herdsim.data.options import ReadOptions, Selection
from herdsim.errors import InputError
from herdsim.nullmodels.compare import compare_nulls, write_nulls
from herdsim.nullmodels.find import find_events

ODD_IDS = ["000658E480", "00068E1731", "0033", "33", "=1+1", "<b>$x^$</b>", "a b", "é,ü"]


def herdsim(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def colony():
    run = simulate_colony(ColonyScenario(bats=8, nights=40, lead_rate=0.1), seed=1)
    names = dict(zip(sorted(set(run.readings["id"])), ODD_IDS, strict=True))
    return run.readings.assign(id=run.readings["id"].map(names)), run.boxes


def test_readings_to_report_with_ids_as_text(colony, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    colony[0].to_csv("readings.csv", index=False)
    colony[1].to_csv("boxes.csv", index=False)
    said = herdsim("events", "readings.csv", "--boxes", "boxes.csv", "--deadline", "4:30")
    assert "04:30*" in said
    said = herdsim("events", "readings.csv", "--boxes", "boxes.csv", "--out", "e")
    assert said.rstrip().endswith("herdsim nulls e/events.csv")
    said = herdsim("nulls", "e/events.csv", "--seed", 1, "--draws", 500)
    assert "Verdict" in said and "parties" in said and "arrivals.csv, beside" in said
    assert "activity.csv, beside" in said

    out = tmp_path / "herdsim-nulls"
    assert set(nx.read_graphml(out / "network.graphml")) == set(ODD_IDS)
    written = set(pd.read_csv(out / "centrality.csv", dtype=str)["id"])
    assert written - set(ODD_IDS) == {"'=1+1"} and len(written) == 8
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<b>" not in page and page.count("data:image/png") == 7
    assert len(json.loads((out / "run.json").read_text())["inputs"]) == 3

    found = find_events(colony[0], boxes=colony[1])
    same = compare_nulls(
        found.events, activity=found.activity, arrivals=found.arrivals, seed=1, draws=500
    )
    pd.testing.assert_frame_equal(pd.read_csv(out / "models.csv"), same.models, check_dtype=False)


def test_boxes_beside_the_readings_are_used_and_said(colony, tmp_path):
    season = tmp_path / "my season"
    season.mkdir()
    colony[0].to_csv(season / "log.csv", index=False)
    colony[1].to_excel(season / "Boxes.xlsx", index=False)
    with_dates, without = (len(find_events(colony[0], boxes=b).events) for b in (colony[1], None))
    assert with_dates < without == len(find_events(season, boxes=False).events)
    said = herdsim("events", season, "--out", tmp_path / "my events")
    assert f"Found {with_dates} events" in said and "Boxes.xlsx, beside the readings" in said
    assert "Verdict" in herdsim(
        *shlex.split(said.rpartition("herdsim ")[2]), "--out", tmp_path / "n"
    )
    readings, boxes = json.loads((tmp_path / "my events/run.json").read_text())["read"]
    assert (readings["animals"], readings["columns"]["box"]) == (8, ["box"])
    assert boxes["files"] == [str(season / "Boxes.xlsx")]

    colony[1][["box", "x", "y"]].to_excel(season / "Boxes.xlsx", index=False)
    assert len(find_events(season / "log.csv").events) == without


def test_activity_of_other_animals_is_passed_over(two_years, tmp_path):
    two_years[0][:60].to_csv(tmp_path / "events.csv", index=False)
    two_years[1][:6].to_csv(tmp_path / "activity.csv", index=False)
    for activity, models in (None, 5), (False, 3):
        assert len(compare_nulls(tmp_path, activity=activity, draws=100).models) == models
    two_years[1][:3].to_csv(tmp_path / "activity.csv", index=False)
    found = compare_nulls(tmp_path / "events.csv", draws=100)
    assert len(found.models) == 3 and "activity.csv" in found.accounts[0].lines()[1]


def test_deadlines_need_local_time_and_this_years_dates(colony):
    readings, boxes = colony
    utc = readings.assign(
        time=readings["time"].dt.tz_localize("Europe/Berlin").dt.tz_convert("UTC")
    )
    with pytest.raises(InputError, match="--timezone"):
        find_events(utc, boxes=boxes)
    local = find_events(utc, options=ReadOptions(timezone="Europe/Berlin"), boxes=boxes)
    assert len(local.events) == len(find_events(readings, boxes=boxes).events)
    for years in -1, 1:
        other = boxes.assign(first_occupied=boxes["first_occupied"] + pd.DateOffset(years=years))
        with pytest.raises(InputError, match="Check the year"):
            find_events(readings, boxes=other)


def test_boxes_that_match_no_reading_are_refused(colony):
    with pytest.raises(InputError, match="all from others"):
        find_events(colony[0], boxes=colony[1].assign(box="no " + colony[1]["box"]))


def test_bare_dates_are_refused_and_lost_seconds_noted(colony):
    def notes(unit):
        rounded = colony[0].assign(time=colony[0]["time"].dt.floor(unit))
        return " ".join(find_events(rounded.drop_duplicates()).notes)

    assert "no seconds" in notes("min") and "no seconds" not in notes("s")
    with pytest.raises(InputError, match="no time of day"):
        notes("D")


def test_events_without_their_box_form_no_chains():
    events = pd.DataFrame({"leader": list("ABC"), "follower": list("BCD")})
    for box, lengths in ("x", [1, 2, 3]), ("", None):
        chains = compare_nulls(events.assign(box=box), draws=100).groups[""].chains
        assert (chains if chains is None else list(chains["length"])) == lengths


def test_no_events_is_a_result_for_events_and_a_message_for_nulls(tmp_path, command):
    (tmp_path / "readings.csv").write_text("id,time_h,box\nA,1,x\nB,1.5,x\nA,2,x\nB,3,x\n")
    assert "no events" in herdsim("events", tmp_path / "readings.csv", "--out", tmp_path / "e")
    assert "no events" in command("nulls", "e/events.csv", status=2).stderr


@pytest.fixture
def two_years():
    rng = np.random.default_rng(1)
    years = {year: listed_events("M2", rng, bats=6, events=60) for year in ("10", "9")}
    return [pd.concat(years[year][part].assign(year=year) for year in years) for part in (0, 1)]


def test_by_gives_each_group_what_it_gets_alone(two_years, tmp_path):
    events, activity = two_years
    both = write_nulls(events, tmp_path, activity=activity, by="year", draws=200, seed=1)
    alone = compare_nulls(
        events, Selection(where={"year": "9"}), activity=activity[6:], draws=200, seed=1
    )
    pd.testing.assert_frame_equal(both.models[:5].drop(columns="year"), alone.models)
    scores = pd.read_csv(tmp_path / "density_scores.csv", index_col="year")
    assert list(scores.index) == [9, 10] and list(scores) == ["M1", "M2", "M3", "M4", "M5"]
    assert list(scores.loc[9]) == pytest.approx(list(alone.models["density_score"]))
    assert (tmp_path / "network-2-10.graphml").exists()


def test_by_names_the_group_at_fault_and_needs_a_roster_for_each(two_years):
    events, activity = two_years
    with pytest.raises(InputError, match="In year 9: A leader is missing"):
        compare_nulls(events, activity=activity[:6], by="year")
    with pytest.raises(InputError, match="roster needs year"):
        compare_nulls(events, roster=activity[["id"]], by="year")


def test_a_roster_changes_the_colony_and_says_so(two_years):
    roster = pd.DataFrame({"id": [f"{bat:04d}" for bat in range(9)]})
    found = compare_nulls(two_years[0][:60], roster=roster, draws=100, seed=1)
    assert list(found.models["model"]) == ["M1", "M3", "M4"]
    assert found.models["log_evidence"][0] == pytest.approx(-60 * np.log(9 * 8))
    notes = " ".join(found.groups[""].notes)
    assert "9 bats of the roster, 3 of them in no event" in notes
    assert "M2 and M5 are left out" in notes


def test_field_files_go_in_as_they_come(field_data):
    bats = field_data / "data/bats"
    gb2 = compare_nulls(bats / "gb2_2008_events.csv", draws=100)
    assert {"000658E480", "00068E1731"} <= set(gb2.centrality["id"]) and len(gb2.centrality) == 34
    assert (
        compare_nulls(bats / "bs_2007_table_s1.csv", draws=100).centrality["in_degree"].sum() == 14
    )
    ants = bats / "ants_albipennis_tandem_runs.txt"
    with pytest.raises(InputError, match="Colony_ID"):
        compare_nulls(ants)
    birds = find_events(bats / "feedr_chickadees.csv", Selection(where={"experiment": "exp2"}))
    assert len(birds.events) > 0
