"""The square wood, with its boxes and tree roosts."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING

from herdsim.colony.scenario import ColonyScenario

if TYPE_CHECKING:
    from herdsim.colony.bat import Bat

Point = tuple[float, float]

TREE_QUALITY = 0.2


@dataclass(eq=False, slots=True)
class Site:
    """A box or a tree cavity.

    Attributes:
        id: Its name in the tables.
        position: Metres east and north of the wood's corner.
        quality: How much bats like it, above 0 and up to 1.
        suitable: Whether it can be a day roost.
        is_box: False for a tree, which all bats know and which has no reader.
        hung: The time from which it can be found.
        present: False after it has been taken away.
        has_reader: Whether passes at its entrance are read.
        first_occupied: The dawn at which a group first chose it, if one has.
        known_by: The bats that have been there. Empty for a tree.
    """

    id: str
    position: Point
    quality: float
    suitable: bool = True
    is_box: bool = True
    hung: float = 0.0
    present: bool = True
    has_reader: bool = False
    first_occupied: float | None = None
    known_by: set[Bat] = field(default_factory=set, repr=False)

    @property
    def bats_informed(self) -> int:
        """How many bats know it."""
        return len(self.known_by)


def names(prefix: str, count: int) -> list[str]:
    """Numbered names that sort in order."""
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def random_point(extent: float, random: Random) -> Point:
    """A place anywhere in the wood."""
    return extent * random.random(), extent * random.random()


def hang_boxes(scenario: ColonyScenario, random: Random) -> list[Site]:
    """Boxes of evenly spread quality, hung one by one at noon, some of them with readers."""
    count = scenario.boxes
    ranks = random.sample(range(count), count)  # The best box has rank 0.
    turns = random.sample(range(count), count)  # The order in which boxes get readers.
    return [
        Site(
            name,
            random_point(scenario.extent, random),
            quality=1 - ranks[index] / count,
            suitable=ranks[index] < round(scenario.suitable_share * count),
            hung=24.0 * math.floor(scenario.hanging_nights * index / count),
            has_reader=turns[index] < scenario.reader_count,
        )
        for index, name in enumerate(names("box", count))
    ]


def grow_trees(scenario: ColonyScenario, random: Random) -> list[Site]:
    """The colony's old roosts."""
    return [
        Site(name, random_point(scenario.extent, random), TREE_QUALITY, is_box=False)
        for name in names("tree", scenario.trees)
    ]
