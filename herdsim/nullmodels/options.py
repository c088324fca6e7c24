"""The options of event inference."""

import datetime
from contextlib import suppress
from dataclasses import dataclass

from herdsim.core.options import flag
from herdsim.errors import InputError

_DAWN = datetime.time(5)


def _time_of_day(text: str) -> datetime.time:
    for form in ("%H:%M", "%H:%M:00", "%H"):
        with suppress(ValueError):
            return datetime.datetime.strptime(text, form).time()
    raise InputError(f"Write --deadline like 05:00, not {text!r}.")


@dataclass(frozen=True)
class Thresholds:
    """The three settings of event inference.

    Attributes:
        lf_delay: Most minutes between the leader's and the follower's reading.
        turnaround: Minutes away from a box after which a bat counts as having come back.
        deadline: Local time, on the date of first occupation, at which a box's readings end.
    """

    lf_delay: float = flag(5.0, "MINUTES")
    turnaround: float = flag(3.0, "MINUTES")
    deadline: datetime.time = flag(_DAWN, "HH:MM", typed=str, parse=_time_of_day)

    def __post_init__(self) -> None:
        for name, minutes in ("--lf-delay", self.lf_delay), ("--turnaround", self.turnaround):
            if not 0 <= minutes <= 24 * 60:
                raise InputError(f"{name} must be from 0 to 1440 minutes, not {minutes:g}.")
