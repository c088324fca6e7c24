"""The move that redraws all paths in a window. Its exactness is in test_joint_distribution.py."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim import read_tracks
from herdsim.inference.chain import advance, start_chain
from herdsim.inference.kernel import sweep
from herdsim.inference.kernel.clock import make_clock, time_at
from herdsim.inference.kernel.growth import grow
from herdsim.inference.kernel.guide import BINS, count_bins, herd_bins
from herdsim.inference.kernel.layout import FIX
from herdsim.inference.kernel.rates import make_rates
from herdsim.inference.kernel.regrowth import log_density, plant, splice
from herdsim.inference.kernel.tally import STRAYING
from herdsim.inference.kernel.window import list_steps
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.tuning import retune
from tests.inference.cases import random_case

pytestmark = pytest.mark.slow


def regrown(case, study, low, high, seed, factor=1.0):
    """New paths, and their gain over the old by the stand-in."""
    rng, theta, paths = np.random.default_rng(seed), case.theta, case.kernel_paths
    rates = make_rates(theta, study, case.problem.covariates, case.clock)
    steps = list_steps(rng, theta, study, rates, paths, low, high)
    tree = plant(theta, study, steps, np.full(len(study.fixes), 200.0), 1.0)
    guide = factor * rng.lognormal(0, 0.7, (count_bins(study), 2))
    shared, gain = grow(rng, tree, paths, guide, herd_bins(study, len(guide)), np.empty((4, 200)))
    assert shared >= 0
    return splice(tree, paths, case.clock, *study.fixes["time"][[low, high]]), gain


def worst_error(variant):
    errors = []
    for seed in range(10):
        case = random_case(seed, variant, animals=4, fixes=6)
        study, theta, covariates = case.problem.study, case.theta, case.problem.covariates
        wide = 10 * case.values["rho"] * math.sqrt(study.interval)  # As the stand-in starts it
        study = study._replace(centre=study.fixes["place"][0], leader_sd=wide)
        new, gain = regrown(case, study, 0, len(study.fixes) - 1, seed)
        before, after = (log_density(theta, study, covariates, p) for p in (case.kernel_paths, new))
        assert gain != 0
        errors.append(abs(after - before - gain))
    return max(errors)


@pytest.mark.parametrize("variant", ["paper", "rest", "error"])
def test_the_stand_in_is_the_likelihood_of_a_brownian_leader(variant):
    assert worst_error(variant) < 0.01


def test_it_is_not_that_of_a_leader_with_a_home():
    assert worst_error("home") > 0.1


@given(seed=st.integers(0, 2**32), variant=st.sampled_from(["paper", "rest"]), data=st.data())
def test_nothing_changes_outside_the_window(seed, variant, data):
    case = random_case(seed, variant, animals=3, fixes=8)
    study, times = case.problem.study, case.problem.study.fixes["time"]
    ends = np.flatnonzero((study.fixes["kind"] == FIX) & (times > times[0]))
    high = data.draw(st.sampled_from(ends.tolist()))
    low = data.draw(st.sampled_from(np.flatnonzero(times < times[high]).tolist()))
    new, _ = regrown(case, study, low, high, seed)
    clock, herd = make_clock(case.theta, study, new), len(case.paths) - 1
    for walker, old in enumerate(case.paths):
        own = new.times[new.offsets[walker] : new.offsets[walker + 1]]
        own = own if walker == herd else np.array([time_at(clock, each) for each in own])
        assert (np.diff([study.start[walker], *own, study.end[walker]]) > 0).all()
        for time in np.linspace(study.start[walker], study.end[walker], 50):
            if not times[low] <= time <= times[high]:
                state = old.first + np.searchsorted(old.times, time)
                assert (new.first[walker] + np.searchsorted(own, time) - state) % 2 == 0


def test_regrowth_changes_which_half_of_a_split_herd_was_visited_last():
    east = [0, 0, 0, 6, 8, 10, 6, 0, 0, 0]
    rows = [
        (f"{side} {number}", 2 * step, sign * x, 2 * step + 0.3 * number)
        for side, sign in (("east", 1), ("west", -1))
        for number in range(3)
        for step, x in enumerate(east)
    ]
    tracks = read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"]))
    problem = prepare(tracks, Model(rest=False))
    values = {"alpha": 6, "rho": 5, "sigma": 1, "sigma_bm": 0.1, "lambda12": 0.5, "lambda21": 0.8}
    chain = start_chain(problem, np.random.SeedSequence(1))
    chain = replace(chain, free=np.log([values[name] for name in problem.priors]))
    middle = (tracks.table["hours"] == 8).to_numpy()
    sides = np.where(tracks.table["id"].str.startswith("east"), 1, -1)[middle]
    plan = np.zeros((1, sweep.COLUMNS), np.int64)
    plan[0, [sweep.REGROWTH, sweep.SOLO_TRIES]] = 150, 6
    chain = advance(problem, chain, np.full(500, 0.5), np.zeros(500, bool), plan)

    def changes(chain):
        leanings = []
        for _ in range(100):
            chain = advance(problem, chain.emptied(), np.zeros(90), np.zeros(90, bool), plan)
            leanings.append(chain.sums[middle, STRAYING] @ sides > 0)
        return np.diff(leanings).sum()

    assert changes(chain) > 4
    plan[0, sweep.REGROWTH] = 0
    assert changes(chain) == 0


def test_the_guide_learns_when_an_animal_leaves_and_comes_back():
    """Animal d stands still from hour 6 to hour 12, while the others walk on."""
    rng = np.random.default_rng(1)
    way = np.cumsum(rng.normal(8, 2, (10, 2)), axis=0)
    rows = [
        (name, 2 * step, *way[3 if name == "d" and 3 < step <= 6 else step] + rng.normal(0, 0.2, 2))
        for name in "abcd"
        for step in range(10)
    ]
    tracks = read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"]))
    problem = prepare(tracks, Model(rest=False))
    chain = start_chain(problem, np.random.SeedSequence(1), -1)
    for _ in range(2):
        (chain,) = retune([advance(problem, chain, np.full(300, 0.3), np.ones(300, bool))])
    factors = chain.guide[: BINS * len(rows)].reshape(len(rows), BINS, 2)
    fixes = pd.MultiIndex.from_frame(tracks.table[["id", "hours"]])
    leaving, returning = (pd.Series(factors[..., state].mean(axis=1), fixes) for state in (0, 1))
    assert leaving.idxmax() in [("d", 6), ("d", 8)]
    assert returning["d", 10] < 0.5 < 1.5 < returning["d", 14]
    assert leaving.drop("d", level="id").median() < 1


def test_scouts_find_what_the_guide_would_hide():
    case = random_case(1, "paper", animals=4, fixes=6)
    problem, last = case.problem, len(case.problem.study.fixes) - 1
    for seed in range(20):  # With this guide, a window has the present switches or fewer.
        new, _ = regrown(case, problem.study, 0, last, seed, 1e-12)
        assert set(new.times) <= set(case.kernel_paths.times)
    chain = start_chain(problem, np.random.SeedSequence(1))
    chain = replace(chain, guide=1e-12 * chain.guide)
    plan = np.zeros((1, sweep.COLUMNS), np.int64)
    plan[0, sweep.REGROWTH] = 50
    assert not len(chain.times)
    assert (
        advance(problem, chain, np.zeros(3000), np.ones(3000, bool), plan).sums[:, STRAYING].any()
    )
