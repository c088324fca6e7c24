"""The options of an animation."""

from dataclasses import dataclass

from herdsim.core.options import flag
from herdsim.errors import InputError

MAX_SECONDS = 30
WIDTHS = 320, 1280


@dataclass(frozen=True)
class GifOptions:
    """What a GIF shows, and how large it is.

    Attributes:
        start: The first time to show, in hours after the data begin.
        end: The last, likewise. By default, the end of the data.
        seconds: How long it plays, up to 30.
        width: In pixels, from 320 to 1280. The shape is 16:9.
    """

    start: float = flag(0, "HOURS", name="--from")
    end: float | None = flag(None, "HOURS", name="--to")
    seconds: float = 10
    width: int = 960

    def __post_init__(self) -> None:
        if not 0.1 <= self.seconds <= MAX_SECONDS:
            raise InputError(f"--seconds must be from 0.1 to {MAX_SECONDS}.")
        if not WIDTHS[0] <= self.width <= WIDTHS[1]:
            raise InputError(f"--width must be from {WIDTHS[0]} to {WIDTHS[1]} pixels.")
