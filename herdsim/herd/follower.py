"""An animal that switches between following the leader and moving on its own."""

from math import expm1, nan, sqrt
from typing import TYPE_CHECKING

import mesa

from herdsim.dynamics.rates import TimeFactor, stationary_share
from herdsim.herd.landscape import PlaceFactor
from herdsim.herd.scenario import FollowerParameters

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel

FOLLOWING = "following"
INDEPENDENT = "independent"


class Follower(mesa.Agent):
    """A member of the herd.

    While it follows, it keeps its offset from the leader's trailing point, which is an
    Ornstein-Uhlenbeck process independent of every other animal. While independent, it keeps its
    position, a Brownian motion. Either moves only when looked at, by one exact draw. Positions are
    complex numbers, x + iy.

    To change when it switches, override `leave_rate` or `rejoin_rate`, and `rate_bound`.

    Attributes:
        name: Its id in the tables.
        state: "following" or "independent". Change it with `switch`.
        present: False before it enters and after it is removed.
    """

    model: "HerdModel"

    def __init__(self, model: "HerdModel", name: str, parameters: FollowerParameters) -> None:
        super().__init__(model)
        self.name = name
        self._leader, self._scheduler, self._noise = model.leader, model.scheduler, model.noise
        self._take_up(parameters)
        self.state = INDEPENDENT
        self.present = False
        self._own = complex(nan, nan)  # The offset while following, else the position.
        self._moved_at = 0.0
        self._switching = model.scheduler.add(self._switch_rate, self.switch, 0.0, owner=self)

    @property
    def parameters(self) -> FollowerParameters:
        """Its own alpha, sigma, sigma_bm, lambda12 and lambda21, which the scenario sets."""
        return self._parameters

    def leave_rate(self, time: float) -> float:
        """The rate at which it stops following, per hour of travel."""
        model, rate = self.model, self._parameters.lambda12
        if not model.rates_vary:
            return rate
        return self._varied(rate, model.leave_factor, model.leave_place, time)

    def rejoin_rate(self, time: float) -> float:
        """The rate at which it starts to follow again, per hour of travel."""
        model, rate = self.model, self._parameters.lambda21
        if not model.rates_vary:
            return rate
        return self._varied(rate, model.rejoin_factor, model.rejoin_place, time)

    def rate_bound(self) -> float:
        """A number that neither rate exceeds under the current parameters."""
        model, own = self.model, self._parameters
        return max(
            own.lambda12 * model.leave_factor.bound * model.leave_place.bound,
            own.lambda21 * model.rejoin_factor.bound * model.rejoin_place.bound,
        )

    @property
    def position(self) -> complex:
        """Where it is now. Setting it makes the animal jump."""
        leader = self._leader
        if leader.time != self._scheduler.now:
            leader.catch_up()
        span = leader.movement_time - self._moved_at
        self._moved_at = leader.movement_time
        if self.state == INDEPENDENT:
            if span > 0.0:
                self._own += self._noise() * (self._parameters.sigma_bm * sqrt(span))
            return self._own
        alpha, own = self._alpha, self._own
        if span > 0.0:
            decay = expm1(-alpha * span)  # An offset keeps 1 + decay of itself.
            spread = sqrt(self._settled_var * -decay * (2.0 + decay))
            self._own = own = own * (1.0 + decay) + self._noise() * spread
        return leader.trails[alpha] + own

    @position.setter
    def position(self, position: complex) -> None:
        leader = self.model.leader
        trail = leader.trail(self._parameters.alpha)
        self._moved_at = leader.movement_time
        self._own = position - trail if self.state == FOLLOWING else position

    @property
    def x(self) -> float:
        """The first coordinate of its position."""
        return self.position.real

    @property
    def y(self) -> float:
        """The second coordinate of its position."""
        return self.position.imag

    def enter(self, position: complex) -> None:
        """Join the simulation here and now, in a state that is stationary for its present rates."""
        model, time = self.model, self.model.clock
        self.present = True
        self.position = position
        apart = stationary_share(self.leave_rate(time), self.rejoin_rate(time))
        self.state = INDEPENDENT if model.switching_rng.random() < apart else FOLLOWING
        self.position = position
        model.recorder.switches += (self.name, time, self.state)

    def switch(self, time: float) -> None:
        """Change state without moving."""
        position = self.position
        if self.state == FOLLOWING:
            self.state, self._own = INDEPENDENT, position
        else:
            self.state, self._own = FOLLOWING, position - self._leader.trails[self._alpha]
        self.model.recorder.switches += (self.name, time, self.state)

    def retune(self, parameters: FollowerParameters, position: complex) -> None:
        """Go on from a position with new parameters. The model calls this."""
        self._take_up(parameters)
        self.position = position
        self.model.scheduler.set_bound(self._switching, self.rate_bound())

    def remove(self) -> None:
        """Leave the simulation for good: no more switches, fixes or truth."""
        if self.present or self in self.model.waiting:
            self.model.scheduler.remove(self._switching)
        self.present = False
        self.model.waiting.pop(self, None)
        super().remove()

    def _take_up(self, parameters: FollowerParameters) -> None:
        self._parameters, self._alpha = parameters, parameters.alpha
        self._settled_var = parameters.sigma**2 / (2 * parameters.alpha)

    def _varied(
        self, rate: float, by_time: TimeFactor, by_place: PlaceFactor, time: float
    ) -> float:
        if by_time.varies:
            rate *= by_time.at(time)
        if by_place.varies:
            rate *= by_place.at(self.position, self.model.leader.position)
        return rate

    def _switch_rate(self, time: float) -> float:
        pace = self.model.movement_clock.pace
        if self.state == FOLLOWING:
            return pace * self.leave_rate(time)
        return pace * self.rejoin_rate(time) if self.present else 0.0
