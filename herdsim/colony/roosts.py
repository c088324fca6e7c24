"""The choice of day roosts at dawn: groups merge, split, and vote on where to go."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING

from herdsim.colony.scenario import ColonyScenario
from herdsim.colony.wood import Site

if TYPE_CHECKING:
    from herdsim.colony.bat import Bat

Groups = dict[Site, list["Bat"]]

SMALLEST_GROUP = 2


def choose_roosts(
    groups: Groups, sites: Sequence[Site], scenario: ColonyScenario, random: Random
) -> Groups:
    """Today's roosting groups, from yesterday's. Groups that choose the same site become one."""
    suitable = [site for site in sites if site.suitable]
    today: Groups = {}
    for roost, members in _merge(groups, scenario.merge_chance, random).items():
        main, leavers = _split(members, scenario.split_chance, random)
        for group, move_chance in ((main, scenario.move_chance), (leavers, 1.0)):
            if group:
                moves = random.random() < move_chance
                choice = vote(group, roost, suitable, random) if moves else roost
                today.setdefault(choice, []).extend(group)
    return today


def vote(group: Sequence[Bat], old: Site, sites: Sequence[Site], random: Random) -> Site:
    """Draw a new roost, by its quality times the squared share of the group that knows it.

    The square acts as a soft quorum. A group that knows of no other roost keeps the old one.
    """
    others = [site for site in sites if site is not old]
    members = set(group)
    weights = [
        site.quality * (len(site.known_by & members) / len(group) if site.is_box else 1) ** 2
        for site in others
    ]
    return random.choices(others, weights)[0] if any(weights) else old


def _merge(groups: Groups, chance: float, random: Random) -> Groups:
    """Each group joins each larger one with the given chance, until it has joined one."""
    merged: Groups = {}
    for roost, members in sorted(groups.items(), key=lambda group: -len(group[1])):
        host = next((other for other in merged if random.random() < chance), roost)
        merged.setdefault(host, []).extend(members)
    return merged


def _split(members: list[Bat], chance: float, random: Random) -> tuple[list[Bat], list[Bat]]:
    """The main group and those who leave it. Each bat starts a split with the given chance."""
    size = len(members)
    if size < 2 * SMALLEST_GROUP or random.random() < (1 - chance) ** size:
        return members, []
    shuffled = random.sample(members, size)
    leaving = random.randint(SMALLEST_GROUP, size // 2)
    return shuffled[leaving:], shuffled[:leaving]
