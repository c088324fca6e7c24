"""Recruitment rules: who is likely to lead whom.

A rule gives a weight to each ordered pair of bats. Pairs meet at rates in proportion to their
weights, so only ratios matter. M1 to M5 are the pairing rules of Mavrodiev et al.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from herdsim.errors import InputError

if TYPE_CHECKING:
    from herdsim.colony.bat import Bat

Rule = Callable[["Bat", "Bat"], float]

RULES: dict[str, Rule] = {}


def recruitment_rule(name: str) -> Callable[[Rule], Rule]:
    """Register a function of (leader, follower) as the rule that scenarios call `name`.

    The function is called for every pair each dusk, and returns a weight of 0 or more.

    Raises:
        InputError: If another function already has the name.
    """

    def register(rule: Rule) -> Rule:
        # A notebook cell that is run again defines the same function anew, which is allowed.
        if name in RULES and _origin(RULES[name]) != _origin(rule):
            raise InputError(f"There is already a recruitment rule called {name}.")
        RULES[name] = rule
        return rule

    return register


def install_rule(name: str, rule: Rule) -> None:
    """Take up a rule that another process registered."""
    RULES[name] = rule


def _origin(rule: Rule) -> tuple[str, str]:
    return rule.__module__, rule.__qualname__


def pair_weights(name: str, bats: Sequence[Bat]) -> np.ndarray:
    """A rule's weights, a row per leader, scaled so that the mean row sums to 1.

    Raises:
        InputError: If a weight is negative or not a finite number.
    """
    rule = RULES[name]
    weights = np.array(
        [[0.0 if first is second else rule(first, second) for second in bats] for first in bats],
        dtype=float,
    ).reshape(len(bats), len(bats))
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        leader, follower = np.argwhere(~valid)[0]
        raise InputError(
            f"The recruitment rule {name} gave {bats[leader].id} leading {bats[follower].id} the "
            f"weight {weights[leader, follower]}. A weight must be a finite number, 0 or more."
        )
    return rescaled(weights)


def rescaled(weights: np.ndarray) -> np.ndarray:
    """Weights whose mean row sums to 1, unless all are 0."""
    return weights * len(weights) / weights.sum() if weights.any() else weights


@recruitment_rule("M1")
def at_random(leader: Bat, follower: Bat) -> float:
    """Any bat may lead any other."""
    return 1.0


@recruitment_rule("M2")
def active_leaders(leader: Bat, follower: Bat) -> float:
    """Active bats lead more."""
    return leader.activity


@recruitment_rule("M3")
def keen_followers(leader: Bat, follower: Bat) -> float:
    """Some bats tend to follow."""
    return follower.follow_tendency


@recruitment_rule("M4")
def keen_leaders(leader: Bat, follower: Bat) -> float:
    """Some bats tend to lead."""
    return leader.lead_tendency


@recruitment_rule("M5")
def active_leaders_keen_followers(leader: Bat, follower: Bat) -> float:
    """Active bats lead more, and some bats tend to follow."""
    return leader.activity * follower.follow_tendency
