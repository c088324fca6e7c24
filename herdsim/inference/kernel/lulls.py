"""Lengthen or shorten the herd's travel within *lulls*: times that every animal forgets.

A herd move keeps the animals' switches, and their number holds the clock's length fast. In a lull
they can be integrated out, and only the leader's displacement tells its length. So the leader is
drawn at each lull's ends, the lulls change as if the fixes saw nothing within them, the animals'
paths are redrawn there, and the likelihood accepts or rejects the whole.
"""

import math
from typing import Any

import numpy as np

from herdsim.dynamics.transitions import leader_transition
from herdsim.inference.kernel.blocks import copy
from herdsim.inference.kernel.clock import make_clock, retime
from herdsim.inference.kernel.compiled import kernel, leaf
from herdsim.inference.kernel.events import list_events, put
from herdsim.inference.kernel.forgotten import find_forgotten, log_ends, memory, redraw_forgotten
from herdsim.inference.kernel.kalman import filter_study, make_tape
from herdsim.inference.kernel.layout import (
    ALPHA,
    ANIMALS,
    BETA,
    CUT,
    EVENT,
    LAMBDA12,
    LAMBDA21,
    PACE,
    RESTING,
    RHO,
    Covariates,
    Paths,
    Study,
)
from herdsim.inference.kernel.proposals import Window
from herdsim.inference.kernel.rates import Rates, add_spells, make_rates
from herdsim.inference.kernel.rest_proposals import propose_travel
from herdsim.inference.kernel.smoother import draw_hidden

_TRIES = 5
_SHORTEST = 0.05  # A lull's least length, times alpha. Below it, rounding would tell.
_NARROWEST = 0.2  # The least gap between fixes that has one, in usual intervals
# It begins the gap that ends at `fix`, and lies within the stretches from `low` to `high`.
LULL = np.dtype([("fix", "i8"), ("low", "i8"), ("high", "i8")])


