"""One list, in order of time, of all that the filter must stop for."""

import numpy as np

from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.layout import (
    ANIMALS,
    CUT,
    EVENT,
    SWITCH,
    Paths,
    Study,
)


@leaf
def put(events: np.ndarray, index: int, time: float, slot: int, kind: int) -> None:
    """Write an event that has no place."""
    event = events[index]
    event.time, event.place, event.slot, event.kind = time, 0j, slot, kind


@kernel
def list_events(study: Study, paths: Paths, cuts: np.ndarray) -> np.ndarray:
    """Merge fixes, the animals' switches and cuts. At a tie the order is cuts, fixes, switches.

    Args:
        study: The data, on the herd's clock.
        paths: The switches.
        cuts: Increasing times of fixes, at which each slot in use gets a CUT.
    """
    animals, fixes = len(paths.first) - 1, study.fixes
    # Switches are dealt into buckets of equal time, which leaves little for an insertion sort.
    count = paths.offsets[animals]
    per_hour = count / (study.end[animals] - study.start[animals])
    heads = np.zeros(count + 2, np.int64)
    for time in paths.times[:count]:
        heads[int((time - study.start[animals]) * per_hour) + 1] += 1
    for bucket in range(count + 1):
        heads[bucket + 1] += heads[bucket]
    switches = np.empty(count, EVENT)
    for walker in range(animals):
        for time in paths.times[paths.offsets[walker] : paths.offsets[walker + 1]]:
            bucket = int((time - study.start[animals]) * per_hour)
            put(switches, heads[bucket], time, ANIMALS + walker, SWITCH)
            heads[bucket] += 1
    for index in range(1, count):
        time, slot = switches[index].time, switches[index].slot
        while index and switches[index - 1].time > time:
            switches[index] = switches[index - 1]
            index -= 1
        put(switches, index, time, slot, SWITCH)

    events = np.empty(len(fixes) + count + len(cuts) * (ANIMALS + animals), EVENT)
    size = switch = cut = 0
    for index in range(len(fixes)):
        time = fixes[index].time
        while switch < count and switches[switch].time < time:
            events[size] = switches[switch]
            size, switch = size + 1, switch + 1
        if cut < len(cuts) and cuts[cut] == time:
            cut += 1
            for slot in range(ANIMALS + animals):
                animal = slot - ANIMALS
                if animal < 0 or study.start[animal] < time <= study.end[animal]:
                    put(events, size, time, slot, CUT)
                    size += 1
        events[size] = fixes[index]
        size += 1
    return events[:size]
