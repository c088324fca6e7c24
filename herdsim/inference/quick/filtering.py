"""The quick filter: a Gaussian sum filter (Alspach and Sorenson 1972) over the leader.

Its merges make the likelihood rough. So it can record them and replay them under other parameters,
which gives a smooth function to differentiate.
"""

import math
from typing import NamedTuple

import numpy as np

from herdsim.dynamics.transitions import leader_transition
from herdsim.inference.quick import fixes, paths
from herdsim.inference.quick import mixture as mixing
from herdsim.inference.quick.compiled import entry, leaf
from herdsim.inference.quick.fixes import KINDS, Rows, Work
from herdsim.inference.quick.mixture import Mixture
from herdsim.inference.quick.rest import CLASSES
from herdsim.inference.quick.schedule import LEADER, Schedule


class Values(NamedTuple):
    """One set of parameters, as the filter needs them."""

    alpha: float
    beta: float
    home: complex
    variances: tuple[float, float, float]  # Of following, of independence and of the leader
    error: float  # The variance of a fix
    leader_start: float  # The variance of the leader's first position
    usual_rates: tuple[float, float]  # Of leaving and of rejoining
    rates: np.ndarray  # The same, over the step to each fix
    resting: float  # The chance of rest at the start
    paces: np.ndarray  # By kind of gap and class of rest. With no rest it is empty.
    chances: np.ndarray  # By those, and by the first and last state of rest
    shortest: int  # The number of the first table of paths, where that of the usual interval is 0
    tables: int


class Merges(NamedTuple):
    """The hypothesis that each child went into: at each fix and, with rest, at each moment."""

    at_fix: np.ndarray
    at_moment: np.ndarray


class Tape(NamedTuple):
    """What smoothing needs. If it is empty, nothing is kept."""

    at_fix: np.ndarray  # Each child's weight, and the part of it that began independent
    at_moment: np.ndarray  # Likewise, and the part that began resting
    apart: np.ndarray  # For each fix, as `fixes.add_time_apart` gives
    leader_mean: np.ndarray  # For each moment, (L, G) then and at its release
    leader_covariance: np.ndarray
    last_resting: np.ndarray


@entry
def run_filter(
    schedule: Schedule, values: Values, size: int, merges: Merges, replay: bool, tape: Tape
) -> np.ndarray:
    """Each fix's log density given those before it, with at most `size` hypotheses."""
    rests, slots = len(values.paces) > 0, schedule.slots
    rows = 2 * slots + (schedule.animals + 1) * schedule.errors
    now = mixing.make_mixture(size, rows, schedule.animals, slots)
    spare = mixing.make_mixture(size, rows, schedule.animals, slots)
    work = fixes.make_work(size, rows)
    tables = np.zeros((values.tables + 1, paths.FIELDS, paths.PATHS))
    filled = np.zeros(values.tables, np.bool_)
    traits = np.ones((size * CLASSES, mixing.SINCE + 2 * rests))
    loss = np.zeros(size * CLASSES)
    error_row = np.arange(
        2 * slots, 2 * slots + schedule.animals + 1
    )  # The last is for the next fix.
    moment_in = np.full(slots, -1)
    densities = np.zeros(len(schedule.animal))

    count = 1
    now.weight[0] = 1.0
    now.resting[0] = values.resting
    now.covariance[0, :2, :2] = values.leader_start
    fix = 0
    for moment in range(len(schedule.times)):
        moment_in[schedule.slot[moment]] = moment
        if moment and rests:
            into = merges.at_moment[moment]
            _split_by_rest(now, count, schedule, values, moment, moment_in, traits, tape)
            if not replay:
                mixing.assign(traits, count * CLASSES, size, into, loss)
            count = _merge_by_rest(now, count, spare, schedule, values, moment, traits, into, work)
            now, spare = spare, now
        elif moment:
            for hypothesis in range(count):
                span = schedule.times[moment] - schedule.times[moment - 1]
                _advance(now, hypothesis, schedule, values, moment, span)

        while fix < len(densities) and schedule.moment[fix] == moment:
            animal, before = schedule.animal[fix], schedule.before[fix]
            if animal == LEADER:
                densities[fix] = _see_leader(now, count, schedule, values, fix, work)
            elif before < 0:
                leaving, rejoining = values.rates[fix, 0], values.rates[fix, 1]
                now.apart[:, animal] = leaving / (leaving + rejoining)
                if schedule.errors:
                    _fresh_error(now, count, error_row[animal], values.error)
            else:
                then, here = schedule.slot[schedule.moment[before]], schedule.slot[moment]
                at = Rows(2 * then, 2 * here, -1, -1)
                if schedule.errors:
                    at = Rows(2 * then, 2 * here, error_row[animal], error_row[-1])
                    error_row[animal], error_row[-1] = error_row[-1], error_row[animal]
                    _fresh_error(now, count, at.error_now, values.error)
                densities[fix] = _split_by_fix(
                    now, count, schedule, values, fix, at, tables, filled, work, tape
                )
                into = merges.at_fix[fix]
                if not replay:
                    _describe_children(now, count, work, at, moment_in, traits)
                    mixing.assign(traits, count * KINDS, size, into, loss)
                mixing.empty(spare)
                for parent in range(count):
                    fixes.merge(now, parent, spare, work, into, animal)
                count = mixing.count_hypotheses(into, count * KINDS)
                now, spare = spare, now
            fix += 1

        last = moment == len(schedule.times) - 1
        for slot in range(slots):
            if moment_in[slot] >= 0 and (last or schedule.released[moment_in[slot]] == moment):
                if len(tape.leader_mean):
                    _record_leader(
                        now, count, 2 * slot, 2 * schedule.slot[moment], tape, moment_in[slot]
                    )
                moment_in[slot] = -1
    if len(tape.leader_mean):
        tape.last_resting[0] = (now.weight[:count] * now.resting[:count]).sum()
    return densities


