"""Weighing and mixing modes, checked on a posterior that plain chains can cover."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from herdsim import read_tracks, simulate_herd
from herdsim.core.output import OutputFolder
from herdsim.inference.checkpoint import Checkpoints, Saved
from herdsim.inference.diagnostics import group_chains
from herdsim.inference.fitting import fit
from herdsim.inference.mixture import Mixture
from herdsim.inference.model import Model
from herdsim.inference.modes import settle, weigh_modes
from herdsim.inference.problem import prepare
from herdsim.inference.run import PATIENCE, go_on, start_run

TRACKS = read_tracks(simulate_herd(seed=3, followers=3, duration=20).tracks)
MODEL = Model(rest=False)
PROBLEM = prepare(TRACKS, MODEL)
RHO = list(PROBLEM.priors).index("rho")


@pytest.fixture(scope="module")
def plain():
    return fit(TRACKS, MODEL, seed=1)


@pytest.fixture(scope="module")
def pool():
    with ThreadPoolExecutor(2) as threads:
        yield threads


def held_apart(pool, low, high):
    """A run with two chains held below one value of rho, and two above another."""
    chains = []
    for seed, (below, value) in enumerate([(True, np.log(low)), (False, np.log(high))]):
        run = replace(start_run(PROBLEM, seed), cuts=[(RHO, below, value)])
        for chain in run.chains:
            chain.free[RHO] = value + (-0.01 if below else 0.01)
        while run.done < 900:
            run = go_on(PROBLEM, run, 1000, pool)
        chains += run.chains[:2]
    return replace(run, chains=tuple(chains), cuts=(), phase="apart")


def test_chains_are_grouped_by_overlap():
    draws = np.random.default_rng(0).normal(size=(3, 4, 200))
    assert group_chains(draws) == [[0, 1, 2, 3]]
    draws[1, [1, 3]] += 7
    assert sorted(group_chains(draws)) == [[0, 2], [1, 3]]
    draws[1, 2] += 3.5  # Now it bridges the two.
    assert group_chains(draws) == [[0, 1, 2, 3]]


def test_weighing_stops_when_time_runs_out(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        run = replace(held_apart(pool, 3, 30), effort=2)
    Checkpoints(OutputFolder(tmp_path, "fit"), TRACKS, MODEL).save(Saved(1, False, [], [run]))
    folder, stages = OutputFolder(tmp_path, "fit"), []

    def dawdle(progress):  # So that time runs out then, however fast the machine is
        stages.append(progress)
        time.sleep(0.6 * ("weighing" in progress.stage))

    found = fit(TRACKS, MODEL, checkpoints=folder, max_minutes=0.01, progress=dawdle)
    stages = [each.stage for each in stages if each.stage != "compiling"]
    assert "weighing" in stages[-1] and not found.converged and not found.notes
    assert Checkpoints(folder, TRACKS, MODEL).load(None).runs[0].phase == "apart"


def test_chains_in_a_negligible_mode_move_to_the_best(plain, pool):
    usual = np.median(plain.draws["rho"])
    run = held_apart(pool, 1.5 * usual, 10 * usual)
    (settled,), (note,) = settle(PROBLEM, run, weigh_modes(PROBLEM, run, pool, lambda: None))
    assert all(np.exp(chain.free[RHO]) < 1.5 * usual for chain in settled.chains)
    assert [chain.stream for chain in settled.chains] == [chain.stream for chain in run.chains]
    assert "with rho near" in note and "moved to the better one" in note


def test_two_regions_mix_to_the_plain_posterior(plain, pool, tmp_path):
    run = held_apart(pool, *np.quantile(plain.draws["rho"], [0.1, 0.998]))
    late = {name: getattr(run, name) + PATIENCE for name in ("done", "since", "check")}
    run = replace(run, **late, effort=0.4)
    sides, _ = settle(PROBLEM, run, weigh_modes(PROBLEM, run, pool, lambda: None))
    assert len(sides) == 2
    Checkpoints(OutputFolder(tmp_path, "fit"), TRACKS, MODEL).save(Saved(1, False, [], sides))
    folder = OutputFolder(tmp_path, "fit")
    mixed = fit(TRACKS, MODEL, checkpoints=folder)
    assert mixed.converged and "more than one explanation" in mixed.notes[-1]

    def worst_z(draws):
        levels = np.array([0.1, 0.5, 0.9])
        below = [
            (own[..., None] < np.quantile(plain.draws[name], levels)).mean(axis=(0, 1))
            for name, own in zip(plain.draws, draws, strict=True)
        ]
        return np.max(abs(below - levels) / np.sqrt(levels * (1 - levels) * 2 / 400))

    assert worst_z(mixed.draws.values()) < 4
    assert (mixed.states["p_independent"] - plain.states["p_independent"]).abs().mean() < 0.03
    runs = Checkpoints(folder, TRACKS, MODEL).load(None).runs
    for dropped in (0, 1):  # The control: either region alone is not the posterior.
        alone = Mixture([runs[1 - dropped]])
        assert worst_z(np.exp(alone.draws[: len(plain.draws)])) > 4

    rough = Mixture([replace(each, evidence=[(2 * n, 3.0)]) for n, each in enumerate(runs)])
    _, below, value = runs[0].cuts[0]
    share = ((rough.draws[RHO] < value) == below).mean()
    assert share == pytest.approx(rough.weights[0], abs=0.03)
