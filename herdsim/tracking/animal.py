"""An agent that is a state, an exact motion for each state, and rates of switching between them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import nan
from typing import Any, ClassVar, NamedTuple

import mesa

from herdsim.dynamics.clock import MovementClock
from herdsim.dynamics.motions import Motion
from herdsim.errors import InputError, where
from herdsim.scheduler import Behaviour

_STILL = Motion()
_NO_STATE = ""


class Switch(NamedTuple):
    """A change of state that happens at a rate.

    Attributes:
        source: The state that it leaves.
        target: The state that it enters.
        rate: Per hour: a number, or a function of the time, which may look at anything.
        bound: For a function, a number that it never exceeds.
    """

    source: str
    target: str
    rate: float | Callable[[float], float]
    bound: float | None = None


class Animal(mesa.Agent):
    """An animal in the plane. Positions are complex numbers, x + iy.

    A subclass gives `motion` and `switches`. The animal moves only when it is looked at, by one
    exact draw over the time since the last look.

    Args:
        model: Its `TrackedSimulation`.
        name: Its id in the tables.

    Attributes:
        name: Its id.
        state: What it is doing. Change it with `become`.
        present: False before it enters and after it is removed.
        truth_cells: Its cells in `truth`, from the state on.
        in_group: A class sets this to False for an outsider, such as a predator. That has no
            collar and no part in the group's measures or rest, and is still in the truth.
    """

    model: Any
    in_group: ClassVar[bool] = True

    def __init__(self, model: Any, name: str) -> None:
        super().__init__(model)
        self.name = str(name)
        self.state = _NO_STATE
        self.present = False
        self._scheduler = model.scheduler
        self.truth_cells: tuple[Any, ...] = ()
        self._blanks = (None,) * (len(model.tables["truth"].columns) - 4)  # After the state
        self._clock = model.movement_clock if self.in_group else MovementClock()
        self._noise = model.noise
        self._hours_in = model.hours_in if self.in_group else defaultdict(float)
        self._switch_cells = model.recorder.cells["switches"]
        self._motion = _STILL
        self._position = complex(nan, nan)
        self._moved_at = 0.0  # On the movement clock
        self._in_state_since = 0.0
        self._behaviours: Sequence[Behaviour] = ()
        if self.in_group:
            model.collars.add_member(self)
        else:
            model.collars.add_reference(self, collared=False)

    def motion(self, state: str) -> Motion:
        """How it moves in a state. It is asked on entering the state, and when a key changes."""
        raise InputError(f"{where(type(self))} has no motion for the state {state!r}.")

    def switches(self) -> Sequence[Switch]:
        """Its changes of state. It is asked on entering the run, and when a key changes."""
        return ()

    def describe_truth(self) -> tuple[Any, ...]:
        """Its `truth_cells`, on entering a state. Override it to fill more columns of `truth`."""
        return self.state, *self._blanks

    @property
    def position(self) -> complex:
        """Where it is now. Setting it makes the animal jump."""
        clock = self._clock
        if clock.time != self._scheduler.now:
            clock.catch_up(self._scheduler.now)
        span = clock.reading - self._moved_at
        if span > 0.0:
            self._moved_at = clock.reading
            self._position = self._motion.advance(self._position, span, self._noise)
        return self._position

    @position.setter
    def position(self, position: complex) -> None:
        self._clock.catch_up(self._scheduler.now)
        self._moved_at = self._clock.reading
        self._position = self._motion.start(complex(position))

    @property
    def x(self) -> float:
        """The first coordinate of its position."""
        return self.position.real

    @property
    def y(self) -> float:
        """The second coordinate of its position."""
        return self.position.imag

    def enter(self, position: complex, state: str) -> None:
        """Join the run, here and now."""
        self.present = True
        self._motion = _STILL
        self.position = position
        self.state = _NO_STATE
        self.become(state)
        if len(self.truth_cells) != 1 + len(self._blanks):
            raise InputError(
                f"{where(type(self).describe_truth)} must fill truth from its state on."
            )
        self._set_switches()

    def become(self, state: str) -> None:
        """Enter a state without moving."""
        if state == self.state or not self.present:
            return
        position = self.position
        now = self._clock.time
        if self.state:
            self._end_spell(position, now - self._in_state_since)
        self.state = state
        self._in_state_since = now
        motion = self.motion(state)
        if motion is None:
            raise InputError(f"{where(type(self).motion)} gave no Motion for the state {state!r}.")
        self._take_up(motion, position)
        self._switch_cells += (self.name, now, state)

    def resume(self, position: complex) -> None:
        """Go on from a position under the model's new settings. The model calls this."""
        self._take_up(self.motion(self.state), position)
        self._set_switches()

    def remove(self) -> None:
        """Leave the run for good: no more switches, fixes or truth."""
        if self.present:
            self._position = self.position
            self._hours_in[self.state] += self.hours_in_state
        self.present = False
        self._motion = _STILL
        super().remove()

    @property
    def hours_in_state(self) -> float:
        """How long it has been in its present state."""
        return self._scheduler.now - self._in_state_since

    def _take_up(self, motion: Motion, position: complex) -> None:
        """Move in this way from where it has just been seen."""
        self._motion = motion
        self._position = motion.start(position)
        self.truth_cells = self.describe_truth()

    def _switch_to(self, state: str) -> None:
        self.become(state)

    def _end_spell(self, position: complex, hours: float) -> None:
        self._hours_in[self.state] += hours

    def _set_switches(self) -> None:
        for behaviour in self._behaviours:
            self._scheduler.remove(behaviour)
        switches = self.switches()
        self._behaviours = [_Switching(self, each).start() for each in switches] if switches else ()


class _Switching:
    """One animal's `Switch`, as the scheduler needs it. It slows with the movement clock."""

    def __init__(self, animal: Animal, switch: Switch) -> None:
        self._animal = animal
        self._switch = switch

    def start(self) -> Behaviour:
        animal, (source, target, rate, bound) = self._animal, self._switch
        if not callable(rate):
            bound = rate
        if bound is None or not bound >= 0:
            raise InputError(
                f"In {where(type(animal).switches)}, the switch from {source} to {target} needs "
                "a rate of 0 or more, or a function with a bound that it never exceeds."
            )
        animal.model.states |= dict.fromkeys([source, target])
        return animal.model.scheduler.add(self._rate, self._happen, bound, owner=animal)

    def _rate(self, time: float) -> float:
        animal, rate = self._animal, self._switch.rate
        if animal.state != self._switch.source:
            return 0.0
        return animal._clock.pace * (rate(time) if callable(rate) else rate)

    def _happen(self, time: float) -> None:
        self._animal._switch_to(self._switch.target)
