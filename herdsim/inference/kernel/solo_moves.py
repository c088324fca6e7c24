"""Update each animal's path alone, given the leader's: the cost does not grow with the herd.

Given the trailing point's path G, animals are independent, and between two fixes an animal's
position obeys F' = keep * F + shift + noise. So a scalar filter from the left and a scalar message
from the right give the exact likelihood of a window. G is known at the events (the knots); at any
other time it is drawn from the bridge between its neighbours when first needed, and remembered.
"""

import math

import numpy as np

from herdsim.dynamics.transitions import leader_transition, offset_transition
from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.forgotten import memory
from herdsim.inference.kernel.layout import (
    ALPHA,
    ANIMALS,
    BETA,
    ERROR,
    FIX,
    FOLLOWING,
    HOME_X,
    HOME_Y,
    RHO,
    SIGMA,
    SIGMA_BM,
    Paths,
    Study,
)
from herdsim.inference.kernel.proposals import ROOM, Window, propose_within
from herdsim.inference.kernel.rates import Rates
from herdsim.inference.kernel.smoother import leader_noise

# One of an animal's fixes, with what it and all later fixes say of the animal's true position.
STOP = np.dtype([("knot", "i8"), ("place", "c16"), ("mean", "c16"), ("var", "f8")], align=True)
Work = tuple[np.ndarray, np.ndarray, np.ndarray]  # A window's knots, and a trial's times and knots
_FOCUS = 0.7  # The share of tries that go to the end of a step, if the rest is forgotten
_LONGEST = 30  # Fix intervals in a window


@leaf
def _knot_at(
    rng: np.random.Generator, theta: np.ndarray, knots: np.ndarray, low: int, high: int, time: float
) -> int:
    """The knot at a time between two events, drawn now if it is new.

    The last record is no knot: its `next` is the first free one.
    """
    while high - low > 1:
        middle = (low + high) >> 1
        if knots[middle].time <= time:
            low = middle
        else:
            high = middle
    while knots[knots[low].next].time <= time:
        low = knots[low].next
    left, right = knots[low], knots[knots[low].next]
    if time == left.time:
        return low

    alpha, beta, rho2 = theta[ALPHA], theta[BETA], theta[RHO] ** 2
    keep_l, pull, keep_g, ll, lg, gg = leader_transition(alpha, beta, time - left.time)
    leader, trail = keep_l * left.leader, pull * left.leader + keep_g * left.trail
    keep_l, pull, keep_g, end_ll, end_lg, end_gg = leader_transition(alpha, beta, right.time - time)
    # Condition on the right knot's L, and then on what its G adds to that.
    l_l, g_l, l_g, g_g = keep_l * ll, keep_l * lg, pull * ll + keep_g * lg, pull * lg + keep_g * gg
    end_ll, end_lg = end_ll + keep_l * l_l, end_lg + keep_l * l_g
    end_gg += pull * l_g + keep_g * g_g
    slope = end_lg / end_ll
    miss_l = right.leader - keep_l * leader
    miss_g = right.trail - pull * leader - keep_g * trail - slope * miss_l
    l_g, g_g = l_g - slope * l_l, g_g - slope * g_l
    by_l, by_g = 1 / end_ll, 1 / (end_gg - slope * end_lg)
    noise_l, noise_g = leader_noise(
        rng,
        rho2 * (ll - l_l * l_l * by_l - l_g * l_g * by_g),
        rho2 * (lg - l_l * g_l * by_l - l_g * g_g * by_g),
        rho2 * (gg - g_l * g_l * by_l - g_g * g_g * by_g),
    )
    index = knots[-1].next
    knots[-1].next += 1
    knot = knots[index]
    knot.time, knot.next = time, left.next
    knot.leader = leader + l_l * by_l * miss_l + l_g * by_g * miss_g + noise_l
    knot.trail = trail + g_l * by_l * miss_l + g_g * by_g * miss_g + noise_g
    left.next = index
    return index


