"""A map of cells, from an array or a GeoTIFF."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from herdsim.errors import InputError

MAX_CELLS = 100_000_000

Affine = tuple[float, float, float, float, float, float]
Points = tuple[np.ndarray, np.ndarray]
Place = TypeVar("Place", float, np.ndarray)


@dataclass(frozen=True, eq=False)
class Raster:
    """One number for each cell.

    Attributes:
        values: Rows of cells, masked where there are no data.
        transform: (a, b, c, d, e, f). The corner of the cell in a column and a row lies at
            x = a column + b row + c and y = d column + e row + f.
        crs: What x and y are, in any form that pyproj takes, if that is known.
        colours: The file's own red, green and blue for each value, from 0 to 255.
    """

    values: np.ma.MaskedArray
    transform: Affine
    crs: str | None = None
    colours: dict[int, tuple[int, ...]] = field(default_factory=dict)

    @classmethod
    def from_array(cls, rows: ArrayLike, west: float, north: float, cell: float) -> "Raster":
        """Square cells, with the first row in the north. NaN means no data."""
        values = np.ma.masked_invalid(np.array(rows, float))
        return cls(values, (cell, 0.0, west, 0.0, -cell, north))

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest value."""
        return float(self.values.min()), float(self.values.max())

    @cached_property
    def distinct(self) -> np.ndarray:
        """The values that occur, in order."""
        return np.unique(self.values.compressed())

    @property
    def centre(self) -> tuple[float, float]:
        """x and y in the middle of the map."""
        (a, b, c, d, e, f), (height, width) = self.transform, self.values.shape
        return c + (a * width + b * height) / 2, f + (d * width + e * height) / 2

    def covers(self, x: float, y: float) -> bool:
        """Whether a point is on the map or its edge."""
        column, row = _cell(self.transform, x, y)
        return 0 <= row <= self.values.shape[0] and 0 <= column <= self.values.shape[1]

    def value_at(self, x: float, y: float) -> float:
        """The value at one point. NaN off the map and where there are no data."""
        column, row = _cell(self.transform, x, y)
        height, width = self.values.shape
        if not (0 <= row < height and 0 <= column < width):
            return math.nan
        value = self.values[int(row), int(column)]
        return math.nan if value is np.ma.masked else float(value)

    def values_at(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """`value_at` for many points."""
        column, row = _cell(self.transform, np.asarray(x, float), np.asarray(y, float))
        height, width = self.values.shape
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        found = np.full(inside.shape, np.nan)
        cells = self.values[row[inside].astype(int), column[inside].astype(int)]
        found[inside] = np.ma.filled(cells.astype(float), np.nan)
        return found


def read_raster(path: str | Path, around: Callable[[str | None], Points] | None = None) -> Raster:
    """Read a GeoTIFF of one band.

    Args:
        path: The file.
        around: Given the file's CRS, returns points in it. Only the cells around them are read, so
            the file may cover a continent.

    Raises:
        InputError: If the file is no such GeoTIFF, is too large, or has no data there.
    """
    try:
        import rasterio
    except ImportError:
        raise InputError(
            "A GeoTIFF needs rasterio, the habitat extra: pip install rasterio."
        ) from None

    if not Path(path).is_file():
        raise InputError(f"There is no habitat file called {path}.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            file = rasterio.open(Path(path).resolve(), driver="GTiff")
        with file:
            if file.count != 1 or file.transform.is_identity:
                fault = f"has {file.count} bands" if file.count != 1 else "has no coordinates"
                raise InputError(
                    f"{path} {fault}. Export one band of class codes or values as a GeoTIFF (in "
                    'QGIS as "Raw data", not "Rendered image").'
                )
            crs = file.crs.to_wkt() if file.crs else None
            rows, columns = (0, file.height), (0, file.width)
            if around:
                x, y = around(crs)
                if file.crs and file.crs.is_geographic:
                    x = nearest_turn(x, (file.bounds.left + file.bounds.right) / 2)
                column, row = _cell(file.transform[:6], x, y)
                inside = (row >= 0) & (row < file.height) & (column >= 0) & (column < file.width)
                if not inside.any():
                    raise InputError(
                        f"No fix lies on {path}. Check that it covers the study area, and the CRS "
                        "of the tracks (--crs)."
                    )
                rows, columns = _reach(row, file.height), _reach(column, file.width)
            if (cells := (rows[1] - rows[0]) * (columns[1] - columns[0])) > MAX_CELLS:
                raise InputError(
                    f"That takes {cells:,} cells of {path}, and the limit is {MAX_CELLS:,}. Crop "
                    "it, or resample it to larger cells."
                )
            values = np.ma.masked_invalid(file.read(1, window=(rows, columns), masked=True), False)
            if (file.scales[0], file.offsets[0]) != (1, 0):
                values = values * file.scales[0] + file.offsets[0]
            a, b, c, d, e, f = file.transform[:6]
            paletted = file.colorinterp[0] == rasterio.enums.ColorInterp.palette
            colours = {code: rgb[:3] for code, rgb in file.colormap(1).items()} if paletted else {}
    except rasterio.errors.RasterioError as error:
        raise InputError(f"{path} cannot be read as a GeoTIFF: {error}") from None
    if not values.count():
        raise InputError(f"{path} has no data{' around the fixes' if around else ''}.")
    c, f = c + a * columns[0] + b * rows[0], f + d * columns[0] + e * rows[0]
    return Raster(values, (a, b, c, d, e, f), crs, colours)


def nearest_turn(longitudes: np.ndarray, centre: float) -> np.ndarray:
    """Longitudes as a map with this centre counts them, which may be from 0 to 360."""
    return longitudes + 360 * np.round((centre - longitudes) / 360)


def _cell(transform: Affine, x: Place, y: Place) -> tuple[Place, Place]:
    """The column and the row at x and y, with their fractions."""
    a, b, c, d, e, f = transform
    area = a * e - b * d
    return (e * (x - c) - b * (y - f)) / area, (a * (y - f) - d * (x - c)) / area


def _reach(cells: np.ndarray, size: int) -> tuple[int, int]:
    """The rows or columns that hold these, with a margin to draw."""
    cells = cells[np.isfinite(cells)].clip(0, size)
    margin = 2 + np.ptp(cells) / 10
    return max(int(cells.min() - margin), 0), min(int(cells.max() + margin), size)
