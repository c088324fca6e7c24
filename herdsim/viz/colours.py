"""The colours that all pictures share."""

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GREY, BLACK = "#56B4E9", "#CC79A7", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GREY, BLACK]
FOLLOWING, INDEPENDENT, LEADER = BLUE, ORANGE, BLACK
STATES = [BLUE, ORANGE, GREEN, PURPLE, VERMILION, SKY, GREY]


def state_colour(index: int) -> str:
    """The colour of a model's first state, its second and so on. They repeat after seven."""
    return STATES[index % len(STATES)]