@inline
def _step(
    theta: np.ndarray, knots: np.ndarray, left: int, end: int, state: int, marks: np.ndarray
) -> tuple[float, complex, float]:
    """(keep, shift, variance) from the fix at one knot to that at another, switching at `marks`."""
    keep, shift, var = 1.0, 0j, 0.0
    for index in range(len(marks) + 1):
        right = marks[index] if index < len(marks) else end
        span = knots[right].time - knots[left].time
        if state == FOLLOWING:
            kept, added = offset_transition(theta[ALPHA], span)
            keep, var = keep * kept, kept * kept * var + theta[SIGMA] ** 2 * added
            shift = kept * (shift - knots[left].trail) + knots[right].trail
        else:
            var += theta[SIGMA_BM] ** 2 * span
        left, state = right, 1 - state
    return keep, shift, var


@inline
def _filter(
    theta: np.ndarray,
    error2: float,
    knots: np.ndarray,
    stops: np.ndarray,
    mean: complex,
    var: float,
    state: int,
    times: np.ndarray,
    marks: np.ndarray,
) -> tuple[float, complex, float]:
    """The log likelihood of a window up to a constant, and the prediction for its last fix."""
    total, product, low = 0.0, 1.0, 0
    for index in range(1, len(stops)):
        stop, high = stops[index], low
        while high < len(times) and times[high] < knots[stop.knot].time:
            high += 1
        keep, shift, added = _step(
            theta, knots, stops[index - 1].knot, stop.knot, (state + low) & 1, marks[low:high]
        )
        mean, var, low = keep * mean + shift, keep * keep * var + added, high
        last = index == len(stops) - 1
        miss = (stop.mean if last else stop.place) - mean
        precision = 1 / (var + (stop.var if last else error2))
        total -= 0.5 * (miss.real**2 + miss.imag**2) * precision
        product *= precision
        if not last:
            mean, var = mean + var * precision * miss, var * precision * error2
    return total + math.log(product), mean, var


@leaf
def _look_ahead(
    theta: np.ndarray,
    error2: float,
    knots: np.ndarray,
    stops: np.ndarray,
    first: int,
    marks: np.ndarray,
) -> None:
    """Give each stop the message from its own and all later fixes."""
    stops[-1].mean, stops[-1].var = stops[-1].place, error2
    high = len(marks)
    for index in range(len(stops) - 2, 0, -1):
        stop, later, low = stops[index], stops[index + 1], high
        while low and marks[low - 1] > stop.knot:
            low -= 1
        state = (first + low) & 1
        keep, shift, var = _step(theta, knots, stop.knot, later.knot, state, marks[low:high])
        weight, high = keep / (var + later.var), low
        stop.var = error2 / (1 + error2 * keep * weight)
        stop.mean = stop.place + stop.var * weight * (later.mean - keep * stop.place - shift)


@inline
def _focus(
    rng: np.random.Generator, window: Window, knots: np.ndarray, stops: np.ndarray, reach: float
) -> Window:
    """Mostly the part of a window from about `reach` before one of its fixes, which that shows."""
    if rng.random() > _FOCUS:
        return window
    time, stop = window.start + (window.end - window.start) * rng.random(), 1
    while stop + 1 < len(stops) and knots[stops[stop].knot].time < time:
        stop += 1
    time, reach = knots[stops[stop].knot].time, reach * (0.3 + rng.random())
    start, end = max(time - reach, window.start), min(time + 0.3 * reach, window.end)
    opens, closes = (
        window.open_start and start == window.start,
        window.open_end and end == window.end,
    )
    return Window(window.walker, start, end, opens, closes, min(reach, window.interval))


