"""The motion of an animal in a chain of followers, as in Milner, Blackwell and Niu (2021).

Write T_a[X] for the point that trails X with the pull a: dT = -a (T - X) dt. An animal that follows
X is at T_a[X] + D, where its offset D is independent of all else. As T is linear, whoever follows
that animal with the pull b is at

    T_b T_a [X] + T_b[D] + its own offset

So each animal carries only its own part, with the points that trail that part. It is moved when it
is looked at, at a cost that grows with the length of its chain and not with the size of the herd.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from herdsim.core.draws import Noise
from herdsim.dynamics.clock import MovementClock
from herdsim.dynamics.motions import Attracted, Motion, Wander
from herdsim.errors import InputError, where

Pulls = tuple[float, ...]  # The alphas down a chain. () is the animal itself.


class Law(NamedTuple):
    """A linear motion, with the velocity V of Johnson, London, Lea and Durban (2008).

        dX = (V - pull (X - centre)) dt + sd dW
        dV = -(V - velocity) / memory dt + speed_sd sqrt(2 / memory) dB

    With a memory of 0, V is `velocity` at once.
    """

    sd: float = 0.0
    pull: float = 0.0
    centre: complex = 0j
    memory: float = 0.0
    speed_sd: float = 0.0
    velocity: complex = 0j


class Wake(Motion):
    """An animal's own part of its motion, and the points that trail it.

    Its callers bring the clock to the present first.

    Attributes:
        velocity: V, when it last moved.
    """

    def __init__(self, clock: MovementClock, noise: Noise, position: complex) -> None:
        self.velocity = 0j
        self._clock = clock
        self._noise = noise
        self._reading = clock.reading
        self._own: Motion | Law = Motion()
        self._ahead: Wake | None = None
        self._link: Pulls = ()
        self._points: dict[Pulls, complex] = {(): position}
        self._users: dict[Pulls, int] = {}

    def start(self, position: complex) -> complex:
        """Jump. The trailing points stay, so its followers do not."""
        jump = position - self.point(())
        self._points[()] += jump
        return position

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        return self.point(())

    def point(self, pulls: Pulls) -> complex:
        """Where a chain of followers with these pulls, and no noise, would now end."""
        if self._reading != self._clock.reading:
            self._move()
        if self._ahead is None:
            return self._points[pulls]
        return self._points[pulls] + self._ahead.point(self._link + pulls)

    def take_up(self, own: Motion | Law, ahead: "Wake | None" = None, link: Pulls = ()) -> None:
        """Go on in another way. Neither the animal nor any point that trails it jumps.

        Args:
            own: How its own part moves.
            ahead: The wake of the animal that it follows.
            link: Its pull toward that one, or () to move with it.
        """
        places = {pulls: self.point(pulls) for pulls in self._points}
        if ahead is not None:
            for pulls in places:
                ahead._keep(link + pulls)
                places[pulls] -= ahead.point(link + pulls)
        if self._ahead is not None:
            for pulls in reversed(places):
                self._ahead._drop(self._link + pulls)
        self._points = places
        self._own = own
        self._ahead = ahead
        self._link = link
        if not isinstance(own, Law):
            self.velocity = 0j

    def _keep(self, pulls: Pulls) -> None:
        """Carry a point for one more follower. Any start is exact, as offsets absorb it."""
        self._users[pulls] = self._users.get(pulls, 0) + 1
        if pulls not in self._points:
            self._points[pulls] = self._points[pulls[:-1]]
            if self._ahead is not None:
                self._ahead._keep(self._link + pulls)

    def _drop(self, pulls: Pulls) -> None:
        self._users[pulls] -= 1
        if pulls and not self._users[pulls]:
            del self._users[pulls], self._points[pulls]
            if self._ahead is not None:
                self._ahead._drop(self._link + pulls)

    def _move(self) -> None:
        own, points = self._own, self._points
        span = self._clock.reading - self._reading
        self._reading = self._clock.reading
        if isinstance(own, Law):
            law = own
        elif len(points) == 1:
            points[()] = own.advance(points[()], span, self._noise)
            return
        else:
            law = _law_of(own)
        preferred = law.velocity
        state = np.array([preferred, self.velocity if law.memory else preferred, *points.values()])
        kicks = np.fromiter(iter(self._noise, None), complex, len(points) + 1)
        step, tree = _stepper(tuple(points))
        step(state, kicks, tree, span, *law[:5])
        _, self.velocity, *moved = state.tolist()
        self._points = dict(zip(points, moved))  # noqa: B905


def _law_of(motion: Motion) -> Law:
    if type(motion) is Attracted:
        return Law(float(motion.sd), float(motion.pull), complex(motion.centre))
    if type(motion) is Wander:
        return Law(float(motion.sd), velocity=complex(motion.velocity))
    if type(motion) is Motion:
        return Law()
    raise InputError(
        f"An animal that is followed cannot move by {where(type(motion))}, as its followers could "
        "not be moved exactly. Give it Wander, Attracted, FollowLeader or Motion."
    )


@lru_cache(maxsize=1024)
def _stepper(points: tuple[Pulls, ...]) -> tuple:
    """The compiled step, and these points in the form that it takes."""
    from herdsim.dynamics.linear import POSITION, step  # The paper's herd needs no numba.

    rows = {pulls: row for row, pulls in enumerate(points, POSITION)}
    tree = [(rows[pulls[:-1]], pulls[-1]) for pulls in points[1:]]
    return step, np.array(tree, float).reshape(-1, 2)
