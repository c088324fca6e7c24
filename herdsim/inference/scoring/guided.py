"""A particle filter that knows the posterior, for weighing a region that chains have sampled.

Each particle has one child at each step of the schedule. The child draws its animal's path by the
guide, and the herd's time of travel as the chains found it in that gap. Resampling brings the
shares of the latest states and gaps near to the posterior's, and so looks ahead to the later fixes.
The weights make up for all three, so the likelihood is unbiased. The rates must not vary in time.

A particle is a filter of the settled fixes, and the events since, on the particle's own clock.
"""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.belief import begin, belief_shape
from herdsim.inference.kernel.events import put
from herdsim.inference.kernel.gaps import CELLS
from herdsim.inference.kernel.guide import BINS
from herdsim.inference.kernel.layout import (
    ANIMALS,
    ENTER,
    EVENT,
    FIX,
    FOLLOWING,
    INDEPENDENT,
    PACE,
    SWITCH,
    Study,
)
from herdsim.inference.kernel.rates import BASE, LOG_FIRST, Rates
from herdsim.inference.scoring.beliefs import Filters, copy_filter, take_events
from herdsim.inference.scoring.compiled import entry, leaf
from herdsim.inference.scoring.schedule import NOBODY
from herdsim.inference.scoring.survey import Survey, draw_gap, draw_path, look_ahead

_MOST_SWITCHES = 2000  # In one step of one particle
_GAPS = 2  # The latest gaps that resampling goes by
# Brothers' random numbers are spread evenly, by steps of these sizes round the unit square.
_STRIDES = (0.7548776662466927, 0.5698402909980532)
PARTICLE = np.dtype(
    [
        ("log_weight", "f8"),
        ("settled", "f8"),  # The clock at the last settled fix,
        ("now", "f8"),  # and at the latest
        ("resting", "i8"),
        ("low", "i8"),  # Its events since the settled fixes are events[low:high].
        ("high", "i8"),
    ]
)


class Cloud(NamedTuple):
    """Two generations of particles, and then a spare row. The filters' rows are the same."""

    particles: np.ndarray
    marks: np.ndarray  # Each animal's latest state, and then the cells of the latest gaps
    drawn: np.ndarray  # The clock up to which each animal's path is drawn
    filters: Filters


@leaf
def _pick(
    rng: np.random.Generator,
    cloud: Cloud,
    low: int,
    count: int,
    wanted: np.ndarray,
    room: np.ndarray,
    parents: np.ndarray,
) -> float:
    """Draw parents from so many rows, and give them their children's log weights.

    Returns:
        The log of the total weight before. That of the children is about 0.
    """
    particles, marks = cloud.particles[low : low + count], cloud.marks[low : low + count]
    weights, chances, sums = room[0, :count], room[1, :count], room[2, :CELLS]
    peak, total = -math.inf, 0.0
    for particle in particles:
        peak = max(peak, particle.log_weight)
    for index in range(count):
        weights[index] = math.exp(particles[index].log_weight - peak)
        total += weights[index]
    look_ahead(marks, wanted, weights, chances, sums)
    spacing, child = chances.sum() / len(parents), 0
    if not spacing > 0:
        return -math.inf
    ahead = -spacing * rng.random()
    for index in range(count):
        ahead += chances[index]
        if ahead > 0:
            weight = weights[index] / chances[index] * spacing / total
            particles[index].log_weight = math.log(weight)
        while ahead > 0 and child < len(parents):
            parents[child], child, ahead = low + index, child + 1, ahead - spacing
    parents[child:] = parents[child - 1]  # If rounding left one out
    return peak + math.log(total)


@leaf
def _inherit(cloud: Cloud, parent: int, child: int) -> None:
    cloud.particles[child] = cloud.particles[parent]
    copy_filter(cloud.filters, parent, child)
    for column in range(cloud.marks.shape[1]):
        cloud.marks[child, column] = cloud.marks[parent, column]
    for column in range(cloud.drawn.shape[1]):
        cloud.drawn[child, column] = cloud.drawn[parent, column]


@leaf
def _take_in(
    cloud: Cloud,
    child: int,
    step: np.void,
    settling: int,
    old: np.ndarray,
    times: np.ndarray,
    events: np.ndarray,
    used: int,
) -> int:
    """Give a child its events from `used` on, weigh it by the step's fix, and settle so many fixes.

    Returns:
        How many of the events are now used.
    """
    particle, filters, low, new = cloud.particles[child], cloud.filters, used, 0
    fix, fixed = filters.fixes[step["after"] - 1], step["before"] < step["after"]
    for index in range(len(old) + 1):
        while new < len(times) and (index == len(old) or times[new] < old[index].time):
            put(events, used, min(times[new], particle.now), ANIMALS + step["walker"], SWITCH)
            new, used = new + 1, used + 1
        if index < len(old) or fixed:
            events[used], used = old[index] if index < len(old) else fix, used + 1
    if fixed:
        events[used - 1]["time"] = particle.now
    particle.low, particle.high, miss, spread = low, used, 0j, 1.0
    while settling:
        settling -= events[particle.low].kind != SWITCH
        particle.low += 1
    if low < particle.low:
        miss, spread = take_events(filters, child, particle.settled, events[low : particle.low])
        particle.settled = events[particle.low - 1].time
    if fixed and fix.kind == FIX:
        if particle.low < used:
            spare = len(filters.states) - 1
            copy_filter(filters, child, spare)
            miss, spread = take_events(
                filters, spare, particle.settled, events[particle.low : used]
            )
        particle.log_weight -= 0.5 * (miss.real**2 + miss.imag**2) / spread
        particle.log_weight -= math.log(math.tau * spread)
    return used


