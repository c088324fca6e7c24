"""Noticing that stamps with no zone were read off a clock that changed for daylight saving."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from herdsim.data.clock import Clock
from herdsim.data.steps import Fixes
from herdsim.errors import InputError

# Between them, these have the dates and the hours of the changes in wide use.
_ZONES = ["Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York"]
_ZONES += ["America/Santiago", "Australia/Sydney", "Pacific/Auckland"]
_NEARBY = 48  # Hours on each side of a change, which show the schedule of fixes


def refuse_changed_clocks(fixes: Fixes, clock: Clock) -> None:
    """Stop if most animals' steady fixes gain or lose an hour just as clocks change somewhere."""
    if clock.origin is None or clock.zoned or not len(fixes.hours):
        return
    for hour, gain in _changes(fixes.hours, clock):
        near = fixes[abs(fixes.hours - hour) < _NEARBY]
        table = pd.DataFrame(np.column_stack([near.animal, near.hours, near.points]))
        tracks = table.drop_duplicates().groupby(0)[1]
        verdicts = [_slips(np.sort(times.to_numpy()), hour, gain) for _, times in tracks]
        if verdicts.count(True) > verdicts.count(False):
            raise InputError(
                f"The fixes {'skip' if gain > 0 else 'repeat'} an hour at {clock.text(hour)}, "
                "when clocks changed for daylight saving. Give the zone of the stamps, as in "
                "--timezone Europe/Berlin, or --timezone UTC if their clock did not change."
            )


def _changes(hours: np.ndarray, clock: Clock) -> Iterator[tuple[float, int]]:
    """Each zone's skipped (+1) and repeated (-1) hours within the data."""
    grid = np.arange(np.floor(hours.min()), np.floor(hours.max()) + 1)
    wall = pd.DatetimeIndex(clock.time(grid))
    for zone in _ZONES:
        odd = wall.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna()
        repeated = wall[odd].tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna()
        for hour, again in zip(grid[odd], repeated, strict=True):
            yield float(hour), -1 if again else 1


def _slips(hours: np.ndarray, change: float, gain: int) -> bool | None:
    """Whether one animal's schedule slips by `gain` hours at a change. None if it cannot show."""
    steps = np.diff(hours)
    if len(steps) < 4 or not hours[0] < change <= hours[-1]:
        return None
    usual = np.median(steps[steps > 0])
    if np.median(abs(steps[steps > 0] - usual)) > usual / 10:
        return None
    late = min(usual / 4, 0.1)  # How far from its time a fix may be
    before = max(int(np.searchsorted(hours, change - late)) - 1, 0)
    after = min(int(np.searchsorted(hours, change + 1 + late)), len(hours) - 1)
    surplus = hours[after] - hours[before] - (after - before) * usual
    skipped = not ((hours >= change) & (hours < change + 1 - late)).any()
    return bool(abs(surplus - 1) < 0.1 and skipped if gain > 0 else abs(surplus + 1) < 0.25)
