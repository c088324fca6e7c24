"""The colours that all pictures share."""

from collections.abc import Iterable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GREY, BLACK = "#56B4E9", "#CC79A7", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GREY, BLACK]
FOLLOWING, INDEPENDENT, LEADER = BLUE, ORANGE, BLACK
THREAT = "#A50F15"
THREATS = ("predator", "source")  # The states that are drawn in it, as crosses
STATES = [BLUE, ORANGE, GREEN, PURPLE, VERMILION, SKY, GREY]


def state_colour(index: int) -> str:
    """The colour of a model's first state, its second and so on. They repeat after seven."""
    return STATES[index % len(STATES)]


def state_colours(states: Iterable[str]) -> dict[str, str]:
    """Each state's colour, by its place in a list. Threats have their own."""
    return {s: THREAT if s in THREATS else state_colour(index) for index, s in enumerate(states)}
