"""A stand-in for the likelihood, about ten times cheaper for each path than the filter.

A fix, less what it keeps of the one before, is a weighted mean of the leader's path over the
animal's spells of following, plus noise. Two such means have a covariance in closed form, so a fix
adds one row to a Cholesky factor. That row is a multiple of one shared vector, the `gain`s, but for
the few steps that overlap its own.

The stand-in takes the leader for Brownian, and leaves out what weighs under a thousandth. It only
guides proposals, which the true likelihood then accepts or rejects.
"""

import math
from typing import NamedTuple

import numpy as np

from herdsim.inference.kernel.compiled import inline
from herdsim.inference.kernel.layout import ALPHA, INDEPENDENT, RHO, SIGMA, SIGMA_BM

# One particle's path in one step.
NODE = np.dtype(
    [
        ("parent", "i4"),
        ("first", "i1"),  # The states at its ends
        ("last", "i1"),
        ("niche", "u2"),  # The last states along its line, as bits
        ("low", "i4"),  # Its switches are times[low:high],
        ("high", "i4"),
        ("spell", "i4"),  # its spells are spells[spell:spells],
        ("spells", "i4"),
        ("row", "i8"),  # and rows[row + number] is what an overlapping step takes off its row.
        ("factor", "f8"),  # The density of its path and its fix is factor * exp(-misfit).
        ("misfit", "f8"),
        ("favour", "f8"),  # What is added to its log weight until later fixes have had their say
        ("reading", "f8"),  # For the herd, the clock at its start
        ("mass", "f8"),  # Its fix's weight on the leader
        ("scale", "f8"),  # One over the fix's predictive standard deviation
        ("gain", "f8"),  # The covariance of the leader's later path with
        ("surprise", "c16"),  # the fix's standardised error.
        ("known", "f8"),  # Along its line, the sums of gain * gain
        ("mean", "c16"),  # and of gain * surprise
    ],
    align=True,
)
# A spell of following. The fix keeps `after` of the animal's place at its end, which keeps `kept`
# of that at its start. `mass` is its weight on the leader, and `moment` that times its mean time.
SPELL = np.dtype([(name, "f8") for name in ("low", "high", "after", "kept", "mass", "moment")])


class Tree(NamedTuple):
    """The particles of all steps. Node 0 is their root."""

    steps: np.ndarray
    nodes: np.ndarray
    line: np.ndarray  # The node in each step that the present one descends from
    times: np.ndarray
    spells: np.ndarray
    rows: np.ndarray
    theta: np.ndarray
    error2: float  # The variance of location error
    wide: float  # The variance of the leader, less rho^2 times the reading of the clock


@inline
def _lead(one: np.void, two: np.void, alpha: float, lag: float) -> float:
    """How far a time in one spell is after a time in two, if at all, summed over their weights."""
    if one["high"] <= two["low"]:
        return 0.0
    total = 0.0
    if one["high"] > two["high"]:
        total = two["mass"] * one["moment"] - one["mass"] * two["moment"]
        if two["high"] <= one["low"]:
            return total
        one, two = two, one
    apart = math.exp(alpha * (one["high"] - two["high"])) if one["high"] < two["high"] else 1.0
    if two["low"] < one["low"]:
        low, kept = one["low"], one["kept"]
        before = (apart * kept - two["kept"]) * lag - two["kept"] * (low - two["low"])
        total += one["mass"] * two["after"] * before
    else:
        low, kept = two["low"], two["kept"] / apart
    both = (1 - kept) * lag * (two["kept"] + 0.5 * apart * (1 - kept))
    return total + one["after"] * two["after"] * (both - two["kept"] * (one["high"] - low))


@inline
def observe(tree: Tree, number: int, index: int, start: float, end: float) -> tuple[float, float]:
    """Complete an animal's node, whose step runs between two readings.

    Returns:
        Its fix's predictive variance, and half its squared standardised error.
    """
    step, node, spells, rows = tree.steps[number], tree.nodes[index], tree.spells, tree.rows
    alpha, lag, rho2 = tree.theta[ALPHA], 1 / tree.theta[ALPHA], tree.theta[RHO] ** 2
    state, keep, noise, moment, own = node.last, 1.0, 0.0, 0.0, 0.0
    for switch in range(node.high - 1, node.low - 2, -1):
        since = tree.times[switch] if switch >= node.low else start
        if state == INDEPENDENT:
            noise += (keep * tree.theta[SIGMA_BM]) ** 2 * (end - since)
        else:
            since, spell = max(since, end - 30 * lag), spells[node.spells]
            kept = math.exp(alpha * (since - end))
            noise += (keep * tree.theta[SIGMA]) ** 2 * 0.5 * lag * (1 - kept * kept)
            spell.low, spell.high, spell.after, spell.kept = since, end, keep, kept
            spell.mass, keep = keep * (1 - kept), keep * kept
            spell.moment = spell.mass * (end - lag) + keep * (end - since)
            for later in range(node.spell, node.spells):
                own += spell.mass * spells[later].moment - spells[later].mass * spell.moment
            own, moment = own + _lead(spell, spell, alpha, lag), moment + spell.moment
            node.spells += 1
            if keep < 1e-3:
                break
        end, state = since, 1 - state

    along, square, miss = 0.0, 0.0, step.place - keep * step.origin - (1 - keep) * node.mean
    for earlier in range(step.band, number):
        other, off = tree.nodes[tree.line[earlier]], 0.0
        for one in range(other.spell, other.spells):
            for two in range(node.spell, node.spells):
                off += _lead(spells[one], spells[two], alpha, lag)
        off = rho2 * off - other.mass * along + keep * tree.error2 * (earlier == step.previous)
        for column in range(max(tree.steps[earlier].band, step.band), earlier):
            off += rows[other.row + column] * rows[node.row + column]
        rows[node.row + earlier] = off = off * other.scale
        along, square = along + other.gain * off, square + off * off
        miss += complex(off * other.surprise.real, off * other.surprise.imag)
    node.mass = 1 - keep
    shared = node.mass * (tree.wide - node.known) + rho2 * moment + along
    spread = node.mass * (shared + along) - rho2 * own - square
    spread += noise + tree.error2 * (1 + keep * keep)
    node.scale = 1 / math.sqrt(spread)
    x, y, node.gain = miss.real * node.scale, miss.imag * node.scale, shared * node.scale
    node.surprise = complex(x, y)
    node.known += node.gain**2
    node.mean += complex(node.gain * x, node.gain * y)
    return spread, 0.5 * (x * x + y * y)
