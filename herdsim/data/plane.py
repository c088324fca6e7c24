"""The plane that tracks lie on, and the way between it and the Earth."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from herdsim.core.spreadsheet import iso_stamps
from herdsim.errors import InputError

if TYPE_CHECKING:
    import pyproj

EARTH_RADIUS = 6_371_000.0


def on_sphere(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Points in space, in metres, where 180 degrees and the poles are no special places."""
    east, north = np.radians(lon), np.radians(lat)
    ring = EARTH_RADIUS * np.cos(north)
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), EARTH_RADIUS * np.sin(north)])


@dataclass(frozen=True)
class Plane:
    """A map projection.

    Attributes:
        crs: Its definition, in any form that pyproj takes.
    """

    crs: str

    @classmethod
    def around(cls, lon: np.ndarray, lat: np.ndarray) -> "Plane":
        """A stereographic plane in metres that touches the Earth amid the points.

        It keeps angles, and stretches lengths by under 0.1% within 400 km of its centre.
        """
        x, y, z = np.median(on_sphere(lon, lat), axis=0)
        east, north = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        return cls(f"+proj=stere +lon_0={east:.2f} +lat_0={north:.2f} +datum=WGS84 +units=m")

    @property
    def metres(self) -> float:
        """Metres in the plane's unit."""
        return float(self._parsed().axis_info[0].unit_conversion_factor)

    @property
    def unit(self) -> str:
        """The name of the plane's unit."""
        return "m" if self.metres == 1 else str(self._parsed().axis_info[0].unit_name)

    def project(self, lon: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """x and y at WGS 84 longitudes and latitudes."""
        return self._transform(lon, lat, "FORWARD")

    def lonlat(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """WGS 84 longitudes and latitudes at x and y."""
        return self._transform(x, y, "INVERSE")

    def distortion(self, x: np.ndarray, y: np.ndarray) -> float:
        """The largest relative error of a short length, at a sample of the points."""
        x, y = x[:: len(x) // 200 + 1], y[:: len(y) // 200 + 1]
        here = self.lonlat(x, y)
        earth: Any = self._parsed().get_geod()
        moved = [self.lonlat(x + 1, y), self.lonlat(x, y + 1)]
        true = np.array([earth.inv(*map(list, (*here, *there)))[2] for there in moved])
        return float(np.nan_to_num(abs(self.metres / true - 1), nan=np.inf).max())

    def geojson(self, table: pd.DataFrame, line_by: str | None = None) -> dict[str, Any]:
        """A table with x and y as points with its other columns, or a line for each `line_by`."""
        places = np.round(np.column_stack(self.lonlat(table["x"], table["y"])), 8)
        if line_by:
            groups = table.groupby(line_by).indices.items()
            shapes = [(_line(places[rows]), {line_by: name}) for name, rows in groups]
        else:
            rest = table.drop(columns=["x", "y", "lon", "lat"], errors="ignore")
            rest = rest.assign(**{n: iso_stamps(c) for n, c in rest.items() if c.dtype.kind == "M"})
            points = ({"type": "Point", "coordinates": place} for place in places.tolist())
            shapes = list(zip(points, rest.to_dict("records") or [{}] * len(rest), strict=True))
        features = [{"type": "Feature", "geometry": g, "properties": p} for g, p in shapes]
        return {"type": "FeatureCollection", "features": features}

    def _parsed(self) -> "pyproj.CRS":
        import pyproj

        try:
            crs = pyproj.CRS(self.crs)
        except pyproj.exceptions.CRSError as error:
            raise InputError(
                f"{self.crs!r} is not a known CRS. Write it like EPSG:32736."
            ) from error
        if not crs.is_projected:
            raise InputError(
                f"--crs must be a projected CRS, and {self.crs} is not. For degrees, give "
                "--coords lonlat."
            )
        return crs

    def _transform(self, a: ArrayLike, b: ArrayLike, way: str) -> tuple[np.ndarray, np.ndarray]:
        import pyproj

        onto = pyproj.Transformer.from_crs("EPSG:4326", self._parsed(), always_xy=True)
        # pyproj takes an array of one value for a scalar, so each gets a second.
        first, second = (np.append(np.asarray(each, float), 0.0) for each in (a, b))
        first, second = onto.transform(first, second, direction=way)
        return first[:-1], second[:-1]


def _line(places: np.ndarray) -> dict[str, Any]:
    """A track, cut where it crosses 180 degrees so that maps do not draw it round the world."""
    if len(places) == 1:
        return {"type": "Point", "coordinates": places[0].tolist()}
    cuts = np.flatnonzero(abs(np.diff(places[:, 0])) > 180) + 1
    parts = [part.tolist() for part in np.split(places, cuts)]
    for before, after in pairwise(parts):
        (lon, lat), (next_lon, next_lat) = before[-1], after[0]
        edge = 180.0 if lon > 0 else -180.0
        crossing = lat + (next_lat - lat) * (edge - lon) / (next_lon + 2 * edge - lon or 1)
        before.append([edge, crossing])
        after.insert(0, [-edge, crossing])
    return {"type": "MultiLineString", "coordinates": parts}
