"""Recognising columns by their names, however they are spelt."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from herdsim.data.options import ReadOptions, pairs
from herdsim.errors import InputError

# Each role's names, as `key` spells them, the most trusted first.
_NAMES = {
    "id": "individuallocalidentifier animalid individualid batid birdid id animal individual "
    "animalname bat bird tagid tag collarid collar taglocalidentifier deviceid trackid "
    "transponder transponderid pittag rfid name",
    "time": "timestamp datetime timestamputc datetimeutc utcdatetime datetimegmt acquisitiontime "
    "fixtime gpstime time utctime timeutc gmttime timegmt localtime datetimelocal t ts "
    "times timeh hours timemin timesec timems",
    "date": "date utcdate dateutc gmtdate dategmt localdate fixdate dates",
    "lon": "locationlong longitude lon long lng gpslongitude",
    "lat": "locationlat latitude lat gpslatitude",
    "x": "x easting utmeasting utmx xutm east xcoord",
    "y": "y northing utmnorthing utmy yutm north ycoord",
    "box": "box boxid loggerid logger readerid reader feederid feeder antenna antennaid station",
    "leader": "leaderid leader",
    "follower": "followerid follower",
    "leader_time": "leaderts leadertime",
    "follower_time": "followerts followertime",
    "first_occupied": "firstoccupied occupied occupationdate firstoccupation",
    "activity": "activity share readings count",
}
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]\s*$")


class MissingColumnError(InputError):
    """A row is not the header that was looked for."""


def key(name: str) -> str:
    """A column's name without case, punctuation or a unit in brackets."""
    return re.sub(r"[\W_]", "", _BRACKETS.sub("", name).casefold())


def unit_in(name: str) -> str:
    """The unit in a name such as `x (km)` or `time_s`, or nothing."""
    found = _BRACKETS.search(name) or re.search(r"[_. ](\w+)$", name)
    return found[1].strip().lower() if found else ""


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first few names, for a message."""
    shown = [str(name)[:40] for name in names]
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
        for role in self.chosen.keys() - _NAMES.keys():
            raise InputError(f"--column has no role {role!r}. The roles are {', '.join(_NAMES)}.")

    def find(self, role: str) -> int | None:
        """The place of the column that plays a role, if there is one."""
        if role in self.chosen:
            return self.named(self.chosen[role])
        taken = {key(name) for name in self.chosen.values()}
        return self.first_of(name for name in _NAMES[role].split() if name not in taken)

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
                    f"the columns {twins} have one name. Rename or remove all but one."
                )
            if places:
                return places[0]
        return None

    def times(self) -> dict[str, int]:
        """The `time` column, the `date` column, or both."""
        time, date = self.find("time"), self.find("date")
        if time is None and date is None:
            raise self.missing("time")
        return {role: at for role, at in [("time", time), ("date", date)] if at is not None}


@dataclass
class Layout:
    """Where a file keeps what is wanted from it.

    Attributes:
        places: The column of each role.
        wide: In a table with columns for each animal, each animal's own places.
    """

    places: dict[str, int]
    wide: dict[str, dict[str, int]] = field(default_factory=dict)

    def used(self) -> list[int]:
        """All the columns to read."""
        own = [place for places in self.wide.values() for place in places.values()]
        return sorted({*self.places.values(), *own})


Recognise = Callable[[Header], Layout]
