"""The movement clock, from which all motion and switching read elapsed time."""

from collections.abc import Callable


class MovementClock:
    """Runs at a pace of 1 while the group travels, and more slowly while it rests.

    Attributes:
        time: The real time at which it was last read.
        reading: What it showed then.
        carry: If set, is given each span by which the reading goes on. It moves what must move
            before any animal does, such as the leader that they follow.
    """

    def __init__(self) -> None:
        self.pace = 1.0
        self.time = 0.0
        self.reading = 0.0
        self.carry: Callable[[float], object] | None = None
        self._since = 0.0
        self._reading_then = 0.0

    def catch_up(self, time: float) -> None:
        """Read it at a real time that is not before the last change of pace."""
        reading = self._reading_then + self.pace * (time - self._since)
        span = reading - self.reading
        self.time = time
        if span > 0.0:
            self.reading = reading
            if self.carry:
                self.carry(span)

    def set_pace(self, time: float, pace: float) -> None:
        """Run at a new pace from this real time on."""
        self._reading_then += self.pace * (time - self._since)
        self._since = time
        self.pace = pace
