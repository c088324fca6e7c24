"""The account of what was read, which commands print and keep in run.json."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from herdsim.data.clock import Clock
from herdsim.data.options import HOURS_IN
from herdsim.data.parsing.header import listing

_ROWS = {"tracks": "fixes", "readings": "readings", "events": "events"}


@dataclass
class Account:
    """What was read from one source.

    Attributes:
        kind: What it holds, as in "tracks".
        files: The files that were used.
        passed_over: Why each other file was not.
        columns: For each role, the column that was taken, or several if the files differ.
        rows: How many rows were kept.
        animals: How many animals they have, where that applies.
        time: The unit or the zone of the times, if there are any.
        first: The first time, as --start takes it.
        last: The last time.
        hours: The hours between them.
    """

    kind: str
    files: list[str] = field(default_factory=list)
    passed_over: dict[str, str] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    rows: int = 0
    animals: int | None = None
    time: str | None = None
    first: str | None = None
    last: str | None = None
    hours: float | None = None

    def note_times(self, hours: np.ndarray, clock: Clock) -> None:
        """Record the span of the rows that were kept, and what their times mean."""
        if len(known := hours[~np.isnan(hours)]):
            self.first, self.last = clock.text(known.min()), clock.text(known.max())
            self.hours, self.time = float(np.ptp(known)), _meaning(clock)

    def lines(self) -> list[str]:
        """The account in words."""
        what = f"{self.rows:,} {_ROWS.get(self.kind, f'rows of {self.kind}')}"
        if self.animals is not None:
            what += f" of {self.animals:,} animal{'s' * (self.animals != 1)}"
        columns = (f"{role} = {' or '.join(names)}" for role, names in self.columns.items())
        lines = [f"Read {what} from {listing(self.files, 20, None) or 'a table'}."]
        reasons = defaultdict(list)
        for file, reason in self.passed_over.items():
            reasons[reason].append(file)
        lines += [
            f"  Passed over ({why}): {listing(each, 8, None)}" for why, each in reasons.items()
        ]
        lines += [f"  Columns: {', '.join(columns)}"]
        if self.hours is not None:
            lines += [f"  Times: {self.time}; {self.first} to {self.last} ({_lasting(self.hours)})"]
        return lines


def told(accounts: Iterable[Account | None]) -> list[str]:
    """The lines that say what was read."""
    return [line for account in accounts if account for line in account.lines()]


def add_account(accounts: list[Account], new: Account) -> None:
    """Add to a command's accounts. A file that any of them used was not passed over."""
    said = {file for each in accounts for file in [*each.files, *each.passed_over]}
    new.passed_over = {file: why for file, why in new.passed_over.items() if file not in said}
    for each in accounts:
        each.passed_over = {f: why for f, why in each.passed_over.items() if f not in new.files}
    accounts.append(new)


def _meaning(clock: Clock) -> str:
    if clock.origin is None:
        units = ["hours", "minutes", "seconds", "milliseconds", "microseconds", "days"]
        frames = f"frames, {1 / (3600 * clock.per_unit):g} a second"
        return next((unit for unit in units if HOURS_IN[unit] == clock.per_unit), frames)
    if not clock.zoned:
        return "as written, with no zone"
    return "UTC" if clock.local_name == "UTC" else f"UTC (local time: {clock.local_name})"


def _lasting(hours: float) -> str:
    unit = "days" if hours > 72 else "h" if hours >= 1 else "min" if hours >= 1 / 60 else "s"
    return f"{hours / HOURS_IN[unit]:.4g} {unit}"
