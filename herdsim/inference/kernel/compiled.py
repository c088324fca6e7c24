"""How the kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from herdsim.dynamics import transitions

Function = TypeVar("Function", bound=Callable[..., Any])

# numba judges a cached function by its own file alone, though it holds the code of its callees.
# So every cache entry is named after all of the sources.
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(transitions.__file__)]
DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:10]
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    # Flags that change rounding make new code and cached code give different draws for one seed.
    "fastmath": {"nsz"},
}

for _general in (transitions.decay_integral, transitions.homing_transition):
    register_jitable(**_OPTIONS)(_general)
for _hot in (transitions.remainders, transitions.leader_transition, transitions.offset_transition):
    register_jitable(forceinline=True, **_OPTIONS)(_hot)


def _compile(function: Function, **options: Any) -> Function:
    function.__qualname__ += f"_{DIGEST}"
    options |= {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
    compiler = numba.njit(**_OPTIONS, **options)
    return cast(Function, compiler(function))


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return _compile(function)


def leaf(function: Function) -> Function:
    """Compile a hot function that allocates nothing, and so needs no reference counting."""
    return _compile(function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a small `leaf` into its callers, as passing arrays would cost more than it does."""
    return _compile(function, _nrt=False, forceinline=True)
