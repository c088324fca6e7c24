"""An animal that switches between following the leader and moving on its own."""

from typing import TYPE_CHECKING

from herdsim.dynamics.motions import Motion, Wander
from herdsim.dynamics.rates import TimeFactor, stationary_share
from herdsim.herd.landscape import PlaceFactor
from herdsim.herd.leader import FollowLeader
from herdsim.herd.scenario import FollowerParameters
from herdsim.tracking.animal import Animal

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel

FOLLOWING = "following"
INDEPENDENT = "independent"


class Follower(Animal):
    """A member of the herd. It follows the leader, or is independent and wanders.

    To change when it switches, override `leave_rate` or `rejoin_rate`, and `rate_bound`. To change
    how it moves, override `motion`. To add a state, give it a motion there and `switches`.

    Attributes:
        name: Its id in the tables.
        state: "following" or "independent". Change it with `switch` or `become`.
        present: False before it enters and after it is removed.
    """

    model: "HerdModel"

    def __init__(self, model: "HerdModel", name: str, parameters: FollowerParameters) -> None:
        super().__init__(model, name)
        self.state = INDEPENDENT
        self._leader = model.leader
        self._parameters = parameters
        self._following = self._wandering = self._motion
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

    def motion(self, state: str) -> Motion:
        """How it moves in a state: `FollowLeader`, or `Wander`."""
        if state == FOLLOWING:
            return self._following
        return self._wandering if state == INDEPENDENT else super().motion(state)

    def enter(self, position: complex, state: str | None = None) -> None:
        """Join the herd here and now, by default in a state that is stationary for its rates."""
        model, time = self.model, self.model.clock
        self.present = True
        self.position = position
        if state is None:
            apart = stationary_share(self.leave_rate(time), self.rejoin_rate(time))
            strays = model.rngs["switching"].random() < apart or not self._leader.present
            state = INDEPENDENT if strays else FOLLOWING
        super().enter(position, state)

    def switch(self, time: float) -> None:
        """Stop following, or else start to if there is a leader, without moving."""
        rejoins = self.state != FOLLOWING and self._leader.present
        self.become(FOLLOWING if rejoins else INDEPENDENT)

    def retune(self, parameters: FollowerParameters, position: complex) -> None:
        """Go on from a position with new parameters. The model calls this."""
        self._parameters = parameters
        self._following = FollowLeader(self._leader, parameters.alpha, parameters.sigma)
        self._wandering = Wander(parameters.sigma_bm)
        if self.present:
            self.resume(position)
        self._scheduler.set_bound(self._switching, self.rate_bound())

    def remove(self) -> None:
        """Leave the simulation for good: no more switches, fixes or truth."""
        self.model.waiting.pop(self, None)
        super().remove()

    def _switch_to(self, state: str) -> None:
        """With no leader, a switch to following leads to independence."""
        self.become(INDEPENDENT if state == FOLLOWING and not self._leader.present else state)

    def _end_spell(self, position: complex, hours: float) -> None:
        self._hours_in[self.state] += hours
        if self.state == INDEPENDENT:
            self.model.excursions += 1
            self.model.excursion_reaches += abs(position - self._leader.position)

    def _varied(
        self, rate: float, by_time: TimeFactor, by_place: PlaceFactor, time: float
    ) -> float:
        if by_time.varies:
            rate *= by_time.at(time)
        if by_place.varies:
            rate *= by_place.at(self.position, self.model.leader.position)
        return rate

    def _switch_rate(self, time: float) -> float:
        if self.state == FOLLOWING:
            return self._clock.pace * self.leave_rate(time)
        if self.state == INDEPENDENT and self.present and self._leader.present:
            return self._clock.pace * self.rejoin_rate(time)
        return 0.0
