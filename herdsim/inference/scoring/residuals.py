"""One-step-ahead residuals."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from herdsim.data.tracks import Tracks
from herdsim.inference.kernel.layout import ANIMALS, FIX, LEADER
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.scoring.filtering import ParticleFilter

MOST_ANIMALS = 16
MOST_FIXES = 4_000
_SECONDS = 2.0


class Residuals(NamedTuple):
    """How far each fix fell from what all earlier ones predicted.

    Attributes:
        table: `id,hours,x,y,log_density` for each fix but an animal's first. Under the true model
            all x and y are independent and standard normal. They are cut off at 8.
        note: What part of the tracks was used, unless all were.
    """

    table: pd.DataFrame
    note: str | None


def one_step_residuals(
    tracks: Tracks, model: Model, values: dict[str, float], *, seed: int | None = None
) -> Residuals:
    """The residuals under these values of the model's free parameters.

    Any part of a herd obeys the same model as the whole, so a large study is cut down to the
    followers with most fixes, and to their earliest fixes.
    """
    problem = prepare(tracks, model)
    study = problem.study
    animals = np.sort(np.argsort(-np.diff(study.offsets), kind="stable")[:MOST_ANIMALS])
    slots = np.append(LEADER, ANIMALS + animals)
    rows = np.flatnonzero(np.isin(study.fixes["slot"], slots))[:MOST_FIXES]
    fixes = study.fixes[rows]
    following = fixes["slot"] != LEADER
    fixes["slot"][following] = ANIMALS + np.searchsorted(slots[1:], fixes["slot"][following])
    walkers = np.append(animals, len(problem.ids))
    start = np.append(study.start[animals], fixes["time"][0])
    part = ParticleFilter(
        study._replace(fixes=fixes, start=start, end=study.end[walkers]),
        problem.covariates._replace(of_animal=problem.covariates.of_animal[animals]),
        problem.model,
    )
    particles = np.clip(_SECONDS / part.cost, 100, 1000)
    found = part.residuals(np.random.default_rng(seed), problem.vector(values), particles)

    table = tracks.table.iloc[rows][["id", "hours"]]
    table = table.assign(x=found[:, 1], y=found[:, 2], log_density=found[:, 0])
    note = (
        f"The residuals are those of the first {len(rows):,} fixes of {table['id'].nunique()} "
        f"animals, out of {len(tracks.table):,} fixes of {len(tracks.ids)}."
    )
    table = table[(fixes["kind"] == FIX) & table["id"].duplicated()].reset_index(drop=True)
    return Residuals(table, note if len(rows) < len(tracks.table) else None)
