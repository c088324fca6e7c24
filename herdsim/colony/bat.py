"""A bat: when she switches behaviour, and what she then does.

Switches happen at rates, through the scheduler's uniformization. What follows a switch takes a
time that distance and speed decide, and is written as a trip: a generator that yields each wait in
hours. A bat on a trip does not switch, and each trip ends with her foraging or roosting.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING

import mesa

from herdsim.colony.records import Leading, Learning
from herdsim.colony.wood import Point, Site, random_point

if TYPE_CHECKING:
    from herdsim.colony.model import ColonyModel

Trip = Iterator[float]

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


class Bat(mesa.Agent):
    """One member of the colony. Her three traits have a mean of 1 across it.

    Attributes:
        id: Her tag.
        activity: Multiplies her rates of exploring and her passes while swarming.
        lead_tendency: A trait for recruitment rules to use.
        follow_tendency: Likewise.
        patch: Where she forages, alone.
        behaviour: What she is doing.
        known: The boxes that she has been to, in the order of her first visits.
        roost: Her group's day roost, as chosen at the last dawn.
        leader: The bat that she is following, if any.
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
        self.id = tag
        self.activity = activity
        self.lead_tendency = lead_tendency
        self.follow_tendency = follow_tendency
        self.patch = patch
        self.behaviour = State.ROOSTING
        self.known: list[Site] = []
        self.roost = roost
        self.leader: Bat | None = None
        self._last_entered = roost
        self._origin = self.destination = roost.position
        self._departure = self._arrival = 0.0
        self._peak_search = self._peak_revisit = self._peak_meeting = 0.0
        add = model.scheduler.add
        self._emerging = add(self.emerge_rate, self.emerge, 0, self)
        self._searching = add(self.search_rate, lambda _: self.start(self.search()), 0, self)
        self._revisiting = add(self.revisit_rate, lambda _: self.start(self.revisit()), 0, self)
        self._meeting = add(self.meeting_rate, self.meet, 0, self)
        self._returning = add(self.return_rate, lambda _: self.start(self.go_home()), 0, self)

    @property
    def position(self) -> Point:
        """Where she is now, in metres."""
        now = self.model.clock
        if now >= self._arrival:
            return self.destination
        done = (now - self._departure) / (self._arrival - self._departure)
        (x, y), (end_x, end_y) = self._origin, self.destination
        return x + done * (end_x - x), y + done * (end_y - y)

    @property
    def is_home(self) -> bool:
        """Whether she is inside her group's roost."""
        return self.behaviour is State.ROOSTING and self._last_entered is self.roost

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
        return self.model.settings.emerge_rate if self.behaviour is State.ROOSTING else 0.0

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
        free = self.behaviour in (State.FORAGING, State.ROOSTING)
        return self.model.settings.return_rate if free and not self.is_home else 0.0

    def _readiness(self, time: float) -> float:
        return self.model.darkness(time) if self.behaviour is State.FORAGING else 0.0

    def start(self, trip: Trip) -> None:
        """Set out on a trip, and go on with it after each of its waits."""

        def resume(time: float) -> None:
            wait = next(trip, None)
            if wait is not None:
                self.model.scheduler.at(time + wait, resume)

        resume(self.model.clock)

    def fly_to(self, destination: Point) -> float:
        """Turn straight towards a place, and return the hours that the flight will take."""
        origin, now = self.position, self.model.clock
        hours = math.dist(origin, destination) / self.model.settings.speed * SECOND
        self._origin, self.destination = origin, destination
        self._departure, self._arrival = now, now + hours
        return hours

    def emerge(self, time: float) -> None:
        """Leave the roost."""
        self.model.records.add_pass(self, self._last_entered, time)
        self.forage()

    def forage(self) -> None:
        """Head for her patch, free to switch again."""
        self.behaviour = State.FORAGING
        self.fly_to(self.patch)

    def search(self) -> Trip:
        """Fly somewhere at random, and visit the nearest unknown box if one is in range."""
        model = self.model
        self.behaviour = State.EXPLORING
        yield self.fly_to(random_point(model.settings.extent, self.random))
        here, reach, now = self.destination, model.settings.detection_range, model.clock
        near = [box for box in model.boxes if math.dist(here, box.position) <= reach]
        found = [box for box in near if box.hung <= now and not self.knows(box)]
        if found:
            box = min(found, key=lambda box: math.dist(here, box.position))
            yield self.fly_to(box.position)
            self.learn(box, "alone")
            yield from self._pass(box, model.settings.visit_passes)
        self.forage()

    def revisit(self) -> Trip:
        """Visit a box that she knows."""
        self.behaviour = State.EXPLORING
        box = self._pick(self.known)
        yield self.fly_to(box.position)
        yield from self._pass(box, self.model.settings.visit_passes)
        self.forage()

    def meet(self, time: float) -> None:
        """Meet a bat drawn by the rule, and lead her if she is free and has a box to learn of.

        Bats lead only to boxes that have not yet been a day roost.
        """
        model = self.model
        first = model.draw_follower(self, model.bats)
        if first is None or first.behaviour is not State.FORAGING:
            return
        news = [box for box in self.known if box.first_occupied is None and not first.knows(box)]
        if not news:
            return
        box, followers = self._pick(news), [first]
        free = [bat for bat in model.bats if bat.behaviour is State.FORAGING and not bat.knows(box)]
        while self.random.random() < model.settings.join_chance:
            free.remove(followers[-1])
            if (joiner := model.draw_follower(self, free)) is None:
                break
            followers.append(joiner)
        self.start(self.lead(followers, box))

    def lead(self, followers: list[Bat], box: Site) -> Trip:
        """Wait for the followers to come to her, then fly with them to a box."""
        self.behaviour = State.LEADING
        for follower in followers:
            follower.behaviour, follower.leader = State.FOLLOWING, self
        party, here = [self, *followers], self.position
        yield max(bat.fly_to(here) for bat in party)
        yield max(bat.fly_to(box.position) for bat in party)
        delay = self._entry_delay()
        for follower in followers:
            follower.start(follower._follow_in(self, box, self.model.clock + delay))
        yield delay
        yield from self._pass(box, self.model.settings.visit_passes)
        self.forage()

    def go_home(self) -> Trip:
        """Fly to the day roost, swarm at its entrance and go in."""
        if self.behaviour is State.ROOSTING:
            self.emerge(self.model.clock)
        self.behaviour = State.SWARMING
        roost = self.roost
        yield self.fly_to(roost.position)
        if roost.is_box and not self.knows(roost):
            self.learn(roost, "swarming")
        yield from self._pass(roost, 1 + (self.model.settings.swarm_passes - 1) * self.activity)
        self.behaviour, self._last_entered = State.ROOSTING, roost
        self.model.count_home(self)

    def learn(self, box: Site, source: str, teacher: Bat | None = None) -> None:
        """Come to know a box."""
        self.known.append(box)
        box.known_by.add(self)
        learning = Learning(self.id, box.id, self.model.clock, source, teacher and teacher.id)
        self.model.records.learnings.append(learning)

    def _follow_in(self, leader: Bat, box: Site, leader_entry: float) -> Trip:
        yield self._entry_delay()
        self.learn(box, "led", leader)
        leading = Leading(leader.id, self.id, leader_entry, self.model.clock, box.id)
        self.model.records.leadings.append(leading)
        yield from self._pass(box, self.model.settings.visit_passes)
        self.leader = None
        self.forage()

    def _entry_delay(self) -> float:
        return self.random.expovariate(1) * self.model.settings.entry_delay * MINUTE

    def _pass(self, site: Site, mean_passes: float) -> Trip:
        """Pass the entrance once, and then a geometric number of times more."""
        while True:
            self.model.records.add_pass(self, site, self.model.clock)
            if self.random.random() * mean_passes < 1:
                return
            yield _SHORTEST_GAP + self.random.expovariate(1 / (_MEAN_GAP - _SHORTEST_GAP))

    def _pick(self, boxes: list[Site]) -> Site:
        return self.random.choices(boxes, [box.quality for box in boxes])[0]
