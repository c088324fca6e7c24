"""Switching rates, their integrals, and the probability of a discrete path.

An animal's rate of leaving a state is its own constant times a shape in time that all share:
a step function times exp(a cos(angle) + b sin(angle)) of the angle of the day. The second factor
is integrated through its Fourier series, whose coefficients are modified Bessel functions; the
series is summed to rounding error, so there is no time grid.

The animals' rates are per hour of the herd's clock, and their times are its readings.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.clock import READING, SPEED, TIME, reading_at, row_at, time_at
from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.layout import EFFECTS, LAMBDA12, REST_START, Covariates, Paths, Study

TURN = 2 * math.pi / 24  # The day's angle per hour
BASE, LOG_BASE, LOG_FIRST = range(3)
BREAK, PHASE, LOG_LEVEL, OFFSET = 0, 1, 2, 4  # The last two are followed by those of state 1
Tally = tuple[int, float]  # How often a state was left, and how long it lasted


class Rates(NamedTuple):
    """The rates under one parameter vector, for walkers in state 0 and in state 1."""

    own: np.ndarray  # (walkers, 3, states): BASE, LOG_BASE, LOG_FIRST
    pieces: np.ndarray  # (6, pieces): BREAK, PHASE, LOG_LEVEL, OFFSET
    series: np.ndarray  # (states, 2 + harmonics): a - ib, the daily mean, each harmonic's integral
    varying: int  # The rates of walkers below this number vary in time
    clock: np.ndarray


@leaf
def _piece_integral(rates: Rates, piece: int, state: int, time: float) -> float:
    turn = cmath.rect(1.0, rates.pieces[PHASE, piece] + TURN * time)
    waves = 0j
    for harmonic in range(rates.series.shape[1] - 1, 1, -1):
        waves = (waves + rates.series[state, harmonic]) * turn
    level = math.exp(rates.pieces[LOG_LEVEL + state, piece])
    return level * (rates.series[state, 1].real * time + waves.imag)


@leaf
def _shape_integral(rates: Rates, state: int, time: float) -> float:
    piece = row_at(rates.pieces.T, BREAK, time)
    return rates.pieces[OFFSET + state, piece] + _piece_integral(rates, piece, state, time)


@leaf
def _exposure(rates: Rates, state: int, start: float, end: float) -> float:
    """The integral of the shape between two readings of the clock."""
    clock, total = rates.clock, 0.0
    below = _shape_integral(rates, state, time_at(clock, start))
    row, last = row_at(clock, READING, start), row_at(clock, READING, end)
    for each in range(row, last + 1):
        until = clock[each + 1, TIME] if each < last else time_at(clock, end)
        above = _shape_integral(rates, state, until)
        total, below = total + clock[each, SPEED] * (above - below), above
    return total


@leaf
def _log_shape(rates: Rates, state: int, reading: float) -> float:
    """The log of the factor by which the time changes an animal's rate of leaving a state."""
    time = time_at(rates.clock, reading)
    piece = row_at(rates.pieces.T, BREAK, time)
    turn = cmath.rect(1.0, rates.pieces[PHASE, piece] + TURN * time)
    return rates.pieces[LOG_LEVEL + state, piece] + (rates.series[state, 0] * turn).real


@inline
def rate_at(rates: Rates, walker: int, state: int, time: float) -> float:
    """The walker's rate of leaving a state."""
    base = rates.own[walker, BASE, state]
    return base * math.exp(_log_shape(rates, state, time)) if walker < rates.varying else base


@leaf
def _fill_series(series: np.ndarray, a: float, b: float) -> None:
    series[0] = complex(a, -b)
    half, direction = 0.5 * math.hypot(a, b), -math.atan2(b, a)
    leading = 1.0
    for order in range(len(series) - 1):
        bessel, term, count = 0.0, leading, 0
        while term > 1e-17 * bessel:
            bessel += term
            count += 1
            term *= half * half / (count * (count + order))
        weight = 2 / (order * TURN) if order else 1.0
        series[1 + order] = cmath.rect(bessel * weight, order * direction)
        leading *= half / (order + 1)


