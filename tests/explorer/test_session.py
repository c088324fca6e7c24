import base64
import io
import json
import re
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import herdsim
from herdsim.errors import InputError
from herdsim.explorer import live
from herdsim.explorer.presets import load_presets

pytest.importorskip("tomli_w", reason="the explore extra is not installed")
from herdsim.explorer.session import Session

PRESETS = load_presets()
COLONY = next(index for index, one in enumerate(PRESETS) if one.scenario.model == "colony")
FASTEST = ["speed", 6]


def after(*commands, presets=PRESETS):
    session = Session(presets)
    reply = session.answer(commands)
    assert "error" not in reply, reply["error"]
    return session, reply


def assert_drawable(reply):
    json.dumps(reply, allow_nan=False)
    assert not re.search(r"\b(nan|inf)\b", " ".join(reply["panels"].values()))


def saved(session, what):
    return base64.b64decode(session.answer([["download", what]])["download"]["base64"])


@pytest.mark.parametrize("index", range(len(PRESETS)), ids=[one.title for one in PRESETS])
def test_every_preset_plays_resizes_and_saves_its_scenario(index, tmp_path):
    session, reply = after(["preset", index], ["view", "both"], ["step"])
    assert_drawable(reply)
    assert session.live.model.clock > 0
    size = next(slider for slider in reply["controls"]["sliders"] if slider["restarts"])
    for value in (size["stops"][-1], size["stops"][0]):
        reply = session.answer([["set", size["key"], value]])
        assert len(re.findall(r'class="animal (?!leader|fix)', reply["panels"]["stage"])) == value
    (tmp_path / "saved.toml").write_bytes(saved(session, "scenario"))
    loaded = herdsim.load_scenario(tmp_path / "saved.toml")
    live_keys = session.live.settings.model_dump(exclude={"duration"})  # A live herd runs on.
    assert loaded.model_dump(exclude={"duration"}) == live_keys
    assert loaded.hours == PRESETS[index].scenario.hours


@pytest.mark.parametrize("preset", [0, COLONY])
@settings(max_examples=8)
@given(data=st.data())
def test_any_mix_of_slider_ends_plays(preset, data):
    session, reply = after(["preset", preset], ["view", "both"], ["play", True])
    for slider in reply["controls"]["sliders"]:
        value = slider["stops"][data.draw(st.sampled_from([0, -1]))]
        reply = session.answer([["set", slider["key"], value], ["tick", 0.05]])
        assert_drawable(reply)
        assert getattr(session.live.settings, slider["key"]) == value


@pytest.mark.parametrize(
    ("scenario", "steps", "drawn"),
    [
        ("mothers-and-calves", 1, 'class="links"'),
        ("two-leaders", 1, "with north.*with south"),
        ("migration", 1, 'class="scenery".*>wind farm<'),
        ("predator-attack", 6, 'class="animal threat"'),
        ("informed-few", 1, 'class="animal informed".*rotate'),
    ],
)
def test_links_parties_areas_and_predators_are_drawn(scenario, steps, drawn):
    _, reply = after(*[["step"]] * steps, presets=load_presets(scenario))
    assert re.search(drawn, reply["panels"]["stage"], re.DOTALL)
    assert not re.search(drawn, after(["step"])[1]["panels"]["stage"], re.DOTALL)


@pytest.mark.parametrize("scenario", ["hierarchy", "migration", "predator-attack", "flock"])
def test_each_slider_of_the_additions_acts_or_says_why_not(scenario):
    session, reply = after(["view", "both"], presets=load_presets(scenario))
    for slider in reply["controls"]["sliders"][1:]:
        own = getattr(session.live.settings, slider["key"])
        for value in slider["stops"][0], slider["stops"][-1], own:
            reply = session.answer([["set", slider["key"], value], ["tick", 0.01]])
            assert "error" in reply or getattr(session.live.settings, slider["key"]) == value
    assert_drawable(session.answer([["step"]]))


@pytest.mark.parametrize("preset", [0, COLONY])
def test_with_all_sliders_at_the_top_a_late_frame_does_bounded_work(preset):
    session, reply = after(["preset", preset])
    top = [["set", one["key"], one["stops"][-1]] for one in reply["controls"]["sliders"]]
    reply = session.answer([*top, FASTEST, ["play", True], ["tick", 3600]])
    assert "error" not in reply
    assert 0 < session.live.model.clock < 24
    assert len(json.dumps(reply)) < 200_000


def test_a_seed_gives_the_same_herd_at_any_speed_and_frame_rate():
    stepped, _ = after(["step"], ["step"])
    played, _ = after(["speed", 2], ["play", True], *[["tick", 0.013], ["tick", 0.087]] * 40)
    other, _ = after(["seed", " 2 "], ["step"], ["step"])
    assert played.live.model.clock == stepped.live.model.clock == 4
    pd.testing.assert_frame_equal(played.live.result().truth, stepped.live.result().truth)
    assert not other.live.result().truth.equals(stepped.live.result().truth)


