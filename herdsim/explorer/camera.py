"""Which part of the plane a live picture shows."""

import numpy as np

from herdsim.viz.svg import SIZE


class Camera:
    """Keeps the animals in view, and holds still for as long as it can.

    Attributes:
        centre: The middle of the picture.
        reach: The distance from there to its nearest edge.
    """

    def __init__(self) -> None:
        self.centre, self.reach, self._looks = 0j, 0.0, 0

    def follow(self, points: np.ndarray, least_reach: float, looks: int) -> None:
        """Pan once a point nears the edge, and zoom once they are too far apart or too close."""
        xy = points[np.isfinite(points)].view(float).reshape(-1, 2)
        if not len(xy):
            self.reach = self.reach or 1.0
            return
        low, high = xy.min(axis=0), xy.max(axis=0)
        needed = max(0.65 * (high - low).max(), least_reach) or self.reach or 1.0
        if not self.reach:
            self.centre, self.reach = complex(*(low + high) / 2), 1.3 * needed
        ease = 1 - 0.985 ** (looks - self._looks)
        self._looks = looks
        self.reach = max(needed, self.reach + ease * min(1.8 * needed - self.reach, 0))
        centre = np.array([self.centre.real, self.centre.imag])
        centre += ease / 3 * ((low + high) / 2 - centre)
        self.centre = complex(*centre.clip(high - 0.85 * self.reach, low + 0.85 * self.reach))

    def hold(self, fixed: np.ndarray, points: np.ndarray) -> None:
        """Frame fixed points closely, and widen the picture for any others that leave it."""
        xy = np.append(fixed, points[np.isfinite(points)]).view(float).reshape(-1, 2)
        low, high = xy.min(axis=0), xy.max(axis=0)
        if np.abs(xy - [self.centre.real, self.centre.imag]).max() >= self.reach:
            self.centre = complex(*(low + high) / 2)
            self.reach = 0.56 * (high - low).max() or 1.0

    def place(self, points: np.ndarray | complex) -> np.ndarray:
        """Where points fall in the picture, in which y runs down."""
        return SIZE / 2 * (np.conj(points - self.centre) / self.reach + 1 + 1j)
