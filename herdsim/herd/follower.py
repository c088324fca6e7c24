"""An animal that switches between following the leader and moving on its own."""

from typing import TYPE_CHECKING, Any

from herdsim.dynamics.motions import Motion, Wander
from herdsim.dynamics.rates import TimeFactor, stationary_share
from herdsim.herd.landscape import PlaceFactor
from herdsim.herd.leader import FollowLeader, Leader
from herdsim.herd.scenario import FollowerParameters
from herdsim.tracking.animal import Animal

if TYPE_CHECKING:
    from herdsim.dynamics.wake import Wake
    from herdsim.herd.model import HerdModel

FOLLOWING = "following"
INDEPENDENT = "independent"
LEADING = "leading"
FLEEING = "fleeing"


class Follower(Animal):
    """A member of the herd. It follows its target, or is independent and wanders.

    To change when it switches, override `leave_rate` or `rejoin_rate`, and `rate_bound`. To change
    how it moves, override `motion`. To add a state, give it a motion there and `switches`.

    Attributes:
        name: Its id in the tables.
        state: "following", "independent", "leading" or "fleeing". Change it with `switch` or
            `become`.
        present: False before it enters and after it is removed.
        follow_target: Whom it follows while it follows. Change it with `follow`.
        following_now: Whom it is following now, if anyone.
        lead_role: The leader that it is, if it leads.
        on_course: Whether it is now moving as that leader.
        rank: Its standing, from the scenario unless a subclass sets it. Higher is more dominant.
        family: Likewise.
    """

    model: "HerdModel"
    rank = 0.0
    family: str | None = None
    holder = None  # Only a `Leader` has another animal stand for it.

    def __init__(self, model: "HerdModel", name: str, parameters: FollowerParameters) -> None:
        super().__init__(model, name)
        self.state = INDEPENDENT
        self.follow_target: Any = model.leader
        self.following_now: Any = None
        self.lead_role: Leader | None = None
        self.on_course = False
        self.own_wake: Wake | None = None
        self.flight_motion: Motion | None = None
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
        """How it moves in a state: `FollowLeader`, or `Wander`.

        For an animal that leads, `FollowLeader` stands for the leader's own motion.
        """
        if state == INDEPENDENT:
            return self._wandering
        if state in (FOLLOWING, LEADING):
            return self._following
        return (
            self.flight_motion if state == FLEEING and self.flight_motion else super().motion(state)
        )

    def describe_truth(self) -> tuple[Any, ...]:
        """Its state, whom it follows, and its party: the id at the head of its chain."""
        ahead = self.following_now
        if ahead is None:
            return self.state, None, (self.lead_role or self).name
        return self.state, (ahead.holder or ahead).name, ahead.truth_cells[2]

    def follow(self, target: Any) -> bool:
        """Take another animal or a leader as its target, unless that would close a loop.

        Returns:
            Whether it has.
        """
        return self.model.ensure_society().chains.retarget(self, target)

    def rejoin(self) -> None:
        """Go back to following or leading, or to independence if there is no one to follow."""
        self._switch_to(FOLLOWING)

    def enter(self, position: complex, state: str | None = None) -> None:
        """Join the herd here and now, by default in a state that is stationary for its rates."""
        model, time = self.model, self.model.clock
        self.present = True
        self.position = position
        if state is None:
            apart = stationary_share(self.leave_rate(time), self.rejoin_rate(time))
            strays = model.rngs["switching"].random() < apart or not self.follow_target.present
            state = INDEPENDENT if strays else FOLLOWING
        super().enter(position, state)

    def switch(self, time: float) -> None:
        """Stop following, or else start to if there is a leader, without moving."""
        if self.state == FOLLOWING or not self.follow_target.present:
            self.become(INDEPENDENT)
        else:
            self.become(LEADING if self.lead_role else FOLLOWING)

    def retune(self, parameters: FollowerParameters, position: complex) -> None:
        """Go on from a position with new parameters. The model calls this."""
        self._parameters = parameters
        self._following = FollowLeader(self.follow_target, parameters.alpha, parameters.sigma)
        self._wandering = Wander(parameters.sigma_bm)
        if self.present:
            self.resume(position)
        self._scheduler.set_bound(self._switching, self.rate_bound())

    def aim_at(self, target: Any) -> None:
        """Go on with a target that the model has checked."""
        self.follow_target = target
        self._following = FollowLeader(target, self._parameters.alpha, self._parameters.sigma)
        if self.state == FOLLOWING and not target.present:
            self.become(INDEPENDENT)
        elif self.present:
            self._take_up(self.motion(self.state), self.position)

    def remove(self) -> None:
        """Leave the simulation for good: no more switches, fixes or truth."""
        self.model.waiting.pop(self, None)
        if self.model.society:
            self.model.society.lose_follower(self)
        super().remove()

    def _take_up(self, motion: Motion, position: complex) -> None:
        self.following_now = motion.leader if isinstance(motion, FollowLeader) else None
        if self.own_wake is None:
            self._motion = motion
            self._position = motion.start(position)
            self.truth_cells = self.describe_truth()
        else:
            if self._motion is not self.own_wake or position != self._position:
                self._motion = self.own_wake
                self._position = self.own_wake.start(position)
            self.model.ensure_society().take_up(self, motion)

    def _switch_to(self, state: str) -> None:
        """With no target, a switch to following leads to independence."""
        if state == FOLLOWING and not self.follow_target.present:
            state = INDEPENDENT
        self.become(LEADING if state == FOLLOWING and self.lead_role else state)

    def _end_spell(self, position: complex, hours: float) -> None:
        self._hours_in[self.state] += hours
        if self.state == INDEPENDENT:
            self.model.excursions += 1
            self.model.excursion_reaches += abs(position - self.follow_target.position)

    def _varied(
        self, rate: float, by_time: TimeFactor, by_place: PlaceFactor, time: float
    ) -> float:
        if by_time.varies:
            rate *= by_time.at(time)
        if by_place.varies:
            rate *= by_place.at(self.position, self.follow_target.position)
        return rate

    def _switch_rate(self, time: float) -> float:
        if self.state == FOLLOWING:
            return self._clock.pace * self.leave_rate(time)
        if self.state == INDEPENDENT and self.present and self.follow_target.present:
            return self._clock.pace * self.rejoin_rate(time)
        return 0.0