@leaf
def _advance(
    mixture: Mixture, hypothesis: int, schedule: Schedule, values: Values, moment: int, span: float
) -> None:
    """Put the leader after a span into this moment's slot."""
    old, new = 2 * schedule.slot[moment - 1], 2 * schedule.slot[moment]
    keep_l, pull, keep_g, var_l, cov, var_g = leader_transition(values.alpha, values.beta, span)
    mean, covariance = mixture.mean[hypothesis], mixture.covariance[hypothesis]
    leader, trail = mean[old] - values.home, mean[old + 1] - values.home
    mean[new] = values.home + keep_l * leader
    mean[new + 1] = values.home + pull * leader + keep_g * trail
    for row in range(len(mean)):
        covariance[new, row] = keep_l * covariance[old, row]
        covariance[new + 1, row] = pull * covariance[old, row] + keep_g * covariance[old + 1, row]
    for row in range(len(mean)):
        covariance[row, new] = keep_l * covariance[row, old]
        covariance[row, new + 1] = pull * covariance[row, old] + keep_g * covariance[row, old + 1]
    rho2 = values.variances[2]
    covariance[new, new] += rho2 * var_l
    covariance[new + 1, new] += rho2 * cov
    covariance[new, new + 1] = covariance[new + 1, new]
    covariance[new + 1, new + 1] += rho2 * var_g
    for slot in range(schedule.slots):
        mixture.since[hypothesis, slot] += span
    mixture.since[hypothesis, new // 2] = 0.0


@leaf
def _describe_clock(
    traits: np.ndarray,
    child: int,
    since: np.ndarray,
    moment_in: np.ndarray,
    present: int,
    more: float,
) -> None:
    """The least and the most time on the herd's clock since the slots that are in use."""
    least, most = np.inf, 0.0
    for slot in range(len(moment_in)):
        if moment_in[slot] >= 0 and slot != present:
            least = min(least, since[slot] + more)
            most = max(most, since[slot] + more)
    traits[child, mixing.SINCE] = most
    traits[child, mixing.SINCE + 1] = (least + most) / 2


@leaf
def _split_by_rest(
    mixture: Mixture,
    count: int,
    schedule: Schedule,
    values: Values,
    moment: int,
    moment_in: np.ndarray,
    traits: np.ndarray,
    tape: Tape,
) -> None:
    """Describe a child for each hypothesis and class of rest."""
    kind, row = schedule.gap_kind[moment], 2 * schedule.slot[moment - 1] + 1
    gap = schedule.times[moment] - schedule.times[moment - 1]
    for child in range(count * CLASSES):
        parent, rest_class = divmod(child, CLASSES)
        chances, resting = values.chances[kind, rest_class], mixture.resting[parent]
        began_resting = resting * (chances[1, 0] + chances[1, 1])
        total = (1 - resting) * (chances[0, 0] + chances[0, 1]) + began_resting + 1e-300
        traits[child, mixing.WEIGHT] = mixture.weight[parent] * total
        traits[child, mixing.RESTING] = (
            (1 - resting) * chances[0, 1] + resting * chances[1, 1]
        ) / total
        traits[child, mixing.TRAIL_X] = mixture.mean[parent, row].real
        traits[child, mixing.TRAIL_Y] = mixture.mean[parent, row].imag
        span = gap * values.paces[kind, rest_class]
        traits[child, mixing.TRAIL_VARIANCE] = mixture.covariance[parent, row, row] + 1e-100
        _describe_clock(
            traits, child, mixture.since[parent], moment_in, schedule.slot[moment], span
        )
        if len(tape.at_moment):
            tape.at_moment[moment, child, 0] = traits[child, mixing.WEIGHT]
            tape.at_moment[moment, child, 1] = mixture.weight[parent] * began_resting


@leaf
def _merge_by_rest(
    old: Mixture,
    count: int,
    new: Mixture,
    schedule: Schedule,
    values: Values,
    moment: int,
    traits: np.ndarray,
    into: np.ndarray,
    work: Work,
) -> int:
    """Children are merged as they stood at the last moment, and then moved by their mean span."""
    gap, kind = schedule.times[moment] - schedule.times[moment - 1], schedule.gap_kind[moment]
    spans, hypotheses = work.peak, mixing.count_hypotheses(into, count * CLASSES)
    spans[:] = 0.0
    mixing.empty(new)
    for child in range(count * CLASSES):
        hypothesis, weight = into[child], traits[child, mixing.WEIGHT]
        if hypothesis < 0 or not weight > 0:
            continue
        parent, rest_class = divmod(child, CLASSES)
        for row in range(len(work.mean)):
            work.mean[row] = old.mean[parent, row]
        share = mixing.absorb(new, hypothesis, weight, work.mean)
        for row in range(len(work.mean)):
            for column in range(len(work.mean)):
                new.covariance[hypothesis, row, column] += (
                    share * old.covariance[parent, row, column]
                )
        new.resting[hypothesis] += share * (traits[child, mixing.RESTING] - new.resting[hypothesis])
        spans[hypothesis] += share * (gap * values.paces[kind, rest_class] - spans[hypothesis])
        mixing.blend(new.apart, hypothesis, old.apart, parent, share)
        mixing.blend(new.since, hypothesis, old.since, parent, share)
    for hypothesis in range(hypotheses):
        _advance(new, hypothesis, schedule, values, moment, spans[hypothesis] or gap)
    return hypotheses


@leaf
def _fresh_error(mixture: Mixture, count: int, row: int, variance: float) -> None:
    for hypothesis in range(count):
        mixture.mean[hypothesis, row] = 0.0
        mixture.covariance[hypothesis, row, :] = 0.0
        mixture.covariance[hypothesis, :, row] = 0.0
        mixture.covariance[hypothesis, row, row] = variance


@leaf
def _see_leader(
    mixture: Mixture, count: int, schedule: Schedule, values: Values, fix: int, work: Work
) -> float:
    """A Kalman update of each hypothesis. Returns the fix's log density."""
    seen, gain = 2 * schedule.slot[schedule.moment[fix]], work.product[0]
    for hypothesis in range(count):
        mean, covariance = mixture.mean[hypothesis], mixture.covariance[hypothesis]
        variance = covariance[seen, seen] + values.error
        miss = schedule.place[fix] - mean[seen]
        work.peak[hypothesis] = -(abs(miss) ** 2) / (2 * variance) - math.log(math.tau * variance)
        for row in range(len(mean)):
            gain[row] = covariance[row, seen]
        for row in range(len(mean)):
            mean[row] += miss * (gain[row] / variance)
            for column in range(len(mean)):
                covariance[row, column] -= gain[row] * gain[column] / variance
    peak, total = -np.inf, 0.0
    for hypothesis in range(count):
        peak = max(peak, work.peak[hypothesis])
    for hypothesis in range(count):
        mixture.weight[hypothesis] *= math.exp(max(work.peak[hypothesis] - peak, -300.0))
        total += mixture.weight[hypothesis]
    for hypothesis in range(count):
        mixture.weight[hypothesis] /= total
    return peak + math.log(total)


@leaf
def _split_by_fix(
    mixture: Mixture,
    count: int,
    schedule: Schedule,
    values: Values,
    fix: int,
    at: Rows,
    tables: np.ndarray,
    filled: np.ndarray,
    work: Work,
    tape: Tape,
) -> float:
    """Fill the children's sums, scaled to their new weights. Returns the fix's log density."""
    places = schedule.place[schedule.before[fix]], schedule.place[fix]
    rates = values.rates[fix, 0], values.rates[fix, 1]
    noise = 1e-4 * values.error if schedule.errors else 2 * values.error
    table, tabulated, peak = tables[-1], 0.0, -np.inf
    for parent in range(count):
        span = max(mixture.since[parent, at.leader_then // 2], 1e-12 * schedule.interval)
        if abs(span - tabulated) > 1e-9 * span:
            _interpolate(tables, filled, span, schedule.interval, values)
            tabulated = span
        apart = mixture.apart[parent, schedule.animal[fix]]
        fixes.split(
            mixture, parent, work, table, at, places, span, values.alpha, rates, apart, noise
        )
        if work.peak[parent] > peak:
            if len(tape.apart):
                for cell in range(12):
                    tape.apart[fix, cell // 6, cell // 3 % 2, cell % 3] *= math.exp(
                        peak - work.peak[parent]
                    )
            peak = work.peak[parent]
        if len(tape.apart) and rates[0]:
            scale = mixture.weight[parent] * math.exp(work.peak[parent] - peak)
            fixes.add_time_apart(tape.apart[fix], table, work, scale)

    total = 1e-300
    for parent in range(count):
        work.peak[parent] = mixture.weight[parent] * math.exp(work.peak[parent] - peak)
        for child in range(parent * KINDS, (parent + 1) * KINDS):
            total += work.peak[parent] * work.sums[child, fixes.TOTAL]
    for child in range(count * KINDS):
        scale = work.peak[child // KINDS] / total
        for cell in range(fixes.SUMS):
            work.sums[child, cell] *= scale
        if len(tape.at_fix):
            tape.at_fix[fix, child, 0] = work.sums[child, fixes.TOTAL]
            tape.at_fix[fix, child, 1] = work.sums[child, fixes.BEGAN_APART]
    return peak + math.log(total / math.tau)


@leaf
def _interpolate(
    tables: np.ndarray, filled: np.ndarray, span: float, interval: float, values: Values
) -> None:
    """Put the paths of a span into the last table. The others are made when first needed."""
    if values.usual_rates[0]:
        level = math.log(span / interval) / math.log(paths.TABLE_RATIO) - values.shortest
        below = min(max(int(level + 1e-6), 0), len(filled) - 2)
        share = min(max(level - below, 0.0), 1.0)
        for number in range(below, below + 1 + (share > 1e-6)):
            if not filled[number]:
                filled[number] = True
                own = interval * paths.TABLE_RATIO ** float(number + values.shortest)
                paths.fill_table(
                    tables[number], own, values.alpha, values.variances, values.usual_rates
                )
        share *= share > 1e-6
        for field in range(paths.FIELDS):
            for path in range(paths.PATHS):
                low, high = tables[below, field, path], tables[below + 1, field, path]
                tables[-1, field, path] = low + share * (high - low)
    paths.fill_unswitched(tables[-1], span, values.alpha, values.variances)


@leaf
def _describe_children(
    mixture: Mixture, count: int, work: Work, at: Rows, moment_in: np.ndarray, traits: np.ndarray
) -> None:
    for child in range(count * KINDS):
        parent = child // KINDS
        traits[child, mixing.WEIGHT] = work.sums[child, fixes.TOTAL]
        if traits[child, mixing.WEIGHT] > 1e-12:
            fixes.describe_child(traits, mixture, work, child, at.leader_now + 1)
            traits[child, mixing.RESTING] = mixture.resting[parent]
            if traits.shape[1] > mixing.SINCE:
                _describe_clock(
                    traits, child, mixture.since[parent], moment_in, at.leader_now // 2, 0.0
                )


@leaf
def _record_leader(
    mixture: Mixture, count: int, then: int, now: int, tape: Tape, moment: int
) -> None:
    """The mixture's mean and covariance of a slot that is being released, with the present one."""
    rows = then, then + 1, now, now + 1
    mean, covariance = tape.leader_mean[moment], tape.leader_covariance[moment]
    total = 0.0
    for hypothesis in range(count):
        total += mixture.weight[hypothesis]
    for hypothesis in range(count):
        for i in range(4):
            mean[i] += mixture.weight[hypothesis] / total * mixture.mean[hypothesis, rows[i]]
    for hypothesis in range(count):
        for i in range(4):
            for j in range(4):
                a = mixture.mean[hypothesis, rows[i]] - mean[i]
                b = mixture.mean[hypothesis, rows[j]] - mean[j]
                own = (
                    mixture.covariance[hypothesis, rows[i], rows[j]] + (a * b.conjugate()).real / 2
                )
                covariance[i, j] += mixture.weight[hypothesis] * own
