"""Reading positions, and leaving out those that cannot be right."""

import numpy as np
import pandas as pd

from herdsim.data.parsing.cells import DEGREES, METRES_IN, MISSING
from herdsim.data.parsing.header import listing
from herdsim.data.parsing.numbers import parse_degrees, parse_numbers
from herdsim.data.plane import Plane, on_sphere
from herdsim.data.rows import DUPLICATE, Reason, Rows
from herdsim.data.steps import (
    DEFAULT_MAX_SPEED,
    GPS_ALLOWANCE,
    LEAST_WILD,
    Fixes,
    Limit,
    limit_from_steps,
    look_like_degrees,
)
from herdsim.errors import InputError

EMPTY = Reason("empty position", "routine", "Name the right columns with --column.")
UNREADABLE = Reason("position is not a finite number", "fault")
NULL_ISLAND = Reason("longitude and latitude (0, 0)", "routine")
FILLER = Reason("x and y both 0 or another filler, far from the other fixes", "gap")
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
_FILLERS = [0, *(sign * (10**digits - 1) for digits in range(3, 9) for sign in (1, -1))]


def read_points(rows: Rows) -> tuple[np.ndarray, bool]:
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
    if degrees:
        for axis, (role, negative) in enumerate([("ew", "W"), ("ns", "S")]):
            if role in rows.text:
                flip = (rows.text[role].str.upper() == negative).to_numpy()
                points[flip, axis] = -abs(points[flip, axis])
        rows.drop((points == 0).all(axis=1), NULL_ISLAND)
        rows.drop((points[:, 0] < -180) | (abs(points) > [360, 90]).any(axis=1), OFF_EARTH)
    else:
        rows.drop(_fillers(points, rows.kept), FILLER)
    return points, degrees


def _fillers(points: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Failed fixes on a map grid, such as (0, 0) or (-9999, -9999) far from the rest."""
    filler = np.isin(points, _FILLERS).all(axis=1)
    if not filler.any() or len(others := points[kept & ~filler]) < 10:
        return np.zeros(len(points), bool)
    low, middle, high = np.quantile(others, [0.06, 0.5, 0.94], axis=0)  # Others may be wild too.
    return filler & (np.hypot(*(points - middle).T) > 10 * (high - low).max())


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
    rows: Rows, at: np.ndarray, fixes: Fixes, degrees: bool, metres: float | None
) -> np.ndarray:
    """Leave out fixes that imply an impossible speed. Gives the first row of each lasting jump.

    The user's own limit is the only one, if there is one. Otherwise fixes are judged by the
    animals' other steps and then, if the unit is known, by the default speed.
    """
    speed = rows.options.max_speed
    if degrees:
        fixes, metres = Fixes(fixes.animal, fixes.hours, on_sphere(*fixes.points.T)), 1.0
    limits = [] if speed else [limit_from_steps(fixes, LEAST_WILD / metres if metres else 0)]
    if metres:
        limits.append(Limit(GPS_ALLOWANCE / metres, (speed or DEFAULT_MAX_SPEED) * 1000 / metres))
    elif speed:
        limits.append(Limit(speed=speed))
    jumps = at[:0]
    for limit in filter(None, limits):
        if len(outliers := limit.outliers(fixes)):
            rows.drop(at[outliers], TOO_FAST)
            rest = np.delete(np.arange(len(at)), outliers)
            at, fixes = at[rest], fixes[rest]
        jumps = np.union1d(jumps, at[limit.broken(fixes) + 1])
    return jumps
