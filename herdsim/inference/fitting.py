"""Fit the herd model to tracks."""

import math
import os
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd

from herdsim.data.output import OutputFolder
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.inference.checkpoint import Checkpoints
from herdsim.inference.kernel import tally
from herdsim.inference.model import Model
from herdsim.inference.problem import Problem, prepare
from herdsim.inference.result import Fit, describe
from herdsim.inference.run import CHAINS, Run, go_on, start_run

_PAUSE = 0.5  # Seconds between looks at the clock
_SAVE = 10  # Seconds between checkpoints


class Progress(NamedTuple):
    """How a fit is getting on.

    Attributes:
        stage: What it is doing, in a few words.
        done: A guess at the share of the work that is done.
        seconds_left: A guess at the time to convergence, once there is one.
        message: A line for the user, given once.
    """

    stage: str
    done: float = 0.0
    seconds_left: float | None = None
    message: str | None = None


def fit(
    tracks: Tracks,
    model: Model | None = None,
    *,
    seed: int | None = None,
    max_minutes: float = 30,
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
    checkpoints: OutputFolder | None = None,
) -> Fit:
    """Run four chains until they converge or time runs out."""
    if not max_minutes > 0:
        raise InputError("The time limit must be more than 0 minutes.")
    model = model or Model()
    rest = bool(model.rest)
    problem = prepare(tracks, model.model_copy(update={"rest": rest}))
    store = checkpoints and Checkpoints(checkpoints, tracks, model)
    stored = store and store.load(seed)
    seed = secrets.randbits(32) if seed is None else seed
    seed, runs, notes = stored or (seed, {rest: start_run(problem, seed)}, [])
    began = saved = time.monotonic()
    count = 1
    with ThreadPoolExecutor(min(workers or os.cpu_count() or 1, CHAINS)) as pool:
        while runs[rest].phase != "converged":
            before, done = time.monotonic(), runs[rest].done
            run = runs[rest] = go_on(problem, runs[rest], count, pool)
            now = time.monotonic()
            pace = (now - before) / (run.done - done)
            count = min(4 * count, math.ceil(_PAUSE / pace))
            if progress:
                left = pace * (max(run.needed, run.check) - run.done) if run.needed else None
                progress(Progress(run.phase, run.done / max(run.needed, run.check), left))
            late = now - began > 60 * max_minutes
            if store and (late or now - saved > _SAVE or done == 0):
                store.save(seed, runs, notes)
                saved = now
            if late:
                break
    return _result(problem, runs[rest], seed, notes)


def _result(problem: Problem, run: Run, seed: int, notes: list[str]) -> Fit:
    draws, size = run.draws, len(problem.priors)
    natural = problem.natural(draws[:size].T).T
    table = problem.tracks.table
    means = sum(chain.sums for chain in run.chains) / (CHAINS * (run.done - run.since))
    x, y, square = means[:, [tally.LEADER_X, tally.LEADER_Y, tally.LEADER_SQUARE]].T
    sd = np.sqrt(np.maximum(square - x**2 - y**2, 0) / 2)
    states = table[["id", "hours"]].assign(p_independent=means[:, tally.STRAYING])
    leader = table[["hours"]].assign(x=table["x"] + x, y=table["y"] + y, sd=sd)
    rest = table[["hours"]].assign(p_rest=means[:, tally.RESTED])
    return Fit(
        problem.tracks,
        problem.model,
        problem.priors,
        dict(zip(problem.priors, natural, strict=True)),
        states[states["id"].isin(problem.ids)].reset_index(drop=True),
        leader.drop_duplicates("hours", ignore_index=True),
        rest.drop_duplicates("hours", ignore_index=True) if problem.model.rest else None,
        pd.DataFrame({"id": problem.ids}).join(describe(draws[size:])),
        run.phase == "converged",
        run.done,
        seed,
        notes,
    )
