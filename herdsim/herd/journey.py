"""A leader's route, and its steering round areas.

A leader with the momentum m would coast to P = L + m V if it meant to stop. P moves at just the
preferred velocity, plus noise. So the leader steers P: it aims afresh every `look_interval` of the
movement clock, and at each turn of its way. Between two looks its motion is linear, and so exact.
"""

import math
from typing import TYPE_CHECKING

from herdsim.herd.detours import Detours
from herdsim.herd.keys import Waypoint

if TYPE_CHECKING:
    from herdsim.herd.leader import Leader


class Journey:
    """Steers one leader.

    Attributes:
        arrival: The hour at which it first reached the last waypoint of its route, or NaN.
    """

    def __init__(self, leader: "Leader") -> None:
        self.arrival = math.nan
        self._leader = leader
        self._model = leader.model
        self._plan = leader.plan._replace(route=())
        self._detours: Detours | None = None
        self._reached = 0  # How many waypoints it has reached
        self._way: list[complex] = []  # The turns on the way to the next, and that waypoint
        self._camp: complex | None = None  # The waypoint at which it is staying
        self._leaves_camp = math.inf
        self._safe = leader.position  # Where it last was clear of the areas
        self._turn_is_next = False
        self._next_reading = math.inf  # Of the movement clock, at the next look
        self._next_look = math.inf

    def retune(self, detours: Detours | None) -> None:
        """Take up the leader's keys. A route through other places is begun at its start."""
        old, new = self._plan, self._leader.plan
        self._plan = new
        places = [[point.place for point in plan.route] for plan in (old, new)]
        if places[0] != places[1]:
            self.arrival = math.nan
            self._reached = 0
            self._camp = None
            self._leaves_camp = math.inf
        if detours is not self._detours:
            self._safe = self._leader.position
        self._detours = detours
        self.aim_afresh()

    def aim_afresh(self) -> None:
        """Find the way from wherever the leader now is."""
        self._way = []
        self._turn_is_next = False
        self._aim()

    def rebook(self) -> None:
        """Book the next look at the clock's present pace."""
        clock, now = self._model.movement_clock, self._model.clock
        clock.catch_up(now)
        self._next_look = now + max(self._next_reading - clock.reading, 0.0) / clock.pace
        if self._next_look < math.inf:
            self._model.scheduler.at(self._next_look, self._look)

    def _look(self, time: float) -> None:
        if time != self._next_look:  # It was booked before a change.
            return
        if self._turn_is_next and self._leader.on_course:
            del self._way[0]
            if not self._way:
                self._arrive(time)
        self._aim()

    def _arrive(self, time: float) -> None:
        point = self._next_waypoint()
        assert point is not None
        self._reached += 1
        if self._reached == len(self._plan.route):
            self.arrival = time
        self._camp = point.place
        self._leaves_camp = time + point.stay
        if point.stay:
            self._model.scheduler.at(self._leaves_camp, self._break_camp)

    def _break_camp(self, time: float) -> None:
        if time == self._leaves_camp:
            self.aim_afresh()

    def _next_waypoint(self) -> Waypoint | None:
        route, after = self._plan.route, self._plan.after_route
        if self._reached < len(route) or (route and after == "loop"):
            return route[self._reached % len(route)]
        to_go = 2 * len(route) - 1 - self._reached  # Before the start, on the way back
        if after == "stay" or to_go < 0:
            return None
        start = self._plan.start
        return route[to_go - 1] if to_go else Waypoint(x=start.real, y=start.imag)

    def _aim(self) -> None:
        leader = self._leader
        self._turn_is_next = False
        self._next_reading = math.inf
        if leader.present and leader.on_course:
            velocity, span = self._course(leader.coasting_point)
            leader.steer(velocity)
            if self._plan.route or self._detours:
                self._next_reading = self._model.movement_clock.reading + span
        self.rebook()

    def _course(self, here: complex) -> tuple[complex, float]:
        """The velocity to prefer, and for how long."""
        interval, speed = self._model.settings.look_interval, self._plan.speed
        if (refuge := self._refuge(here)) is not None:
            self._way = []
            return (refuge - here) / interval, interval
        point = self._next_waypoint()
        if self._camp is not None and (point is None or self._model.clock < self._leaves_camp):
            gap = self._camp - here
            return gap / max(interval, abs(gap) / speed), interval
        if point is None:
            return 0j, interval
        self._camp = None
        detours = self._detours
        if not self._way or (detours and detours.too_near(here, self._way[0])):
            self._way = (detours.way(here, point.place) or []) if detours else [point.place]
        if not self._way:  # An area that was added has shut it in.
            return 0j, interval
        gap = self._way[0] - here
        self._turn_is_next = abs(gap) <= speed * interval
        return (speed * gap / abs(gap) if gap else 0j), min(abs(gap) / speed, interval)

    def _refuge(self, here: complex) -> complex | None:
        """Where to turn back to, if it has strayed too near an area, or through one."""
        detours = self._detours
        if detours is None or not detours.too_near(self._safe, here):
            self._safe = here
            return None
        if detours.too_near(self._safe, self._safe):  # The area has been put where it stood.
            self._safe = detours.nearest_corner(here)
        return self._safe