@kernel
def make_rates(theta: np.ndarray, study: Study, covariates: Covariates, clock: np.ndarray) -> Rates:
    """The rates that a parameter vector implies."""
    animals, traits = covariates.of_animal.shape
    pieces, conditions = covariates.of_time.shape
    of_animal = EFFECTS + 4 * covariates.daily
    of_time = of_animal + 2 * traits
    harmonics = 0
    if covariates.daily:
        swing = max(
            math.hypot(theta[EFFECTS], theta[EFFECTS + 2]),
            math.hypot(theta[EFFECTS + 1], theta[EFFECTS + 3]),
        )
        harmonics = 14 + int(3 * min(swing, 50.0))
    rates = Rates(
        np.empty((animals + 1, 3, 2)),
        np.zeros((6, pieces)),
        np.zeros((2, 2 + harmonics), np.complex128),
        animals if covariates.daily or conditions else 0,
        clock,
    )
    for state in range(2):
        rates.series[state, 1] = 1
        if covariates.daily:
            _fill_series(rates.series[state], theta[EFFECTS + state], theta[EFFECTS + 2 + state])
        for piece in range(pieces if rates.varying else 0):
            time = rates.pieces[BREAK, piece] = covariates.breaks[piece]
            rates.pieces[PHASE, piece] = covariates.phase[piece]
            for column in range(conditions):
                effect = theta[of_time + 2 * column + state]
                rates.pieces[LOG_LEVEL + state, piece] += effect * covariates.of_time[piece, column]
            if piece:
                rates.pieces[OFFSET + state, piece] = (
                    rates.pieces[OFFSET + state, piece - 1]
                    + _piece_integral(rates, piece - 1, state, time)
                    - _piece_integral(rates, piece, state, time)
                )
        for walker in range(animals + 1):
            rate = theta[(LAMBDA12 if walker < animals else REST_START) + state]
            for column in range(traits if walker < animals else 0):
                effect = theta[of_animal + 2 * column + state]
                rate *= math.exp(effect * covariates.of_animal[walker, column])
            rates.own[walker, BASE, state] = rate
            rates.own[walker, LOG_BASE, state] = math.log(rate)
    for walker in range(animals + 1):
        start = reading_at(clock, study.start[walker])
        leave, back = rate_at(rates, walker, 0, start), rate_at(rates, walker, 1, start)
        rates.own[walker, LOG_FIRST, 0] = math.log(back / (leave + back))
        rates.own[walker, LOG_FIRST, 1] = math.log(leave / (leave + back))
    return rates


@inline
def add_spells(tally: Tally, times: np.ndarray, inside: bool, since: float, end: float) -> Tally:
    """Add a stretch of a path, which starts `inside` the tally's state or not."""
    count, spent = tally
    for time in times:
        count, spent = count + inside, spent + inside * (time - since)
        inside, since = not inside, time
    return count, spent + inside * (end - since)


@inline
def log_stretch(
    rates: Rates, walker: int, state: int, times: np.ndarray, start: float, end: float
) -> float:
    """The log density of a walker's switching at just these times, given its state at the start."""
    total = 0.0
    for index in range(len(times) + 1):
        until = times[index] if index < len(times) else end
        exposure = until - start
        if walker < rates.varying:
            exposure = _exposure(rates, state, start, until)
        total -= rates.own[walker, BASE, state] * exposure
        if index < len(times):
            total += rates.own[walker, LOG_BASE, state]
            if walker < rates.varying:
                total += _log_shape(rates, state, until)
        start, state = until, 1 - state
    return total


@leaf
def log_paths(rates: Rates, study: Study, paths: Paths) -> float:
    """The log density of all the paths."""
    total = 0.0
    for walker in range(len(paths.first)):
        state = paths.first[walker]
        times = paths.times[paths.offsets[walker] : paths.offsets[walker + 1]]
        total += rates.own[walker, LOG_FIRST, state]
        start, end = study.start[walker], study.end[walker]
        if walker < len(paths.first) - 1:
            start, end = reading_at(rates.clock, start), reading_at(rates.clock, end)
        total += log_stretch(rates, walker, state, times, start, end)
    return total
