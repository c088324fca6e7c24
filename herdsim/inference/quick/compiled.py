"""How the quick filter is compiled. Its cache entry is named after all of its sources."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba.extending import register_jitable

from herdsim.caching import cached_jit
from herdsim.inference.kernel.compiled import DIGEST

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES)) + DIGEST.encode()).hexdigest()


def entry(function: Function) -> Function:
    """Compile and cache a function for Python to call, from any thread."""
    function.__qualname__ += f"_{_DIGEST[:10]}"
    return cast(Function, cached_jit(function, nogil=True, error_model="numpy"))


def leaf(function: Function) -> Function:
    """Let compiled code call a function that allocates nothing."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))
