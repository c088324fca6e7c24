"""Blocks of time between cuts.

The whole hidden state is drawn at a few random cuts. Given those, the blocks between are
independent, and the filter over one block is its exact likelihood.
"""

from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.belief import copy_belief
from herdsim.inference.kernel.compiled import inline, kernel, leaf
from herdsim.inference.kernel.kalman import run_filter
from herdsim.inference.kernel.layout import ANIMALS, CUT, ENTER, FIX, SWITCH, Study
from herdsim.inference.kernel.rates import Rates, log_stretch


class Block(NamedTuple):
    """A block, and room to work on it."""

    start: float
    end: float
    theta: np.ndarray
    events: np.ndarray
    changed: np.ndarray  # For the events on another clock
    states: np.ndarray  # For the walkers' states at the start, and in the filter
    beliefs: np.ndarray  # For the belief at the start, and in the filter
    updated: np.ndarray
    scratch: np.ndarray  # Of one cell


@kernel
def draw_cuts(rng: np.random.Generator, study: Study, timed: Study) -> np.ndarray:
    """The times in `timed` of fixes that are up to three usual intervals apart in `study`.

    Cuts are closer in a large herd, whose fixes leave little for them to give away.
    """
    cuts, count = np.empty(len(study.fixes)), 0
    least = 1.5 if len(study.start) <= 6 else 0.2
    due = study.start[-1] + study.interval * (0.2 + (least + 1.3) * rng.random())
    for index in range(len(study.fixes)):
        time = study.fixes[index].time
        if due <= time < study.end[-1] - 0.5 * study.interval:
            cuts[count], count = timed.fixes[index].time, count + 1
            due = time + study.interval * (least + 1.5 * rng.random())
    return cuts[:count]


@leaf
def read_block(
    study: Study, events: np.ndarray, read: int, start: float, block: np.ndarray
) -> tuple[int, int, float]:
    """Copy events up to the next cut. Returns how many are now read, how many copied, the end."""
    count, end = 0, study.end[-1]
    while read < len(events):
        event = events[read]
        if end < study.end[-1] and not (event.kind == CUT and event.time == end):
            break
        if event.kind == CUT:
            end = event.time
        if event.kind != FIX or event.time > start or start == study.start[-1]:
            block[count], count = event, count + 1  # A fix at the last cut says nothing more.
        read += 1
    return read, count, end


@leaf
def log_block(study: Study, rates: Rates, block: Block, events: np.ndarray) -> float:
    """The log density of the switches and fixes among these events, and of the closing cut."""
    belief, states = block.beliefs[1], block.states[1]
    copy_belief(block.beliefs[0], belief)
    copy(block.states[0], states)
    block.updated[:] = 0.0
    theta, start, since, pinned = block.theta, block.start, block.updated, np.bool_(True)
    tape = block.scratch[:0]
    total = run_filter(events, theta, study.floor, start, belief, states, since, tape, pinned)[0]

    copy(block.states[0], states)
    since[:], switch = block.start, block.scratch[0]
    for index in range(len(events)):
        event = events[index]
        animal = event.slot - ANIMALS
        if animal >= 0:
            if event.kind != ENTER:
                switch[0], count = event.time, int(event.kind == SWITCH)
                state, start = states[animal], since[animal]
                total += log_stretch(rates, animal, state, switch[:count], start, event.time)
                states[animal] ^= count
            since[animal] = event.time
    return total


@inline
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """Copy an array to the start of another."""
    for index in range(len(source)):
        target[index] = source[index]
