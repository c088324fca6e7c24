"""Geweke's test: sampling and simulating in turn must leave the joint distribution as it is.

Each replicate starts from an exact draw of parameters, paths and fixes, made by the plain code
below. Replicates are independent, so the change in any statistic has mean 0 and a known error.
"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from herdsim import read_tracks
from herdsim.dynamics.rates import StepFunction
from herdsim.dynamics.transitions import leader_transition
from herdsim.inference import chain as chains
from herdsim.inference.kernel import sweep
from herdsim.inference.kernel.clock import make_clock, retime
from herdsim.inference.kernel.events import list_events
from herdsim.inference.kernel.guide import count_bins
from herdsim.inference.kernel.kalman import log_likelihood
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.kernel.parameter_moves import MOTION_STEPS, RATE_STEPS
from herdsim.inference.model import LeaderStart, Model
from herdsim.inference.problem import prepare

pytestmark = pytest.mark.slow

TIMES = {"a": [0, 1, 2, 3.5, 5], "b": [0, 1, 2.1, 3.1, 4.4], "c": [0.6, 2, 3, 4, 5, 5.5]}
MEDIANS = {"alpha": 1.2, "rho": 3, "sigma": 1, "sigma_bm": 2, "lambda12": 0.5, "lambda21": 0.8}
REST = {"rest_pace": 0.15, "rest_start": 0.6, "rest_end": 0.9}
LIFTS = np.array([0.5, 0, 0, 2.5, 2.5])
SNOW = StepFunction(times=[0, 1.7, 3.1], values=[1, -1, 0.5])
SEX = {"a": 0, "b": 1, "c": 1}
COVARIATES = {
    "time_of_day": True,
    "animal_covariates": {"sex": SEX},
    "time_covariates": {"snow": SNOW},
}
MODELS = {
    "the paper's": ({}, {}),
    "rest and error": ({"rest": True, "location_error": "estimate"}, REST | {"location_error": 1}),
    "quick followers": ({"rest": True}, REST | {"alpha": 25, "lambda12": 1.5, "lambda21": 2}),
    "rest alone": ({"rest": True, "switching": False}, REST),
    "a seen leader with a home": ({"leader": "ou", "leader_id": "b"}, {"beta": 0.4}),
    "a home": ({"leader": "ou"}, {"beta": 1}),
    "covariates": (COVARIATES, {}),
    "covariates and rest": (COVARIATES | {"rest": True}, REST),
}


def make_problem(name):
    settings, more = MODELS[name]
    rows = [(each, t, t + len(times), -t) for each, times in TIMES.items() for t in times]
    tracks = read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"]))
    model = Model(**{"rest": False} | settings, leader_start=LeaderStart(x=4, y=1, sd=2))
    priors = {
        key: f"lognormal:{(MEDIANS | more)[key]},0.5" if key in MEDIANS | more else "normal:0.2,0.5"
        for key in prepare(tracks, model).priors
    }
    return prepare(tracks, Model(**dict(model) | {"priors": priors}))


def rate(problem, theta, walker, state, time):
    if walker == len(problem.ids):
        return theta[("rest_start", "rest_end")[state]]
    name = ("lambda12", "lambda21")[state]
    values = {
        "day_cos": math.cos(math.tau * time / 24),
        "day_sin": math.sin(math.tau * time / 24),
        "sex": SEX[problem.ids[walker]],
        "snow": SNOW.at(time),
    }
    effects = sum(theta[f"{name}_{each}"] * values[each] for each in problem.model.covariates)
    return theta[name] * math.exp(effects)


def clock_of(theta, first, switches):
    """Times, and the herd's clock at each."""
    times = np.array([0, *switches, 9])
    paces = np.where((first + np.arange(len(times) - 1)) % 2, theta["rest_pace"], 1)
    return times, np.append(0, np.cumsum(paces * np.diff(times)))


def draw_path(rng, problem, theta, walker, herd=(0, []), pace=1):
    if not (problem.model.rest if walker == len(problem.ids) else problem.model.switching):
        return 0, []
    time, end = problem.study.start[walker], problem.study.end[walker]
    leave, back = (rate(problem, theta, walker, state, time) for state in (0, 1))
    first = state = int(rng.random() < leave / (leave + back))
    bound = 1.5 * max(rate(problem, theta, walker, s, t) for s in (0, 1) for t in range(7))
    times = []
    while (time := time + rng.exponential(1 / bound)) < end:
        resting = (herd[0] + np.searchsorted(herd[1], time)) % 2
        if rng.random() * bound < rate(problem, theta, walker, state, time) * pace**resting:
            times.append(time)
            state = 1 - state
    return first, times