@leaf
def _update_animal(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    rates: Rates,
    knots: np.ndarray,
    stops: np.ndarray,
    animal: int,
    first: int,
    old: np.ndarray,
    new: np.ndarray,
    work: Work,
    tries: int,
) -> tuple[int, int]:
    """Update the switches at the knots `old`, and write their times to `new`.

    Returns:
        The animal's first state and the number of its switches.
    """
    error2 = study.floor**2 + theta[ERROR] ** 2
    _look_ahead(theta, error2, knots, stops, first, old)
    marks, trial, trial_marks = work
    mean, var, state = stops[0].place, error2, first
    begin = read = written = 0
    reach = 2 * memory(theta, study)
    while begin < len(stops) - 1:
        steps = min(1 + int(rng.random() * 2.6 + 0.7), len(stops) - 1 - begin)
        end, due = begin + steps, knots[stops[begin].knot].time + 0.5 * steps * study.interval
        while end < min(len(stops) - 1, begin + _LONGEST) and knots[stops[end].knot].time < due:
            end += 1  # Few switches fall in a rest, so a window must reach across it.
        part, times, count = stops[begin : end + 1], new[written:], 0
        low, high = part[0].knot, part[-1].knot
        last = end == len(stops) - 1
        window = Window(animal, knots[low].time, knots[high].time, begin == 0, last, study.interval)
        while read < len(old) and old[read] < high:
            times[count], marks[count] = knots[old[read]].time, old[read]
            count, read = count + 1, read + 1
        now = _filter(theta, error2, knots, part, mean, var, state, times[:count], marks)
        length = window.end - window.start
        for _ in range(tries * steps):
            if knots[-1].next + ROOM >= len(knots):
                break
            own = _focus(rng, window, knots, part, reach) if reach < 0.5 * length else window
            new_state, new_count, ratio = propose_within(
                rng, rates, own, state, times[:count], trial
            )
            if new_count < 0:
                continue
            for index in range(new_count):  # A proposal leaves the first and last switches alone.
                same = index if index < count and times[index] == trial[index] else -1
                same = index + count - new_count if same < 0 else same
                if same >= 0 and times[same] == trial[index]:
                    trial_marks[index] = marks[same]
                else:
                    trial_marks[index] = _knot_at(rng, theta, knots, low, high, trial[index])
            then = _filter(
                theta, error2, knots, part, mean, var, new_state, trial[:new_count], trial_marks
            )
            if ratio + then[0] - now[0] > -rng.standard_exponential():
                now, state, count = then, new_state, new_count
                for index in range(count):
                    times[index], marks[index] = trial[index], trial_marks[index]
        if begin == 0:
            first = state
        weight = now[2] / (now[2] + error2)
        mean, var = now[1] + weight * (part[-1].place - now[1]), weight * error2
        begin, written, state = end, written + count, (state + count) & 1
    return first, written


@leaf
def spare_knots(study: Study, tries: int) -> int:
    """Room for new knots. A try adds under 3 on average, so this is never used up in practice."""
    return 8 * tries * len(study.fixes) + 20 * ROOM


@kernel
def update_animals(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    rates: Rates,
    paths: Paths,
    events: np.ndarray,
    knots: np.ndarray,
    tries: int,
) -> Paths:
    """Make `tries` proposals for each interval between an animal's fixes."""
    animals = len(paths.first) - 1
    knots[-1].next = len(events)
    of_fix, count = np.empty(len(study.fixes), np.int64), 0
    of_switch, heads = np.empty(len(paths.times), np.int64), paths.offsets.copy()
    for index in range(len(events)):
        if events[index].kind <= FIX:
            of_fix[count], count = index, count + 1
        else:
            of_switch[heads[events[index].slot - ANIMALS]] = index
            heads[events[index].slot - ANIMALS] += 1
    stops = np.empty(len(study.by_animal), STOP)
    for index, fix in enumerate(study.by_animal):
        stops[index].knot = of_fix[fix]
        stops[index].place = study.fixes[fix].place - complex(theta[HOME_X], theta[HOME_Y])
    first, offsets = paths.first.copy(), np.zeros(animals + 2, np.int64)
    times = np.empty(len(knots))
    work = np.empty(len(knots), np.int64), np.empty(len(knots)), np.empty(len(knots), np.int64)
    for walker in range(animals):
        old = of_switch[paths.offsets[walker] : paths.offsets[walker + 1]]
        new = times[offsets[walker] :]
        own = stops[study.offsets[walker] : study.offsets[walker + 1]]
        first[walker], count = _update_animal(
            rng, theta, study, rates, knots, own, walker, first[walker], old, new, work, tries
        )
        offsets[walker + 1] = offsets[walker] + count
    times = np.concatenate((times[: offsets[-2]], paths.times[paths.offsets[-2] :]))
    offsets[-1] = len(times)
    return Paths(first, offsets, times)
