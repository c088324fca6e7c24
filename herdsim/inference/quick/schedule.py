"""The fixes of a few animals, laid out for the quick filter.

The filter's Gaussian has a *slot* of two rows, the leader and its trailing point, for the present
and for each time that is still some animal's last fix.
"""

from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.layout import ANIMALS
from herdsim.inference.problem import Problem
from herdsim.inference.quick.compiled import entry

LEADER = -1  # As an animal
BRIEF = 0.06  # In a gap under this share of the usual interval, the herd changes state at its end.

_GAP_RATIO = 1.03  # Gaps this alike share their classes of rest.
_MOST_ROWS = 24  # Of the Gaussian. A herd that needs more is split into groups.
_MOST_ANIMALS = 20
_NEGLIGIBLE = 0.01  # A location error under this share of the usual step is just more noise.


class Schedule(NamedTuple):
    """The fixes of one group, in order of time."""

    members: np.ndarray  # Its animals' numbers in the study
    rows: np.ndarray  # Each fix's place among all of the study's
    animal: np.ndarray  # Its number within the group, or LEADER
    place: np.ndarray  # From the centre of the leader's first position
    before: np.ndarray  # The same animal's previous fix, or -1
    moment: np.ndarray  # Which of `times` it is at
    times: np.ndarray
    slot: np.ndarray  # For each of those
    released: np.ndarray  # The moment after whose fixes that slot is free
    gap_kind: np.ndarray  # The time since the moment before, as an index into `gaps`
    gaps: np.ndarray
    animals: int
    slots: int
    errors: bool  # Whether each animal's last error of location has a row
    interval: float


def split_into_groups(problem: Problem) -> list[Schedule]:
    """Any part of a herd obeys the same model as the whole, and small parts cost far less.

    The sum of their log likelihoods is a composite likelihood (Varin, Reid and Firth 2011). Each
    group has the leader's fixes, if there are any.
    """
    study, count = problem.study, len(problem.ids)
    groups = -(-count // _MOST_ANIMALS)
    while True:
        by_start = np.argsort(study.start[:-1], kind="stable")
        schedules = [_schedule(problem, np.sort(own)) for own in np.array_split(by_start, groups)]
        rows = max(2 * one.slots + one.errors * (one.animals + 1) for one in schedules)
        if rows <= _MOST_ROWS or schedules[0].animals <= 4:
            return schedules
        groups = max(groups + 1, min(groups * rows // _MOST_ROWS, count // 4))


def _schedule(problem: Problem, members: np.ndarray) -> Schedule:
    study = problem.study
    whose = study.fixes["slot"].astype(np.int64) - ANIMALS
    rows = np.flatnonzero(np.isin(whose, members) | (whose < 0))
    animal = np.where(whose[rows] < 0, LEADER, members.searchsorted(whose[rows]))
    place = study.fixes["place"][rows] - study.centre
    # The leader's start is given at the study's first fix, which may be another group's.
    times, moment = np.unique(
        np.append(study.start[-1], study.fixes["time"][rows]), return_inverse=True
    )
    moment = moment[1:]

    order = np.argsort(animal, kind="stable")
    goes_on = (np.diff(animal[order]) == 0) & (animal[order][1:] != LEADER)
    before = np.full(len(rows), -1)
    before[order[1:][goes_on]] = order[:-1][goes_on]
    released = np.arange(1, len(times) + 1)
    np.maximum.at(released, moment[before[before >= 0]], moment[before >= 0])
    slot = _assign_slots(released)

    steps = np.log(np.diff(times, prepend=times[0] - study.interval) / study.interval)
    levels, gap_kind = np.unique(np.round(steps / np.log(_GAP_RATIO)), return_inverse=True)
    lengths = np.abs(place - place[before])[before >= 0]
    usual = np.quantile(lengths, 0.25) if len(lengths) else 0.0
    error = problem.model.location_error
    errors = error == "estimate" or bool(np.hypot(error, study.floor) > _NEGLIGIBLE * usual)
    return Schedule(
        members=members,
        rows=rows,
        animal=animal,
        place=place,
        before=before,
        moment=moment,
        times=times,
        slot=slot,
        released=released,
        gap_kind=gap_kind,
        gaps=study.interval * _GAP_RATIO**levels,
        animals=len(members),
        slots=int(slot.max()) + 1,
        errors=errors,
        interval=study.interval,
    )


@entry
def _assign_slots(released: np.ndarray) -> np.ndarray:
    """The first slot that is free at each moment."""
    slot = np.empty(len(released), np.int64)
    busy_until = np.full(len(released), -1)
    for moment in range(len(released)):
        free = 0
        while busy_until[free] >= moment:
            free += 1
        slot[moment] = free
        busy_until[free] = released[moment]
    return slot
