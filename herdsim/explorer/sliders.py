"""The sliders, and the values that each can take."""

import math
from dataclasses import dataclass

_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
_ROOM = 4  # A range grows to leave this factor on either side of the scenario's own value.


@dataclass(frozen=True)
class Slider:
    """A slider for one scenario key.

    Attributes:
        group: The heading that it stands under.
        key: The scenario key.
        label: What it does, in plain words.
        unit: "{}" stands for the unit of length.
        low: Its lowest value but 0.
        high: Its highest value.
        step: The gap between values. Without it they are round numbers on a log scale.
        zero: Whether a log scale starts with 0.
        restarts: Whether the key cannot change during a run.
    """

    group: str
    key: str
    label: str
    unit: str
    low: float
    high: float
    step: float | None = None
    zero: bool = False
    restarts: bool = False

    def stops(self, own: float) -> list[float]:
        """The values that it can take, in a scenario whose own value is `own`."""
        if self.step:
            count = round((self.high - self.low) / self.step) + 1
            return sorted({round(self.low + self.step * i, 6) for i in range(count)} | {own})
        low, high = self.low, self.high
        if own:
            low, high = min(low, own / _ROOM), max(high, own * _ROOM)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        rounded = (float(f"{digits}e{power}") for power in powers for digits in _ROUND)
        values = {value for value in rounded if low <= value <= high} | {own}
        return sorted(values | {0} if self.zero else values)


HERD_SLIDERS = (
    Slider("Herd", "followers", "Animals", "", 1, 100, step=1, restarts=True),
    Slider("Herd", "alpha", "Pull to the leader", "/h", 0.02, 20),
    Slider("Herd", "sigma", "Follower's noise", "{}/√h", 0.1, 20, zero=True),
    Slider("Herd", "sigma_bm", "Stray's noise", "{}/√h", 0.1, 20, zero=True),
    Slider("Leader", "rho", "Leader's noise", "{}/√h", 0.1, 20, zero=True),
    Slider("Leader", "beta", "Pull to its home", "/h", 0.01, 5, zero=True),
    Slider("Switching", "lambda12", "Rate of leaving", "/h", 0.01, 10, zero=True),
    Slider("Switching", "lambda21", "Rate of rejoining", "/h", 0.01, 10, zero=True),
    Slider("Switching", "rest_start", "Rate of resting", "/h", 0.01, 2, zero=True),
    Slider("Collars", "fix_interval", "Time between fixes", "h", 0.1, 12),
    Slider("Collars", "location_error", "Error of a fix", "{}", 0.1, 10, zero=True),
    Slider("Collars", "miss_chance", "Chance of a miss", "", 0, 0.9, step=0.05),
)
COLONY_SLIDERS = (
    Slider("Leading", "lead_rate", "Rate of meeting", "/h", 0.01, 3, zero=True),
    Slider("Leading", "join_chance", "Chance of joining in", "", 0, 1, step=0.05),
    Slider("Exploring", "search_rate", "Rate of searching", "/h", 0.02, 5, zero=True),
    Slider("Exploring", "detection_range", "Range of detection", "m", 0, 300, step=10),
    Slider("Exploring", "revisit_rate", "Rate of revisiting", "/h", 0.01, 3, zero=True),
    Slider("Roosts and readers", "move_chance", "Chance of moving", "/day", 0, 1, step=0.05),
    Slider("Roosts and readers", "miss_chance", "Chance of a miss", "", 0, 0.9, step=0.05),
    Slider("Colony", "bats", "Bats", "", 2, 50, step=1, restarts=True),
    Slider("Colony", "boxes", "Boxes", "", 1, 50, step=1, restarts=True),
    Slider("Colony", "tendency_cv", "Spread of tendencies", "", 0, 2, step=0.1, restarts=True),
    Slider("Colony", "nights", "Length of the season", "nights", 5, 150, step=5),
)
