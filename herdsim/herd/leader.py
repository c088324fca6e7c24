"""The leader, the trailing points that it carries, and the motion of following it."""

from math import expm1, sqrt
from typing import TYPE_CHECKING, Any

import mesa

from herdsim.core.draws import Noise
from herdsim.dynamics.motions import Law, Motion
from herdsim.dynamics.trails import move_with_trails, single_transition
from herdsim.herd.keys import LEADER_ID

if TYPE_CHECKING:
    from herdsim.dynamics.wake import Wake
    from herdsim.herd.follower import Follower
    from herdsim.herd.model import HerdModel


class Leader(mesa.Agent):
    """The point that the herd follows: Brownian if beta is 0, else drawn toward its home.

    It moves only when it is looked at, by one exact draw over the time since the last look.
    Positions are complex numbers, x + iy.

    Attributes:
        name: Its id in the tables.
        present: False after it is removed.
        plan: Its keys.
        holder: The follower that leads, if one does. The leader is then wherever that animal is.
        trails: In the paper's herd, for each alpha, where a follower without noise would be.
        own_wake: Carries those points instead, in a herd with additions.
    """

    model: "HerdModel"
    state = None
    following_now = None
    family = None

    def __init__(self, model: "HerdModel", position: complex, name: str = LEADER_ID) -> None:
        super().__init__(model)
        self.name = name
        self.truth_cells = (None, None, name)
        self.present = True
        self.holder: Follower | None = None
        self.own_wake: Wake | None = None
        self.law = Law()
        self.trails: dict[float, complex] = {}
        self._position = position
        self._scheduler = model.scheduler
        self._clock = model.movement_clock
        self._noise = model.noise
        self._clock.carry = self._move
        self.retune()
        model.collars.add_reference(self, self.plan.collared)

    @property
    def position(self) -> complex:
        """Where it is now."""
        if self._clock.time != self._scheduler.now:
            self._clock.catch_up(self._scheduler.now)
        return self._position if self.own_wake is None else self.own_wake.position

    @property
    def x(self) -> float:
        """The first coordinate of its position."""
        return self.position.real

    @property
    def y(self) -> float:
        """The second coordinate of its position."""
        return self.position.imag

    @property
    def time(self) -> float:
        """When it last caught up."""
        return self._clock.time

    @property
    def movement_time(self) -> float:
        """What the movement clock read then."""
        return self._clock.reading

    @property
    def rank(self) -> float:
        """Its standing. Higher is more dominant."""
        return self.plan.rank

    @property
    def on_course(self) -> bool:
        """False while the animal that leads is doing something else, such as fleeing."""
        return self.holder is None or self.holder.on_course

    @property
    def body(self) -> "Wake":
        """The wake that moves by its law."""
        wake = (self.holder or self).own_wake
        assert wake is not None
        return wake

    @property
    def coasting_point(self) -> complex:
        """Where its momentum would carry it, if it meant to stop now."""
        return self.position + self.law.memory * self.body.velocity

    def steer(self, velocity: complex) -> None:
        """Prefer this velocity from now on."""
        self.catch_up()
        self.law = self.law._replace(velocity=complex(velocity))
        self.body.take_up(self.law)

    def take_wake(self, wake: "Wake") -> None:
        """Go over from the paper's motion to the general one, with a stationary velocity."""
        self.own_wake = wake
        self.own_wake.velocity = self.plan.speed_sd * self._noise()
        self._clock.carry = None
        self.steer(0j)

    def retune(self) -> None:
        """Take up the model's settings. Followers must then ask for their trails again."""
        self.plan = plan = self.model.leader_plans[self.name]
        self.law = Law(plan.rho, plan.beta, plan.momentum, plan.speed_sd, plan.home)
        self._beta = plan.beta
        self._rho = plan.rho
        self._home = plan.home
        self.trails.clear()

    def trail(self, alpha: float) -> complex:
        """The trailing point for an alpha.

        A new one starts at the leader. Any start is exact, as followers measure their offsets
        from wherever it is.
        """
        return self.trails.setdefault(alpha, self.position)

    def catch_up(self) -> None:
        """Move to the present, with the trailing points."""
        self._clock.catch_up(self._scheduler.now)

    def remove(self) -> None:
        """Leave for good. Its followers go to another leader, or else become independent."""
        self.catch_up()
        self.present = False
        if self.model.society:
            self.model.society.lose_leader(self)
        for follower in self.model.followers:
            if follower.follow_target is self and follower.state == "following":
                follower.become("independent")
        self._clock.carry = None
        super().remove()

    def _move(self, span: float) -> None:
        trails, noise, rho, position = self.trails, self._noise, self._rho, self._position
        if len(trails) != 1:
            motion = self._home, self._beta, rho
            self._position = move_with_trails(position, trails, *motion, span, noise)
            return
        (alpha,) = trails  # The common case needs no covariances between trails.
        keep_l, pull, keep_g, sd_l, slope, sd_g = single_transition(alpha, self._beta, span)
        kick = noise() * (rho * sd_l)
        trail = position * pull + trails[alpha] * keep_g + kick * slope + noise() * (rho * sd_g)
        if self._beta:
            position += (self._home - position) * (1.0 - keep_l)
            trail += self._home * (1.0 - pull - keep_g)
        self._position = position + kick
        trails[alpha] = trail


class FollowLeader(Motion):
    """Drawn to a leader L, as in Niu et al. (2022): dX = -alpha (X - L) dt + sigma dW.

    The animal keeps its offset from the leader's trailing point for this alpha. That offset is
    drawn to 0, independently of every other animal. So each animal needs a motion of its own.

    Args:
        leader: The leader, or any follower.
        alpha: The pull, per hour.
        sigma: The sd of the animal's own noise in one hour.
    """

    __slots__ = (
        "_keep",
        "_offset",
        "_settled_variance",
        "_span",
        "_spread",
        "_trails",
        "alpha",
        "leader",
        "sigma",
    )

    def __init__(self, leader: Any, alpha: float, sigma: float) -> None:
        self.leader = leader
        self.alpha = alpha
        self.sigma = sigma
        self._settled_variance = sigma**2 / (2 * alpha)
        self._offset = 0j
        self._span = self._keep = self._spread = 0.0

    def start(self, position: complex) -> complex:
        self._trails = self.leader.trails
        trail = self._trails.get(self.alpha) or self.leader.trail(self.alpha)
        self._offset = position - trail
        return trail + self._offset

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        if span != self._span:  # From one round of fixes to the next, it is often the same.
            decay = expm1(-self.alpha * span)
            self._span = span
            self._keep = 1.0 + decay
            self._spread = sqrt(self._settled_variance * -decay * (2.0 + decay))
        self._offset = offset = self._offset * self._keep + noise() * self._spread
        return self._trails[self.alpha] + offset
