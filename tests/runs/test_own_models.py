"""The manual's tutorial, and subclasses, through every tool."""

import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest

import herdsim
from herdsim.explorer.presets import load_presets
from herdsim.runs.own_code import load_model
from herdsim.runs.simulate import write_simulation

DOCS = Path(__file__).parents[2] / "docs"
BLOCKS = r"(?s)```python\n(.*?)```"
SUBCLASSES = """
from herdsim import *
from helper import WEIGHT

class Keys(HerdScenario):
    graze: float = Key(0.5, "Grazing <b>", low=0, high=5)

class Grazer(Follower):
    def motion(self, state):
        return Wander(0.1) if state == "grazing" else super().motion(state)
    def switches(self):
        rate = 1 / (self.model.settings.graze - 4) ** 2
        return [Switch("following", "grazing", rate), Switch("grazing", "following", 1)]

class Grazers(HerdModel):
    scenario_class, follower_class = Keys, Grazer
    def measures(self):
        return super().measures() | {"own": WEIGHT * len(self.result().switches)}

class Idler(Bat):
    def forage(self):
        super().forage()
        self.move(Wander(50))

class Idlers(ColonyModel):
    bat_class = Idler
    def measures(self):
        return super().measures() | {"own": WEIGHT * len(self.bats)}
"""
MODELS = {
    "foragers.py:Foragers": ("boldness", "finds", {"duration": 6}),
    "mine.py:Grazers": ("graze", "own", {"duration": 20}),
    "mine.py:Idlers": ("lead_rate", "own", {"nights": 2, "bats": 4}),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])
    tutorial = re.findall(BLOCKS, (DOCS / "own-model.md").read_text(encoding="utf-8"))[0]
    Path("foragers.py").write_text(tutorial, encoding="utf-8")
    Path("mine.py").write_text(SUBCLASSES)
    Path("helper.py").write_text("WEIGHT = 2")


@pytest.mark.parametrize("model", MODELS)
def test_it_is_simulated_reported_and_animated(model):
    _, measure, keys = MODELS[model]
    written = write_simulation(None, "run", model=model, overrides=keys, seed=1)
    tables = herdsim.simulate(load_model(model), seed=1, **keys).tables()
    assert written.rows == {f"{stem}.csv": len(table) for stem, table in tables.items()}
    assert json.loads(Path("run/run.json").read_text())["measures"][measure] > 0
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "<img" in page and f">{measure}<" in page
    assert herdsim.animate("run", "run.gif", seconds=0.2, width=320).exists()


def test_it_is_swept_alike_on_two_workers_and_on_dask(cluster):
    for number, (model, (key, measure, keys)) in enumerate(MODELS.items()):
        shared = {"model": model, "overrides": keys, "replicates": 2, "seed": 1}
        here = herdsim.sweep(None, {key: [1, 2]}, workers=2, out=f"set{number}", **shared)
        there = herdsim.sweep(None, {key: [1, 2]}, scheduler=cluster, **shared)
        assert here.failed.empty and here.runs[measure].notna().all()
        pd.testing.assert_frame_equal(here.runs, there.runs)
        assert f">{measure}<" in Path(f"set{number}/report.html").read_text(encoding="utf-8")
    assert "Truth: a find of food." in Path("set0/DATA_CARD.md").read_text(encoding="utf-8")
    assert list(pd.read_parquet("set0/tables/finds")) == ["run", "id", "time", "x", "y"]


@pytest.mark.parametrize("model", MODELS)
def test_it_is_explored_with_a_slider_for_its_key(model):
    pytest.importorskip("tomli_w", reason="the explore extra is not installed")
    from herdsim.explorer.session import Session

    key, session = MODELS[model][0], Session(load_presets(model=model))
    reply = session.answer([["view", "both"], ["speed", 5], ["step"], ["set", key, 2], ["step"]])
    assert "error" not in reply and 'class="animal' in reply["panels"]["stage"]
    slider = next(one for one in reply["controls"]["sliders"] if one["key"] == key)
    assert slider["stops"][slider["at"]] == 2 == getattr(session.live.model.settings, key)
    assert reply["controls"]["analysable"] == ("mine" in model)
    assert "download" in session.answer([["download", "data"], ["download", "scenario"]])


def test_a_subclass_inherits_its_parents_analysis():
    found = herdsim.sweep(
        "colony-small", model="mine.py:Idlers", replicates=1, analyse=True, seed=1
    )
    assert found.runs[["own", "precision"]].notna().all(axis=None)


def test_a_scenario_subclass_keeps_its_keys():
    keys = load_model("mine.py:Grazers").scenario_class(graze=2)
    assert herdsim.simulate(keys, seed=1, alpha=2).scenario.graze == 2
    assert herdsim.load_scenario("resting", model="mine.py:Grazers").graze == 0.5


def test_an_error_is_reported_with_the_users_file_and_line(command):
    place = "mine.py, line 12, in switches"
    words = "--model", "mine.py:Grazers"
    assert place in command("simulate", *words, "--set", "graze=4", status=2).stderr
    command("sweep", *words, "--vary", "graze=3,4", "--replicates=1", "--workers=1", status=1)
    errors = pd.read_csv("herdsim-sweep/runs.csv")["error"]
    assert errors.isna()[0] and errors[1].startswith("ZeroDivisionError") and place in errors[1]


@pytest.mark.parametrize(
    ("scenario", "model", "message"),
    [
        (None, "mine.py:Grazer", "Did you mean 'Grazers'"),
        (None, "mine.py", "several models"),
        (None, "none.py:A", "no file"),
        (None, "broken.py:A", r"SyntaxError: .*broken.py, line 2"),
        ("colony", "mine.py:Grazers", "is for the model 'colony'"),
        ("code.toml", None, "Unknown model"),
    ],
)
def test_a_wrong_model_is_named_and_a_scenario_runs_no_code(scenario, model, message):
    Path("broken.py").write_text("x = 1\nclass A(:\n")
    Path("code.toml").write_text('model = "mine.py:Grazers"')
    with pytest.raises(herdsim.InputError, match=message):
        herdsim.simulate(scenario, model=model)


def test_a_sweep_is_not_resumed_with_other_code():
    options = {"model": "mine.py:Grazers", "replicates": 1, "workers": 1, "out": "set"}
    herdsim.sweep(None, **options)
    Path("mine.py").write_text(SUBCLASSES.replace("Wander(0.1)", "Wander(0.2)"))
    with pytest.raises(herdsim.InputError, match="differs in model_class"):
        herdsim.sweep(None, resume=True, **options)
