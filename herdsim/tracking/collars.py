"""Collars: when fixes are taken, which are missed, and their error."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from herdsim.core.draws import chances, planar_noise
from herdsim.errors import InputError
from herdsim.scheduler import Action
from herdsim.tracking.spread import Spread

if TYPE_CHECKING:
    from herdsim.tracking.simulation import TrackedSimulation

_TIME_DECIMALS = 12  # So that the third round of 0.1 h falls at 0.3.


class Collars:
    """Takes the fixes, and records the truth to compare them with.

    A round starts every `fix_interval`. It records every animal's true position, collared or not.
    Each collar takes its fix then, or after its own delay, and the truth is recorded at that time
    too.

    Attributes:
        spread: The members' spread at the rounds after time 0.
        waiting: The animals that will enter at their first fix, and where.
        references: The agents that are no members, such as leaders and predators.
        listeners: Each is called with the time of every round, once that is recorded.
    """

    def __init__(self, model: "TrackedSimulation") -> None:
        self._model = model
        self._scheduler = model.scheduler
        timing_rng, error_rng = model.rngs["collars"].spawn(2)
        self._chance = chances(timing_rng)
        self._noise = planar_noise(error_rng)
        self._truth = model.recorder.cells["truth"]
        self._width = len(model.tables["truth"].columns)
        self._last_time = 1 - self._width  # Where the time of the latest row is among the cells
        self._tracks = model.recorder.cells["tracks"]
        self._own_times = model.settings.timetables
        self._animals: list[Any] = []
        self._on_schedule: list[bool] = []
        self._phases: list[float] = []
        self._attempts: list[Action] = []
        self._has_fixes: dict[str, bool] = {}
        self.references: list[Any] = []
        self._members = 0
        self._round_number = 0
        self._first_round = 0.0
        self._next_round = 0.0
        self._interval = model.settings.fix_interval
        self.spread = Spread(self._truth, self._width)
        self.listeners: list[Callable[[float], object]] = []
        self.waiting: dict[Any, complex] = {}
        self.retune()

    def add_reference(self, agent: Any, collared: bool) -> None:
        """Take in an agent that is no member, and whose truth is recorded beside every fix."""
        self._add(agent, collared, len(self.references))
        self.references.append(agent)

    def add_member(self, animal: Any) -> None:
        """Take in an animal. The first `collared` of them wear collars."""
        collared = self._model.settings.collared
        self._members += 1
        self._add(animal, collared is None or self._members <= collared, len(self._animals))

    def watches(self, animal: Any) -> bool:
        """Whether an animal has a collar."""
        return self._has_fixes[animal.name]

    def rows_an_hour(self) -> float:
        """About how many true positions are recorded in an hour."""
        settings = self._model.settings
        on_schedule = len(self._animals) / settings.fix_interval
        listed = sum(map(len, self._own_times.values())) / settings.duration
        at_a_fix = 1 + max(len(self.references), 1)
        return on_schedule * (1 if settings.in_step else 1 + at_a_fix) + at_a_fix * listed

    def start(self) -> None:
        """Book the first round."""
        self._book(0)

    def retune(self) -> None:
        """Take up the model's settings. A new interval counts from now, or from a round now due."""
        settings = self._model.settings
        self._end = settings.duration
        self._in_step = settings.in_step
        self._jitter = settings.fix_jitter
        self._cycle = 0.0 if settings.synchronised else settings.fix_interval
        self._miss_chance = settings.miss_chance
        self._error = settings.location_error
        if settings.fix_interval != self._interval:
            now = self._scheduler.now
            self._interval = settings.fix_interval
            self._first_round = now if self._next_round == now else now + self._interval
            self._book(0)

    def _add(self, animal: Any, collared: bool, place: int) -> None:
        if animal.name in self._has_fixes:
            raise InputError(f"Two animals have the id {animal.name!r}.")
        times = self._own_times.get(animal.name)
        self._animals.insert(place, animal)
        self._on_schedule.insert(place, collared and times is None)
        self._phases.insert(place, self._chance())
        del self._attempts[place:]
        self._has_fixes[animal.name] = collared if times is None else bool(times)
        for time in times or ():
            self._scheduler.at(time, partial(self._attempt_fix, animal))

    def _book(self, number: int) -> None:
        time = self._first_round + number * self._interval
        if time % 1:
            time = max(round(time, _TIME_DECIMALS), self._scheduler.now)
        self._round_number = number
        self._next_round = time
        self._scheduler.at(time, self._round)

    def _round(self, time: float) -> None:
        if time != self._next_round:  # It was booked under another interval.
            return
        self._book(self._round_number + 1)
        # An interval such as 1/3 h may put the round that belongs at the end a hair before it.
        if time and time > self._end - 1e-6 * self._interval:
            return
        truth = self._truth
        if truth and truth[self._last_time] == time:
            self._model.recorder.may_repeat.add("truth")
        first_member = len(truth)
        for reference in self.references:
            first_member += self._width * reference.present
        complete = not self.waiting
        if self._in_step:
            self._fix_together(time)
        else:
            self._fix_after_delays(time)
        if time and complete:
            self.spread.rounds += (first_member, len(truth))
        for listener in self.listeners:
            listener(time)

    def _fix_together(self, time: float) -> None:
        truth, tracks, error = self._truth, self._tracks, self._error
        fixing = self._on_schedule
        if self._miss_chance:
            fixing = [self._chance() >= self._miss_chance and collared for collared in fixing]
        for animal, fixed in zip(self._animals, fixing):  # noqa: B905
            if animal.present:
                name, position = animal.name, animal.position
                truth += (name, time, position)
                truth += animal.truth_cells
                if fixed:
                    tracks += (name, time, position + self._noise() * error if error else position)
            elif fixed:
                self._attempt_fix(animal, time, certain=True)

    def _fix_after_delays(self, time: float) -> None:
        truth, chance, book = self._truth, self._chance, self._scheduler.at
        jitter, cycle, end = self._jitter, self._cycle, self._end
        for animal in self._animals[len(self._attempts) :]:
            self._attempts.append(partial(self._attempt_fix, animal))
        collars = zip(self._animals, self._on_schedule, self._phases, self._attempts)  # noqa: B905
        for animal, fixed, phase, attempt in collars:
            due = time + (jitter * chance() + cycle * phase)
            if animal.present:
                truth += (animal.name, time, animal.position)
                truth += animal.truth_cells
            if fixed and due < end:
                book(due, attempt)

    def _attempt_fix(self, animal: Any, time: float, certain: bool = False) -> None:
        if not (certain or self._chance() >= self._miss_chance):
            return
        if animal.present:
            fix = position = animal.position
            if self._error:
                fix += self._noise() * self._error
        elif animal in self.waiting:
            # As a fit assumes: the first fix is given, and the animal is within error of it.
            fix = self.waiting.pop(animal)
            animal.enter(fix - self._noise() * self._error if self._error else fix)
            position = animal.position
        else:
            return
        name, truth = animal.name, self._truth
        self._tracks += (name, time, fix)
        if truth and truth[self._last_time] == time:
            self._model.recorder.may_repeat.add("truth")
        for reference in self.references:
            if reference.present and reference is not animal:
                truth += (reference.name, time, reference.position)
                truth += reference.truth_cells
        truth += (name, time, position)
        truth += animal.truth_cells