@leaf
def _move(
    rng: np.random.Generator,
    cloud: Cloud,
    child: int,
    step: np.void,
    rates: Rates,
    survey: Survey,
    uniforms: tuple[float, float],
    times: np.ndarray,
) -> int:
    """Draw a child's paths in a step. Returns how many switches it has written to `times`."""
    particle, marks, drawn = cloud.particles[child], cloud.marks[child], cloud.drawn[child]
    filters, index, walker = cloud.filters, step["after"] - 1, step["walker"]
    fix, length = filters.fixes[index], _gap(filters.fixes, step)
    if length and filters.theta[PACE] < 1:
        ladder = survey.ladders[index, particle.resting]
        marks[-1] = marks[-2]
        marks[-2] = draw_gap(filters.theta, ladder, particle, length, uniforms[0])
    else:
        particle.now += length
    if walker != NOBODY:
        guide = survey.guide[BINS * index if step["guided"] else -BINS :]
        state, wait, own = int(marks[walker]), -math.log1p(-uniforms[1]), rates.own[walker, BASE]
        count, weight = draw_path(rng, guide, own, state, drawn[walker], particle.now, wait, times)
        particle.log_weight += weight
        marks[walker], drawn[walker] = (state + count) & 1, particle.now
        return count
    animal = fix.slot - ANIMALS
    if fix.kind == ENTER and rates.own[animal, BASE, FOLLOWING]:
        state = int(uniforms[1] < survey.straying[index, INDEPENDENT])
        particle.log_weight += rates.own[animal, LOG_FIRST, state]
        particle.log_weight -= math.log(survey.straying[index, state])
        marks[animal], filters.states[child, animal], drawn[animal] = state, state, particle.now
    return 0


@leaf
def _gap(fixes: np.ndarray, step: np.void) -> float:
    """The time by which a step moves on."""
    return fixes[step["after"] - 1].time - fixes[max(step["before"] - 1, 0)].time


@leaf
def _want(wanted: np.ndarray, filters: Filters, step: np.void, survey: Survey) -> None:
    """Update the posterior's chance of each value of each mark. Zeros leave a mark out."""
    index, animal = step["after"] - 1, filters.fixes[step["after"] - 1].slot - ANIMALS
    for cell in range(CELLS if _gap(filters.fixes, step) else 0):
        wanted[-1, cell], wanted[-2, cell] = wanted[-2, cell], survey.cells[index, cell]
    for state in range(2):
        if step["before"] == step["after"]:
            wanted[step["walker"], state] = 0.0
        elif animal >= 0:
            wanted[animal, state] = survey.straying[index, state]


@entry
def run_guided(
    rng: np.random.Generator,
    theta: np.ndarray,
    study: Study,
    rates: Rates,
    survey: Survey,
    steps: np.ndarray,
    size: int,
) -> np.ndarray:
    """Filter with at least two particles, through a schedule that leaves the herd out.

    Returns:
        For each fix, its log predictive density, as `run_particles` does.
    """
    animals, rows = len(study.start) - 1, 2 * size + 1
    beliefs, states = (
        np.empty((rows, *belief_shape(animals))),
        np.zeros((rows, animals + 1), np.int64),
    )
    updated, drawn, tape = np.zeros((rows, animals)), np.zeros((rows, animals)), np.zeros((0, 0))
    filters = Filters(beliefs, states, updated, tape, study.fixes, theta, study.floor)
    particles, marks = np.zeros(rows, PARTICLE), np.zeros((rows, animals + _GAPS), np.uint8)
    cloud = Cloud(particles, marks, drawn, filters)
    for state in range(2):
        begin(beliefs[state], theta, study)
        first = rates.own[animals, LOG_FIRST, state] if theta[PACE] < 1 else math.log(1 - state)
        particles[state].resting, particles[state].log_weight = state, first
    wanted, room = np.zeros((animals + _GAPS, CELLS)), np.empty((3, size + CELLS))
    parents, times = np.empty(size, np.int64), np.empty(_MOST_SWITCHES)
    events, earlier, found = np.empty(0, EVENT), np.empty(0, EVENT), np.zeros(len(study.fixes))
    carried, settled, new = _pick(rng, cloud, 0, 2, wanted, room, parents), 0, size
    for step in steps:
        one, two, used, settling = rng.random(), rng.random(), 0, step.settled - settled
        for child in range(new, new + size):
            _inherit(cloud, parents[child - new], child)
            one, two = (one + _STRIDES[0]) % 1, (two + _STRIDES[1]) % 1
            count = _move(rng, cloud, child, step, rates, survey, (one, two), times)
            old = earlier[particles[child].low : particles[child].high]
            if used + len(old) + count >= len(events):
                events = np.concatenate((events, np.empty(used + len(old) + count + 1, EVENT)))
            used = _take_in(cloud, child, step, settling, old, times[:count], events, used)
        _want(wanted, filters, step, survey)
        carried += _pick(rng, cloud, new, size, wanted, room, parents)
        if not math.isfinite(carried):
            found[step.after - 1 :] = -math.inf
            break
        if step.before < step.after and study.fixes[step.before].kind == FIX:
            found[step.before], carried = carried, 0.0
        settled, new, events, earlier = step.settled, size - new, earlier, events
    return found
