"""Finding the column that plays each role."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from herdsim.data.options import ReadOptions, pairs
from herdsim.data.parsing.names import (
    CLOCK_PARTS,
    DEFINED,
    FRAMES,
    NAMES,
    key,
    spelling,
    time_key,
    zone_in,
)
from herdsim.errors import InputError

RIVAL = "/"  # A further column that could play a role is read as ROLE/NAME.
UNPAIRED = "unpaired date"  # A date column that may not be that of the time


class MissingColumnError(InputError):
    """A row is not the header that was looked for."""


class OtherTableError(InputError):
    """A table is known to hold something else, so among several files it is passed over."""


def listing(names: Iterable[object], most: int = 12, width: int | None = 40) -> str:
    """The first few names, for a message."""
    shown = [str(name)[:width] for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def look_alikes(names: Iterable[str]) -> str:
    """Two of the names that differ only in case, spacing or Unicode form, or else nothing."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        first = seen.setdefault(
            "".join(unicodedata.normalize("NFKC", name).casefold().split()), name
        )
        if first != name:
            return f"{first!r} and {name!r}"
    return ""


class Header:
    """A row of column names, in which columns are found by role or by name.

    The row `above` it may hold their units.
    """

    def __init__(
        self, names: Sequence[str], options: ReadOptions, above: Sequence[str] = ()
    ) -> None:
        self.names = [name.strip() for name in names]
        self.above = above if len(above) == len(names) else [""] * len(names)
        self.keys = [key(name) for name in self.names]
        self.chosen = {role.lower(): name for role, name in pairs(options.columns)}
        self._by_frames = options.frame_rate is not None
        for role in self.chosen.keys() - NAMES.keys():
            raise InputError(f"--column has no role {role!r}. The roles are {', '.join(NAMES)}.")

    @property
    def is_movebank(self) -> bool:
        """Whether the columns are those of Movebank's fixes."""
        return {"timestamp", "locationlong"} <= {*self.keys}

    def find(self, role: str) -> int | None:
        """The place of the column that plays a role, if there is one."""
        if role in self.chosen:
            return self.named(self.chosen[role])
        return self.first_of(self.keys[place] for place in self._candidates(role))

    def need(self, role: str) -> int:
        """The place of the column that plays a role."""
        place = self.find(role)
        if place is None:
            raise self.missing(role)
        return place

    def missing(self, role: str) -> MissingColumnError:
        """The error for a role that no column plays."""
        return MissingColumnError(
            f"no {role} column is recognised among {listing(self.names)}. "
            f"Call it {role} in the header row, or name it with --column {role}=NAME."
        )

    def named(self, name: str) -> int:
        """The place of a column that the user named."""
        place = self.names.index(name) if self.names.count(name) == 1 else None
        place = self.first_of([key(name)]) if place is None else place
        if place is None:
            raise MissingColumnError(f"there is no column {name!r} among {listing(self.names)}.")
        return place

    def first_of(self, keys: Iterable[str]) -> int | None:
        """The place of the first of these keys that names a column."""
        for wanted in keys:
            places = [place for place, each in enumerate(self.keys) if each == wanted]
            if len(places) > 1:
                twins = listing(self.names[place] for place in places)
                raise MissingColumnError(
                    f"the columns {twins} have one name. Choose with --column ROLE=NAME, or rename "
                    "all but one."
                )
            if places:
                return places[0]
        return None

    def rivals(self, role: str, place: int) -> dict[str, int]:
        """The other columns that could play the role that the one at `place` does."""
        if self.keys[place] in DEFINED:
            return {}
        others = (at for at in self._candidates(role) if at != place and self.keys[at] != "name")
        return {role + RIVAL + self.names[at]: at for at in others}

    def frame(self) -> int | None:
        """The place of a column that counts frames, if there is one."""
        return next((at for at, each in enumerate(self.keys) if each in FRAMES), None)

    def times(self) -> dict[str, int]:
        """The `time` column and its rivals, each with its own `date` column if it has one."""
        clocks = self._time_candidates()
        if not clocks:  # Dates alone serve as times.
            clocks = [self.need("date")] if "date" in self.chosen else self._candidates("date")
        if not clocks:
            raise self.missing("time")
        dates = [at for at in self._candidates("date") if at not in clocks]
        places: dict[str, int] = {}
        for place in clocks:
            mark = RIVAL + self.names[place] if places else ""
            places["time" + mark] = place
            if (date := self._date_of(place, dates)) is not None:
                places["date" + mark] = date
            elif dates and not mark:
                places[UNPAIRED] = dates[0]
        return places

    def _candidates(self, role: str) -> list[int]:
        """The columns whose names suit a role, the most trusted first."""
        keys = list(map(time_key, self.names)) if role in ("time", "date") else self.keys
        taken = {self._place_of(name) for other, name in self.chosen.items() if other != role}
        places = [at for at, each in enumerate(keys) if each in NAMES[role] and at not in taken]
        return sorted(places, key=lambda at: NAMES[role].index(keys[at]))

    def _place_of(self, name: str) -> int | None:
        if name in self.names:
            return self.names.index(name)
        return self.keys.index(key(name)) if key(name) in self.keys else None

    def _time_candidates(self) -> list[int]:
        if "time" in self.chosen:
            return [self.need("time")]
        if self.is_movebank:
            return [self.keys.index("timestamp")]
        places = self._candidates("time")
        if len(CLOCK_PARTS.intersection(self.keys)) > 1:
            places = [at for at in places if self.keys[at] not in CLOCK_PARTS]
        if any(zone_in(self.names[at]) == "utc" for at in places):
            places = [at for at in places if zone_in(self.names[at]) != "local"]
        frame = self.frame()
        return [frame] if frame is not None and (self._by_frames or not places) else places

    def _date_of(self, time: int, dates: list[int]) -> int | None:
        """The date that is named as a time is, or the only one if no other clock could own it."""
        if "date" in self.chosen:
            return None if self.need("date") == time else self.need("date")
        twin = spelling(self.names[time]).replace("time", "date")
        for date in dates:
            if spelling(self.names[date]) == twin:
                return date
        zones = {zone_in(self.names[at]) for at in [time, *dates, *self._candidates("time")]}
        return dates[0] if len(dates) == 1 and len(zones - {""}) <= 1 else None


@dataclass
class Layout:
    """Where a file keeps what is wanted from it.

    Attributes:
        places: The column of each role.
        wide: In a table with columns for each animal, each animal's own places.
        named_after_file: The role that the file's name plays, for want of a column.
    """

    places: dict[str, int]
    wide: dict[str, dict[str, int]] = field(default_factory=dict)
    named_after_file: str | None = None

    def used(self) -> list[int]:
        """All the columns to read."""
        own = [place for places in self.wide.values() for place in places.values()]
        return sorted({*self.places.values(), *own})


Recognise = Callable[[Header], Layout]
