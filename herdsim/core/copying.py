"""Copying a model in mid-run, with every reference to it or its agents turned to the copy."""

import gc
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from types import CellType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any, TypeVar

import mesa

from herdsim.core.draws import Stream
from herdsim.errors import InputError

Model = TypeVar("Model", bound=mesa.Model)


def copy_model(model: Model, memo: dict[int, Any]) -> Model:
    """`copy.deepcopy`, which by itself would leave a lambda acting on the original's agents.

    Raises:
        InputError: If the model holds a generator, which Python cannot copy.
    """
    holders: list[Any] = []
    functions: list[FunctionType] = []
    for part in _parts(model):
        if isinstance(part, GeneratorType):
            raise InputError(
                f"Cannot copy the model while the generator {part.__qualname__} is under way. "
                "Copy it at another time, or write that as a Trip."
            )
        if isinstance(part, FunctionType):
            functions.append(part)
        elif part is model or isinstance(part, mesa.Agent):
            holders.append(part)

    # All are made empty first, so that agents which refer to each other need no deep recursion.
    cells = {id(cell): cell for function in functions for cell in function.__closure__ or ()}
    new_cells = {key: CellType() for key in cells}
    for function in functions:
        closure = tuple(new_cells[id(cell)] for cell in function.__closure__ or ())
        memo[id(function)] = FunctionType(function.__code__, function.__globals__, closure=closure)
    for holder in holders:
        memo.setdefault(id(holder), object.__new__(type(holder)))

    for holder in holders:
        twin, state = memo[id(holder)], deepcopy(holder.__getstate__(), memo)
        getattr(twin, "__setstate__", vars(twin).update)(state)
    for function in functions:
        for name in ("__defaults__", "__kwdefaults__", "__dict__"):
            setattr(memo[id(function)], name, deepcopy(getattr(function, name), memo))
    for key, cell in cells.items():
        with suppress(ValueError):  # A variable that has no value yet
            new_cells[key].cell_contents = deepcopy(cell.cell_contents, memo)
    return memo[id(model)]


def _parts(model: mesa.Model) -> Iterator[Any]:
    """All that a model holds. Its own functions are those made inside another."""
    seen, waiting = set(), [model]
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type | ModuleType | FrameType):
            continue
        seen.add(id(part))
        if isinstance(part, FunctionType):
            if not (part.__closure__ or part.__defaults__ or part.__kwdefaults__):
                continue
            if "<" not in part.__qualname__:
                continue
            inside = [part.__closure__, part.__defaults__, part.__kwdefaults__]
        elif isinstance(part, Stream):
            continue
        else:
            inside = gc.get_referents(part)
        yield part
        waiting += filter(gc.is_tracked, inside)
