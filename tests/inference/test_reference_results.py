"""Posteriors from a separate, plain sampler, for data that the project may not carry."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.calibration import MEDIANS
from herdsim import read_tracks
from herdsim.core.output import OutputFolder
from herdsim.inference.chain import start_chain
from herdsim.inference.checkpoint import Checkpoints, Saved
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.run import Run, go_on

pytestmark = pytest.mark.slow

MODEL = Model(rest=False, priors={name: f"lognormal:{m},1" for name, m in MEDIANS.items()})


def assert_matches(found, folder, name):
    reference = pd.read_csv(folder / f"{name}_posterior.csv", index_col="parameter")
    for parameter, ess in zip(found.draws, found.summary["ess_bulk"], strict=True):
        for column, level in (("q2.5", 0.025), ("q50", 0.5), ("q97.5", 0.975)):
            below = (found.draws[parameter] < reference.loc[parameter, column]).mean()
            variance = level * (1 - level) * (1 / ess + 1 / reference.loc[parameter, "ess_bulk"])
            assert abs(below - level) < 4 * math.sqrt(variance), (parameter, column)
    states = pd.read_csv(folder / f"{name}_states.csv").sort_values(["time", "id"])
    assert list(states["id"]) == list(found.states["id"])
    assert np.abs(states["p_independent"].to_numpy() - found.states["p_independent"]).mean() < 0.03


@pytest.mark.parametrize("name", ["regular", "low_diffusion", "irregular"])
def test_simulated_sets(field_data, name):
    found = fit(read_tracks(field_data / "reference" / f"{name}_tracks.csv"), MODEL, seed=1)
    assert found.converged
    assert_matches(found, field_data / "reference", name)


def test_the_reindeer_within_the_mode_that_the_reference_found(field_data, tmp_path):
    """The reference's chains never saw the better mode at a small sigma_bm; see docs/sampler.md."""
    tracks = read_tracks(field_data / "reference" / "reindeer_tracks.csv")
    problem = prepare(tracks, MODEL)
    chains = tuple(start_chain(problem, seed, 0.5) for seed in np.random.SeedSequence(1).spawn(4))
    run = Run(1, chains, cuts=[(list(problem.priors).index("sigma_bm"), False, math.log(0.8))])
    with ThreadPoolExecutor(2) as pool:
        while run.phase != "sampling" or run.done - run.since < 5000:
            run = go_on(problem, replace(run, undecided=["held"]), 1000, pool)
    Checkpoints(OutputFolder(tmp_path, "fit"), tracks, MODEL).save(Saved(1, False, [], [run]))
    found = fit(tracks, MODEL, max_minutes=1e-9, checkpoints=OutputFolder(tmp_path, "fit"))
    assert_matches(found, field_data / "reference", "reindeer")
