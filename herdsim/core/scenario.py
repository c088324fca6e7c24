"""The base of every model's scenario: its keys, with their units and ranges, and its changes."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from herdsim.core.changes import Change
from herdsim.core.settings import Settings
from herdsim.errors import InputError, where

OWN_MODEL = "custom"  # The key `model` of a scenario that descends from no built-in one
MAX_CHANGES = 1000


def Key(
    default: Any,
    label: str | None = None,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    fixed: bool | None = None,
) -> Any:
    """Declare a key of a scenario. Files, `--set`, sweeps and sliders all read this.

    Args:
        default: Its value if none is given.
        label: What it is, in plain words.
        unit: Its unit.
        low: The lowest value allowed.
        high: The highest.
        fixed: Whether it only describes the start, and so cannot change during a run. By default
            a whole number is fixed, and other keys are not.
    """
    notes: dict[str, Any] = {"unit": unit, "fixed": fixed}
    return Field(default, title=label, ge=low, le=high, json_schema_extra=notes)


class Scenario(Settings):
    """The validated keys of a model. A subclass declares them, with `duration` among them.

    Attributes:
        model: The name of the built-in model that it is for, or else "custom".
        changes: What changes during a run, and when.
    """

    model: str = OWN_MODEL
    changes: tuple[Change, ...] = ()

    @property
    def hours(self) -> float:
        """How long a run lasts. By default, the key `duration`."""
        if "duration" not in type(self).model_fields:
            raise InputError(f"{where(type(self))} needs a key duration, in hours.")
        return vars(self)["duration"]

    @classmethod
    def is_whole(cls, key: str) -> bool:
        """Whether a key takes only whole numbers."""
        if re.fullmatch(r"changes\.\d+\.(add|\w+\.count)", key):
            return True
        field = cls.model_fields.get(re.sub(r"^changes\.\d+\.set\.", "", key))
        return bool(field and re.search(r"\bint\b", str(field.annotation)))

    @classmethod
    def note(cls, key: str, name: str) -> Any:
        """The "unit" or "fixed" that a key was declared with, if any."""
        notes = cls.model_fields[key].json_schema_extra
        return notes.get(name) if isinstance(notes, dict) else None

    @classmethod
    def is_fixed(cls, key: str) -> bool:
        """Whether a key only describes the start of a run."""
        declared = cls.note(key, "fixed")
        if declared is None:
            return key in ("model", "changes") or cls.is_whole(key)
        return declared

    def in_mid_run(self, keys: Mapping[str, Any]) -> Self:
        """The settings after some keys are set during a run.

        Raises:
            InputError: If a value is bad, or a key only describes the start.
        """
        new = self.replace(**keys)
        if fixed := self.fixed_differences(new):
            raise InputError(f"Cannot change {', '.join(fixed)} during a run. Make a new model.")
        return new

    def fixed_differences(self, new: Self) -> list[str]:
        """What differs in other settings, and cannot change during a run."""
        differing = (key for key, value in self if value != getattr(new, key))
        return [key for key in differing if self.is_fixed(key)]

    def at_start(self) -> Self:
        """The keys without the changes."""
        return self.model_copy(update={"changes": ()}) if self.changes else self

    def stages(self) -> Iterator[tuple[float, Self]]:
        """The hour from which each set of keys holds, and those keys, beginning with the start."""
        settings = self.at_start()
        yield 0.0, settings
        for change in sorted(self.changes, key=lambda change: change.at):
            try:
                if change.at > settings.hours:
                    raise InputError(f"The run ends before that, at hour {settings.hours:g}.")
                settings = settings.in_mid_run(change.set)
            except InputError as error:
                raise InputError(f"The change at hour {change.at:g}: {error}") from None
            if change.set:
                yield change.at, settings

    def resized(self, key: str, value: Any) -> Self:
        """A copy with a fixed key changed, and with any keys that depend on it to match."""
        return self.replace(**{key: value})

    def implied_rows(self) -> float | None:
        """About how much work a run is, in rows of a table. None if that is not known."""
        return None

    def implied_positions(self) -> float:
        """About how many positions a run records, or 0 if that is not known."""
        return 0.0

    @classmethod
    def locate_files(cls, keys: dict[str, Any], folder: Path) -> None:
        """Make the paths among a scenario file's keys relative to that file's folder."""

    def files(self) -> list[str]:
        """The files that a run reads."""
        return []

    def read_files(self, contents: dict[str, Any]) -> dict[str, Any]:
        """Arguments for the model that spare it reading `files`.

        Args:
            contents: What has been read already, by path. What is missing is read and added.
        """
        return {}

    def registrations(self) -> dict[str, Callable[[], object]]:
        """What another process must call before it knows the names that this scenario uses."""
        return {}

    @field_validator("changes", mode="before")
    @classmethod
    def _listed_changes(cls, changes: Any) -> Any:
        """`[changes]` is one change, and `--set changes.1.at=5` makes a table of them by number."""
        if isinstance(changes, Mapping):
            numbered = all(str(key).isdecimal() for key in changes)
            return list(changes.values()) if numbered else [changes]
        if isinstance(changes, list | tuple) and len(changes) > MAX_CHANGES:
            raise ValueError(f"The limit is {MAX_CHANGES:,} changes.")
        return changes

    @model_validator(mode="after")
    def _check_changes(self) -> Self:
        for _ in self.stages():
            pass
        return self