def draw_fixes(rng, problem, theta, chain, wrong):
    """New places for all fixes but each follower's first. All animals move at every event."""
    study, herd, states = problem.study, len(problem.ids), list(chain.first)
    walkers = np.repeat(np.arange(herd + 1), np.diff(chain.offsets))
    events = [(time, "fix", index) for index, time in enumerate(study.fixes["time"].tolist())]
    times, readings = clock_of(theta, states[herd], chain.times[walkers == herd])
    times = np.where(walkers == herd, chain.times, np.interp(chain.times, readings, times))
    events += [(time, "switch", walker) for time, walker in zip(times, walkers, strict=True)]
    noise = iter(rng.standard_normal((len(events) * (herd + 3) + 1, 2)) @ [1, 1j])
    home, alpha = complex(theta["home_x"], theta["home_y"]), theta["alpha"]
    error, fixes = math.hypot(theta["location_error"], study.floor), study.fixes.copy()
    leader, trail, places, now = study.centre - home + study.leader_sd * next(noise), 0, {}, 0
    for time, kind, which in sorted(events):
        span, now = (time - now) * (theta["rest_pace"] if states[herd] else 1), time
        if span > 0:
            keep_l, pull, keep, ll, lg, gg = leader_transition(alpha, theta["beta"], span)
            push = theta["rho"] * math.sqrt(ll) * next(noise)
            own = theta["rho"] * math.sqrt(max(gg - lg * lg / ll, 0)) * next(noise)
            moved = pull * leader + keep * trail + push * lg / ll + own
            for animal, place in places.items():
                if states[animal]:
                    elapsed = 1 if wrong == "a variance without its time" else span
                    place += theta["sigma_bm"] * math.sqrt(elapsed) * next(noise)
                else:
                    sd = theta["sigma"] * math.sqrt((1 - keep**2) / (2 * alpha))
                    place = moved + keep * (place - trail) + sd * next(noise)
                places[animal] = place
            leader, trail = keep_l * leader + push, moved
        if kind == "switch":
            states[which] = 1 - states[which]
            continue
        animal = fixes["slot"][which] - 2
        if animal >= 0 and animal not in places:
            places[animal] = fixes["place"][which] - home + error * next(noise)
        else:
            fixes["place"][which] = home + places.get(animal, leader) + error * next(noise)
    return replace(problem, study=study._replace(fixes=fixes))


def named(problem, chain):
    vector = problem.vector(dict(zip(problem.priors, problem.natural(chain.free), strict=True)))
    return dict(zip(problem.names, vector.tolist(), strict=True))


def statistics(problem, chain):
    paths, theta = Paths(chain.first, chain.offsets, chain.times), named(problem, chain)
    vector = np.array(list(theta.values()))
    study = retime(problem.study, make_clock(vector, problem.study, paths))
    fit = log_likelihood(list_events(study, paths, np.empty(0)), paths.first, vector, study)
    counts, centred = np.diff(chain.offsets), chain.free - problem.coordinates.mean
    gaps = np.abs(chain.times[:, None] - study.fixes["time"]).min(axis=1)
    last, near = (chain.first + counts) % 2, (gaps < 0.1).sum()
    return [*centred, *centred**2, *counts, counts.sum(), *chain.first, *last, near, fit]


def largest_z(name, wrong=None, replicates=500, regrowth_alone=False):
    problem, rng = make_problem(name), np.random.default_rng(7)
    priors, changes, plan = problem.coordinates, [], chains.plan_moves(problem)
    bins, slopes = count_bins(problem.study), 1 / (priors.sd * math.sqrt(len(priors.sd)))
    axis = np.append(slopes, 2 - slopes @ priors.mean)
    if regrowth_alone:  # An iteration does not regrow so small a herd.
        plan = np.zeros((8, sweep.COLUMNS), np.int64)
        plan[:, sweep.REGROWTH], plan[0, [RATE_STEPS, MOTION_STEPS]] = 1000, 1
    for seed in np.random.SeedSequence(7).spawn(replicates):
        chain = chains.start_chain(problem, seed)
        while True:  # From the lifted prior
            chain = replace(chain, free=rng.normal(priors.mean, priors.sd), axis=axis, lifts=LIFTS)
            lift = np.interp(axis @ [*chain.free, 1], range(len(LIFTS)), LIFTS) - LIFTS.max()
            kept = wrong == "a prior that is not lifted" or rng.random() < math.exp(lift)
            if kept and (theta := named(problem, chain))["rest_pace"] <= 1:
                break
        herd = draw_path(rng, problem, theta, len(problem.ids))
        pace = 1 if wrong == "switching as often at rest" else theta["rest_pace"]
        paths = [draw_path(rng, problem, theta, w, herd, pace) for w in range(len(problem.ids))]
        paths = [(first, np.interp(times, *clock_of(theta, *herd))) for first, times in paths]
        first, times = zip(*paths, herd, strict=True)
        chain = replace(
            chain,
            first=np.array(first) * (wrong != "all start out following"),
            offsets=np.cumsum([0, *map(len, times)]),
            times=np.concatenate(times),
            shapes=4 * chain.shapes,
            sizes=rng.uniform(2, 12, len(chain.sizes)),
            guide=rng.lognormal(0, 0.7, (bins, 2)),
            turns=np.zeros((bins, 2, 2)),
        )
        for turn in range(2):
            problem = draw_fixes(rng, problem, named(problem, chain), chain, wrong)
            if turn == 0:
                before = statistics(problem, chain)
            chain = chains.advance(problem, chain, np.zeros(12), np.zeros(12, bool), plan)
        changes.append(np.subtract(statistics(problem, chain), before))
    changes = np.array(changes)
    changes = changes[:, changes.any(axis=0)]
    assert changes.shape[1] > 2 * len(problem.priors) + 4  # Parameters and paths do move.
    return np.abs(changes.mean(axis=0) / changes.std(axis=0, ddof=1)).max() * math.sqrt(replicates)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "a home"])
def test_the_sampler_keeps_the_joint_distribution(name):
    assert largest_z(name) < 4


@pytest.mark.parametrize("name", ["rest and error", "a home", "covariates and rest"])
def test_regrowth_alone_keeps_it(name):
    assert largest_z(name, regrowth_alone=True) < 4


def test_regrowth_alone_shows_up_a_wrong_model():
    assert largest_z("rest and error", "switching as often at rest", regrowth_alone=True) > 4


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("the paper's", "a variance without its time"),
        ("the paper's", "all start out following"),
        ("the paper's", "a prior that is not lifted"),
        ("rest and error", "switching as often at rest"),
        ("quick followers", "switching as often at rest"),
    ],
)
def test_a_wrong_model_is_caught(name, wrong):
    assert largest_z(name, wrong) > 4
