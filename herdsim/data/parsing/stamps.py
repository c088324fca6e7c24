"""Dates and times of day as people and loggers write them."""

import re
from collections import defaultdict
from datetime import datetime
from functools import lru_cache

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
_OPEN = r"\d\d? \d\d? (\d\d){1,2}"
_FORMATS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y", "ymd": "%Y %m %d"}
_UNAMBIGUOUS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_REMEMBERED = 20_000  # Dates, since files for each animal share theirs


def parse_stamps(
    text: pd.Series,
    order: str | None,
    files: pd.Series | None = None,
    swapped: bool | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each stamp as written (NaT if impossible) and its hours ahead of UTC (NaN if not given).

    Dates and times of day repeat far more than whole stamps do, so each is parsed only once.

    Args:
        text: The stamps.
        order: The order of day, month and year, where the dates do not show it.
        files: Each stamp's file. One file's dates say nothing of the order in another.
        swapped: Whether a spreadsheet swapped day and month in the dates that it converted.

    Raises:
        InputError: If day and month could be swapped, or a file has both orders.
    """
    parts = pc.extract_regex(pa.array(text, pa.large_string()), _SPLIT)
    (day_of, days), (clock_of, clocks) = (
        pd.factorize(pd.arrays.ArrowExtensionArray(pc.struct_field(parts, name).fill_null("")))
        for name in ("day", "clock")
    )
    file_of, names = (np.zeros(len(text), int), [""]) if files is None else pd.factorize(files)
    pair_of, found = pd.factorize(file_of * len(days) + day_of)
    dates, several = np.empty(len(found), "M8[us]"), len(names) > 1
    for file, at in pd.Series(found).groupby(found // len(days)).indices.items():
        try:
            dates[at] = _dates(list(days[found[at] % len(days)]), order, swapped, several)
        except InputError as error:
            raise InputError(f"In {names[file]}: {error}" if several else str(error)) from None
    since_midnight, offset = parse_clocks(pd.Series(clocks))
    return dates[pair_of] + since_midnight[clock_of], offset[clock_of]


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


def _dates(texts: list[str], order: str | None, swapped: bool | None, several: bool) -> np.ndarray:
    """The dates of one file, which may be one of `several`. Each spelling has its own order."""
    dates = {text: _first_fit(_spaced(text), _UNAMBIGUOUS) for text in texts}
    plain = {text: date for text, date in dates.items() if date}
    spellings = _spellings(texts)
    if spellings:
        dates |= _unswapped(plain, spellings[0][0], swapped)
    for alike in spellings:
        ways = {
            name: [_first_fit(_spaced(text), (form, form.replace("Y", "y"))) for text in alike]
            for name, form in _FORMATS.items()
        }
        taken = _order(alike, ways, order, firm=not several and len(spellings) == 1)
        dates |= zip(alike, ways[taken], strict=True)
    return np.array([dates[text] for text in texts], dtype="M8[us]")


def _spellings(texts: list[str]) -> list[list[str]]:
    """The dates whose order is open, in groups that were surely written in one way.

    If some are written 6/9/23 and some 13/06/2023, those that fit two orders may have been through
    a spreadsheet, so the others do not settle them.
    """
    fields = {text: _spaced(text).split() for text in texts if re.fullmatch(_OPEN, _spaced(text))}
    widths = {
        (at, len(part))
        for each in fields.values()
        for at, part in enumerate(each)
        if at == 2 or int(part) < 10
    }
    uneven = len(widths) > len({at for at, _ in widths})
    groups = defaultdict(list)
    for text, (first, second, _) in fields.items():
        groups[text[len(first)], uneven and max(int(first), int(second)) <= 12].append(text)
    return list(groups.values())


@lru_cache(_REMEMBERED)
def _spaced(text: str) -> str:
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
    return re.sub(r"([A-Za-z]{3})[a-z]*", r"\1", re.sub(r"\W+", " ", text))


@lru_cache(_REMEMBERED)
def _first_fit(text: str, formats: tuple[str, ...]) -> datetime | None:
    for form in formats:
        try:
            return datetime.strptime(text, form)
        except ValueError:
            continue
    return None


def _unswapped(plain: dict[str, datetime], other: str, swapped: bool | None) -> dict[str, datetime]:
    """A spreadsheet converts the dates that fit its own order, and leaves the rest as text."""
    doubtful = [text for text, date in plain.items() if date.day != date.month]
    if swapped is False or not doubtful or any(date.day > 12 for date in plain.values()):
        return plain
    if swapped is None:
        raise InputError(
            f"The dates have two spellings, as in {doubtful[0]} and {other}. A spreadsheet may "
            "have swapped day and month in the first kind. Give --swapped-dates to swap them back, "
            "or --no-swapped-dates if they are right."
        )
    return {text: date.replace(month=date.day, day=date.month) for text, date in plain.items()}


def _order(
    texts: list[str], ways: dict[str, list[datetime | None]], given: str | None, firm: bool
) -> str:
    """The one order in which all these dates exist. Unless `firm`, it overrules that `given`."""
    fields = [re.split(r"\W+", text) for text in texts]
    slow_first = len({each[0] for each in fields}) < len({each[-1] for each in fields})
    # A two-digit year comes first only with hyphens, or where that field changes least.
    names = list(ways) if slow_first or any("-" in text for text in texts) else ["dmy", "mdy"]
    real = [at for at in range(len(texts)) if any(ways[name][at] for name in names)]
    fits = [name for name in names if all(ways[name][at] for at in real)]
    if given and (firm or len(fits) != 1 or all(ways[given][at] for at in real)):
        return given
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
