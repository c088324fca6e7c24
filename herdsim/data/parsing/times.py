"""Reading a column of times: stamps or numbers, with or without a zone."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from herdsim.data.clock import HOUR, Clock, as_duration
from herdsim.data.options import HOURS_IN, ReadOptions
from herdsim.data.parsing.cells import Cells
from herdsim.data.parsing.dates import SERIAL_ZERO
from herdsim.data.parsing.rivals import choose_between
from herdsim.data.parsing.stamps import parse_stamps
from herdsim.data.parsing.units import doubt_hours, is_numeric, read_amounts, sample_of, stated_unit
from herdsim.errors import InputError

_FIVE_YEARS = 5 * 8766 * HOUR
_NO_TIME = 0 * HOUR
_SECOND = HOUR // 3600


def read_times(
    cells: Cells, options: ReadOptions, role: str = "time", *, bare_hours: bool = False
) -> tuple[np.ndarray, Clock]:
    """The hours of each row (NaN if its time is impossible), and the clock that they are on."""
    wall, offset, per_unit = read_written(cells, options, role, bare_hours=bare_hours)
    if per_unit is not None:
        return wall, Clock(per_unit=per_unit)
    zone = time_zone(options.timezone)
    known = ~np.isnat(wall)
    bare = known & np.isnan(offset)
    if not known.any():
        return np.full(len(wall), np.nan), Clock()
    if zone is None and bare.any() and not bare[known].all():
        one, other = (cells.text[role][mask].iloc[0] for mask in (bare, known & ~bare))
        raise InputError(
            f"Some times have a zone ({other}) and some have none ({one}). Give --timezone."
        )
    utc = wall - as_duration(np.nan_to_num(offset))
    if zone and bare.any():
        animals = cells.text.get("id", cells.text["file"])[bare]
        utc[bare] = _localised(wall[bare], animals, zone)
    known = _plausible(utc)
    if not known.any():
        return np.full(len(wall), np.nan), Clock()

    order = np.flatnonzero(known)
    ahead = np.nan_to_num(offset)
    order = order[np.argsort(utc[order], kind="stable")] if ahead[order].any() else order[:1]
    (at,) = np.nonzero(np.diff(ahead[order], prepend=np.inf))
    turns, before = order[at], order[np.maximum(at - 1, 0)]
    shown = "as the stamps' offsets give it" if ahead[turns].any() else "UTC"
    zoned = bool(zone or not bare.any())
    days = wall[known].astype("M8[D]")
    origin = utc[known].min().astype("M8[D]").astype("M8[us]")
    clock = Clock(
        origin=origin,
        zoned=zoned,
        zone=zone,
        changes=utc[turns] - (utc[turns] - utc[before]) // 2,
        offsets=ahead[turns],
        local_name=str(zone or (shown if zoned else "as written")),
        one_day=days[0] if (days == days[0]).all() else None,
    )
    return np.where(known, (utc - origin) / HOUR, np.nan), clock


def read_written(
    cells: Cells, options: ReadOptions, role: str, *, bare_hours: bool = False
) -> tuple[np.ndarray, np.ndarray, float | None]:
    """A column as written: stamps, offsets and None, or hours, no offsets and hours per unit.

    Numbers with no stated unit are refused, unless `bare_hours` lets them pass for hours.
    """
    if cells.time_problem:
        raise InputError(cells.time_problem)
    text, offset = cells.text[role], cells.text["offset"].to_numpy(float)
    unit = stated_unit(text, cells.units.get(role), options)
    if not is_numeric(text, unit):
        wall, own = _stamps(cells, role, options)
        _refuse_rival_stamps(cells, role, options, wall, own)
        return wall, np.where(np.isnan(own), offset, own), None

    values, per_unit = read_amounts(text, unit or "h", options, cells.semicolons)
    hours = values * per_unit
    _refuse_rival_amounts(cells, role, options, hours)
    if unit is None and ((doubt := doubt_hours(text, values)) or not bare_hours):
        doubt = doubt or "have no unit. Give --time-unit ms, s, min, h or d, or --frame-rate."
        example = sample_of(text).iloc[-1]
        raise InputError(f"Times such as {example} in the column {cells.names[role]} {doubt}")
    if options.time_unit in ("hhmm", "hhmmss") and _pass_midnight(cells, hours):
        raise InputError(f"The times in {cells.names[role]} pass midnight. Add a column of dates.")
    if unit == "excel":  # Serial dates carry rounding errors of some microseconds.
        milliseconds = np.round(np.where(abs(values) < 1e6, values, np.nan) * 86_400_000)
        return SERIAL_ZERO + milliseconds.astype("m8[ms]").astype("m8[us]"), offset, None
    if per_unit <= HOURS_IN["s"] and np.nanmedian(hours) * 3600 >= 1e8:  # Counted from 1970
        micro = np.round(np.where(abs(hours) < 1e7, values, np.nan) * round(per_unit * 3.6e9))
        return micro.astype("M8[us]"), np.zeros(len(text)), None
    return hours, offset, per_unit


def _pass_midnight(cells: Cells, hours: np.ndarray) -> bool:
    animals = cells.text.get("id", cells.text["file"])
    times = pd.Series(hours).groupby(animals.to_numpy())
    return bool(np.nanmax(hours) <= 24 and (times.diff() < -12).any())


def _stamps(cells: Cells, role: str, options: ReadOptions) -> tuple[np.ndarray, np.ndarray]:
    text = cells.text
    return parse_stamps(text[role], options.date_order, text["file"], options.swapped_dates)


def _refuse_rival_stamps(
    cells: Cells, role: str, options: ReadOptions, wall: np.ndarray, offset: np.ndarray
) -> None:
    """Stamps say what they mean, so only other stamps are their rivals."""
    for rival in cells.rivals(role):
        try:
            theirs, their_offset = _stamps(cells, rival, options)
        except InputError:
            continue
        apart = wall - theirs - as_duration(np.nan_to_num(offset - their_offset))
        if (abs(apart) >= _SECOND).sum() > (~np.isnat(apart)).sum() / 20:
            raise choose_between(cells, role, rival)


def _refuse_rival_amounts(cells: Cells, role: str, options: ReadOptions, hours: np.ndarray) -> None:
    for rival in cells.rivals(role):
        sample = sample_of(cells.text[rival])
        unit = stated_unit(sample, cells.units.get(rival), options) or "h"
        values, per_unit = read_amounts(sample, unit, options, cells.semicolons)
        if not np.allclose(values * per_unit, hours[sample.index], atol=1e-9):
            raise choose_between(cells, role, rival)


def time_zone(name: str | None) -> tzinfo | None:
    """The zone with a name such as Europe/Berlin or +02:00."""
    if name is None:
        return None
    if found := re.fullmatch(r"(?i)(?:UTC|GMT)?([-+])(1[0-4]|0?\d):?([0-5]\d)?", name):
        ahead = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-ahead if found[1] == "-" else ahead)
    try:
        return ZoneInfo("UTC" if name.upper() in ("UTC", "Z") else name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(
            f"{name!r} is not a time zone. Write it like Europe/Berlin, UTC or +02:00."
        ) from error


def _localised(wall: np.ndarray, animals: pd.Series, zone: tzinfo) -> np.ndarray:
    """UTC for local stamps. In the hour that autumn repeats, the order of the rows decides."""
    local = pd.DatetimeIndex(wall)

    def placed(summer: bool) -> np.ndarray:
        stamps = local.tz_localize(zone, ambiguous=np.full(len(local), summer), nonexistent="NaT")
        return stamps.tz_convert(None).to_numpy("M8[us]", copy=True)

    utc, later = placed(True), placed(False)
    twice = np.flatnonzero(later > utc)
    forward = (np.diff(wall) > _NO_TIME).sum() >= (np.diff(wall) < _NO_TIME).sum()
    rows = pd.DataFrame({"id": animals.iloc[twice].to_numpy(), "day": wall[twice].astype("M8[D]")})
    for places in rows.groupby(["id", "day"]).indices.values():
        at = twice[places] if forward else twice[places][::-1]
        (back,) = np.nonzero(np.diff(wall[at]) <= _NO_TIME)
        if len(back) == 1:
            utc[at[back[0] + 1 :]] = later[at[back[0] + 1 :]]
        else:
            utc[at] = np.datetime64("NaT", "us")
    return utc


def _plausible(stamps: np.ndarray) -> np.ndarray:
    """False for NaT, and for a few stamps years from the rest, as when a collar's clock resets."""
    ticks = stamps[~np.isnat(stamps)].astype("int64")
    if not len(ticks):
        return ~np.isnat(stamps)
    low = np.quantile(ticks, 0.02, method="higher").astype("M8[us]")
    high = np.quantile(ticks, 0.98, method="lower").astype("M8[us]")
    reach = abs(high - low) + _FIVE_YEARS
    return (stamps >= low - reach) & (stamps <= high + reach)
