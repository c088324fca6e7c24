"""Dates and times of day as people and loggers write them."""

import re
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from herdsim.errors import InputError

_SPLIT = (
    r"^(?P<day>\d{8}|\d{1,4}[-/. ]+\w+[-/., ]+\d{1,4}|[A-Za-z]+[-/. ]+\d{1,2}[-/., ]+\d{2,4})"
    r"[Tt ,_]*(?P<clock>.*)$"
)
_CLOCK = (
    r"(?i)^(?:(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d)"
    r"(?:[.,](?P<fraction>\d+))?)?)?)? *(?:(?P<half>[ap])\.?m\.?)? *"
    r"(?P<utc>Z|UTC|GMT)? *(?:(?P<sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?$"
)
_FORMATS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y", "ymd": "%Y %m %d"}
_UNAMBIGUOUS = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"]


def parse_stamps(text: pd.Series, order: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each stamp as written (NaT if impossible) and its hours ahead of UTC (NaN if not given).

    Dates and times of day repeat far more than whole stamps do, so each is parsed only once.

    Raises:
        InputError: If day and month could be swapped, or the column has both orders.
    """
    parts = pc.extract_regex(pa.array(text, pa.large_string()), _SPLIT)
    (day_of, days), (clock_of, clocks) = (
        pd.factorize(pd.arrays.ArrowExtensionArray(pc.struct_field(parts, name).fill_null("")))
        for name in ("day", "clock")
    )
    since_midnight, offset = parse_clocks(pd.Series(clocks))
    return _dates(list(days), order)[day_of] + since_midnight[clock_of], offset[clock_of]


def parse_clocks(text: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each time of day as time since midnight (NaT if impossible), and its hours ahead of UTC."""
    found = pc.extract_regex(pa.array(text, pa.large_string()), _CLOCK)

    def part(name: str) -> pa.Array:
        return pc.utf8_lower(pc.struct_field(found, name).fill_null(""))

    def has(name: str, *values: str) -> np.ndarray:
        return np.isin(part(name).to_numpy(zero_copy_only=False), values)

    def number(name: str) -> np.ndarray:
        digits = pc.utf8_lpad(part(name), 1, "0")
        if name == "fraction":
            digits = pc.utf8_slice_codeunits(pc.utf8_rpad(digits, 7, "0"), 0, 7)
        return digits.cast(pa.int64()).to_numpy()

    hour, minute, second = number("hour"), number("minute"), number("second")
    halved = has("half", "a", "p")
    possible = found.is_valid().to_numpy(zero_copy_only=False) & ~(halved & (hour > 12))
    hour = np.where(halved, hour % 12 + 12 * has("half", "p"), hour)
    micro = ((hour * 60 + minute) * 60 + second) * 1_000_000 + (number("fraction") + 5) // 10
    ahead = number("zone_hour") + number("zone_minute") / 60
    possible &= (minute < 60) & (second < 60) & (micro <= 86_400_000_000) & (ahead <= 14)
    offset = np.where(has("sign", "-"), -ahead, ahead)
    offset[has("sign", "") & has("utc", "")] = np.nan
    return np.where(possible, micro.astype("m8[us]"), np.timedelta64("NaT", "us")), offset


def _dates(texts: list[str], order: str | None) -> np.ndarray:
    spaced = [re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text) for text in texts]
    spaced = [re.sub(r"([A-Za-z]{3})[a-z]*", r"\1", re.sub(r"\W+", " ", each)) for each in spaced]
    dates = [_first_fit(each, _UNAMBIGUOUS) for each in spaced]
    open_ = [at for at, each in enumerate(spaced) if re.fullmatch(r"\d\d? \d\d? (\d\d){1,2}", each)]
    ways = {
        name: [_first_fit(spaced[at], [form, form.replace("Y", "y")]) for at in open_]
        for name, form in _FORMATS.items()
    }
    order = order or _order([texts[at] for at in open_], ways)
    for at, date in zip(open_, ways[order], strict=True):
        dates[at] = date
    return np.array(dates, dtype="M8[us]")


def _first_fit(text: str, formats: list[str]) -> datetime | None:
    for form in formats:
        try:
            return datetime.strptime(text, form)
        except ValueError:
            continue
    return None


def _order(texts: list[str], ways: dict[str, list[datetime | None]]) -> str:
    """The one order in which all these dates exist."""
    fields = [re.split(r"\W+", text) for text in texts]
    slow_first = len({each[0] for each in fields}) < len({each[-1] for each in fields})
    # A two-digit year comes first only with hyphens, or where that field changes least.
    names = list(ways) if slow_first or any("-" in text for text in texts) else ["dmy", "mdy"]
    real = [at for at in range(len(texts)) if any(ways[name][at] for name in names)]
    fits = [name for name in names if all(ways[name][at] for at in real)]
    if not fits:
        one, other = (next(texts[at] for at in real if not ways[name][at]) for name in names[:2])
        raise InputError(
            f"The dates mix day-first and month-first order, as in {other} and {one}. Mend them, "
            "or give --date-order to leave out those that do not fit it."
        )
    for at in real:
        if len({ways[name][at] for name in fits}) > 1:
            meanings = " or ".join(f"{ways[name][at]:%d %B %Y}" for name in fits)
            choices = " or ".join(f"--date-order {name}" for name in fits)
            raise InputError(f"The date {texts[at]} could be {meanings}. Give {choices}.")
    return fits[0]
