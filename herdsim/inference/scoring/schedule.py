"""The order in which the particle filter draws stretches of the paths.

An animal's path since its last fix is drawn only at its next one, which can judge it at once. Were
all paths drawn ahead, the chance that one particle had them all right would fall exponentially with
the size of the herd. The price is that a switch lands in the past, so each particle keeps an older
belief from which it can filter again.
"""

import numpy as np

from herdsim.inference.kernel.layout import ANIMALS, FIX, Study

NOBODY = -1
STEP = np.dtype(
    [
        ("walker", "i8"),  # Whose path is drawn, or NOBODY's,
        ("start", "f8"),  # from this time
        ("end", "f8"),  # to this one.
        ("before", "i8"),  # How many fixes have been taken in before the step,
        ("after", "i8"),  # and after it: the same number, or one more.
        ("settled", "i8"),  # After the step, no switch can still land before this many fixes.
        ("guided", "i8"),  # Whether it runs from one of an animal's fixes to its next
    ]
)


def schedule(study: Study, switching: bool, rest: bool) -> np.ndarray:
    """The STEP records for a study."""
    times, slots, animals = study.fixes["time"], study.fixes["slot"], len(study.start) - 1
    passed = np.searchsorted(times, times, side="right")
    lag = 3 * (animals + 1) // 2
    drawn = np.full(animals, len(times))  # The fix up to whose time each open path is drawn
    steps = []

    def add(walker: int, start: int, end: int, before: int, after: int) -> None:
        oldest = drawn.min()
        settled = min(after, passed[oldest]) if oldest < len(times) else after
        whole = before < after and NOBODY < walker < animals and slots[start] == slots[end]
        steps.append((walker, times[start], times[end], before, after, settled, whole))

    for index, (time, _, slot, kind) in enumerate(study.fixes.tolist()):
        if rest and index and times[index - 1] < time:
            add(animals, index - 1, index, index, index)
        animal, walker, start = slot - ANIMALS, NOBODY, index
        if switching and animal >= 0:
            if kind == FIX:
                walker, start = animal, drawn[animal]
            drawn[animal] = index if time < study.end[animal] else len(times)
        add(walker, start, index, index, index + 1)
        # Across a gap in an animal's fixes its path is drawn unseen, to keep the refiltering short.
        while (start := drawn.min()) < index and passed[start] < index - 2 * lag:
            walker = int(drawn.argmin())
            drawn[walker] = index - lag
            add(walker, start, index - lag, index + 1, index + 1)
    return np.array(steps, STEP)
