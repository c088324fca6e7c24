import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.colony import ColonyModel
from herdsim.errors import InputError
from herdsim.runs.scenarios import open_template
from herdsim.sweeps.plan import Plan, run_seed
from herdsim.sweeps.results import mean_and_interval
from herdsim.sweeps.settings import SweepSettings, parse_vary
from herdsim.sweeps.workflow import sweep


def plan(*vary, scenario="herd", seed=1, **keys):
    return Plan(open_template(scenario), SweepSettings(vary=parse_vary(vary), **keys), seed)


def seeds(plan):
    return {(*sorted(run.values.items()), run.replicate): run.seed for run in plan.runs()}


def test_a_seed_depends_on_the_point_the_replicate_and_nothing_else():
    small = seeds(plan("alpha=2", "rho=1,3", replicates=2))
    large = seeds(plan("rho=3.0,7,1", "alpha=.5,2.0", replicates=5))
    assert len(small) == 4
    assert small.items() <= large.items()
    assert len(set(large.values())) == 30
    assert not set(small.values()) & set(seeds(plan("alpha=2", "rho=1,3", seed=2)).values())


def test_the_recipe_for_seeds_is_kept_across_releases():
    # The first 12 digits of: printf '1\n3\nalpha=2.0\nrule="m1"' | sha256sum
    assert run_seed(1, {"rule": "M1", "alpha": 2}, 3) == 0x1FC4BEBEF5AD


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, .5,2e-1,", (1, 0.5, 0.2)),
        ("[1, 2]", (1, 2)),
        ("M1,m2", ("M1", "m2")),
        ("True,false", (True, False)),
        ("6,all", (6, "all")),
        ("[1,2],[3,4]", ([1, 2], [3, 4])),
        ("2024-06-01,2024-07-01", ("2024-06-01", "2024-07-01")),
        ("../a.tif,../b.tif", ("../a.tif", "../b.tif")),
        (np.arange(2), (0, 1)),
        (3, (3,)),
    ],
)
def test_values_as_people_type_them(text, values):
    assert SweepSettings(vary={"key": text}).vary == {"key": values}


@given(st.integers(2, 12), st.integers(0, 99))
def test_a_hypercube_has_one_sample_in_each_slice_of_each_range(size, seed):
    vary = "home_x=-1..3", "alpha=0.1..10:log", f"followers=1..{size}"
    points = plan(*vary, samples=size, seed=seed).points
    x, alpha, followers = np.array([[*point.values()] for point in points]).T
    for shares in (x + 1) / 4, (np.log10(alpha) + 1) / 2, (followers - 0.5) / size:
        assert sorted((shares * size).astype(int)) == list(range(size))


def test_lists_are_crossed_with_the_hypercube():
    points = plan("rule=M1,M2", "readers=2..20", scenario="colony", samples=3).points
    assert [point["rule"] for point in points] == ["M1"] * 3 + ["M2"] * 3
    assert [point["readers"] for point in points[:3]] == [point["readers"] for point in points[3:]]


def test_small_runs_go_in_groups_and_long_ones_alone():
    mixed = plan("duration=10,100000", replicates=100)
    batches = mixed.batches(mixed.runs())
    assert [run.number for batch in batches for run in batch] == list(range(1, 201))
    assert [len(batch) for batch in batches] == [4] * 25 + [1] * 100


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        (["alpha"], {}, "KEY=A,B"),
        (["alpa=1,2"], {}, "Did you mean 'alpha'"),
        (["alpha=1,-1"], {}, "With alpha=-1: alpha should be greater"),
        (["alpha=1,nan"], {}, "With alpha="),
        (["rho=0,5,0,7"], {}, "write a half as 0.5"),
        (["alpha=1", "alpha=2"], {}, "varied twice"),
        (["alpha=1..2"], {}, "give --samples"),
        (["alpha=1,2"], {"samples": 3}, "needs a range"),
        (["alpha=2..1"], {"samples": 3}, "from low to high"),
        (["rho=0..1:log"], {"samples": 3}, "from above 0"),
        (["rho=0..1e999"], {"samples": 3}, "from low to high"),
        (["followers=1.5..4"], {"samples": 3}, "whole number"),
        (["model=herd,colony"], {}, "one model"),
        (["alpha=1,2"], {"overrides": ["alpha=3"]}, "both set and varied"),
        (["alpha=1,2"], {"replicates": 0}, "replicates should be greater"),
        (["alpha=1,2"], {"replicates": 10**6}, "The limits are"),
        (["alpha=1,2"], {"only": [21]}, "no run 21"),
        ([], {"workers": 0}, "--workers must be"),
        ([], {"workers": 2, "scheduler": "somewhere"}, "no --workers"),
        ([], {"fit": ["rest=true"]}, "need --analyse"),
        ([], {"fit": ["rst=true"], "analyse": True}, "Did you mean 'rest'"),
        ([], {"fit": ["max_minutes=0"], "analyse": True}, "max_minutes must be"),
        (["duration=1e7"], {"analyse": True}, "the limit for --analyse"),
        ([], {"force": True, "resume": True}, "not both"),
        (["duration=3e7"], {"replicates": 50_000}, "GB free"),
    ],
)
def test_bad_sweeps_are_refused_before_anything_is_written(tmp_path, vary, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        sweep("herd", vary, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_scenario_carries_its_sweep_and_the_user_can_change_it(tmp_path, in_process):
    file = tmp_path / "mine.toml"
    file.write_text(
        "duration = 4\n[sweep]\nreplicates = 2\nsamples = 3\n"
        '[sweep.vary]\neffects.lambda12_day_cos = [0, 1]\nalpha = "1..2"'
    )
    assert sweep(file).runs.groupby("effects.lambda12_day_cos").size().tolist() == [6, 6]
    assert list(sweep(file, overrides=["alpha=1"]).settings.vary) == ["effects.lambda12_day_cos"]
    assert sweep(file, {"rho": [1, 2]}, replicates=1).runs["rho"].tolist() == [1, 2]


def test_an_interval_stays_where_its_measure_can_go():
    runs = pd.DataFrame({"point": 1, "share_led": [0.1, 0.4, 0.95], "miss": [0.1, 0.4, 0.95]})
    share = mean_and_interval(runs, "share_led", ["point"], ColonyModel.meanings["share_led"]).iloc[
        0
    ]
    bias = mean_and_interval(runs, "miss", ["point"]).iloc[0]
    assert (share["low"], share["high"]) == (0, 1) and bias["low"] < 0 < 1 < bias["high"]
