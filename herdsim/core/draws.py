"""Random draws that are made in blocks and handed out one at a time."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import chain
from typing import Any, cast

import numpy as np

Noise = Callable[[], complex]

_BLOCK = 512


def planar_noise(rng: np.random.Generator) -> Noise:
    """A function that returns x + iy, with x and y independent and standard normal."""
    return _stream(_normal_block, rng).__next__


def chances(rng: np.random.Generator) -> Callable[[], float]:
    """A function that returns a uniform draw from 0 to 1."""
    return _stream(_uniform_block, rng).__next__


def _normal_block(rng: np.random.Generator) -> list[complex]:
    return rng.standard_normal(2 * _BLOCK).view(complex).tolist()


def _uniform_block(rng: np.random.Generator) -> list[float]:
    return rng.random(_BLOCK).tolist()


class _Blocks:
    """Block after block, beginning with draws that are left from an earlier one."""

    def __init__(self, draw: Callable, rng: np.random.Generator, left: Sequence[Any]) -> None:
        self.draw = draw
        self.rng = rng
        self.block = iter(left)

    def __iter__(self) -> Iterator[Iterator[Any]]:
        while True:
            yield self.block
            self.block = iter(self.draw(self.rng))


class Stream(chain):
    """A chain hands out draws without running any Python. This one can also be copied."""

    blocks: _Blocks

    def __reduce__(self) -> tuple[Callable, tuple]:
        blocks = self.blocks
        return _stream, (blocks.draw, blocks.rng, list(copy(blocks.block)))


def _stream(draw: Callable, rng: np.random.Generator, left: Sequence[Any] = ()) -> Stream:
    blocks = _Blocks(draw, rng, left)
    stream = cast(Stream, Stream.from_iterable(blocks))
    stream.blocks = blocks
    return stream
