"""Small studies with paths and parameters, for the kernels and for the plain reference alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.reference.motion import Data, Path
from herdsim import read_tracks
from herdsim.inference.kernel.clock import make_clock, retime
from herdsim.inference.kernel.layout import Paths
from herdsim.inference.model import Model
from herdsim.inference.problem import Problem, prepare

VARIANTS = {
    "paper": {},
    "no switching": {"switching": False},
    "rest": {"rest": True},
    "error": {"location_error": "estimate"},
    "home": {"leader": "ou"},
    "seen leader": {"leader_id": "a"},
    "all": {"rest": True, "location_error": "estimate", "leader": "ou", "leader_id": "b"},
}
VALUES = {
    **{"alpha": 1.2, "beta": 0.3, "rho": 2.0, "sigma": 0.7, "sigma_bm": 1.5},
    **{"home_x": 3.0, "home_y": -2.0, "location_error": 0.4},
    **{"lambda12": 0.3, "lambda21": 0.6, "rest_start": 0.25, "rest_end": 0.5, "rest_pace": 0.2},
}


class Case(NamedTuple):
    problem: Problem
    values: dict[str, float]
    paths: list[Path]

    @property
    def theta(self):
        return self.problem.vector(self.values)

    @property
    def data(self):
        return reference_data(self.problem)

    def reading(self, times):
        """The herd's clock at these times."""
        study, herd = self.problem.study, self.paths[-1]
        edges = np.array([study.start[-1], *herd.times, study.end[-1] + 100])
        resting = (herd.first + np.arange(len(edges) - 1)) % 2
        passed = np.diff(edges) * self.values.get("rest_pace", 1) ** resting
        return np.interp(times, edges, np.cumsum([edges[0], *passed]))

    @property
    def kernel_paths(self):
        counts = [len(path.times) for path in self.paths]
        own = self.reading([time for path in self.paths[:-1] for time in path.times])
        first = np.array([path.first for path in self.paths], np.int64)
        times = np.append(own, self.paths[-1].times)
        return Paths(first, np.cumsum([0, *counts], dtype=np.int64), times)

    @property
    def clock(self):
        return make_clock(self.theta, self.problem.study, self.kernel_paths)

    @property
    def timed(self):
        return retime(self.problem.study, self.clock)


def reference_data(problem):
    study = problem.study
    return Data(
        problem.tracks.table, study.centre, study.leader_sd, study.floor, problem.model.leader_id
    )


def scattered_tracks(rng, animals=3, fixes=4, hours=6.0):
    """Fixes on a grid of 12 times: some together and some not, with late starts and early ends."""
    grid = np.linspace(0, hours, 12)
    rows = [
        (name, time, *rng.normal(0, 1.5, 2))
        for name in "abcdefgh"[:animals]
        for time in rng.choice(grid, fixes, replace=False)
    ]
    return read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"]))


def random_case(seed, variant, animals=3, fixes=4, **changes):
    rng = np.random.default_rng(seed)
    model = Model(**{"rest": False} | VARIANTS[variant])
    problem = prepare(scattered_tracks(rng, animals, fixes), model)
    paths = []
    switches = [model.switching] * len(problem.ids) + [model.rest]
    for free, start, end in zip(switches, problem.study.start, problem.study.end, strict=True):
        times = np.sort(rng.uniform(start, end, rng.integers(1, 4)))
        paths.append(Path(int(rng.integers(2)), tuple(times)) if free else Path())
    values = {name: (VALUES | changes)[name] for name in problem.priors}
    return Case(problem, values, paths)
