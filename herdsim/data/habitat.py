"""The habitat under each fix, and the states of a fit by class of habitat."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from herdsim.data.raster import Points, Raster, nearest_turn, read_raster
from herdsim.data.tracks import Tracks
from herdsim.errors import InputError

MOST_CLASSES = 50
NO_DATA = "no data"
_BINS = 5


@dataclass(frozen=True, eq=False)
class Habitat:
    """A raster under a set of tracks.

    Attributes:
        raster: The part of the map around the tracks.
        fixes: `id`, `hours`, `x` and `y` in the raster's own coordinates, and the cell's `value`.
        names: What the user calls each value.
        notes: What the user should be told.
    """

    raster: Raster
    fixes: pd.DataFrame
    names: dict[float, str]
    notes: list[str]

    def located(self, states: pd.DataFrame) -> pd.DataFrame:
        """A fit's `id`, `hours` and `p_independent`, with each fix's place and `class`."""
        table = states.merge(self.fixes, on=["id", "hours"], validate="one_to_one")
        return table.assign(**{"class": self._classes(table["value"])})

    def tabulate(self, states: pd.DataFrame) -> pd.DataFrame:
        """A row for each class with a fix. Each fix counts toward a state by its probability."""
        table = (
            self.located(states)
            .groupby("class", observed=True)
            .agg(
                fixes=("id", "size"),
                animals=("id", "nunique"),
                independent=("p_independent", "sum"),
            )
        )
        table.insert(1, "share_of_fixes", table["fixes"] / table["fixes"].sum())
        table["following"] = table["fixes"] - table["independent"]
        table["share_independent"] = table["independent"] / table["fixes"]
        return table.reset_index().astype({"class": str})

    def _classes(self, values: pd.Series) -> pd.Categorical:
        """Codes by name. A map of a measurement is cut into fifths of the fixes instead."""
        known = values.dropna()
        if self.names or has_classes(self.raster) or known.nunique() <= _BINS:
            label = {value: self.names.get(value, f"{value:.10g}") for value in np.unique(known)}
            labels, order = values.map(label), list(label.values())
        else:
            bins, edges = pd.qcut(values, _BINS, labels=False, retbins=True, duplicates="drop")
            order = [f"{edges[n]:.6g} to {edges[n + 1]:.6g}" for n in range(len(edges) - 1)]
            labels = bins.map(dict(enumerate(order)))
        labels = labels.astype(object).where(values.notna(), NO_DATA)
        return pd.Categorical(labels, list(dict.fromkeys([*order, NO_DATA])))


def has_classes(raster: Raster) -> bool:
    """Whether a raster holds a few whole codes, and not a measurement such as height."""
    return len(raster.distinct) <= MOST_CLASSES and not (raster.distinct % 1).any()


def read_habitat(
    path: str | Path, tracks: Tracks, names: Mapping[float, str] | Iterable[str] | None = None
) -> Habitat:
    """Read the part of a GeoTIFF that lies under the tracks.

    Args:
        path: The GeoTIFF, in any CRS.
        tracks: If they have no place on Earth, their x and y are taken as the raster's.
        names: A name for each value, as a mapping or as "VALUE=NAME" texts. Values that share a
            name form one class.

    Raises:
        InputError: If the file cannot be read, or no fix lies on it.
    """
    named = dict(names) if isinstance(names, Mapping) else dict(map(_name, names or ()))
    raster = read_raster(path, lambda crs: _in_crs(tracks, crs))
    x, y = _in_crs(tracks, raster.crs)
    if _in_degrees(raster.crs):
        x = nearest_turn(x, raster.centre[0])
    fixes = tracks.table.assign(x=x, y=y, value=raster.values_at(x, y))
    notes = []
    if not (tracks.geographic and raster.crs):
        lacking = "The tracks have" if raster.crs else f"{path} has"
        notes.append(f"{lacking} no CRS, so the tracks' x and y are taken as the map's own.")
    if missing := int(fixes["value"].isna().sum()):
        notes.append(f"{missing:,} of {len(fixes):,} fixes lie where {path} has no data.")
    return Habitat(raster, fixes, named, notes)


def _in_degrees(crs: str | None) -> bool:
    import pyproj

    return crs is not None and pyproj.CRS(crs).is_geographic


def _in_crs(tracks: Tracks, crs: str | None) -> Points:
    x, y = tracks.table["x"].to_numpy(), tracks.table["y"].to_numpy()
    if tracks.plane is None or crs is None:
        return x, y
    import pyproj

    try:
        return pyproj.Transformer.from_crs(tracks.plane.crs, crs, always_xy=True).transform(x, y)
    except pyproj.exceptions.ProjError:
        raise InputError("The habitat's CRS has no place on Earth. Assign it its CRS.") from None


def _name(text: str) -> tuple[float, str]:
    value, _, name = text.partition("=")
    try:
        code = float(value)
    except ValueError:
        code = math.nan
    if not (math.isfinite(code) and name.strip()):
        raise InputError(f"Name a class of habitat as VALUE=NAME, such as 1=lichen, not {text!r}.")
    return code, name.strip()
