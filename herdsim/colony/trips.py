"""A trip: what a bat does after a switch, as steps with waits between them."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Self

Step = float | Callable[[], "Step"] | Iterator[float] | None


class Trip(Iterator[float]):
    """Yields each wait in hours, as a generator would. Unlike a generator, it can be copied.

    Args:
        *steps: Each is a wait, a further trip, or a function that is called when its turn comes.
            That may return another step, or None.
    """

    def __init__(self, *steps: Step) -> None:
        self._steps = deque(steps)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> float:
        steps = self._steps
        while steps:
            step = steps.popleft()
            while callable(step):
                step = step()
            if type(step) is Trip:
                steps.extendleft(reversed(step._steps))
            elif isinstance(step, float | int):
                return step
            elif step is not None and (wait := next(step, None)) is not None:
                steps.appendleft(step)
                return wait
        raise StopIteration
