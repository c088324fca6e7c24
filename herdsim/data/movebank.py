"""Simulated tracks in the layout of a Movebank export, at a place and date on Earth."""

import datetime
from dataclasses import dataclass

import numpy as np
import pandas as pd

from herdsim.data.plane import Plane
from herdsim.errors import InputError

_MILLISECONDS = 3_600_000  # In an hour


@dataclass(frozen=True)
class Place:
    """Where and when a simulated herd starts. Its lengths are taken as metres.

    Attributes:
        lon: Degrees east.
        lat: Degrees north.
        date: The first day, in UTC, as a date or as "2024-06-01".
    """

    lon: float
    lat: float
    date: datetime.date | str

    def __post_init__(self) -> None:
        if not (-180 <= self.lon <= 180 and -90 <= self.lat <= 90):
            raise InputError("--lon must be from -180 to 180, and --lat from -90 to 90.")
        try:
            object.__setattr__(self, "date", datetime.date.fromisoformat(str(self.date).strip()))
        except ValueError:
            raise InputError(f"Write --date like 2024-06-01, not {str(self.date)!r}.") from None

    def plane(self, start: complex) -> Plane:
        """The map projection that puts the point `start` at this place."""
        return Plane(
            f"+proj=stere +lon_0={self.lon} +lat_0={self.lat} +x_0={start.real} +y_0={start.imag} "
            "+datum=WGS84 +units=m"
        )

    def origin(self, start_hour: float) -> np.datetime64:
        """The instant of the date at which mean solar time here is `start_hour`.

        The readers take that as local time, so a fit finds effects of the time of day in phase.
        """
        seconds = round((start_hour - self.lon / 15) * 3600) % 86_400
        return np.datetime64(str(self.date), "ms") + np.timedelta64(seconds, "s")

    def check(self, duration: float) -> None:
        """Refuse a run whose dates could not be written."""
        if duration / 24 > (datetime.date.max - datetime.date.fromisoformat(str(self.date))).days:
            raise InputError("The run would last past the year 9999. Shorten its duration.")


class MovebankRows:
    """Turns successive stretches of one run's fixes into Movebank's columns.

    Args:
        plane: Where x and y are on Earth.
        origin: The instant of time 0, in UTC.
        study: The name of the study.
    """

    def __init__(self, plane: Plane, origin: np.datetime64, study: str) -> None:
        self.plane, self.origin, self._study = plane, origin, study
        self._count = 0

    def convert(self, tracks: pd.DataFrame) -> pd.DataFrame:
        """The next fixes, given as `id`, `time`, `x` and `y`, to the millisecond and 0.1 mm."""
        lon, lat = np.round(self.plane.lonlat(tracks["x"], tracks["y"]), 9)
        stamps = self.origin + np.round(tracks["time"].to_numpy() * _MILLISECONDS).astype("m8[ms]")
        self._count += len(tracks)
        return pd.DataFrame(
            {
                "event-id": np.arange(self._count - len(tracks), self._count) + 1,
                "visible": "true",
                "timestamp": pd.Series(stamps.astype(str), dtype="string").str.replace("T", " "),
                "location-long": lon,
                "location-lat": lat,
                "sensor-type": "gps",
                "individual-taxon-canonical-name": "",
                "tag-local-identifier": tracks["id"].array,
                "individual-local-identifier": tracks["id"].array,
                "study-name": self._study,
            }
        )
