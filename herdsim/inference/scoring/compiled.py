"""How the particle filter is compiled.

Only its entry point can be called from Python, which spares the other functions their wrappers. Its
cache entry is named after this package's sources as well as the kernels'.
"""

import hashlib
from pathlib import Path
from typing import cast

from numba.extending import register_jitable

from herdsim.inference.kernel.compiled import Function, kernel

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:10]
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def entry(function: Function) -> Function:
    """Compile and cache a function for Python to call."""
    function.__qualname__ += f"_{_DIGEST}"
    return kernel(function)


def part(function: Function) -> Function:
    """Let compiled code call a function that may allocate arrays."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def leaf(function: Function) -> Function:
    """Let compiled code call a function that allocates nothing."""
    return cast(Function, register_jitable(**_OPTIONS, _nrt=False)(function))
