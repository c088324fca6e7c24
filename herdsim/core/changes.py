"""Timed changes: the `[[changes]]` of a scenario, and the log of all that changed in a run."""

import json
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, field_validator, model_validator

from herdsim.core.output import plain
from herdsim.core.settings import Settings, dotted, suggest
from herdsim.errors import InputError

MAX_ADDED = 200_000

Member = TypeVar("Member")


class Choice(Settings):
    """A rule that chooses animals, or boxes, at the moment of a change.

    Attributes:
        count: How many.
        most: Those that have the most of this attribute. Ties are broken at random.
        least: Those that have the least. With neither, all are chosen at random.
    """

    count: Annotated[int, Field(ge=0)]
    most: str | None = None
    least: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.most and self.least:
            raise ValueError("Give most or least, but not both.")
        return self

    def check(self, member: object) -> None:
        """Refuse an attribute that those to choose from do not have."""
        known = [name for name in dir(member) if not name.startswith("_")]
        if (trait := self.most or self.least) and trait not in known:
            kind = type(member).__name__
            raise InputError(f"A {kind} has no {trait!r} to be chosen by. {suggest(trait, known)}")

    def choose(self, members: Sequence[Member], rng: np.random.Generator) -> list[Member]:
        """The chosen, or all if there are no more than `count`."""
        shuffled = [members[index] for index in rng.permutation(len(members))]
        if self.count and (self.most or self.least):
            shuffled.sort(key=self._rank, reverse=bool(self.most))
        return shuffled[: self.count]

    def _rank(self, member: object) -> float:
        self.check(member)
        trait = str(self.most or self.least)
        value = getattr(member, trait)
        if not isinstance(value, Real | np.bool_) or value != value:
            raise InputError(f"Cannot choose by {trait}, which is not a number.")
        return float(value)


def _ids(given: Any) -> tuple[str, ...]:
    ids = tuple(str(name).strip() for name in ([given] if isinstance(given, str) else given))
    if len(set(ids)) < len(ids) or not all(ids):
        raise ValueError("An id is empty, or is listed twice.")
    return ids


def _ids_or_choice(given: Any) -> tuple[str, ...] | Choice:
    if isinstance(given, Mapping | Choice):
        return Choice(**dict(given))
    if not isinstance(given, Iterable):
        raise ValueError(f'Write an id as ["{given}"], or a number as {{ count = {given} }}.')
    return _ids(given)


Chosen = Annotated[tuple[str, ...] | Choice, BeforeValidator(_ids_or_choice)]


def chosen(
    given: tuple[str, ...] | Choice,
    by_id: Mapping[str, Member],
    members: Sequence[Member],
    rng: np.random.Generator,
) -> list[Member]:
    """Those named that are still there, or those that a rule chooses among the members."""
    if isinstance(given, Choice):
        return given.choose(members, rng)
    return [by_id[name] for name in given if name in by_id]


def check_ids(ids: Iterable[str], known: Iterable[str], kind: str) -> None:
    """Refuse to remove something that is not there."""
    known = dict.fromkeys(known)
    for name in ids:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r} to remove. {suggest(name, known)}")


class Change(Settings):
    """What happens at one instant of a run, in this order.

    Attributes:
        at: Hours since the start.
        set: Keys and their new values.
        remove: The ids of animals, or a rule that chooses them.
        add: A number of new animals, or their ids.
    """

    at: Annotated[float, Field(ge=0)]
    set: dict[str, Any] = Field(default_factory=dict)
    remove: Chosen = ()
    add: tuple[str, ...] | int = 0

    @field_validator("set", mode="before")
    @classmethod
    def _dotted_keys(cls, keys: Any) -> Any:
        return dotted(keys) if isinstance(keys, Mapping) else keys

    @field_validator("add", mode="before")
    @classmethod
    def _count_or_ids(cls, given: Any) -> tuple[str, ...] | int:
        if isinstance(given, Iterable) and not isinstance(given, Mapping):
            return _ids(given)
        if isinstance(given, bool) or given not in range(MAX_ADDED + 1):
            raise ValueError(f"Give a list of ids, or a whole number from 0 to {MAX_ADDED:,}.")
        return int(given)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_fields_set == {"at"}:
            actions = [name for name in type(self).model_fields if name != "at"]
            raise ValueError(f"A change needs one of {', '.join(actions)}.")
        return self

    @property
    def added(self) -> int:
        """The number of new animals."""
        return self.add if isinstance(self.add, int) else len(self.add)


class Logged(NamedTuple):
    """One thing that changed.

    Attributes:
        hour: When, on the model's clock.
        key: The scenario key that was set, or the action, such as "remove".
        value: The new value, or the id.
    """

    hour: float
    key: str
    value: Any


def log_table(log: Sequence[Logged]) -> pd.DataFrame:
    """`hour,key,value`, with each value as text."""
    values = [plain(entry.value) for entry in log]
    return pd.DataFrame(
        {
            "hour": np.array([entry.hour for entry in log], float),
            "key": pd.Series([entry.key for entry in log], dtype=str),
            "value": pd.Series(
                [each if isinstance(each, str) else json.dumps(each) for each in values], dtype=str
            ),
        }
    )
