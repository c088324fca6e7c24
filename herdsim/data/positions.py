"""Reading positions, and leaving out those that cannot be right."""

import numpy as np
import pandas as pd

from herdsim.data.cells import DEGREES, METRES_IN, MISSING
from herdsim.data.header import listing
from herdsim.data.numbers import parse_degrees, parse_numbers
from herdsim.data.plane import Plane, on_sphere
from herdsim.data.rows import DUPLICATE, Reason, Rows
from herdsim.data.steps import (
    DEFAULT_MAX_SPEED,
    GPS_ALLOWANCE,
    Fixes,
    Limit,
    limit_from_steps,
    look_like_degrees,
)
from herdsim.data.track_columns import OUTLIER_FLAGS
from herdsim.errors import InputError

FLAGGED = Reason("marked invisible or as an outlier", "routine")
EMPTY = Reason("empty position", "gap", "If they are from other sensors, select with --where.")
UNREADABLE = Reason("position is not a finite number", "fault")
NULL_ISLAND = Reason("longitude and latitude (0, 0)", "gap")
FAR_ORIGIN = Reason("x and y (0, 0), far from all other fixes", "gap")
OFF_EARTH = Reason(
    "longitude or latitude out of range",
    "fault",
    "Check that the columns are not swapped. If they are not degrees, give --coords planar.",
)
CONFLICT = Reason(
    "conflicting duplicate",
    "fault",
    "One animal has several positions at one time. Check that the times have their seconds, and "
    "that the id column is the right one (--column id=NAME).",
)
TOO_FAST = Reason("impossible speed", "fault", "Check the units, or raise --max-speed.")
_TRUE, _FALSE = ["true", "t", "1", "yes"], ["false", "f", "0", "no"]


def drop_flagged(rows: Rows) -> None:
    """Leave out what the data's owner marked. In Movebank, a mark of valid overrides the others."""

    def marked(flag: str, values: list[str]) -> np.ndarray:
        if flag not in rows.text:
            return np.zeros(len(rows.text), bool)
        return rows.text[flag].str.lower().isin(values).to_numpy()

    outlier = np.any([marked(flag, _TRUE) for flag in OUTLIER_FLAGS], axis=0)
    rows.drop(marked("visible", _FALSE) | outlier & ~marked("manuallymarkedvalid", _TRUE), FLAGGED)


def read_points(rows: Rows, dated: bool) -> tuple[np.ndarray, bool]:
    """Each row's two coordinates, and whether they are longitude and latitude."""
    options, roles = rows.options, ["lon", "lat"] if "lon" in rows.text else ["x", "y"]
    stated = "lon" in roles or rows.cells.units.get("x") in DEGREES
    degrees = options.coords == "lonlat" or (options.coords is None and stated)
    both = pd.concat([rows.text[role] for role in roles], ignore_index=True)
    if degrees:
        values = parse_degrees(both, options.decimal)
    else:
        values = parse_numbers(both, options.decimal, rows.cells.semicolons)
    points = values.reshape(2, -1).T
    rows.drop(both.isin(MISSING).to_numpy().reshape(2, -1).any(axis=0), EMPTY)
    rows.drop(~(abs(points) < 1e100).all(axis=1), UNREADABLE)
    origin = (points == 0).all(axis=1)
    if degrees:
        for axis, (role, negative) in enumerate([("ew", "W"), ("ns", "S")]):
            if role in rows.text:
                flip = (rows.text[role].str.upper() == negative).to_numpy()
                points[flip, axis] = -abs(points[flip, axis])
        rows.drop(origin, NULL_ISLAND)
        rows.drop((points[:, 0] < -180) | (abs(points) > [360, 90]).any(axis=1), OFF_EARTH)
    elif dated and origin.any():  # A failed fix on a map grid. Simulated tracks have no dates.
        others = points[rows.kept & ~origin]
        if len(others) >= 10 and np.hypot(*others.T).min() > 3 * np.ptp(others, axis=0).max():
            rows.drop(origin, FAR_ORIGIN)
    return points, degrees


