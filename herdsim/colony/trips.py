"""A trip: what a bat does after a switch, as steps with waits between them."""

from collections.abc import Callable, Iterator
from typing import Self

Step = float | Callable[[], "Step"] | Iterator[float] | None

_NUMBERS = (float, int)


class Trip:
    """Yields each wait in hours, as a generator would. Unlike a generator, it can be copied.

    Args:
        *steps: Each is a wait, a further trip, or a function that is called when its turn comes.
            That may return another step, or None.
    """

    def __init__(self, *steps: Step) -> None:
        self._steps = [*steps[::-1]]  # The next is last.

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> float:
        wait = self.next_wait()
        if wait is None:
            raise StopIteration
        return wait

    def next_wait(self) -> float | None:
        """Take steps up to the next wait, and return it. None at the end."""
        steps = self._steps
        while steps:
            step = steps.pop()
            while callable(step):
                step = step()
            if step is None:
                continue
            if isinstance(step, _NUMBERS):
                return step
            if type(step) is Trip:
                steps += step._steps
            elif (wait := next(step, None)) is not None:
                steps.append(step)
                return wait
        return None