@kernel
def _find_lulls(
    theta: np.ndarray, study: Study, timed: Study, stretches: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The LULL records, their start and end, and their stretches. No two share a stretch."""
    animals, fixes = len(study.start) - 1, timed.fixes
    lulls, ends, chosen = np.empty(len(fixes), LULL), np.empty((len(fixes), 2)), stretches.copy()
    heads, count, used, busy = np.zeros(animals, np.int64), 0, 0, fixes[0].time
    for own in stretches:
        for later in range(own.animal + 1, animals):
            heads[later] += 1
    for fix in range(1, len(fixes)):
        since, start, end = study.fixes[fix - 1].time, fixes[fix - 1].time, fixes[fix].time
        if study.fixes[fix].time - since < _NARROWEST * study.interval or start <= busy:
            continue
        high, latest = used, start
        for animal in range(animals):
            if not study.start[animal] <= since < study.end[animal]:
                continue
            for index in range(heads[animal], len(stretches)):
                own, heads[animal] = stretches[index], index
                if own.animal != animal or own.end > start:
                    break
            own = stretches[min(heads[animal], len(stretches) - 1)]
            if not (own.animal == animal and own.start <= start < own.end and high < len(chosen)):
                end = start
                break
            chosen[high], high = own, high + 1
            end, latest = min(end, own.end), max(latest, own.end)
        if start + _SHORTEST / theta[ALPHA] < end < fixes[fix].time:
            lull, ends[count, 0], ends[count, 1] = lulls[count], start, end
            lull.fix, lull.low, lull.high = fix, used, high
            count, used, busy = count + 1, high, latest
    return lulls[:count], ends[:count], chosen[:used]


@kernel
def _list_with_cuts(timed: Study, paths: Paths, cuts: np.ndarray) -> np.ndarray:
    """The events, with these CUT records among them."""
    plain, cut = list_events(timed, paths, np.empty(0)), 0
    events = np.empty(len(plain) + len(cuts), EVENT)
    for index in range(len(plain)):
        while cut < len(cuts) and cuts[cut].time < plain[index].time:
            events[index + cut], cut = cuts[cut], cut + 1
        events[index + cut] = plain[index]
    return events[: len(plain) + cut]


@leaf
def _log_leader(theta: np.ndarray, cuts: np.ndarray, length: float) -> float:
    """The log density of the leader and its trailing point at a lull's end, given its start."""
    keep_l, pull, keep_g, ll, lg, gg = leader_transition(theta[ALPHA], theta[BETA], length)
    leader, slope = cuts[2].place - keep_l * cuts[0].place, lg / ll
    trail = cuts[3].place - pull * cuts[0].place - keep_g * cuts[1].place - slope * leader
    squares = abs(leader) ** 2 / ll + abs(trail) ** 2 / (gg - slope * lg)
    return -0.5 * squares / theta[RHO] ** 2 - math.log(ll * (gg - slope * lg))


@leaf
def _update_lull(
    rng: np.random.Generator,
    theta: np.ndarray,
    rates: Rates,
    gap: Window,
    cuts: np.ndarray,
    stretches: np.ndarray,
    state: int,
    count: int,
    times: np.ndarray,
    trial: np.ndarray,
) -> tuple[int, float, float]:
    """Change the `count` switches of a gap that the herd starts in `state`.

    Returns:
        Their new number, how much longer the lull is, and the gain in `_log_leader`.
    """
    length, leave, back = cuts[2].time - cuts[0].time, theta[LAMBDA12], theta[LAMBDA21]
    moving, longer = state != RESTING, 0.0
    travel = add_spells((0, 0.0), times[:count], moving, gap.start, gap.end)[1]
    first = leader = _log_leader(theta, cuts, length)
    ends = log_ends(stretches, leave, back, 0.0)
    for _ in range(_TRIES):
        new_count, ratio = propose_travel(rng, rates, gap, theta[PACE], state, times[:count], trial)
        more = add_spells((0, -travel), trial[: max(new_count, 0)], moving, gap.start, gap.end)[1]
        more *= 1 - theta[PACE]
        if new_count >= 0 and length + more > _SHORTEST / theta[ALPHA]:
            new_leader, new_ends = (
                _log_leader(theta, cuts, length + more),
                log_ends(stretches, leave, back, more),
            )
            if ratio + new_leader - leader + new_ends - ends > -rng.standard_exponential():
                count, longer, leader, ends = new_count, more, new_leader, new_ends
                copy(trial[:count], times)
    return count, longer, leader - first


@leaf
def _shifted(starts: np.ndarray, shifts: np.ndarray, time: float) -> float:
    """A time on the new clock, given how far that is ahead before each lull and after the last."""
    return time + shifts[np.searchsorted(starts, time)]


@kernel
def update_lulls(
    rng: np.random.Generator, theta: np.ndarray, study: Study, covariates: Covariates, paths: Paths
) -> Paths:
    """The paths after one try at all lulls, in a model with rest and without covariates."""
    clock, herd = make_clock(theta, study, paths), len(paths.first) - 1
    timed = retime(study, clock)
    forgotten = find_forgotten(memory(theta, study), timed, paths)
    if not (len(forgotten) and theta[LAMBDA12]):
        return paths
    lulls, ends, stretches = _find_lulls(theta, study, timed, forgotten)
    if not len(lulls):
        return paths
    cuts, pinned, cut = np.empty(ANIMALS * ends.size, EVENT), np.bool_(True), 0
    for index in range(len(cuts)):
        put(cuts, index, ends[index >> 2, (index >> 1) & 1], index & 1, CUT)
    events = _list_with_cuts(timed, paths, cuts)
    spare: Any = np.int64(0)  # A plain 0 would compile the smoother anew.
    draw_hidden(rng, events, make_tape(events, paths.first, theta, timed), theta, timed, spare)
    for index in range(len(events)):
        if events[index].kind == CUT:
            cuts[cut], cut = events[index], cut + 1
    now = filter_study(events, paths.first, theta, timed, ~pinned, pinned)[0]

    rates, old, kept = make_rates(theta, study, covariates, clock), paths.times, paths.offsets[herd]
    times, trial = np.empty(len(old) + 2 * len(lulls)), np.empty(len(old) + 2)
    shifts, read, written = np.zeros(len(lulls) + 1), kept, kept
    for number in range(len(lulls)):
        lull, count = lulls[number], 0
        start, end = study.fixes[lull.fix - 1].time, study.fixes[lull.fix].time
        while read < len(old) and old[read] < end:
            times[written + count] = old[read]
            written, count = written + (old[read] < start), count + (old[read] >= start)
            read += 1
        gap = Window(herd, start, end, False, False, study.interval)
        state = (paths.first[herd] + written - kept) & 1
        own, within = cuts[4 * number : 4 * number + 4], stretches[lull.low : lull.high]
        count, longer, gain = _update_lull(
            rng, theta, rates, gap, own, within, state, count, times[written:], trial
        )
        written, shifts[number + 1], now = written + count, shifts[number] + longer, now + gain
    copy(old[read:], times[written:])
    offsets, starts = paths.offsets.copy(), ends[:, 0].copy()
    offsets[-1] = written + len(old) - read
    for index in range(kept):
        times[index] = _shifted(starts, shifts, old[index])
    for each in cuts:
        each["time"] = _shifted(starts, shifts, each["time"])
    for stretch in forgotten:
        stretch.start = _shifted(starts, shifts, stretch.start)
        stretch.end = _shifted(starts, shifts, stretch.end)
    new = redraw_forgotten(rng, theta, forgotten, Paths(paths.first, offsets, times[: offsets[-1]]))
    timed = retime(study, make_clock(theta, study, new))
    then = filter_study(
        _list_with_cuts(timed, new, cuts), new.first, theta, timed, ~pinned, pinned
    )[0]
    return new if math.isfinite(now) and then - now > -rng.standard_exponential() else paths
