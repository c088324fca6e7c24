"""What to take from a file, and how to read it. Light enough for `herdsim --help` to import."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from herdsim.core.options import TEXTS, equations, flag
from herdsim.errors import InputError

Pairs = Mapping[str, Any] | Sequence[tuple[str, Any]]

HOURS_IN = {
    name: hours
    for names, hours in [
        ("us µs microsecond microseconds", 1 / 3_600_000_000),
        ("ms millisecond milliseconds", 1 / 3_600_000),
        ("s sec secs second seconds", 1 / 3600),
        ("m min mins minute minutes", 1 / 60),
        ("h hr hrs hour hours", 1.0),
        ("d day days", 24.0),
    ]
    for name in names.split()
}
BOUND = re.compile(r"([<>]=?) *(.*)")  # The value of a condition in --where


def duration(value: str | float) -> float:
    """Hours in a duration such as `30s`, `5 min`, `2h` or a bare number of hours."""
    found = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?) *([a-z]*)", str(value).strip().lower())
    if not found or (found[2] or "h") not in HOURS_IN or float(found[1]) == 0:
        raise InputError(f"{value!r} is not a duration. Write it like 30s, 5min, 2h or 1d.")
    return float(found[1]) * HOURS_IN[found[2] or "h"]


def pairs(given: Pairs) -> list[tuple[str, str]]:
    """A mapping or a list of pairs, as pairs of text."""
    items = given.items() if isinstance(given, Mapping) else given
    return [(str(name), str(value)) for name, value in items]


def _ids(texts: list[str]) -> list[str]:
    """Ids between commas. One that holds a comma goes in double quotes, as in CSV."""
    rows = (next(csv.reader([text], skipinitialspace=True)) for text in texts)
    return [name for row in rows for name in row if name.strip()]


def _conditions(texts: list[str]) -> list[tuple[str, str]]:
    """hdop<5 becomes hdop=<5, which is how `Selection` holds a bound."""
    texts = [re.sub("^([^=<>]*)([<>])", r"\1=\2", text) for text in texts]
    return equations(texts, "--where", "COLUMN=VALUE")


def _roles(texts: list[str]) -> list[tuple[str, str]]:
    return equations(texts, "--column", "ROLE=NAME")


@dataclass(frozen=True)
class Selection:
    """The part of the data to use.

    Attributes:
        animals: The ids to keep. None listed means all.
        where: Columns and the values to keep. Several values for one column are alternatives. A
            value such as "<5" or ">=3" is a bound.
        start: The first time to keep.
        end: The first time not to keep.
        every: Keep each animal's real fix nearest to every such interval, as in 30s, 5min or 2h.
    """

    animals: Sequence[str] = flag((), "A,B,...", typed=TEXTS, parse=_ids)
    where: Pairs = flag((), "COLUMN=VALUE", typed=TEXTS, parse=_conditions)
    start: Any = flag(None, "TIME", typed=str | None)
    end: Any = flag(None, "TIME", typed=str | None)
    every: str | float | None = flag(None, "DURATION", typed=str | None)

    def __post_init__(self) -> None:
        names = self.animals.split(",") if isinstance(self.animals, str) else self.animals
        object.__setattr__(self, "animals", tuple(str(name).strip() for name in names))
        if self.every is not None:
            duration(self.every)


@dataclass(frozen=True)
class ReadOptions:
    """What a file may not say for itself.

    Attributes:
        columns: The file's column for each role (id, time, date, x, y, lon, lat, box, ...).
        coords: What the coordinates are: "lonlat" or "planar".
        crs: The projected CRS that x and y are in, or that longitude and latitude go onto, as in
            EPSG:32736.
        length_unit: The name of the unit of planar x and y, as in m or km.
        time_unit: The unit of numeric times: us, ms, s, min, h, d, "excel" for serial dates, or
            "hhmmss" or "hhmm" for times of day.
        timezone: The local zone, such as "Europe/Berlin" or "+02:00". Stamps without one are in it.
        date_order: "dmy", "mdy" or "ymd", for dates that could be read in two ways.
        decimal: "comma" or "point", for numbers that could be read in two ways.
        sheet: The sheet of a workbook.
        encoding: The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        max_speed: Fixes that imply a higher speed are left out: km/h (by default 150), or units
            per hour if the unit of length is unknown.
        max_bad: The share of rows that may be bad before reading stops.
        min_readings: Tags with fewer readings are left out as misread.
        pool: Treat several colonies, experiments, periods or sensors as one.
        frame_rate: Frames in a second, for times that count frames.
        swapped_dates: In a column with two spellings of dates, whether a spreadsheet swapped day
            and month in those that it converted.
    """

    columns: Pairs = flag((), "ROLE=NAME", name="--column", typed=TEXTS, parse=_roles)
    coords: str | None = flag(None, "lonlat|planar", only="tracks")
    crs: str | None = flag(None, "CRS", only="tracks")
    length_unit: str | None = flag(None, "UNIT", only="tracks")
    time_unit: str | None = flag(None, "UNIT")
    timezone: str | None = flag(None, "ZONE")
    date_order: str | None = flag(None, "dmy|mdy|ymd")
    decimal: str | None = flag(None, "comma|point")
    sheet: str | None = flag(None, "NAME")
    encoding: str | None = flag(None, "NAME")
    max_speed: float | None = flag(None, "SPEED", only="tracks")
    max_bad: float = flag(0.1, "SHARE")
    min_readings: int = flag(1, "N", only="readings")
    pool: bool = False
    frame_rate: float | None = flag(None, "N")
    swapped_dates: bool | None = None

    def __post_init__(self) -> None:
        self._choose("coords", ["lonlat", "planar"])
        self._choose("date_order", ["dmy", "mdy", "ymd"])
        self._choose("decimal", ["comma", "point"])
        units = ["us", "ms", "s", "min", "h", "d", "excel", "hhmmss", "hhmm"]
        self._choose("time_unit", units, also=HOURS_IN)
        if self.frame_rate is not None and (self.time_unit or not 0 < self.frame_rate < math.inf):
            raise InputError("--frame-rate must be above 0, and takes the place of --time-unit.")
        if self.max_speed is not None and not self.max_speed > 0:
            raise InputError("--max-speed must be above 0.")
        if not 0 <= self.max_bad <= 1:
            raise InputError("--max-bad is a share of the rows, from 0 to 1.")

    @property
    def chosen_roles(self) -> set[str]:
        """The roles whose columns the user named."""
        return {role.lower() for role, _ in pairs(self.columns)}

    def _choose(self, name: str, choices: list[str], also: Iterable[str] = ()) -> None:
        value = getattr(self, name)
        if value is None:
            return
        if value.lower() not in [*choices, *also]:
            option = "--" + name.replace("_", "-")
            raise InputError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
        object.__setattr__(self, name, value.lower())


# For tracks straight from a simulation, any step of which is real.
AS_SIMULATED = ReadOptions(coords="planar", time_unit="h", max_speed=math.inf)
