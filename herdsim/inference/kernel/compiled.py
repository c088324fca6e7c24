"""How the kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable, typeof_impl

from herdsim.caching import cached_jit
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


class _Compiled:
    """A compiled function. It gets a way in from Python, which is slow to build, only if called."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function = function
        self._options: dict[str, Any] = (
            _OPTIONS | options | {"nogil": True, "no_cfunc_wrapper": True}
        )
        self.inner = self._compile("inner", no_cpython_wrapper=True)

    def _compile(self, kind: str, **options: Any) -> Any:
        twin = FunctionType(self._function.__code__, self._function.__globals__)
        twin.__qualname__ = f"{self._function.__qualname__}_{kind}_{DIGEST}"
        return cached_jit(twin, **self._options, **options)

    @cached_property
    def _outer(self) -> Any:
        return self._compile("outer")

    def __call__(self, *arguments: Any) -> Any:
        return self._outer(*arguments)


@typeof_impl.register(_Compiled)
def _typeof(function: _Compiled, _: Any) -> Any:
    """What other compiled functions call."""
    return numba.typeof(function.inner)


def kernel(function: Function) -> Function:
    """Compile a function that may allocate arrays."""
    return cast(Function, _Compiled(function))


def leaf(function: Function) -> Function:
    """Compile a hot function that allocates nothing, and so needs no reference counting."""
    return cast(Function, _Compiled(function, _nrt=False))


def inline(function: Function) -> Function:
    """Compile a small `leaf` into its callers, as passing arrays would cost more than it does."""
    return cast(Function, _Compiled(function, _nrt=False, forceinline=True))