def refuse_several_zones(rows: Rows) -> None:
    """Eastings from different UTM zones do not lie on one plane."""
    if "utmzone" in rows.text:
        names = pd.Series(rows.text["utmzone"][rows.kept].unique())
        zones = sorted({*names.str.extract("([1-9][0-9]?)")[0].dropna()})
        if len(zones) > 1:
            raise InputError(
                f"The positions are in the UTM zones {listing(zones)}, which are not one plane. "
                "Use longitude and latitude, or convert them to one zone."
            )


def drop_duplicates(rows: Rows, every: Fixes) -> np.ndarray:
    """Merge exact duplicates and leave out conflicting ones. Gives the rest, by animal and time."""
    at = np.flatnonzero(rows.kept)
    at = at[np.lexsort((every.hours[at], every.animal[at]))]
    again = np.zeros(len(at), bool)
    again[1:] = (np.diff(every.animal[at]) == 0) & (np.diff(every.hours[at]) == 0)
    moment, repeats = np.cumsum(~again), np.flatnonzero(again)
    moved = (every.points[at[repeats]] != every.points[at[repeats - 1]]).any(axis=1)
    conflict = np.isin(moment, moment[repeats[moved]])
    rows.drop(at[conflict], CONFLICT)
    rows.drop(at[again], DUPLICATE)
    return at[~conflict & ~again]


def length_unit(rows: Rows, degrees: bool) -> tuple[str, float | None]:
    """The name of the plane's unit, and the metres in it if that is known."""
    stated = rows.cells.units.get("x") if rows.cells.units.get("x") in METRES_IN else None
    given = None if degrees else rows.options.length_unit or stated
    if rows.options.crs:
        plane = Plane(rows.options.crs)
        if given in METRES_IN and not np.isclose(METRES_IN[given], plane.metres, rtol=1e-4):
            raise InputError(
                f"x and y are in {given}, but {plane.crs} counts in {plane.unit}. Convert them, "
                "or leave out --crs."
            )
        return plane.unit, plane.metres
    if degrees:
        return "m", 1.0
    grid = "m" if "utm" in rows.cells.names.get("x", "").lower() else None
    unit = given or grid or "units"
    return unit, METRES_IN.get(unit)


def refuse_degrees_as_lengths(rows: Rows, fixes: Fixes) -> None:
    """Ask what x and y are, if they look like degrees and nothing says that they are not."""
    if rows.options.coords is None and look_like_degrees(fixes):
        x, y = np.median(fixes.points, axis=0)
        raise InputError(
            f"x and y look like longitude and latitude: they take minute steps near ({x:.4g}, "
            f"{y:.4g}). Give --coords lonlat if they are, or --coords planar if they are not."
        )


def drop_too_fast(
    rows: Rows, at: np.ndarray, fixes: Fixes, degrees: bool, metres: float | None, dated: bool
) -> np.ndarray:
    """Leave out fixes that imply an impossible speed. Gives the first row of each lasting jump.

    Tracks with no calendar and no place on Earth may be simulated, and any step of those can be
    real. Unless the user sets a limit, they keep every fix.
    """
    speed = rows.options.max_speed
    limit: Limit | None
    if degrees:
        fixes, metres = Fixes(fixes.animal, fixes.hours, on_sphere(*fixes.points.T)), 1.0
    if metres:
        limit = Limit(GPS_ALLOWANCE / metres, (speed or DEFAULT_MAX_SPEED) * 1000 / metres)
    else:
        limit = Limit(speed=speed) if speed else limit_from_steps(fixes)
    if limit is None:
        return at[:0]
    if speed or dated or degrees:
        outliers = limit.outliers(fixes)
        rows.drop(at[outliers], TOO_FAST)
        if len(outliers):
            at, fixes = np.delete(at, outliers), fixes[np.delete(np.arange(len(at)), outliers)]
    return at[limit.broken(fixes) + 1]
