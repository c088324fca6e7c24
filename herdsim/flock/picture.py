"""The picture of a simulated flock: that of any tracks."""

from herdsim.flock.flocker import INFORMED, NAIVE
from herdsim.viz.picture import Picture


class FlockPicture(Picture):
    """Naive and informed animals keep their colours."""

    title = "A simulated flock"
    first_states = (NAIVE, INFORMED)
