"""Tracks: where each animal was seen, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from herdsim.core.simulated import is_simulated
from herdsim.data import flags, positions
from herdsim.data.account import Account
from herdsim.data.clock import Clock
from herdsim.data.files import Source
from herdsim.data.options import ReadOptions, Selection, duration
from herdsim.data.parsing.cells import MISSING
from herdsim.data.parsing.daylight_saving import refuse_changed_clocks
from herdsim.data.parsing.header import listing
from herdsim.data.parsing.ids import refuse_shared_ids, refuse_unnamed_animals
from herdsim.data.parsing.names import spelling
from herdsim.data.parsing.times import read_times
from herdsim.data.parsing.track_columns import track_layout
from herdsim.data.plane import EARTH_RADIUS, Plane
from herdsim.data.rows import BAD_TIME, Rows
from herdsim.data.steps import Fixes, odd_ends, resolution
from herdsim.errors import InputError


@dataclass(frozen=True, eq=False)
class Tracks:
    """Validated fixes on a plane, as `read_tracks` gives them.

    Attributes:
        table: `id` (text), `hours`, `x` and `y`, sorted by time and then id. All numbers are
            finite, and no animal has two fixes at one time.
        clock: What the hours mean.
        unit: The name of the unit of x and y: "units" if it is unknown.
        resolution: The smallest difference that the input's coordinates can show, in that unit.
        plane: The map projection, if the tracks have a place on Earth.
        animals: The per-animal columns that were asked for, as text, indexed by id.
        dropped: The rows that were left out: `file`, `line`, `reason` and their cells.
        notes: What the user should be told about the reading.
        account: The files, columns and times that were read.
    """

    table: pd.DataFrame
    clock: Clock
    unit: str
    resolution: float
    plane: Plane | None
    animals: pd.DataFrame = field(repr=False)
    dropped: pd.DataFrame = field(repr=False)
    notes: list[str]
    account: Account | None = field(default=None, repr=False)

    @property
    def ids(self) -> list[str]:
        """The animals, in sorted order."""
        return list(self.animals.index)

    @property
    def geographic(self) -> bool:
        """Whether positions can be given as longitude and latitude."""
        return self.plane is not None

    def lonlat(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Longitudes and latitudes of points on the tracks' plane."""
        return self._on_earth().lonlat(x, y)

    def geojson(self, table: pd.DataFrame, line_by: str | None = None) -> dict[str, Any]:
        """A table with x and y as GeoJSON: a point for each row, or a line for each `line_by`."""
        return self._on_earth().geojson(table, line_by)

    def to_frame(self) -> pd.DataFrame:
        """The table of tracks.csv: `id,time,x,y`, and `lon,lat` if they are known."""
        frame = self.table.rename(columns={"hours": "time"})
        frame["time"] = self.clock.time(self.table["hours"])
        if self.plane:
            frame["lon"], frame["lat"] = np.round(self.plane.lonlat(frame["x"], frame["y"]), 9)
        return frame

    def _on_earth(self) -> Plane:
        if self.plane is None:
            raise InputError("These tracks have no place on Earth. Name their CRS with --crs.")
        return self.plane


