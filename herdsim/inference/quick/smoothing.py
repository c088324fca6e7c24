"""States, rest and the leader given all the fixes, by a backward pass over the filter's merges.

The pass over the hypotheses is that of Kim (1994), and over the leader that of Rauch, Tung and
Striebel (1965).
"""

from typing import NamedTuple

import numpy as np

from herdsim.inference.quick.compiled import entry, leaf
from herdsim.inference.quick.filtering import Merges, Tape
from herdsim.inference.quick.fixes import KINDS
from herdsim.inference.quick.rest import CLASSES
from herdsim.inference.quick.schedule import LEADER, Schedule


class Smoothed(NamedTuple):
    """One group, under one set of parameters."""

    apart: np.ndarray  # The chance of independence at each fix
    resting: np.ndarray  # Of rest, at each moment
    time_apart: np.ndarray  # Each animal's hours independent: their mean, and their mean square


@entry
def smooth_states(schedule: Schedule, merges: Merges, tape: Tape) -> Smoothed:
    """From a run of the filter that kept a tape."""
    apart = np.zeros(len(schedule.animal))
    resting = np.full(len(schedule.times), tape.last_resting[0])
    # By animal and its state: the chance, times 1, the later hours apart and their square
    later = np.zeros((schedule.animals, 2, 3))
    weights = np.full(tape.at_fix.shape[1] // KINDS, -1.0)
    children = np.zeros((len(weights) * CLASSES, 2))
    spare = np.zeros(len(weights))
    pair, earlier = np.zeros((2, 2)), np.zeros((2, 3))

    fix = len(apart) - 1
    for moment in range(len(schedule.times) - 1, -1, -1):
        while fix >= 0 and schedule.moment[fix] == moment:
            animal, before = schedule.animal[fix], schedule.before[fix]
            if before >= 0:
                _step_back(weights, tape.at_fix[fix], merges.at_fix[fix], KINDS, children, spare)
                pair[:] = 1e-300
                for child in range(len(weights) * KINDS):
                    last = child % KINDS // (KINDS // 2)
                    pair[0, last] += max(children[child, 0] - children[child, 1], 0.0)
                    pair[1, last] += children[child, 1]
                own = later[animal]
                if own[0, 0] + own[1, 0] == 0:
                    own[0, 0], own[1, 0] = pair[0, 0] + pair[1, 0], pair[0, 1] + pair[1, 1]
                apart[fix] = own[1, 0] / (own[0, 0] + own[1, 0])
                hours = schedule.times[moment] - schedule.times[schedule.moment[before]]
                _add_step(own, pair, tape.apart[fix], hours, earlier)
            elif animal != LEADER:
                total = later[animal, 0, 0] + later[animal, 1, 0]
                apart[fix] = later[animal, 1, 0] / total if total else np.nan
            fix -= 1
        if moment and len(tape.at_moment):
            _step_back(
                weights, tape.at_moment[moment], merges.at_moment[moment], CLASSES, children, spare
            )
            resting[moment - 1] = children[:, 1].sum()
    return Smoothed(apart, resting, later[:, 0, 1:] + later[:, 1, 1:])


@leaf
def _step_back(
    weights: np.ndarray,
    filtered: np.ndarray,
    into: np.ndarray,
    each: int,
    children: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Share each hypothesis's weight among its children, and then sum those by their parents."""
    totals[:] = 0.0
    for child in range(len(into)):
        if into[child] >= 0:
            totals[into[child]] += filtered[child, 0]
    children[:] = 0.0
    whole = 0.0
    for child in range(len(into)):
        if into[child] >= 0 and filtered[child, 0] > 0:
            scale = weights[into[child]] / totals[into[child]] if weights[0] >= 0 else 1.0
            children[child, 0] = scale * filtered[child, 0]
            children[child, 1] = scale * filtered[child, 1]
            whole += children[child, 0]
    weights[:] = 0.0
    for child in range(len(into)):
        children[child, 0] /= whole
        children[child, 1] /= whole
        weights[child // each] += children[child, 0]


@leaf
def _add_step(
    later: np.ndarray, pair: np.ndarray, shares: np.ndarray, hours: float, earlier: np.ndarray
) -> None:
    """Go back over one of an animal's steps, given the chances of its first and last states."""
    earlier[:] = 0.0
    for first in range(2):
        for last in range(2):
            chance = pair[first, last] / (pair[0, last] + pair[1, last])
            weight = shares[first, last, 0] + 1e-300
            mean = hours * shares[first, last, 1] / weight
            square = hours * hours * shares[first, last, 2] / weight
            mass, time, time_squared = later[last, 0], later[last, 1], later[last, 2]
            earlier[first, 0] += chance * mass
            earlier[first, 1] += chance * (time + mass * mean)
            earlier[first, 2] += chance * (time_squared + 2 * time * mean + mass * square)
    for first in range(2):
        for power in range(3):
            later[first, power] = earlier[first, power]


def smooth_leader(schedule: Schedule, tape: Tape) -> tuple[np.ndarray, np.ndarray]:
    """The leader's mean and variance at each moment."""
    joint = tape.leader_covariance
    later = joint[:, 2:, 2:]
    ridge = 1e-9 * np.trace(later, axis1=1, axis2=2)[:, None, None] * np.eye(2) + 1e-200 * np.eye(2)
    gains = np.linalg.solve(later + ridge, joint[:, 2:, :2]).swapaxes(1, 2).copy()
    return _pass_back(schedule.released, gains, tape.leader_mean, joint)


@entry
def _pass_back(
    released: np.ndarray, gains: np.ndarray, joint_mean: np.ndarray, joint: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    mean, covariance = joint_mean[:, :2].copy(), joint[:, :2, :2].copy()
    for moment in range(len(mean) - 2, -1, -1):
        later = min(released[moment], len(mean) - 1)
        for i in range(2):
            for k in range(2):
                mean[moment, i] += gains[moment, i, k] * (
                    mean[later, k] - joint_mean[moment, 2 + k]
                )
                for j in range(2):
                    for m in range(2):
                        change = covariance[later, k, m] - joint[moment, 2 + k, 2 + m]
                        covariance[moment, i, j] += (
                            gains[moment, i, k] * change * gains[moment, j, m]
                        )
    return mean[:, 0], covariance[:, 0, 0]
