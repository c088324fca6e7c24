"""Between the times of a file, the hours that analyses count in, and local time."""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from herdsim.core.spreadsheet import iso_stamps
from herdsim.data.parsing.stamps import parse_clocks, parse_stamps
from herdsim.errors import InputError

HOUR = np.timedelta64(3_600_000_000, "us")
_SOLAR = "mean solar time"


def as_duration(hours: ArrayLike) -> np.ndarray:
    """Hours to the nearest microsecond."""
    return np.round(np.atleast_1d(np.asarray(hours, float)) * 3.6e9).astype("m8[us]")


@dataclass(frozen=True, eq=False)
class Clock:
    """What the hours of a table mean.

    Attributes:
        origin: The midnight at hour 0, or None if the input's times were numbers.
        zoned: Whether times are instants in UTC, and not readings of a clock in an unknown zone.
        zone: The local time zone, if the user named it.
        changes: Without a zone, the instants from which local time is `offsets` hours ahead of UTC.
        offsets: See `changes`.
        local_name: What local time is, in words.
        per_unit: Hours in a unit of the input's numeric times.
        one_day: The date of all the data, if they have only one.
    """

    origin: np.datetime64 | None = None
    zoned: bool = False
    zone: tzinfo | None = None
    changes: np.ndarray = field(default_factory=lambda: np.zeros(1, "M8[us]"))
    offsets: np.ndarray = field(default_factory=lambda: np.zeros(1))
    local_name: str = "hours, counted from a midnight"
    per_unit: float = 1.0
    one_day: np.datetime64 | None = None

    def time(self, hours: ArrayLike) -> pd.Series:
        """Times as the input had them: hours or datetimes. A Series keeps its index."""
        index = hours.index if isinstance(hours, pd.Series) else None
        if self.origin is None:
            return pd.Series(np.atleast_1d(np.asarray(hours, float)), index)
        stamps = pd.Series(self.origin + as_duration(hours), index)
        return stamps.dt.tz_localize(UTC) if self.zoned else stamps

    def local(self, hours: ArrayLike) -> pd.Series:
        """What a local clock showed: datetimes without a zone, or the hours themselves."""
        times = self.time(hours)
        if not self.zoned:
            return times
        if self.zone:
            return times.dt.tz_convert(self.zone).dt.tz_localize(None)
        utc = times.dt.tz_localize(None)
        return utc + self._ahead(np.searchsorted(self.changes, utc.to_numpy(), "right"))

    def hour_of_day(self, hours: ArrayLike) -> np.ndarray:
        """The local time of day, from 0 up to 24."""
        local = self.local(hours).to_numpy()
        return local % 24 if self.origin is None else (local - local.astype("M8[D]")) / HOUR

    def hours(self, time: Any) -> float:
        """The hours at a time as a user writes it.

        A stamp without a zone is in the user's zone, or else on the clock that the file uses.

        Raises:
            InputError: If it is not a time of the kind that the data have.
        """
        text = str(time).strip()
        if self.origin is None:
            if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
                raise InputError(f"The data's times are numbers, so {text!r} must be one too.")
            return float(text) * self.per_unit
        if re.match(r"\d\d?:\d\d", text):
            if self.one_day is None:
                raise InputError(f"The data span several days, so give {text} a date.")
            since_midnight, offset = parse_clocks(pd.Series([text]))
            wall = self.one_day + since_midnight
        else:
            wall, offset = parse_stamps(pd.Series([text]), None)
        if np.isnat(wall[0]):
            raise InputError(
                f"{text!r} is not a time. Write it like 2024-07-28 or 2024-07-28T06:30."
            )
        return float(self.hours_at(wall, offset)[0])

    def hours_at(self, wall: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The hours at stamps, given as written and with their offsets from UTC, if any."""
        bare = np.isnan(offset)
        utc = wall - as_duration(np.nan_to_num(offset))
        if self.zone:
            local = pd.DatetimeIndex(wall[bare])
            first = np.ones(len(local), bool)
            placed = local.tz_localize(self.zone, ambiguous=first, nonexistent="shift_forward")
            utc[bare] = placed.tz_convert(None).to_numpy("M8[us]")
        elif self.local_name != _SOLAR:
            walls = self.changes + as_duration(self.offsets)
            utc[bare] -= self._ahead(np.searchsorted(walls, wall[bare], "right"))
        return (utc - self.origin) / HOUR

    def text(self, hours: float) -> str:
        """A time as a user would give it to --start, which `hours` reads back."""
        if self.origin is None:
            return f"{hours / self.per_unit:.12g}"
        return str(iso_stamps(self.time(hours)).iloc[0])

    def restarted(self, hours: np.ndarray) -> tuple["Clock", np.ndarray]:
        """A clock whose origin is the midnight before these hours, and the hours on it."""
        if self.origin is None:
            return self, hours
        stamps = self.origin + as_duration(hours)
        origin = stamps.min().astype("M8[D]").astype("M8[us]")
        return replace(self, origin=origin), (stamps - origin) / HOUR

    def at_longitude(self, longitude: float) -> "Clock":
        """This clock, with the sun's time as local time if all that it knew was UTC."""
        if self.local_name != "UTC":
            return self
        return replace(self, offsets=np.array([longitude / 15]), local_name=_SOLAR)

    def _ahead(self, after: np.ndarray) -> np.ndarray:
        return as_duration(self.offsets)[np.maximum(after - 1, 0)]
