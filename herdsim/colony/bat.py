"""A bat: when she switches behaviour, and what she then does.

Switches happen at rates, through the scheduler's uniformization. What follows a switch takes a
time that distance and speed decide, and is written as a `Trip`. A bat on a trip does not switch,
and each trip ends with her foraging or roosting.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING

import mesa

from herdsim.colony.records import Leading, Learning
from herdsim.colony.trips import Trip
from herdsim.colony.wood import Point, Site, random_point
from herdsim.dynamics.motions import Motion

if TYPE_CHECKING:
    from herdsim.colony.model import ColonyModel

MINUTE, SECOND = 1 / 60, 1 / 3600
_SHORTEST_GAP, _MEAN_GAP = 2 * SECOND, 40 * SECOND  # Between one bat's passes at an entrance.


class State(StrEnum):
    """What a bat is doing. Each includes the flight to where she does it."""

    ROOSTING = "roosting"
    FORAGING = "foraging"
    EXPLORING = "exploring"
    LEADING = "leading"
    FOLLOWING = "following"
    SWARMING = "swarming"


# The rates test these at every candidate, and a member of an Enum is slow to look up.
_ROOSTING, _FORAGING = State.ROOSTING, State.FORAGING


class Bat(mesa.Agent):
    """One member of the colony. Her three traits have a mean of 1 across it.

    Attributes:
        id: Her tag. It is also her `name`, by which changes find her.
        activity: Multiplies her rates of exploring and her passes while swarming.
        lead_tendency: A trait for recruitment rules to use.
        follow_tendency: Likewise.
        patch: Where she forages, alone.
        behaviour: What she is doing.
        known: The boxes that she has been to, in the order of her first visits.
        roost: Her group's day roost, as chosen at the last dawn.
        leader: The bat that she is following, if any.
        present: False after she is removed.
    """

    model: ColonyModel

    def __init__(
        self,
        model: ColonyModel,
        tag: str,
        *,
        activity: float,
        lead_tendency: float,
        follow_tendency: float,
        patch: Point,
        roost: Site,
    ) -> None:
        super().__init__(model)
        self._scheduler = model.scheduler
        self.id = self.name = tag
        self.activity = activity
        self.lead_tendency = lead_tendency
        self.follow_tendency = follow_tendency
        self.patch = patch
        self.present = True
        self.behaviour: str = _ROOSTING
        self.known: list[Site] = []
        self.roost = roost
        self.leader: Bat | None = None
        self._party: list[Bat] = []  # Those who wait for her to bring them to a box
        self._motion: Motion | None = None
        self._last_entered = roost
        self._origin = self.destination = roost.position
        self._departure = self._arrival = 0.0
        self._peak_search = self._peak_revisit = self._peak_meeting = 0.0
        add = model.scheduler.add
        self._emerging = add(self.emerge_rate, self.emerge, 0, self)
        self._searching = add(self.search_rate, partial(self._set_out, self.search), 0, self)
        self._revisiting = add(self.revisit_rate, partial(self._set_out, self.revisit), 0, self)
        self._meeting = add(self.meeting_rate, self.meet, 0, self)
        self._returning = add(self.return_rate, partial(self._set_out, self.go_home), 0, self)

    @property
    def boxes_known(self) -> int:
        """How many of the boxes now hanging she has been to."""
        return len(self.known)

    @property
    def position(self) -> Point:
        """Where she is now, in metres."""
        now = self._scheduler.now
        if self._motion and now > self._arrival:
            span, here = now - self._arrival, complex(*self.destination)
            here = self._motion.advance(here, span, self.model.noise)
            self.destination, self._arrival = (here.real, here.imag), now
        if now >= self._arrival:
            return self.destination
        done = (now - self._departure) / (self._arrival - self._departure)
        (x, y), (end_x, end_y) = self._origin, self.destination
        return x + done * (end_x - x), y + done * (end_y - y)

    @property
    def is_home(self) -> bool:
        """Whether she is inside her group's roost."""
        return self.behaviour is _ROOSTING and self._last_entered is self.roost

    def knows(self, box: Site) -> bool:
        """Whether she has been to a box."""
        return self in box.known_by

    def set_bounds(self) -> None:
        """Tell the scheduler the highest rates that she can have until the next dusk or dawn."""
        model, settings = self.model, self.model.settings
        night = model.is_night
        self._peak_search = night * settings.search_rate * self.activity
        self._peak_revisit = night * settings.revisit_rate * self.activity
        self._peak_meeting = night * settings.lead_rate * model.leading_weight[self]
        set_bound = model.scheduler.set_bound
        set_bound(self._emerging, night * settings.emerge_rate)
        set_bound(self._searching, self._peak_search)
        set_bound(self._revisiting, self._peak_revisit)
        set_bound(self._meeting, self._peak_meeting)
        set_bound(self._returning, settings.return_rate if model.homeward else 0.0)

    def emerge_rate(self, time: float) -> float:
        """Her rate of leaving the roost, by night."""
        return self.model.settings.emerge_rate if self.behaviour is _ROOSTING else 0.0

    def search_rate(self, time: float) -> float:
        """Her rate of setting out to look for new boxes."""
        return self._peak_search * self._readiness(time)

    def revisit_rate(self, time: float) -> float:
        """Her rate of setting out for a box that she knows."""
        return self._peak_revisit * self._readiness(time) if self.known else 0.0

    def meeting_rate(self, time: float) -> float:
        """Her rate of meeting a bat whom she might lead."""
        return self._peak_meeting * self._readiness(time)

    def return_rate(self, time: float) -> float:
        """Her rate of setting out for the day roost, after dawn."""
        free = self.behaviour in (_FORAGING, _ROOSTING)
        return self.model.settings.return_rate if free and not self.is_home else 0.0

    def _readiness(self, time: float) -> float:
        return self.model.darkness(time) if self.behaviour is _FORAGING else 0.0

    def start(self, trip: Iterator[float]) -> None:
        """Set out on a trip, or on a generator of waits, and go on with it after each wait."""
        self._go_on(trip if type(trip) is Trip else Trip(trip), self._scheduler.now)

    def fly_to(self, destination: Point) -> float:
        """Turn straight towards a place, and return the hours that the flight will take."""
        model, origin, now = self.model, self.position, self._scheduler.now
        hours = math.dist(origin, destination) / model.settings.speed * SECOND
        self._motion = None
        self._origin, self.destination = origin, destination
        self._departure, self._arrival = now, now + hours
        if model.flight_listener:
            model.flight_listener(self, origin, hours)
        return hours

    def move(self, motion: Motion) -> None:
        """Move by an exact motion, in metres and hours, from now until her next flight."""
        here = motion.start(complex(*self.position))
        self._motion = motion
        self.destination, self._arrival = (here.real, here.imag), self._scheduler.now

    def remove(self) -> None:
        """Leave the colony for good. Any bats that she was leading go back to foraging."""
        if not self.present:
            return
        self.present = False
        self.move(Motion())
        for follower in self._take_party():
            follower._stop_following()
        for box in self.known:
            box.known_by.discard(self)
        super().remove()

    def emerge(self, time: float) -> None:
        """Leave the roost."""
        self.model.records.add_pass(self, self._last_entered, time)
        self.forage()

    def forage(self) -> None:
        """Head for her patch, free to switch again."""
        self.behaviour = _FORAGING
        self.fly_to(self.patch)

    def search(self) -> Iterator[float]:
        """Fly somewhere at random, and visit the nearest unknown box if one is in range."""
        model = self.model
        self.behaviour = State.EXPLORING
        flight = self.fly_to(random_point(model.settings.extent, model.random))
        return Trip(flight, self._look_around, self.forage)

    def revisit(self) -> Iterator[float]:
        """Visit a box that she knows."""
        self.behaviour = State.EXPLORING
        box = self._pick(self.known)
        return Trip(self.fly_to(box.position), partial(self._visit, box), self.forage)

    def meet(self, time: float) -> None:
        """Meet a bat drawn by the rule, and lead her if she is free and has a box to learn of.

        Bats lead only to boxes that have not yet been a day roost.
        """
        model = self.model
        first = model.draw_follower(self, model.bats)
        if first is None or first.behaviour is not _FORAGING:
            return
        news = [box for box in self.known if box.first_occupied is None and not first.knows(box)]
        if not news:
            return
        box, followers = self._pick(news), [first]
        free = [bat for bat in model.bats if bat.behaviour is _FORAGING and not bat.knows(box)]
        while self.random.random() < model.settings.join_chance:
            free.remove(followers[-1])
            if (joiner := model.draw_follower(self, free)) is None:
                break
            followers.append(joiner)
        self.start(self.lead(followers, box))

    def lead(self, followers: list[Bat], box: Site) -> Iterator[float]:
        """Wait for the followers to come to her, then fly with them to a box."""
        self.behaviour = State.LEADING
        self._party = list(followers)
        for follower in followers:
            follower.behaviour, follower.leader = State.FOLLOWING, self
        return Trip(
            self._fly_together(self.position),
            partial(self._fly_together, box.position),
            partial(self._show_in, box),
            partial(self._visit, box),
            self.forage,
        )

    def go_home(self) -> Iterator[float]:
        """Fly to the day roost, swarm at its entrance and go in."""
        if self.behaviour is _ROOSTING:
            self.emerge(self._scheduler.now)
        self.behaviour = State.SWARMING
        roost = self.roost
        flight = self.fly_to(roost.position)
        return Trip(flight, partial(self._swarm, roost), partial(self._go_in, roost))

    def learn(self, box: Site, source: str, teacher: Bat | None = None) -> None:
        """Come to know a box, unless it has been taken away."""
        if not box.present:
            return
        self.known.append(box)
        box.known_by.add(self)
        learning = Learning(self.id, box.id, self._scheduler.now, source, teacher and teacher.id)
        self.model.records.learnings.append(learning)

    def _set_out(self, trip: Callable[[], Iterator[float]], time: float) -> None:
        self.start(trip())

    def _go_on(self, trip: Trip, time: float) -> None:
        wait = trip.next_wait() if self.present else None
        if wait is not None:
            self._scheduler.at(time + wait, partial(self._go_on, trip))

    def _look_around(self) -> Trip | None:
        model = self.model
        here, reach, now = self.destination, model.settings.detection_range, self._scheduler.now
        west, east = here[0] - reach, here[0] + reach
        near = [box for box in model.boxes if west <= box.position[0] <= east]
        near = [box for box in near if math.dist(here, box.position) <= reach]
        found = [box for box in near if box.hung <= now and box.present and not self.knows(box)]
        if not found:
            return None
        box = min(found, key=lambda box: math.dist(here, box.position))
        flight = self.fly_to(box.position)
        return Trip(flight, partial(self.learn, box, "alone"), partial(self._visit, box))

    def _fly_together(self, destination: Point) -> float:
        return max(bat.fly_to(destination) for bat in [self, *self._party] if bat.present)

    def _take_party(self) -> list[Bat]:
        party, self._party = self._party, []
        return [bat for bat in party if bat.present]

    def _show_in(self, box: Site) -> float:
        """Each of the party circles for a while, and then passes the entrance."""
        delay = self._entry_delay()
        for follower in self._take_party():
            arrival = partial(follower._follow_in, self, box, self._scheduler.now + delay)
            follower.start(Trip(follower._entry_delay(), arrival, follower._stop_following))
        return delay

    def _follow_in(self, leader: Bat, box: Site, leader_entry: float) -> Trip | None:
        if not box.present:
            return None
        self.learn(box, "led", leader)
        leading = Leading(leader.id, self.id, leader_entry, self._scheduler.now, box.id)
        self.model.records.leadings.append(leading)
        return self._visit(box)

    def _stop_following(self) -> None:
        self.leader = None
        self.forage()

    def _swarm(self, roost: Site) -> Trip | None:
        if roost.is_box and not self.knows(roost):
            self.learn(roost, "swarming")
        return self._pass(roost, 1 + (self.model.settings.swarm_passes - 1) * self.activity)

    def _go_in(self, roost: Site) -> None:
        self.behaviour, self._last_entered = _ROOSTING, roost
        self.model.count_home(self)

    def _visit(self, box: Site) -> Trip | None:
        return self._pass(box, self.model.settings.visit_passes)

    def _entry_delay(self) -> float:
        return self.random.expovariate(1) * self.model.settings.entry_delay * MINUTE

    def _pass(self, site: Site, mean_passes: float) -> Trip | None:
        """Pass the entrance once, and then a geometric number of times more."""
        random = self.model.random
        self.model.records.add_pass(self, site, self._scheduler.now)
        if random.random() * mean_passes < 1:
            return None
        gap = _SHORTEST_GAP + random.expovariate(1 / (_MEAN_GAP - _SHORTEST_GAP))
        return Trip(gap, partial(self._pass, site, mean_passes))

    def _pick(self, boxes: list[Site]) -> Site:
        return self.random.choices(boxes, [box.quality for box in boxes])[0]
