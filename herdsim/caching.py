"""Compiling with numba, and keeping the result between runs where that is possible."""

from collections.abc import Callable
from typing import Any

import numba


def cached_jit(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit` with a cache, or without one if no folder for it can be written."""
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:
        return numba.njit(function, **options)
