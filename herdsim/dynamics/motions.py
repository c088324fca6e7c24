"""Exact motions in the plane. Positions are complex numbers, x + iy, and time is in hours."""

from math import expm1, sqrt
from typing import NamedTuple

from herdsim.core.draws import Noise


class Motion:
    """How an animal moves while it is in one state. This base class stands still.

    A subclass gives `advance`. It must be exact: two short spans in a row have the same law as one
    long one, since an animal is moved whenever something looks at it.
    """

    __slots__ = ()

    def start(self, position: complex) -> complex:
        """Is told where the animal takes up this motion, and returns where it then is."""
        return position

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        """The position after a span above 0. `noise()` is a standard normal x + iy."""
        return position


class Wander(Motion):
    """Brownian motion, with a drift if wished: dX = velocity dt + sd dW.

    Args:
        sd: Of the step in one hour, in x and in y.
        velocity: The drift in one hour.
    """

    __slots__ = ("sd", "velocity")

    def __init__(self, sd: float, velocity: complex = 0j) -> None:
        self.sd = sd
        self.velocity = velocity

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        position += noise() * (self.sd * sqrt(span))
        return position + self.velocity * span if self.velocity else position


class Attracted(Motion):
    """Drawn to a point, as in Uhlenbeck and Ornstein (1930): dX = -pull (X - centre) dt + sd dW.

    Args:
        centre: The point.
        pull: Per hour, above 0.
        sd: Of the noise in one hour, in x and in y.
    """

    __slots__ = ("_settled_variance", "centre", "pull", "sd")

    def __init__(self, centre: complex, pull: float, sd: float) -> None:
        self.centre = centre
        self.pull = pull
        self.sd = sd
        self._settled_variance = sd**2 / (2 * pull)

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        decay = expm1(-self.pull * span)  # The distance from the centre keeps 1 + decay of itself.
        spread = sqrt(self._settled_variance * -decay * (2.0 + decay))
        return self.centre + (position - self.centre) * (1.0 + decay) + noise() * spread


class Straight(Motion):
    """Straight to a destination at a steady speed, and then still.

    Args:
        destination: Where it stops.
        speed: Length per hour.
    """

    def __init__(self, destination: complex, speed: float) -> None:
        self.destination = destination
        self.speed = speed

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        way = self.destination - position
        step = self.speed * span
        return self.destination if step >= abs(way) else position + way * (step / abs(way))


class Law(NamedTuple):
    """A linear motion, with the velocity V of Johnson, London, Lea and Durban (2008).

        dX = (V - pull (X - centre)) dt + sd dW
        dV = -(V - velocity) / memory dt + speed_sd sqrt(2 / memory) dB

    With a memory of 0, V is `velocity` at once.
    """

    sd: float = 0.0
    pull: float = 0.0
    memory: float = 0.0
    speed_sd: float = 0.0
    centre: complex = 0j
    velocity: complex = 0j
