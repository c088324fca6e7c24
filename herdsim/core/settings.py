"""Validated, unchangeable settings whose errors name the key and the remedy."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from herdsim.errors import InputError

_ERRORS_SHOWN = 5


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or lists them if none is near."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    names = list(by_lower_case.values())
    return f"Choose from {', '.join(names[:50])}{' and more' if len(names) > 50 else ''}."


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Nested values with some replaced. A dotted key, such as `a.b`, reaches into a table."""
    changed = dict(values)
    for key, value in changes.items():
        head, dot, rest = key.partition(".")
        if dot:
            table = {} if changed.get(head) is None else changed[head]
            if not isinstance(table, Mapping):
                raise InputError(f"Cannot set {key}: {head} is a single value, not a table.")
            value = with_changes(table, {rest: value})
        changed[head] = value
    return changed


class Settings(BaseModel):
    """The base of every scenario and of the tables inside it.

    Raises:
        InputError: If a key is unknown or a value is out of range.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    def __init__(self, /, **values: Any) -> None:
        known = type(self).model_fields
        for key in values:
            if key not in known:
                raise InputError(f"Unknown key {key!r}. {suggest(key, known)}")
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = [_describe(problem) for problem in error.errors()[:_ERRORS_SHOWN]]
            raise InputError(" ".join(problems)) from None

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        expected = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and expected not in (bool, bool | None):
            raise ValueError("true or false makes no sense here.")
        return value

    def replace(self, /, **changes: Any) -> Self:
        """A validated copy with some keys changed. Dotted keys reach into tables."""
        if not changes:
            return self
        return type(self)(**with_changes(self.model_dump(exclude_unset=True), changes))


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
        return f"{key}: {message}" if key else message
    if problem["type"] == "missing":
        return f"{key} is missing."
    demand = (
        problem["msg"]
        .removeprefix("Input ")
        .replace("valid tuple", "list, in square brackets")
        .replace("valid dictionary", "table")
        .partition(" or instance of")[0]
    )
    return f"{key} {demand}, but is {repr(problem['input'])[:60]}."
