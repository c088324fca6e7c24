"""An animal that flies straight, and chooses its course at the events of its own Poisson clock."""

import cmath
import math
from typing import TYPE_CHECKING

from herdsim.core.draws import Noise
from herdsim.dynamics.motions import Motion
from herdsim.errors import InputError, where
from herdsim.flock.airspace import Airspace
from herdsim.tracking.animal import Animal

if TYPE_CHECKING:
    from herdsim.flock.model import FlockModel


class Flier(Animal):
    """What members and predators share. A subclass gives `decide`.

    Attributes:
        heading: Where it is going, as x + iy of length 1.
        speed: Length per hour. A new value holds from its next turn.
    """

    model: "FlockModel"

    def __init__(self, model: "FlockModel", name: str, air: Airspace) -> None:
        super().__init__(model, name)
        self.heading = cmath.rect(1.0, math.tau * model.chance())
        self.speed = self._speed_flown = 0.0
        self._normal = model.noise
        self._air = air
        self._row = air.add(self)
        self._flight = _Flight(self)
        self._walls = model.walls if model.walls.solid else None
        self._wall_at = self._check_at = math.inf
        self._wall = 0j
        self._deciding = model.scheduler.add(self._rate, self.decide, 0.0, owner=self)

    def decide(self, time: float) -> None:
        """Catch up in the airspace, and call `turn_toward`."""
        raise NotImplementedError

    def speed_in(self, state: str) -> float:
        """Its speed on entering a state."""
        raise NotImplementedError

    def motion(self, state: str) -> Motion:
        settings = self.model.settings
        self._decision_rate = settings.decision_rate
        self._max_turn = math.radians(settings.max_turn)
        self._turn_noise = math.radians(settings.turn_noise)
        self.model.scheduler.set_bound(self._deciding, settings.decision_rate)
        self.speed = self.speed_in(state)
        return self._flight

    def way_to(self, place: complex) -> complex:
        """From here to a place. In periodic space, that may cross an edge."""
        return complex(self._air.shortest(place - self.position))

    def turn_toward(self, wish: complex, time: float) -> None:
        """Turn toward a direction, with noise, and by no more than `max_turn`. 0 is straight on."""
        turn = cmath.phase(wish / self.heading) if wish else 0.0
        turn += self._turn_noise * self._normal().real
        if not -math.pi <= turn <= math.pi:
            if math.isnan(turn):
                raise InputError(f"{where(type(self))} chose a direction that is not a number.")
            turn = math.remainder(turn, math.tau)
        most = self._max_turn
        turn = most if turn > most else -most if turn < -most else turn
        self._fly(cmath.rect(1.0, cmath.phase(self.heading) + turn), time)

    def remove(self) -> None:
        super().remove()
        self._air.put(self._row, self.model.clock, complex(math.nan))

    def _rate(self, time: float) -> float:
        return self._decision_rate

    def _fly(self, heading: complex, time: float) -> None:
        self.heading = heading
        self._air.turn(self._row, heading)
        if self.speed != self._speed_flown:
            if not 0 <= self.speed < math.inf:
                raise InputError(f"{where(type(self))} has the speed {self.speed}, not 0 or more.")
            self._speed_flown = self.speed
            self._air.set_speed(self._row, time, self.speed)
        if self._walls:
            free, self._wall = self._walls.ahead(self._air.position(self._row, time), heading)
            self._wall_at = time + free / self.speed if self.speed else math.inf
            if time < self._wall_at < math.inf:  # Late in a long run, rounding up could cross it.
                self._wall_at = math.nextafter(self._wall_at, 0)
            self._book_check()

    def _book_check(self) -> None:
        """Most walls are never reached, so a check that is already booked sooner will do."""
        if self._wall_at < self._check_at:
            self._check_at = self._wall_at
            self.model.scheduler.at(self._check_at, self._check_wall)

    def _check_wall(self, time: float) -> None:
        if time != self._check_at:
            return
        self._check_at = math.inf
        if time < self._wall_at:
            self._book_check()
            return
        self._air.catch_up(self._row, time)
        mirrored = self._wall * self._wall * self.heading.conjugate()
        self._fly(mirrored if self._wall else self.heading, time)


class _Flight(Motion):
    """The airspace holds the straight line, so looking at a flier uses no draws."""

    def __init__(self, flier: Flier) -> None:
        self._flier = flier

    def start(self, position: complex) -> complex:
        flier, now = self._flier, self._flier.model.clock
        air, row = flier._air, flier._row
        if position == air.position(row, now):
            air.catch_up(row, now)
        else:
            air.put(row, now, position)
        flier._fly(flier.heading / abs(flier.heading), now)
        return air.position(row, now)

    def advance(self, position: complex, span: float, noise: Noise) -> complex:
        flier = self._flier
        return flier._air.position(flier._row, flier.model.clock)
