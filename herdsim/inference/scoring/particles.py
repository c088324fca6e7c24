"""A particle filter over the discrete paths, with all positions integrated out.

At each step of the schedule, every particle has one child whose walker does not switch, weighted by
the exact chance of that. Children that do switch are sampled, more of them where a pilot sample
shows that the fix is hard to explain. The children are then thinned without ever being duplicated,
in the manner of Fearnhead and Clifford. So rare switches are always tried, a model without switches
is filtered exactly, and the product of the predictive densities is an unbiased likelihood.

A particle is two filters, in rows 2r and 2r + 1, and the switches since the first of them. The
first has taken in the settled fixes, and the second all so far.
"""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.belief import begin, belief_shape
from herdsim.inference.kernel.clock import reading_at, set_clock, time_at
from herdsim.inference.kernel.layout import EVENT, FIX, PACE, Study
from herdsim.inference.kernel.rates import LOG_FIRST, Rates, log_stretch
from herdsim.inference.scoring.beliefs import Filters, advance, copy_filter, merge, read_clock
from herdsim.inference.scoring.branching import Stretch, draw_switches, log_prior
from herdsim.inference.scoring.compiled import entry, leaf, part
from herdsim.inference.scoring.schedule import NOBODY
from herdsim.inference.scoring.weights import (
    CHILD,
    MOST,
    chance_below,
    children_needed,
    share_out,
    thin,
)

PARTICLE = np.dtype([("row", "i8"), ("low", "i8"), ("high", "i8"), ("log_weight", "f8")])
_GOLDEN = (math.sqrt(5) - 1) / 2


class Cloud(NamedTuple):
    """The living particles."""

    particles: np.ndarray  # PARTICLE records
    switches: np.ndarray  # A particle's are switches[low:high], as events.
    settled: int


@part
def _branch(
    rng: np.random.Generator,
    filters: Filters,
    rates: Rates,
    cloud: Cloud,
    step: np.void,
    opening: bool,
    children: np.ndarray,
) -> np.ndarray:
    """Draw parents and switches for the children after the first of each parent.

    Returns:
        The switch times of all of them.
    """
    alive, room = len(cloud.particles), np.empty((2 * len(cloud.switches) + 2, 3))
    times, used, total = np.empty(4 * len(children)), 0, 0.0
    for parent in range(alive):
        chance = -math.expm1(-children[parent].exposure)
        children[parent].share = math.exp(cloud.particles[parent].log_weight) * chance
        total += children[parent].share
    spacing = total / (len(children) - alive)
    parent, ahead, uniform = 0, children[0].share - spacing * rng.random(), rng.random()
    for index in range(alive, len(children)):
        while ahead <= 0 and parent + 1 < alive:
            parent += 1
            ahead += children[parent].share
        ahead, uniform = ahead - spacing, (uniform + _GOLDEN) % 1.0
        state, exposure = children[parent].state, children[parent].exposure
        clock = room[: _wind(filters, cloud, parent, step, room)]
        own = Rates(*rates[:4], clock)
        stretch = Stretch(step["walker"], step["start"], reading_at(clock, step["end"]), opening)
        times, high, density = draw_switches(
            rng, own, stretch, state, exposure, uniform, times, used
        )
        child = children[index]
        child.parent, child.low, child.high = parent, used, high
        child.log_prior = log_prior(own, stretch, state, times[used:high])
        child.log_prior += math.log(spacing / -math.expm1(-exposure)) - density
        for switch in range(used, high):
            times[switch] = time_at(clock, times[switch])
        used = high
    return times[:used]


@leaf
def _wind(filters: Filters, cloud: Cloud, parent: int, step: np.void, room: np.ndarray) -> int:
    """Write the clock by which a particle's walker switches in a step. Returns its rows."""
    particle = cloud.particles[parent]
    if filters.theta[PACE] < 1 and step["walker"] < filters.updated.shape[1]:
        own = cloud.switches[particle.low : particle.high]
        return read_clock(filters, particle.row + 1, own, step, room)
    set_clock(room, 1.0, 0, room[:0, 0], step["start"], step["start"])
    return 1


@leaf
def _note_fix(child: np.void, miss: complex, spread: float) -> None:
    """Note how a fix compares with its prediction."""
    precision = 1 / math.sqrt(spread)
    child["x"], child["y"] = precision * miss.real, precision * miss.imag
    child["log_scale"] = math.log(precision / math.sqrt(2 * math.pi))


@part
def _weigh(
    filters: Filters, cloud: Cloud, step: np.void, children: np.ndarray, times: np.ndarray
) -> None:
    """Give each child that switches the density of the step's fix."""
    spare, herd = len(filters.states) - 1, filters.updated.shape[1]
    merged = np.empty(len(cloud.switches) + len(times), EVENT)
    events = np.empty(len(merged) + step["after"] - cloud.settled, EVENT)
    for index in range(len(cloud.particles), len(children)):
        child = children[index]
        parent = cloud.particles[child.parent]
        old, new = cloud.switches[parent.low : parent.high], times[child.low : child.high]
        count = merge(old, -math.inf, step["walker"], herd, new, merged)
        copy_filter(filters, parent.row, spare)
        fit = advance(filters, spare, cloud.settled, step["after"], merged[:count], events)
        _note_fix(child, *fit)