def read_tracks(
    source: Source,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    animal_columns: Sequence[str] = (),
) -> Tracks:
    """Read, clean, select and project tracks.

    Args:
        source: A file, several files, a folder or a DataFrame.
        selection: The part to use. By default, all.
        options: What the file does not say for itself.
        animal_columns: Columns such as sex, with one value for each animal, to keep in `animals`.

    Raises:
        InputError: If the input is ambiguous, too large, or has many bad rows.
    """
    selection, options = selection or Selection(), options or ReadOptions()
    layout = partial(track_layout, options=options)
    rows = Rows(source, "tracks", layout, selection, options, animal_columns)
    flags.drop_flagged(rows)
    rows.select_animals("id")
    # Beside a count of frames, a bare time is more likely to be in seconds.
    plain = spelling(rows.cells.names["time"]) == "time" and "frame" not in rows.text
    hours, clock = read_times(rows.cells, options, bare_hours=plain)
    points, degrees = positions.read_points(rows)
    rows.drop(np.isnan(hours), BAD_TIME)
    flags.keep_one_sensor(rows)
    animal, ids = pd.factorize(rows.text["id"], sort=True)
    every = Fixes(animal, hours, points)
    if rows.kept.any():
        wanted = rows.kept & rows.within_window(hours, clock)
        refuse_shared_ids(rows.cells, wanted, hours, options)
        refuse_unnamed_animals(rows.cells, wanted, every)
        refuse_changed_clocks(every[wanted], clock)

    # Speeds are judged before the window is cut, so that its edges do not change the verdict.
    at = positions.drop_duplicates(rows, every)
    unit, metres = positions.length_unit(rows, degrees)
    exact = is_simulated(source, rows.cells.account.files, points)
    if not (degrees or exact) and (metres is None or options.crs):
        positions.refuse_degrees_as_lengths(rows, every[at])
    jumps = at[:0]
    if options.max_speed or not exact:
        jumps = positions.drop_too_fast(rows, at, every[at], degrees, metres)
    rows.select_times(hours, clock)
    rows.refuse_pooling()
    if not degrees:
        positions.refuse_several_zones(rows)
    dropped = rows.dropped()
    _note_jumps(rows, jumps[rows.kept[jumps]])

    at = at[rows.kept[at]]
    fixes = every[at]
    finest = resolution(fixes) * (np.radians(EARTH_RADIUS) / (metres or 1) if degrees else 1)
    if selection.every is not None:
        end = np.inf if selection.end is None else clock.hours(selection.end)
        fixes = fixes[_thinned(fixes, duration(selection.every), end)]
    plane, x, y = _onto_plane(rows, fixes, degrees)
    dated = clock.origin is not None
    if dated and len(odd := odd_ends(Fixes(fixes.animal, fixes.hours, np.column_stack([x, y])))):
        rows.notes.append(
            f"The first or last step of {listing(ids.take(odd))} is far longer than any other. If "
            "the collar was off the animal then, leave it out with --start, --end or --max-speed."
        )
    if plane:
        clock = clock.at_longitude(float(plane.lonlat(np.median(x), np.median(y))[0][0]))
    clock, hours = clock.restarted(fixes.hours)
    order = np.lexsort((fixes.animal, hours))
    table = pd.DataFrame(
        {"id": ids.take(fixes.animal[order]), "hours": hours[order], "x": x[order], "y": y[order]}
    )
    animals = pd.DataFrame(index=pd.Index(ids.take(np.unique(fixes.animal)), name="id"))
    for name in animal_columns:
        animals[name] = _per_animal(rows, name)
    _note_absent(rows, {*animals.index})
    account = rows.cells.account
    account.rows, account.animals = len(table), len(animals)
    account.note_times(hours, clock)
    return Tracks(table, clock, unit, float(finest), plane, animals, dropped, rows.notes, account)


def _note_absent(rows: Rows, present: set[str]) -> None:
    selected = rows.text["id"][rows.selected & ~rows.text["heading"]].unique()
    if absent := sorted({*rows.selection.animals, *selected} - present - {*MISSING}):
        rows.notes.append(f"No fix is left of {listing(absent)}.")


def _note_jumps(rows: Rows, jumps: np.ndarray) -> None:
    if len(jumps):
        first = rows.text.iloc[jumps[0]]
        rows.notes.append(
            f"Steps that look impossibly long are kept: {len(jumps):,}, such as that of "
            f"{first['id']} to line {first['line']} of {first['file']}. Check them."
        )


def _thinned(fixes: Fixes, interval: float, end: float) -> np.ndarray:
    """Each animal's fix nearest to each beat, counting from the first fix of all."""
    start = fixes.hours.min()
    beats = np.round((fixes.hours - start) / interval, 7)
    beat = np.ceil(beats - 0.5)
    order = np.lexsort((np.round(abs(beats - beat), 7), beat, fixes.animal))
    first = np.ones(len(order), bool)
    first[1:] = (np.diff(beat[order]) != 0) | (np.diff(fixes.animal[order]) != 0)
    return order[first & (beat[order] < max(np.round((end - start) / interval, 7), 0.5))]


def _onto_plane(
    rows: Rows, fixes: Fixes, degrees: bool
) -> tuple[Plane | None, np.ndarray, np.ndarray]:
    x, y = fixes.points.T
    plane = Plane(rows.options.crs) if rows.options.crs else Plane.around(x, y) if degrees else None
    if plane is None:
        return None, x, y
    if degrees:
        x, y = plane.project(x, y)
    error = plane.distortion(x, y) if np.isfinite(x + y).all() else np.inf
    if not np.isfinite(error):
        raise InputError(f"Some positions lie outside what the CRS {plane.crs} can show.")
    if error > 0.01:
        rows.notes.append(
            f"The projection distorts lengths by up to {error:.0%}. Select a smaller area, or "
            "choose another --crs."
        )
    return plane, x, y


def _per_animal(rows: Rows, name: str) -> pd.Series:
    cells = pd.DataFrame({"id": rows.text["id"], "value": rows.column(name)})[rows.kept]
    values = cells[~cells["value"].isin(MISSING)].drop_duplicates().set_index("id")["value"]
    if values.index.has_duplicates:
        animal = values.index[values.index.duplicated()][0]
        raise InputError(
            f"The column {name} must have one value for each animal, but {animal} has "
            f"{listing(values[animal])}."
        )
    return values
