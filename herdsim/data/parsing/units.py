"""Times that are numbers or durations, and their unit."""

import numpy as np
import pandas as pd

from herdsim.data.options import HOURS_IN, ReadOptions
from herdsim.data.parsing.numbers import parse_numbers
from herdsim.errors import InputError

_GROUPED = "[0-9]{1,3}([., \u00a0\u202f][0-9]{3})+([.,][0-9]+)?"
_NUMBER = f"[-+\u2212]?([0-9]*[.,]?[0-9]+|{_GROUPED})([eE][-+]?[0-9]+)?"
_COMPACT = r"(19|20)[0-9]{2}[01][0-9][0-3][0-9]([0-9]{4}|[0-9]{6})?"
_DURATION = r"-?[0-9]+ days?,? \+?[0-9:.]+"  # As pandas writes one, and as typed ones come to us
_ELAPSED = r"[0-9]+:[0-5][0-9]:[0-5][0-9](\.[0-9]+)?"
_CENTURY = 876_600  # Hours


def sample_of(text: pd.Series) -> pd.Series:
    """About a thousand cells that hold a digit, from all over a column."""
    sample = text.iloc[:: len(text) // 100_000 + 1]
    sample = sample[sample.str.contains("[0-9]")]
    return sample.iloc[:: len(sample) // 1000 + 1]


def stated_unit(text: pd.Series, in_header: str | None, options: ReadOptions) -> str | None:
    """The unit that a column's type, the user or the header gives. "duration" is such a type."""
    sample = sample_of(text)
    if sample.str.fullmatch(_DURATION).mean() > 0.5:
        return "duration"
    if sample.str.fullmatch(_ELAPSED).mean() > 0.5:  # It is no time of day if it passes 24:00:00.
        past_a_day = (sample.str.match(r"0*(2[5-9]|[3-9][0-9]|[1-9][0-9]{2,}):")).mean() > 0.05
        return "duration" if past_a_day or options.time_unit == "hhmmss" else None
    if options.time_unit:
        return options.time_unit
    if in_header == "frame" or in_header in HOURS_IN:
        return in_header
    return "frame" if options.frame_rate else None


def is_numeric(text: pd.Series, unit: str | None) -> bool:
    """Whether a column holds amounts of time, and not stamps such as 20240728."""
    sample = sample_of(text)
    numbers = sample.str.fullmatch(_NUMBER) & (bool(unit) | ~sample.str.fullmatch(_COMPACT))
    return unit == "duration" or bool(numbers.mean() > 0.5)


def read_amounts(
    text: pd.Series, unit: str, options: ReadOptions, semicolons: bool
) -> tuple[np.ndarray, float]:
    """Each cell's number (NaN if it has none), and the hours in one of them."""
    if unit == "duration":
        codes, distinct = text.where(text.str.fullmatch(f"{_DURATION}|{_ELAPSED}"), "").factorize()
        hours = pd.to_timedelta(distinct, errors="coerce") / pd.Timedelta(hours=1)
        return hours.to_numpy()[codes], 1.0
    values = parse_numbers(text, options.decimal, semicolons)
    if unit in ("hhmm", "hhmmss"):
        return _on_the_clock(values * (100 if unit == "hhmm" else 1)), 1.0
    if unit != "frame":
        return values, HOURS_IN["d" if unit == "excel" else unit]
    if options.frame_rate is None:
        raise InputError("The times count frames. Give the frames in a second with --frame-rate.")
    return values, HOURS_IN["s"] / options.frame_rate


def doubt_hours(text: pd.Series, values: np.ndarray) -> str:
    """What bare numbers look like, and which unit to give, unless they may well be hours."""
    known = values[~np.isnan(values)]
    low, middle, high = np.quantile(known, [0.05, 0.5, 0.95])
    if middle >= 1e8:
        return "look like epoch seconds or milliseconds since 1970. Give --time-unit s, ms or h."
    if _are_clock_times(sample_of(text), known):
        return "look like times of day. Give --time-unit hhmmss or hhmm, or else s or h."
    if low > 30_000 and high < 60_000:
        return "look like a spreadsheet's serial dates. Give --time-unit excel, or else s or h."
    return "are too large to be hours. Give --time-unit s, ms or us." if high > _CENTURY else ""


def _are_clock_times(sample: pd.Series, values: np.ndarray) -> bool:
    """Whether whole numbers never end in 60 to 99, and are padded, large or step over that gap."""
    if not sample.str.fullmatch("[0-9]{1,6}").all():
        return False
    distinct = np.unique(values)
    hours = _on_the_clock(distinct * (100 if distinct[-1] <= 2400 else 1))
    if not (hours <= 24).all():
        return False
    steps, clock_steps = np.diff(distinct), np.round(np.diff(hours) * 3600)
    steadier = len(np.unique(clock_steps)) < len(np.unique(steps))
    sixties = len(np.unique(distinct % 100)) >= 10 and len(np.unique(distinct // 100)) > 1
    padded = sample.str.fullmatch("0[0-9]{3}|0[0-9]{5}").any()
    return bool(padded or steadier or sixties or distinct[0] >= 10_000)


def _on_the_clock(hhmmss: np.ndarray) -> np.ndarray:
    hour, minute, second = hhmmss // 10_000, hhmmss // 100 % 100, hhmmss % 100
    return np.where((minute < 60) & (second < 60), hour + minute / 60 + second / 3600, np.nan)
