"""Collars: when fixes are taken, which are missed, and their error."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from herdsim.dynamics.noise import planar_noise
from herdsim.herd.follower import Follower
from herdsim.herd.leader import Leader

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel

_TIME_DECIMALS = 12  # So that the third round of 0.1 h falls at 0.3.


class Collars:
    """Takes the fixes, and records the truth to compare them with.

    A round starts every `fix_interval`. It records every animal's true position, collared or not.
    Each collar takes its fix then, or after its own delay, and the truth is recorded at that time
    too.

    Args:
        model: The herd.
        followers: In the order of their ids.
        rng: The collars' own random stream.
    """

    def __init__(
        self, model: "HerdModel", followers: list[Follower], rng: np.random.Generator
    ) -> None:
        settings = model.settings
        self._model = model
        self._rng, error_rng = rng.spawn(2)
        self._noise = planar_noise(error_rng)
        self._animals: list[Leader | Follower] = [model.leader, *followers]
        self._timetable = 0

        own_times = settings.timetables
        scheduled = set(settings.follower_ids[: settings.collared]) - set(own_times)
        if settings.leader_collared and model.leader.name not in own_times:
            scheduled.add(model.leader.name)
        self._on_schedule = [animal.name in scheduled for animal in self._animals]
        self._phases = self._rng.random(len(self._animals))
        self._with_fixes = scheduled | {name for name, times in own_times.items() if times}
        for animal in self._animals:
            for time in own_times.get(animal.name, ()):
                model.scheduler.at(time, partial(self._attempt_fix, animal))
        self.restart(0.0)

    def watches(self, follower: Follower) -> bool:
        """Whether a follower has a collar."""
        return follower.name in self._with_fixes

    def restart(self, first_round: float) -> None:
        """Drop the round that is booked, and count rounds from a new first one."""
        self._timetable += 1
        self._first_round = first_round
        self._book(0)

    def _book(self, number: int) -> None:
        scheduler = self._model.scheduler
        time = self._first_round + number * self._model.settings.fix_interval
        time = max(round(time, _TIME_DECIMALS) if time % 1 else time, scheduler.now)
        scheduler.at(time, partial(self._round, self._timetable, number))

    def _round(self, timetable: int, number: int, time: float) -> None:
        if timetable != self._timetable:
            return
        self._book(number + 1)
        settings = self._model.settings
        # An interval such as 1/3 h may put the round that belongs at the end a hair before it.
        if number and time > settings.duration - 1e-6 * settings.fix_interval:
            return
        if settings.synchronised and not settings.fix_jitter:
            self._fix_together(time)
        else:
            self._fix_after_delays(time)

    def _fix_together(self, time: float) -> None:
        settings, recorder = self._model.settings, self._model.recorder
        truth, tracks, error = recorder.truth, recorder.tracks, settings.location_error
        fixing = self._on_schedule
        if settings.miss_chance:
            succeeds = self._rng.random(len(fixing)) >= settings.miss_chance
            fixing = (succeeds & fixing).tolist()
        for animal, fixed in zip(self._animals, fixing, strict=True):
            if animal.present:
                name, position = animal.name, animal.position
                truth += (name, time, position, animal.state)
                if fixed:
                    tracks += (name, time, position + self._noise() * error if error else position)
            elif fixed:
                self._fix(animal, time)

    def _fix_after_delays(self, time: float) -> None:
        model, settings = self._model, self._model.settings
        delays = settings.fix_jitter * self._rng.random(len(self._animals))
        if not settings.synchronised:
            delays += settings.fix_interval * self._phases
        dues = (time + delays).tolist()
        for animal, fixed, due in zip(self._animals, self._on_schedule, dues, strict=True):
            if animal.present:
                model.recorder.truth += (animal.name, time, animal.position, animal.state)
            if fixed and due < settings.duration:
                model.scheduler.at(due, partial(self._attempt_fix, animal))

    def _attempt_fix(self, animal: Leader | Follower, time: float) -> None:
        if self._rng.random() >= self._model.settings.miss_chance:
            self._fix(animal, time)

    def _fix(self, animal: Leader | Follower, time: float) -> None:
        model, recorder = self._model, self._model.recorder
        error = self._noise() * model.settings.location_error
        if animal.present:
            fix = animal.position + error
        elif isinstance(animal, Follower) and animal in model.waiting:
            # As a fit assumes: the first fix is given, and the animal is within error of it.
            fix = model.waiting.pop(animal)
            animal.enter(fix - error)
        else:
            return
        recorder.tracks += (animal.name, time, fix)
        for seen in (model.leader, animal):
            recorder.truth += (seen.name, time, seen.position, seen.state)
        recorder.truth_may_repeat = True
