"""The movement clock, from which all motion and switching read elapsed time."""


class MovementClock:
    """Runs at a pace of 1 while the herd travels, and more slowly while it rests."""

    def __init__(self) -> None:
        self.pace = 1.0
        self._since = 0.0
        self._reading = 0.0

    def read(self, time: float) -> float:
        """The movement time at a real time that is not before the last change of pace."""
        return self._reading + self.pace * (time - self._since)

    def set_pace(self, time: float, pace: float) -> None:
        """Run at a new pace from this real time on."""
        self._reading, self._since, self.pace = self.read(time), time, pace
