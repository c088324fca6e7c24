"""Tracks and a model, checked and laid out for the kernels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from herdsim.core.settings import suggest
from herdsim.data.parsing.header import listing
from herdsim.data.tracks import Tracks
from herdsim.dynamics.rates import RATES
from herdsim.errors import InputError
from herdsim.inference.kernel import layout
from herdsim.inference.kernel.layout import Covariates, Priors, Study
from herdsim.inference.model import LeaderStart, Model, Prior
from herdsim.inference.priors import Scales, choose_priors, measure

MAX_ANIMALS = 500
MAX_CELLS = 50_000_000  # Fixes times animals, which sets the memory of a chain
Cut = tuple[int, bool, float]  # A free coordinate, whether it lies below a value, and that value


@dataclass(frozen=True, eq=False)
class Problem:
    """All that defines one posterior.

    Attributes:
        tracks: The data.
        model: The model.
        ids: The followers, in the order of the kernels' animals.
        priors: The prior of each free parameter, in the order of the free coordinates.
        names: The name of each entry of the parameter vector.
        study: The data, for the kernels.
        covariates: What the rates depend on, for the kernels.
        coordinates: The priors and the fixed parameters, for the kernels.
    """

    tracks: Tracks
    model: Model
    ids: list[str]
    priors: dict[str, Prior]
    names: list[str]
    study: Study
    covariates: Covariates
    coordinates: Priors

    def natural(self, free: np.ndarray) -> np.ndarray:
        """The free parameters at these free coordinates, which lie along the last axis."""
        logged = self.coordinates.logged
        return np.where(logged, np.exp(np.where(logged, free, 0)), free)

    def within(self, cuts: Sequence[Cut]) -> "Problem":
        """The same posterior, confined to a region."""
        bounds = self.coordinates.bounds.copy()
        for coordinate, below, value in cuts:
            bounds[int(below), coordinate] = value
        return replace(self, coordinates=self.coordinates._replace(bounds=bounds))

    def vector(self, values: dict[str, float]) -> np.ndarray:
        """The whole parameter vector, given the free parameters by name."""
        theta = self.coordinates.fixed.copy()
        theta[self.coordinates.position] = [values[name] for name in self.priors]
        return theta

    def vector_at(self, free: np.ndarray) -> np.ndarray | None:
        """The whole parameter vector at these free coordinates, or None if it is out of bounds."""
        if (np.clip(free, *self.coordinates.bounds) != free).any():
            return None
        return self.vector(dict(zip(self.priors, self.natural(free), strict=True)))


def prepare(tracks: Tracks, model: Model) -> Problem:
    """Check that a model can be fitted to tracks, and lay both out.

    Raises:
        InputError: If there is too little or too much data, or the model does not suit it.
    """
    table = tracks.table.assign(place=tracks.table["x"] + 1j * tracks.table["y"])
    _check(table, model)
    ids = [name for name in tracks.ids if name != model.leader_id]
    scales = measure(table)
    study = _study(table, ids, model, scales, tracks.resolution)
    covariates, spreads = _covariates(tracks, ids, model)
    priors = choose_priors(model, scales, spreads)

    names = [*layout.NAMES, *(f"{rate}_{name}" for name in model.covariates for rate in RATES)]
    fixed = np.ones(len(names))
    fixed[[layout.BETA, layout.LAMBDA12]] = 0
    fixed[layout.ERROR] = 0 if model.location_error == "estimate" else model.location_error
    fixed[[layout.HOME_X, layout.HOME_Y]] = scales.centre.real, scales.centre.imag
    logged = np.array([prior.family == "lognormal" for prior in priors.values()])
    mean = np.array([prior.centre for prior in priors.values()])
    mean[logged] = np.log(mean[logged])
    index = np.array([names.index(name) for name in priors], np.int64)
    sd = np.array([prior.sd for prior in priors.values()])
    bounds = np.array([np.full(len(index), -np.inf), np.where(index == layout.PACE, 0, np.inf)])
    coordinates = Priors(fixed, index, logged, mean, sd, bounds, np.zeros(len(sd) + 1), np.zeros(1))
    return Problem(tracks, model, ids, priors, names, study, covariates, coordinates)


def prepare_part(problem: Problem, tracks: Tracks) -> Problem:
    """The same model and priors, for some of the fixes."""
    table = tracks.table.assign(place=tracks.table["x"] + 1j * tracks.table["y"])
    model = problem.model.model_copy(update={"leader_start": None})
    ids = [name for name in problem.ids if name in tracks.ids]
    study = _study(table, ids, model, measure(table), tracks.resolution)
    of_animal = problem.covariates.of_animal[[problem.ids.index(name) for name in ids]]
    return replace(
        problem,
        tracks=tracks,
        ids=ids,
        study=study._replace(floor=problem.study.floor),
        covariates=problem.covariates._replace(of_animal=of_animal),
    )


def _check(table: pd.DataFrame, model: Model) -> None:
    counts = table["id"].value_counts()
    if model.leader_id is not None and model.leader_id not in counts:
        known = suggest(model.leader_id, counts.index)
        raise InputError(f"The leader {model.leader_id!r} is not among the animals. {known}")
    if len(counts) < 2:
        raise InputError("These are the fixes of one animal. A herd needs at least two.")
    if (counts < 2).sum() > len(counts) - 2:
        raise InputError(
            f"There is only one fix of {listing(counts.index[counts < 2])}. A fit needs at least "
            "two animals with two fixes or more."
        )
    if len(counts) > MAX_ANIMALS or len(counts) * len(table) > MAX_CELLS:
        raise InputError(
            f"{len(counts):,} animals with {len(table):,} fixes are too many: a fit takes up to "
            f"{MAX_ANIMALS} animals, and up to {MAX_CELLS:,} for animals times fixes. Select fewer "
            "with --animals, --start, --end or --every."
        )
    if (table.groupby("id")["place"].nunique() == 1).all():
        raise InputError("No animal ever moves, so there is no movement to fit.")


def _study(
    table: pd.DataFrame, ids: list[str], model: Model, scales: Scales, resolution: float
) -> Study:
    animal = pd.Index(ids).get_indexer(table["id"])
    entering = ~table["id"].duplicated().to_numpy()
    fixes = np.zeros(len(table), layout.EVENT)
    fixes["time"], fixes["place"] = table["hours"], table["place"]
    fixes["slot"] = np.where(animal < 0, layout.LEADER, layout.ANIMALS + animal)
    fixes["kind"] = np.where(entering & (animal >= 0), layout.ENTER, layout.FIX)
    by_animal = np.argsort(animal, kind="stable")[(animal < 0).sum() :].astype(np.int64)
    offsets = np.searchsorted(animal[by_animal], np.arange(len(ids) + 1)).astype(np.int64)
    times = fixes["time"]

    early = fixes["place"][entering & (times < times[0] + scales.interval)]
    start = model.leader_start or LeaderStart(
        x=early.mean().real, y=early.mean().imag, sd=2 * max(scales.step, early.std())
    )
    # Rounding to a grid is an error of sd resolution / sqrt(12). Where positions repeat, the grid
    # is as coarse as the shortest step, whatever digits a projection has added since.
    grid = max(resolution, scales.shortest_step if scales.repeats else 0)
    return Study(
        fixes,
        by_animal,
        offsets,
        np.append(times[by_animal[offsets[:-1]]], times[0]),
        np.append(times[by_animal[offsets[1:] - 1]], times[-1]),
        complex(start.x, start.y),
        start.sd,
        max(grid / math.sqrt(12), 1e-4 * scales.step),
        scales.interval,
    )


def _covariates(
    tracks: Tracks, ids: list[str], model: Model
) -> tuple[Covariates, dict[str, float]]:
    """The covariates, and the standard deviation of each."""
    for name, values in model.animal_covariates.items():
        if missing := [each for each in ids if each not in values]:
            raise InputError(f"The covariate {name} has no value for {listing(missing)}.")
    of_animal = [[values[each] for values in model.animal_covariates.values()] for each in ids]

    hours = tracks.table["hours"].to_numpy()
    steps = model.time_covariates.values()
    breaks = np.unique([hours[0], *(t for s in steps for t in s.times if hours[0] < t < hours[-1])])

    def midnight(at: np.ndarray) -> np.ndarray:
        return np.round(tracks.clock.hour_of_day(at) - at, 6) % 24

    if model.time_of_day and tracks.clock.zoned:  # Clocks change on a quarter of an hour.
        quarters = np.arange(math.floor(4 * hours[0]), 4 * hours[-1]) / 4
        jumps = abs((np.diff(midnight(quarters)) + 12) % 24 - 12) > 0.1
        breaks = np.union1d(breaks, quarters[1:][jumps])
    of_time = [[step.at(time) for step in steps] for time in breaks]
    covariates = Covariates(
        model.time_of_day,
        midnight(breaks) * math.tau / 24,
        np.array(of_animal, float),
        breaks,
        np.array(of_time, float),
    )

    lasting = np.diff(breaks, append=hours[-1])
    spreads = dict.fromkeys(model.covariates, math.sqrt(0.5))
    for names, columns, weights in (
        (model.animal_covariates, covariates.of_animal.T, None),
        (model.time_covariates, covariates.of_time.T, lasting),
    ):
        for name, column in zip(names, columns, strict=True):
            if np.ptp(column) == 0:
                raise InputError(f"The covariate {name} never varies, so it can have no effect.")
            spreads[name] = math.sqrt(np.cov(column, aweights=weights, ddof=0))
    return covariates, spreads
