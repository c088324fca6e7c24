"""The leader, and the trailing points that it carries for its followers."""

from typing import TYPE_CHECKING

import mesa
import numpy as np

from herdsim.dynamics.trails import joint_transition, single_transition, square_root
from herdsim.herd.scenario import LEADER_ID

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel


class Leader(mesa.Agent):
    """The point that the herd follows: Brownian if beta is 0, else drawn toward its home.

    It moves only when it is looked at, by one exact draw over the time since the last look.
    Positions are complex numbers, x + iy.

    Attributes:
        name: Its id in the tables.
        trails: For each alpha in the herd, where a follower without noise would be at `time`.
        time: When it last caught up.
        movement_time: What the movement clock read then.
    """

    model: "HerdModel"
    name = LEADER_ID
    state = None
    present = True

    def __init__(self, model: "HerdModel", position: complex) -> None:
        super().__init__(model)
        self.trails: dict[float, complex] = {}
        self._position = position
        self.time = self.movement_time = 0.0
        self.retune()

    @property
    def position(self) -> complex:
        """Where it is now."""
        self.catch_up()
        return self._position

    @property
    def x(self) -> float:
        """The first coordinate of its position."""
        return self.position.real

    @property
    def y(self) -> float:
        """The second coordinate of its position."""
        return self.position.imag

    def retune(self) -> None:
        """Take up the model's settings. Followers must then ask for their trails again."""
        settings = self.model.settings
        self._beta, self._rho = settings.beta, settings.rho
        self._home = complex(settings.home_x, settings.home_y)
        self.trails.clear()

    def trail(self, alpha: float) -> complex:
        """The trailing point for an alpha.

        A new one starts at the leader. Any start is exact, as followers measure their offsets
        from wherever it is.
        """
        return self.trails.setdefault(alpha, self.position)

    def catch_up(self) -> None:
        """Move to the present, with the trailing points."""
        model = self.model
        self.time = time = model.scheduler.now
        now = model.movement_clock.read(time)
        span = now - self.movement_time
        if not span > 0.0:
            return
        self.movement_time, trails = now, self.trails
        if len(trails) != 1:
            self._move_with_many_trails(span)
            return
        (alpha,) = trails  # The common case needs no matrices.
        keep_l, pull, keep_g, sd_l, slope, sd_g = single_transition(alpha, self._beta, span)
        noise, rho, position = model.noise, self._rho, self._position
        kick = noise() * (rho * sd_l)
        trail = position * pull + trails[alpha] * keep_g + kick * slope + noise() * (rho * sd_g)
        if self._beta:
            position += (self._home - position) * (1.0 - keep_l)
            trail += self._home * (1.0 - pull - keep_g)
        self._position, trails[alpha] = position + kick, trail

    def _move_with_many_trails(self, span: float) -> None:
        mean, covariance = joint_transition(list(self.trails), self._beta, span)
        away = np.array([self._position, *self.trails.values()]) - self._home
        noise = np.array([self.model.noise() for _ in away])
        moved = self._home + mean @ away + self._rho * square_root(covariance) @ noise
        self._position, *trails = moved.tolist()
        self.trails.update(zip(list(self.trails), trails, strict=True))
