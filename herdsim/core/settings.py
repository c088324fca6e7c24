"""Validated, unchangeable settings whose errors name the key and the remedy."""

import difflib
import tomllib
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
    """Nested values with some replaced.

    A dotted key reaches into a table, as in `a.b`, or into a list of tables, as in `a.1.b`.
    """
    changed = dict(values)
    for key, value in changes.items():
        head, dot, rest = key.partition(".")
        if dot:
            table = {} if changed.get(head) is None else changed[head]
            value = _changed_inside(head, table, rest, value)
        changed[head] = value
    return changed


def _changed_inside(name: str, table: Any, key: str, value: Any) -> Any:
    if isinstance(table, BaseModel):
        table = table.model_dump(exclude_unset=True)
    if isinstance(table, Mapping):
        return with_changes(table, {key: value})
    if not (isinstance(table, list | tuple) and key[:1].isdecimal()):
        raise InputError(f"Cannot set {name}.{key}: {name} is not a table.")
    numbered = {str(number): each for number, each in enumerate(table, 1)}
    if key.partition(".")[0] not in [*numbered, str(len(table) + 1)]:
        raise InputError(f"Cannot set {name}.{key}: {name} has {len(table)}, counted from 1.")
    return list(with_changes(numbered, {key: value}).values())


def dotted(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Tables within tables, which is how TOML reads dotted keys, as dotted keys again."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value:
            flat |= dotted(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def parse_setting(text: str) -> tuple[str, Any]:
    """The key and value of "KEY=VALUE"."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"Write a setting as KEY=VALUE, such as alpha=2, not {text!r}.")
    return key, parse_value(value)


def parse_value(text: str) -> Any:
    """A value as TOML reads it, or else the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def as_mapping(overrides: Mapping[str, Any] | Iterable[str]) -> dict[str, Any]:
    """Keys and values, given as such or as "KEY=VALUE" texts."""
    return dict(overrides if isinstance(overrides, Mapping) else map(parse_setting, overrides))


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

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        """Let go of the variables around a class's definition, or a sweep would send them too."""
        if cls.__pydantic_complete__:
            cls.__pydantic_parent_namespace__ = None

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
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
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
