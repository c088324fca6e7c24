"""Everything in a fit that goes by the clock: progress, checkpoints and the time limit."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from herdsim.inference.chain import advance
from herdsim.inference.checkpoint import Checkpoints, Saved
from herdsim.inference.problem import Problem
from herdsim.inference.run import go_on, start_run

# Seconds between looks at the clock. Workers wait for each other then, so long runs look seldom.
_PAUSE, _LONG_PAUSE, _SHARE = 0.5, 3.0, 0.01
_SAVE = 5  # Seconds between checkpoints


class Progress(NamedTuple):
    """How a fit is getting on.

    Attributes:
        stage: What it is doing, in a few words.
        done: A guess at the share of that which is done.
        seconds_left: A guess at the time to convergence, once there is one.
        message: A line for the user, given once.
    """

    stage: str
    done: float = 0.0
    seconds_left: float | None = None
    message: str | None = None


class OutOfTimeError(Exception):
    """Ends work that cannot be saved part-way."""


class Driver:
    """Advances runs a moment at a time, for up to so many seconds in all."""

    def __init__(
        self,
        saved: Saved,
        store: Checkpoints | None,
        pool: Executor,
        tell: Callable[[Progress], None],
        seconds: float,
    ) -> None:
        self.saved, self.pool, self.tell = saved, pool, tell
        self._store, self._deadline = store, time.monotonic() + seconds
        self._count, self._paces = 1, [math.inf]
        self.save()

    @property
    def late(self) -> bool:
        """Whether time has run out."""
        return time.monotonic() > self._deadline

    def pause(self) -> None:
        """Raise `OutOfTimeError` if time has run out. Any thread may call this."""
        if self.late:
            raise OutOfTimeError

    def stop(self) -> None:
        """Let time run out now, so that the workers give up."""
        self._deadline = -math.inf

    def compile(self, problem: Problem) -> None:
        """Get the kernels ready, off the clock."""
        before = time.monotonic()
        advance(problem, start_run(problem, 0).chains[0], np.empty(0), np.empty(0, bool))
        self._deadline += time.monotonic() - before

    def step(self, problem: Problem, number: int, stage: str | None = None) -> None:
        """Advance one of the saved runs up to its next check, or until time runs out."""
        while True:
            before, done = time.monotonic(), self.saved.runs[number].done
            run = go_on(problem, self.saved.runs[number], self._count, self.pool)
            self.saved.runs[number], now = run, time.monotonic()
            self._paces = [*self._paces[-8:], max(now - before, 1e-6) / (run.done - done)]
            pace = min(self._paces[-2:])
            pause = np.clip(_SHARE * pace * run.done, _PAUSE, _LONG_PAUSE)
            self._count = min(4 * self._count, math.ceil(pause / pace))
            total = max(run.needed, run.check)
            left = float(np.median(self._paces)) * (total - run.done) if run.needed else None
            doing = "sampling" if run.needed else "warming up"
            self.tell(Progress(stage or doing, run.done / total, None if stage else left))
            if now - self._saved_at > _SAVE:
                self.save()
            if run.done == run.check or self.late:
                return

    def save(self) -> None:
        """Write a checkpoint, if there is a place for it."""
        if self._store:
            self._store.save(self.saved)
        self._saved_at = time.monotonic()


def announce_compiling(tell: Callable[[Progress], None]) -> AbstractContextManager[Any]:
    """Within this context, say so if numba starts to compile."""
    messages = ["Compiling the sampler. This takes about a minute, the first time only."]

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            if messages:
                tell(Progress("compiling", message=messages.pop()))

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Listener())
