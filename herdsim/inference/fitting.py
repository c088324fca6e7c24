"""Fit the herd model to tracks."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from herdsim.core.output import OutputFolder
from herdsim.core.seeds import chosen_seed
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.inference.checkpoint import Checkpoints, Saved
from herdsim.inference.cost import warn_of_size
from herdsim.inference.driver import Driver, OutOfTimeError, Progress, announce_compiling
from herdsim.inference.kernel import tally
from herdsim.inference.mixture import Mixture, reweigh
from herdsim.inference.model import Model
from herdsim.inference.modes import settle, weigh_modes
from herdsim.inference.problem import Problem
from herdsim.inference.rest_choice import candidate_problems, choose_rest, pilot, too_rough
from herdsim.inference.result import Fit, describe
from herdsim.inference.run import CHAINS, LEAST_WARM_UP, start_run

__all__ = ["Progress", "fit"]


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
    """Run four chains until they converge or time runs out.

    Args:
        tracks: The data.
        model: By default, switching with a Brownian leader, and rest if the data show it.
        seed: Gives the same draws whatever the workers. By default the stored or a fresh one.
        max_minutes: When to stop without converging.
        workers: Threads to use. By default, one for each core, up to four.
        progress: Is told how the fit gets on, every second or so.
        checkpoints: Where to save the fit as it goes. If it holds a checkpoint, the fit goes on.

    Raises:
        InputError: If the model does not suit the data, or the checkpoint is of another fit.
    """
    if not max_minutes > 0:
        raise InputError("The time limit must be more than 0 minutes.")
    model, tell = model or Model(), progress or (lambda _: None)
    workers = min(workers or os.cpu_count() or 1, CHAINS)
    problems = candidate_problems(tracks, model)
    store = Checkpoints(checkpoints, tracks, model) if checkpoints else None
    saved = store.load(seed) if store else None
    saved = saved or Saved(chosen_seed(seed), model.rest)
    if warning := warn_of_size(problems[bool(model.rest)], max_minutes, workers):
        tell(Progress("starting", message=warning))

    with announce_compiling(tell), ThreadPoolExecutor(workers) as pool:
        driver = Driver(saved, store, pool, tell, 60 * max_minutes)
        try:
            driver.compile(problems[bool(model.rest)])
            if saved.rest is None:
                with suppress(OutOfTimeError):
                    _decide_rest(driver, problems)
            problem = problems[bool(saved.rest)]
            if saved.rest is not None:
                return _result(problem, saved, _sample(driver, problem))
        finally:
            driver.stop()
            driver.save()
        # So that there is a result, while the checkpoint keeps the pilots.
        late = Saved(saved.seed, False, ["Time ran out before it was decided if the herd rests."])
        _sample(Driver(late, None, pool, tell, 1), problem)
        return _result(problem, late, False)


def _decide_rest(driver: Driver, problems: dict[bool, Problem]) -> None:
    """Record the choice with the fit's state, unless time runs out first."""
    saved, pilots = driver.saved, [pilot(problems[False]), pilot(problems[True])]
    saved.runs = saved.runs or [start_run(problem, saved.seed) for problem in pilots]
    for number, stage in enumerate(("trying the model without rest", "trying it with rest")):
        while not saved.runs[number].done == saved.runs[number].check >= LEAST_WARM_UP:
            driver.step(pilots[number], number, stage)
            if driver.late:
                return
    driver.tell(Progress("deciding whether the herd rests"))
    for effort in (0.1, 0.4, 1.6):
        tried = [replace(run, effort=effort) for run in saved.runs]
        modes = [
            weigh_modes(*each, driver.pool, driver.pause)
            for each in zip(pilots, tried, strict=True)
        ]
        if not too_rough(modes[0][0].score, modes[1][0].score):
            break
    fixes = len(problems[True].tracks.table)
    rest, note = choose_rest(modes[0][0].score, modes[1][0].score, pilots[0].tracks, fixes)
    runs, notes = [tried[rest]], list[str]()
    if pilots[rest] is not problems[rest]:
        runs = []
    elif runs[0].phase == "apart":  # A pilot of all the fixes is the start that the fit would make.
        runs, notes = settle(problems[rest], runs[0], modes[rest])
    saved.rest, saved.notes, saved.runs = rest, [note, *notes], runs


def _sample(driver: Driver, problem: Problem) -> bool:
    """Do what convergence most needs, until it is reached (True) or time runs out."""
    saved = driver.saved
    saved.runs = saved.runs or [start_run(problem, saved.seed)]
    while True:
        runs, mixture = saved.runs, Mixture(saved.runs)
        # Only at a check: so a run that was paused takes the same turns as one that was not.
        paused = [number for number, run in enumerate(runs) if run.done < run.check]
        if not paused and mixture.converged:
            return True
        if driver.late and runs[0].done:
            return False
        apart = [number for number, run in enumerate(runs) if run.phase == "apart"]
        if paused:
            driver.step(problem, paused[0])
        elif apart:
            driver.tell(Progress("weighing the chains' modes"))
            with suppress(OutOfTimeError):
                modes = weigh_modes(problem, runs[apart[0]], driver.pool, driver.pause)
                settled, notes = settle(problem, runs[apart[0]], modes)
                others = [run for number, run in enumerate(runs) if number != apart[0]]
                saved.runs, saved.notes = [*others, *settled], [*saved.notes, *notes]
        elif (number := mixture.neediest) is not None:
            driver.step(problem, number)
        else:
            driver.tell(Progress("weighing the posterior's modes", 1 / mixture.weights_shortfall))
            with suppress(OutOfTimeError):
                saved.runs = reweigh(problem, runs, driver.pool, driver.pause)
            driver.save()


def _result(problem: Problem, saved: Saved, converged: bool) -> Fit:
    mixture, size, table = Mixture(saved.runs), len(problem.priors), problem.tracks.table
    draws, means = mixture.draws, mixture.means
    natural = problem.natural(draws[:size].T).T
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
        converged,
        sum(run.done for run in saved.runs),
        saved.seed,
        [*saved.notes, *mixture.notes(problem)],
    )