def test_a_colony_is_the_one_that_simulate_gives():
    session, reply = after(["preset", COLONY], ["set", "nights", 5], FASTEST, ["step"], ["step"])
    assert "season is over" in reply["controls"]["ended"]
    whole = herdsim.simulate(session.live.settings, seed=1)
    pd.testing.assert_frame_equal(session.live.result().readings, whole.readings)
    assert reply["panels"]["first"].count("h.88v") == len(whole.knowledge) > 0
    assert f"{len(whole.true_events)} events" in reply["panels"]["stage"]
    assert session.answer([["set", "nights", 10]])["controls"]["ended"] is None


def test_a_slider_acts_at_once_and_nobody_jumps():
    session, _ = after(["step"])
    model = session.live.model
    before = [one.position for one in model.followers]
    session.answer([["set", "lambda21", 0], ["set", "lambda12", 10], ["set", "alpha", 20]])
    assert [one.position for one in model.followers] == pytest.approx(before)
    assert "theory 0.00" in session.answer([["step"]])["panels"]["first"]
    assert model.share_following == 0


def test_the_scheduler_plot_counts_the_real_switches():
    session, reply = after(FASTEST, ["step"])
    switches = session.live.result().switches
    shown = switches[switches["id"].isin(list("123456")) & (switches["time"] > 12)]
    assert f">{len(shown)} accepted" in reply["panels"]["third"]
    assert ">0 rejected" not in reply["panels"]["third"]
    equal = session.answer([["set", "lambda12", 0.4], ["step"]])
    assert ">0 rejected" in equal["panels"]["third"]


def test_the_collars_view_gives_away_no_truth():
    _, reply = after(["step"], ["view", "collars"])
    assert not re.search("following|independent|leader", reply["panels"]["stage"])
    assert reply["panels"]["stage"].count("animal fix") == 20


def test_saved_data_hold_the_whole_run_and_its_changes(tmp_path):
    session, _ = after(["step"], ["download", "data"], ["set", "alpha", 3], ["step"])
    zipfile.ZipFile(io.BytesIO(saved(session, "data"))).extractall(tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["settings"]["alpha"] == 1.2
    assert record["changes"] == [{"hour": 2, "key": "alpha", "value": 3}]
    assert len(herdsim.read_tracks(tmp_path / "tracks.csv").table) == 3 * 20
    (tmp_path / "run.zip").write_bytes(saved(session, "data"))
    assert len(herdsim.read_tracks(tmp_path / "run.zip").table) == 3 * 20
    assert herdsim.animate(tmp_path, tmp_path / "run.gif", seconds=0.1, width=320).exists()


def test_a_colonys_saved_data_give_the_same_events(tmp_path):
    session, _ = after(["preset", COLONY], FASTEST, ["step"])
    zipfile.ZipFile(io.BytesIO(saved(session, "data"))).extractall(tmp_path)
    run = session.live.result()
    from_files = herdsim.find_events(tmp_path / "readings.csv", boxes=tmp_path / "boxes.csv")
    assert len(from_files.events) > 0
    (tmp_path / "run.zip").write_bytes(saved(session, "data"))
    assert herdsim.find_events(tmp_path / "run.zip").events.equals(from_files.events)
    assert from_files.events.equals(herdsim.find_events(run.readings, boxes=run.boxes).events)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["seed", "-1"], "whole number"),
        (["seed", "9" * 5000], "whole number"),
        (["set", "lambda12", 1e4], "keeps up with"),
        (["set", "followers", 201], "up to 200"),
        (["analyse"], "needs 10 fixes"),
    ],
    ids=range(5),
)
def test_a_refused_command_leaves_the_run_as_it_was(command, message):
    session, first = after(["step"])
    reply = session.answer([command])
    assert message in reply["error"]
    assert reply["controls"] == first["controls"]
    assert session.live.model.clock == 2


def test_a_herd_stops_before_it_fills_the_memory(monkeypatch):
    monkeypatch.setattr(live, "MAX_ROWS", 100)
    session, reply = after(FASTEST, ["step"], ["play", True])
    assert session.live.model.clock < 24
    assert reply["controls"]["ended"] and not reply["busy"]


def test_a_scenario_of_ones_own_opens_first_and_its_text_stays_text():
    habitat = {"grid": ["01", "10"], "cell": 50, "classes": {"<b>moss": 1}}
    own = herdsim.HerdScenario(start="first_fix", synchronised=False, rho=777, habitat=habitat)
    _, reply = after(["view", "both"], presets=load_presets(own))
    assert_drawable(reply)
    assert "&lt;b&gt;moss" in reply["panels"]["stage"]
    rho = next(slider for slider in reply["controls"]["sliders"] if slider["key"] == "rho")
    assert rho["stops"][rho["at"]] == 777 < rho["stops"][-1]
    assert load_presets("herd")[0].title == "The paper's five animals"
    with pytest.raises(InputError, match="up to 60 bats"):
        Session(load_presets(herdsim.ColonyScenario(bats=61)))
