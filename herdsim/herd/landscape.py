"""Switching rates that depend on the place: on a habitat map and on the distance from the leader.

These covariates add to the log rates, as those of `dynamics.rates` do. A rate is read at each
candidate switch, where the animal's position is an exact draw, so the simulation stays exact.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from herdsim.core.settings import Settings
from herdsim.data.raster import Raster, read_raster
from herdsim.dynamics.rates import rate_factor
from herdsim.errors import InputError

VALUE, DISTANCE = "habitat", "leader_distance"
MAX_GRID_CELLS = 1_000_000


class HabitatMap(Settings):
    """The `habitat` table of a scenario: a GeoTIFF, or a grid written out, and its classes."""

    file: str | None = None
    grid: tuple[tuple[float | None, ...], ...] | None = None
    cell: Annotated[float, Field(ge=1e-9, le=1e12)] | None = None
    west: float | None = None
    north: float | None = None
    classes: dict[str, tuple[float, ...]] = Field(default_factory=dict)

    @field_validator("file", mode="before")
    @classmethod
    def _path_as_text(cls, file: Any) -> Any:
        return None if file is None else str(file)

    @field_validator("grid", mode="before")
    @classmethod
    def _read_rows(cls, grid: Any) -> Any:
        """Take an array, in which NaN means no data, or rows of digits such as "00110"."""
        if grid is None:
            return None
        try:
            rows = grid.split() if isinstance(grid, str) else grid
            rows = [list(row) for row in rows] if isinstance(rows, list | tuple) else rows
            cells: np.ndarray = np.ma.filled(np.ma.array(rows, dtype=float), np.nan)
        except (TypeError, ValueError):
            cells = np.empty(0)
        if cells.ndim != 2 or np.isnan(cells).all():
            raise ValueError('Give rows of equal length, as [[0, 1], [1, 0]] or ["01", "10"].')
        if cells.size > MAX_GRID_CELLS:
            raise ValueError(f"The limit is {MAX_GRID_CELLS:,} cells. Give a GeoTIFF as file.")
        return np.where(np.isnan(cells), np.array(None), cells).tolist()

    @field_validator("classes", mode="before")
    @classmethod
    def _one_code_or_several(cls, classes: Any) -> Any:
        if not isinstance(classes, Mapping):
            return classes
        return {name: c if isinstance(c, list | tuple) else [c] for name, c in classes.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.file is None) == (self.grid is None):
            raise ValueError("Give either file or grid.")
        if self.grid and self.cell is None:
            raise ValueError("A grid needs cell, the length of a cell's side.")
        if self.file and (self.cell, self.west, self.north) != (None, None, None):
            raise ValueError("A file has its own cell, west and north. Leave them out.")
        return self

    @property
    def names(self) -> dict[float, str]:
        """The name of each code."""
        return {code: name for name, codes in self.classes.items() for code in codes}

    def load(self) -> Raster:
        """The map. A grid is centred on (0, 0) unless it has `west` and `north`.

        Raises:
            InputError: If the file cannot be read, or is in degrees.
        """
        if self.grid and self.cell:
            west = -self.cell * len(self.grid[0]) / 2 if self.west is None else self.west
            north = self.cell * len(self.grid) / 2 if self.north is None else self.north
            return Raster.from_array(np.array(self.grid, float), west, north, self.cell)
        import pyproj

        raster = read_raster(str(self.file))
        if raster.crs and pyproj.CRS(raster.crs).is_geographic:
            raise InputError(
                f"{self.file} is in degrees, but a herd moves on a plane. Reproject it to a CRS in "
                "metres, such as its UTM zone."
            )
        return raster

    def check(self, raster: Raster, start: complex) -> None:
        """Refuse a map that could have no effect because of a slip.

        Raises:
            InputError: If the herd starts off the map, or a class is nowhere on it.
        """
        if not raster.covers(start.real, start.imag):
            x, y = raster.centre
            raise InputError(
                f"The herd starts at ({start.real:.10g}, {start.imag:.10g}), which is off the "
                f"habitat map. Set home_x and home_y: the map's centre is ({x:.10g}, {y:.10g})."
            )
        for name, codes in self.classes.items():
            if not np.isin(codes, raster.distinct).any():
                low, high = raster.span
                raise InputError(
                    f"habitat.classes.{name}: no cell has such a value. The map's values run from "
                    f"{low:g} to {high:g}."
                )


class PlaceFactor:
    """What the place multiplies one rate by. Off the map, the habitat has no effect.

    Args:
        rate: "lambda12" or "lambda21".
        effects: Coefficients, named RATE_COVARIATE.
        habitat: The scenario's habitat.
        distance_cap: Greater distances from the leader count as this one. None for no effect.
        raster: The habitat's map. Without it the bound leaves out the effect of the map's values.

    Attributes:
        varies: False if the factor is always 1.
        bound: The factor never exceeds this.
    """

    def __init__(
        self,
        rate: str,
        effects: Mapping[str, float],
        habitat: HabitatMap | None,
        distance_cap: float | None,
        raster: Raster | None,
    ) -> None:
        self._raster, self._cap = raster, distance_cap or 0.0
        self._per_length = effects.get(f"{rate}_{DISTANCE}", 0.0) if distance_cap else 0.0
        self._per_value = effects.get(f"{rate}_{VALUE}", 0.0) if habitat else 0.0
        self._by_code: dict[float, float] = {}
        for name, codes in habitat.classes.items() if habitat else ():
            for code in set(codes):
                self._by_code[code] = self._by_code.get(code, 0) + effects.get(f"{rate}_{name}", 0)
        self.varies = bool(self._per_length or self._per_value or any(self._by_code.values()))
        by_value = [self._per_value * value for value in raster.span] if raster else []
        peaks = by_value, self._by_code.values(), [self._per_length * self._cap]
        self.bound = rate_factor(sum(max([0.0, *each]) for each in peaks))

    def at(self, position: complex, leader: complex) -> float:
        """The factor for an animal at a position."""
        exponent = self._per_length * min(abs(position - leader), self._cap)
        value = self._raster.value_at(position.real, position.imag) if self._raster else math.nan
        if not math.isnan(value):
            exponent += self._by_code.get(value, 0.0) + self._per_value * value
        return math.exp(exponent)
