"""The motion of an animal in a chain of followers, as in Milner, Blackwell and Niu (2021).

Write T_a[X] for the point that trails X with the pull a: dT = -a (T - X) dt. An animal that follows
X is at T_a[X] + D, where its offset D is independent of all else. As T is linear, whoever follows
that animal with the pull b is at

    T_b T_a [X] + T_b[D] + its own offset

So each animal carries only its own part, with the points that trail that part. It is moved when it
is looked at, at a cost that grows with the length of its chain and not with the size of the herd.
"""

from functools import lru_cache

import numpy as np

from herdsim.core.draws import Noise, planar_noise
from herdsim.dynamics.clock import MovementClock
from herdsim.dynamics.linear import step
from herdsim.dynamics.motions import Attracted, Law, Motion, Wander
from herdsim.errors import InputError, where

Pulls = tuple[float, ...]  # The alphas down a chain. () is the animal itself.
PREFERRED, VELOCITY, POSITION = 0, 1, 2  # The first rows of a state. Trailing points come after.

_BLOCK = 4096
_STILL = Motion()
_NO_SYSTEM = np.empty((0, 4))


class Kicks:
    """The standard normals, x + iy, that a herd's wakes share: in a block, or one at a time."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.one = planar_noise(rng)
        self.block = np.empty(0, complex)
        self.used = 0
        self._rng = rng

    def refill(self, least: int) -> None:
        """Draw a new block."""
        self.block = self._rng.standard_normal(2 * (_BLOCK + least)).view(complex)
        self.used = 0


class _Point:
    """One wake's part of a trailing point, with the part that the wake ahead has in it."""

    __slots__ = ("ahead", "pulls", "row", "users", "wake")

    def __init__(self, wake: "Wake", pulls: Pulls, row: int) -> None:
        self.wake = wake
        self.pulls = pulls
        self.row = row
        self.ahead: _Point | None = None
        self.users = 0


def _place(point: _Point | None, reading: float) -> complex:
    """The sum of a point's parts, at a reading of the movement clock."""
    total = 0j
    while point is not None:
        wake = point.wake
        if wake._reading != reading:
            wake._move(reading)
        total += wake._values[point.row]
        point = point.ahead
    return total


