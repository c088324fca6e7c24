"""The particle filter, set up for one study."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from herdsim.inference.kernel.belief import belief_shape
from herdsim.inference.kernel.layout import Covariates, Study
from herdsim.inference.kernel.rates import Rates, make_rates
from herdsim.inference.model import Model
from herdsim.inference.scoring.particles import run_particles
from herdsim.inference.scoring.schedule import schedule

_BYTES = 200e6  # For the particles' beliefs
_MOST = 50_000  # Particles
_FAR = 8.0  # Further out, a chance cannot be told from 1.


@dataclass(frozen=True, eq=False)
class ParticleFilter:
    """Predicts each of a study's fixes from those before it, in the order that they are listed."""

    study: Study
    covariates: Covariates
    model: Model

    @property
    def exact(self) -> bool:
        """Whether there are no paths to draw, so that one particle gives the exact answer."""
        return not (self.model.switching or self.model.rest)

    @property
    def cost(self) -> float:
        """About how many seconds a run takes for each particle. It is not read from a clock."""
        animals = len(self.study.start) - 1
        update = 0.3 + animals**2 / 500
        refilter = 0.7 + animals**2 / 150 + animals**3 / 7000 if self.model.switching else 0.7
        return 1e-6 * len(self.study.fixes) * (update + refilter)

    def room(self, beliefs: int) -> float:
        """The most particles that memory is given for, if each holds so many beliefs."""
        return _BYTES / (8 * beliefs * math.prod(belief_shape(len(self.study.start) - 1)))

    def rates(self, theta: np.ndarray) -> Rates:
        """The rates by plain time, as each particle winds its own clock."""
        start = self.study.start[-1]
        return make_rates(theta, self.study, self.covariates, np.array([[start, start, 1]]))

    def log_densities(
        self, rng: np.random.Generator, theta: np.ndarray, particles: float | np.ndarray
    ) -> np.ndarray:
        """Each fix's log density, or 0 for a follower's first. Give particles for all or by fix."""
        return self._run(rng, theta, particles, False)[:, 0]

    def residuals(
        self, rng: np.random.Generator, theta: np.ndarray, particles: float | np.ndarray
    ) -> np.ndarray:
        """A row for each fix: its log density, and the normal scores of x and of y given x."""
        found = self._run(rng, theta, particles, True)
        found[:, 1:] = np.clip(ndtri(np.minimum(found[:, 1:], 1)), -_FAR, _FAR)
        return found

    @cached_property
    def _steps(self) -> np.ndarray:
        return schedule(self.study, self.model.switching, bool(self.model.rest))

    def _run(
        self,
        rng: np.random.Generator,
        theta: np.ndarray,
        particles: float | np.ndarray,
        residuals: bool,
    ) -> np.ndarray:
        fixes, most = len(self.study.fixes), 1 if self.exact else min(_MOST, self.room(4))
        by_fix = np.broadcast_to(np.clip(particles, 1, most).astype(np.int64), fixes)
        sizes = by_fix[np.minimum(self._steps["before"], fixes - 1)]
        rates = self.rates(theta)
        return run_particles(rng, theta, self.study, rates, self._steps, sizes, residuals)
