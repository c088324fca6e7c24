"""Normal draws in the plane, made in blocks and handed out one at a time."""

from collections.abc import Callable
from itertools import chain, repeat

import numpy as np

_BLOCK = 512


def planar_noise(rng: np.random.Generator) -> Callable[[], complex]:
    """A function that returns x + iy, with x and y independent and standard normal."""
    blocks = (rng.standard_normal(2 * _BLOCK).view(complex).tolist() for _ in repeat(None))
    return chain.from_iterable(blocks).__next__
