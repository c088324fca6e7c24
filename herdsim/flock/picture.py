"""The picture of a simulated flock: that of any tracks."""

from herdsim.flock.flocker import NAIVE
from herdsim.viz.picture import Picture


class FlockPicture(Picture):
    """Naive animals keep the first colour."""

    title = "A simulated flock"
    first_states = (NAIVE,)
