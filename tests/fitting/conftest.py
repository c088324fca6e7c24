import numpy as np
import pandas as pd
import pytest

from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.result import Fit, describe


@pytest.fixture(scope="session")
def posed():
    """Make a Fit without the sampler: its draws lie within about 2% of a scenario's values."""

    def pose(tracks, scenario, converged=True, **model):
        problem = prepare(tracks, Model(**{"rest": False} | model))
        rng = np.random.default_rng(0)
        values = scenario.model_dump() | scenario.effects
        draws = {
            name: values.get(name, 0) * rng.lognormal(0, 0.02, (4, 50))
            + (prior.family == "normal") * rng.normal(0, 0.01, (4, 50))
            for name, prior in problem.priors.items()
        }
        table = tracks.table
        states = table.loc[table["id"].isin(problem.ids), ["id", "hours"]].reset_index(drop=True)
        leader = table.groupby("hours", as_index=False)[["x", "y"]].mean().assign(sd=0.5)
        strays = describe(rng.beta(4, 16, (len(problem.ids), 4, 50)))
        rest = leader[["hours"]].assign(p_rest=rng.random(len(leader)))
        return Fit(
            tracks=tracks,
            model=problem.model,
            priors=problem.priors,
            draws=draws,
            states=states.assign(p_independent=rng.beta(0.1, 0.4, len(states))),
            leader=leader,
            rest=rest if problem.model.rest else None,
            strays=pd.DataFrame({"id": problem.ids}).join(strays),
            converged=converged,
            iterations=100,
            seed=5,
            notes=["A note of the fit's."],
        )

    return pose