class Wake(Motion):
    """An animal's own part of its motion, and the points that trail it.

    Its callers bring the clock to the present first.
    """

    __slots__ = (
        *("_ahead", "_clock", "_head", "_homing", "_kicks", "_link", "_own", "_points"),
        *("_reading", "_state", "_system", "_values"),
    )

    def __init__(self, clock: MovementClock, kicks: Kicks, position: complex) -> None:
        self._clock = clock
        self._kicks = kicks
        self._reading = clock.reading
        self._own: Motion | Law = _STILL
        self._ahead: Wake | None = None
        self._link: Pulls = ()
        self._head = _Point(self, (), POSITION)
        self._points = {self._head.pulls: self._head}
        self._values = [0j, 0j, position]  # Its state
        self._homing = 0j  # What its pull toward a centre adds to the first two rows
        self._state: np.ndarray | None = None  # The values as an array, until one is edited
        self._system = _NO_SYSTEM

    @property
    def position(self) -> complex:
        """Where the animal is."""
        return _place(self._head, self._clock.reading)

    @property
    def velocity(self) -> complex:
        """V, when it last moved."""
        return self._values[VELOCITY] - self._homing

    @velocity.setter
    def velocity(self, velocity: complex) -> None:
        self._values[VELOCITY] = velocity + self._homing
        self._state = None

    def start(self, position: complex) -> complex:
        """Jump. The trailing points stay, so its followers do not."""
        jump = position - self.position
        self._values[POSITION] += jump
        self._state = None
        return position

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        return _place(self._head, self._clock.reading)

    def take_up(self, own: Motion | Law, ahead: "Wake | None" = None, link: Pulls = ()) -> None:
        """Go on in another way. Neither the animal nor any point that trails it jumps.

        Args:
            own: How its own part moves.
            ahead: The wake of the animal that it follows.
            link: Its pull toward that one, or () to move with it.
        """
        reading = self._clock.reading
        if self._reading != reading:
            self._move(reading)
        values, former = self._values, []
        for point in self._points.values():
            if point.ahead is not None:
                former.append(point.ahead)
                values[point.row] += _place(point.ahead, reading)
            point.ahead = ahead._keep(link + point.pulls) if ahead else None
            if point.ahead is not None:
                values[point.row] -= _place(point.ahead, reading)
        for point in former:
            point.wake._drop(point)
        if not isinstance(own, Law):
            values[VELOCITY] = self._homing
        self._own = own
        self._ahead = ahead
        self._link = link
        self._state = None

    def _keep(self, pulls: Pulls) -> _Point:
        """Carry a point for one more follower. Any start is exact, as offsets absorb it."""
        point = self._points.get(pulls)
        if point is None:
            point = self._points[pulls] = _Point(self, pulls, len(self._values))
            point.ahead = self._ahead._keep(self._link + pulls) if self._ahead else None
            self._values.append(self._values[POSITION])
            self._state = None
        point.users += 1
        return point

    def _drop(self, point: _Point) -> None:
        point.users -= 1
        if point.users or point is self._head:
            return
        del self._points[point.pulls], self._values[point.row]
        for other in self._points.values():
            other.row -= other.row > point.row
        self._state = None
        if point.ahead is not None:
            point.ahead.wake._drop(point.ahead)

    def _move(self, reading: float) -> None:
        span, state, kicks = reading - self._reading, self._state, self._kicks
        self._reading = reading
        if state is None:
            own, values = self._own, self._values
            if len(values) == POSITION + 1 and isinstance(own, Motion):  # No one follows it.
                values[POSITION] = own.advance(values[POSITION], span, kicks.one)
                return
            state = self._prepare(own if isinstance(own, Law) else _law_of(own))
        if kicks.used + len(state) > len(kicks.block):
            kicks.refill(len(state))
        kicks.used = step(state, self._system, span, kicks.block, kicks.used)
        self._values = state.tolist()

    def _prepare(self, law: Law) -> np.ndarray:
        values, velocity = self._values, self.velocity if law.memory else law.velocity
        self._homing = law.pull * law.centre
        values[PREFERRED] = law.velocity + self._homing
        values[VELOCITY] = velocity + self._homing
        self._system = _system(tuple(self._points), *law[:4], bool(values[VELOCITY]))
        self._state = np.array(values, complex)
        return self._state


def _law_of(motion: Motion) -> Law:
    if type(motion) is Attracted:
        return Law(motion.sd, motion.pull, 0.0, 0.0, motion.centre)
    if type(motion) is Wander:
        return Law(motion.sd, velocity=motion.velocity)
    if type(motion) is Motion:
        return Law()
    raise InputError(
        f"An animal that is followed cannot move by {where(type(motion))}, as its followers could "
        "not be moved exactly. Give it Wander, Attracted, FollowLeader or Motion."
    )


@lru_cache(maxsize=1024)
def _system(
    points: tuple[Pulls, ...], sd: float, pull: float, memory: float, speed_sd: float, drifts: bool
) -> np.ndarray:
    """Each row's source, gain, rate and variance. First rows that stay at 0 are left out."""
    rows: list[tuple[float, float, float, float]] = []
    if memory:
        rows += [(0, 0, 0, 0), (0, 1 / memory, 1 / memory, 2 * speed_sd**2 / memory)]
    elif drifts:
        rows += [(0, 0, 0, 0)]
    rows.append((len(rows) - 1, 1, pull, sd**2) if rows else (0, 0, pull, sd**2))
    numbers = {pulls: row for row, pulls in enumerate(points, len(rows) - 1)}
    rows += [(numbers[pulls[:-1]], pulls[-1], pulls[-1], 0) for pulls in points[1:]]
    return np.array(rows, float)