@part
def _raise(
    filters: Filters, cloud: Cloud, step: np.void, children: np.ndarray, times: np.ndarray
) -> Cloud:
    """Turn the children that were kept into particles."""
    herd, settled, after = filters.updated.shape[1], step["settled"], step["after"]
    taken = np.zeros(len(filters.states))
    for index in range(len(cloud.particles)):
        taken[cloud.particles[index].row] = 1
    room = len(times)
    for index in range(len(children)):
        parent = cloud.particles[children[index].parent]
        room += parent.high - parent.low
    particles, switches = np.empty(len(children), PARTICLE), np.empty(room, EVENT)
    events = np.empty(room + after - cloud.settled, EVENT)
    since, now = filters.fixes[max(cloud.settled - 1, 0)].time, filters.fixes[after - 1].time
    used = free = 0
    # Backwards, as the children that stay take over their parents' rows and must come last.
    for index in range(len(children) - 1, -1, -1):
        child, particle = children[index], particles[index]
        parent = cloud.particles[child.parent]
        old, new = cloud.switches[parent.low : parent.high], times[child.low : child.high]
        count = merge(old, since, step["walker"], herd, new, switches[used:])
        own, row = switches[used : used + count], parent.row
        if len(new):
            while taken[free]:
                free += 2
            row, free = free, free + 2
            copy_filter(filters, parent.row, row)
            copy_filter(filters, parent.row + (new[0] >= now), row + 1)
            if new[0] < now:
                advance(filters, row + 1, cloud.settled, after, own, events)
        if cloud.settled < settled == after:
            copy_filter(filters, row + 1, row)
        elif cloud.settled < settled:
            advance(filters, row, cloud.settled, settled, own, events)
        particle.row, particle.low, particle.high = row, used, used + count
        particle.log_weight = child.log_prior
        used += count
    return Cloud(particles, switches[:used], settled)


@entry
def run_particles(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    rates: Rates,
    steps: np.ndarray,
    sizes: np.ndarray,
    residuals: bool,
) -> np.ndarray:
    """Filter through the steps, keeping after each as many particles as `sizes` says.

    Returns:
        For each fix, its log predictive density and, if `residuals`, the chances of a lower x and
        of a lower y given x. A follower's first fix gets zeros.
    """
    most = 0
    for size in sizes:
        most = max(most, size)
    animals, rows = len(study.start) - 1, 4 * most + 5
    size, width = belief_shape(animals)
    filters = Filters(
        np.empty((rows, size, width)),
        np.zeros((rows, animals + 1), np.int64),
        np.zeros((rows, animals)),
        np.zeros((0, 0)),
        study.fixes,
        theta,
        study.floor,
    )
    begin(filters.beliefs[0], theta, study)
    begin(filters.beliefs[1], theta, study)
    cloud = Cloud(np.empty(1, PARTICLE), np.empty(0, EVENT), 0)
    first = cloud.particles[0]
    first.row, first.low, first.high, first.log_weight = 0, 0, 0, 0.0
    brood, found = np.empty((MOST + 1) * most + 2, CHILD), np.zeros((len(study.fixes), 3))
    carried = 0.0
    for number in range(len(steps)):
        step, alive, times = steps[number], len(cloud.particles), np.empty(0)
        walker, before, after, most = step.walker, step.before, step.after, sizes[number]
        seen = before < after and study.fixes[before].kind == FIX
        opening = walker != NOBODY and step.start == study.start[walker]
        events = np.empty(len(cloud.switches) + 1, EVENT)
        room = np.empty((2 * len(events), 3))
        for index in range(alive):
            parent, child = cloud.particles[index], brood[index]
            child.parent, child.low, child.high = index, 0, 0
            child.state, child.log_prior = filters.states[parent.row + 1, walker], parent.log_weight
            own = cloud.switches[parent.low : parent.high]
            fit = advance(filters, parent.row + 1, before, after, own, events)
            if walker != NOBODY:
                clock = room[: _wind(filters, cloud, index, step, room)]
                end, timed = reading_at(clock, step.end), Rates(*rates[:4], clock)
                stay = log_stretch(timed, walker, child.state, times, step.start, end)
                child.exposure = max(1e-9, -stay)
                child.log_prior += stay + (rates.own[walker, LOG_FIRST, 0] if opening else 0.0)
            if seen:
                _note_fix(child, *fit)
        children, count = brood[:alive], (most // 4 + 1 if seen else most)
        for attempt in range(0 if walker == NOBODY else 1 + seen):
            if attempt:  # The pilot is thrown away, as keeping it would bias the likelihood.
                share_out(children, 2)
                count = children_needed(children, alive, most)
            children = brood[: alive + count]
            times = _branch(rng, filters, rates, cloud, step, opening, children)
            if seen:
                _weigh(filters, cloud, step, children, times)
        for coordinate in range(2 if seen and residuals else 0):
            found[before, 1 + coordinate] = chance_below(children, coordinate)
        carried += share_out(children, 2 * seen)
        if not math.isfinite(carried):
            found[before:, 0] = -math.inf
            break
        if seen:
            found[before, 0], carried = carried, 0.0
        cloud = _raise(filters, cloud, step, children[: thin(rng, children, most)], times)
    return found
