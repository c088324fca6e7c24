"""Joining a column of times to its column of dates."""

import numpy as np
import pandas as pd

from herdsim.data.options import ReadOptions
from herdsim.data.parsing.units import is_numeric, read_amounts, sample_of
from herdsim.errors import InputError

SERIAL_ZERO = np.datetime64("1899-12-30")
_SERIAL = "[3-5][0-9]{4}"  # A spreadsheet's count of days
_DATED = r"\d[-/. ]\w+[-/., ]+\d+[T ,]+\d|^\d{8}|^\d{5}[.,]\d{5}"


def has_dates(time: pd.Series) -> bool:
    """Whether times carry their own dates."""
    return bool(sample_of(time).str.contains(_DATED).mean() > 0.5)


def with_dates(
    time: pd.Series,
    date: pd.Series,
    unit: str | None,
    chosen: set[str],
    options: ReadOptions,
    semicolons: bool,
) -> pd.Series | None:
    """Each time after its date, or None if the times stand alone.

    Args:
        time: The times.
        date: Their dates.
        unit: The unit of the times, if it is stated.
        chosen: Which of "time" and "date" the user named.
        options: How to read numbers.
        semicolons: Whether a comma is likely to be a decimal mark.

    Raises:
        InputError: If numbers may count either from each midnight or on through the days.
    """
    sample = sample_of(time)
    if has_dates(time) or (chosen == {"time"} and not unit and not sample.str.contains(":").any()):
        return None
    day = date.str.replace(r"[T ]00:00(:00(\.0+)?)?$", "", regex=True)
    serial = day.str.fullmatch(_SERIAL)
    day[serial] = (SERIAL_ZERO + day[serial].to_numpy(int).astype("m8[D]")).astype(str)
    numbered = sample_of(day).str.fullmatch("[0-9]{1,4}").mean() > 0.5
    if unit and is_numeric(time, unit):
        values, per_unit = read_amounts(time, unit, options, semicolons)
        hours = pd.Series(values * per_unit, time.index)
        spans = hours.groupby(day).agg(["min", "max"]).dropna().sort_values("min")
        restarts = (spans["min"] <= spans["max"].shift()).any()
        of_the_day = options.time_unit in ("hhmm", "hhmmss", "excel")
        unsure = numbered or (len(spans) > 1 and not restarts and not of_the_day)
        if not restarts and (hours.max() > 24 or (unsure and chosen == {"time"})):
            return None
        if unsure and "date" not in chosen:
            raise InputError(_which_count(numbered))
        time = (pd.Timestamp(0) + pd.to_timedelta(hours.round(10), "h")).dt.round("us")
        time = time.dt.strftime("%H:%M:%S.%f").where(hours.between(0, 24, "left"), "")
    elif numbered:
        raise InputError(_which_count(numbered))
    elif len(sample) and sample.str.fullmatch("0([.,][0-9]+)?").all() and (sample != "0").any():
        raise InputError("The times look like fractions of a day. Give --time-unit excel.")
    elif sample.str.fullmatch("[0-9]{1,6}").all() and (digits := time.str.len().max()) > 2:
        # Stored as a number, 00:15:00 has lost its zeros and is 1500.
        time = time.mask(time != "", time.str.zfill(4 if digits <= 4 else 6))
    return (day + " " + time).where(time != "", "")


def _which_count(numbered: bool) -> str:
    otherwise = "write calendar dates" if numbered else "also give --column date=NAME"
    return (
        f"The times are {'beside numbered days' if numbered else 'numbers beside dates'}. If they "
        "count on from day to day, name their column with --column time=NAME. If they start again "
        f"each day, {otherwise}."
    )
