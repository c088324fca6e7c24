"""A herd that is being watched: its model, and the recent past that the pictures need."""

import copy
import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from herdsim.errors import InputError
from herdsim.explorer.sliders import HERD_SLIDERS
from herdsim.herd import Follower, HerdModel, HerdRun, HerdScenario
from herdsim.herd.follower import FOLLOWING
from herdsim.herd.theory import Expectation, has_theory
from herdsim.scheduler import Behaviour

MAX_FOLLOWERS = 200
MAX_CANDIDATES = 300  # Expected in one look.
MAX_ROWS = 1_000_000

# The herd is looked at on a fixed grid of times. Looking uses random draws, so this is what makes
# a seed give the same run at any speed. The spans below are counted in looks.
LOOK = 0.025
RUN, TRAIL, SAMPLE, PLOT, SCHEDULE = 400_000, 120, 8, 1920, 480
_SPEEDS = (10, 20, 40, 80, 160, 480, 960)  # Looks a second.
_LEAVE_THE_TRUTH = {"fix_interval", "miss_chance"}


class Sample(NamedTuple):
    """A point of the plots. An expectation is NaN where there is no theory."""

    time: float
    share: float
    spread: float
    expected_share: float
    expected_spread: float


class Candidate(NamedTuple):
    """A candidate switch that the scheduler drew."""

    time: float
    follower: Follower
    accepted: bool


class LiveHerd:
    """A `HerdModel` that runs on past its scenario's duration, for as long as anyone watches.

    Attributes:
        settings: The scenario as the sliders now have it.
        look: The hours between two looks at the herd.
        speeds: The hours a second at which it can be played.
        steady_since: When a parameter that a fit must know or estimate last changed.
        trail: At each recent look, the followers' positions and whether each was following.
        leader_trail: The leader's position at the same looks.

    Raises:
        InputError: If the herd is too large or too busy to draw.
    """

    sliders = HERD_SLIDERS

    def __init__(self, settings: HerdScenario, seed: int, preset: HerdScenario) -> None:
        if settings.followers > MAX_FOLLOWERS:
            raise InputError(
                f"The explorer draws up to {MAX_FOLLOWERS} followers, and this scenario has "
                f"{settings.followers:,}. Lower followers, or use `herdsim simulate`."
            )
        self.look = min(LOOK, preset.fix_interval / 8)
        self.speeds = [looks * self.look for looks in _SPEEDS]
        self._raster = settings.checked_raster()
        self._check_pace(settings)
        self.settings, self.steady_since = settings, 0.0
        duration = max(settings.duration, RUN * self.look)
        self.model = HerdModel(settings, rng=seed, raster=self._raster, duration=duration)
        self.model.scheduler.listener = self._hear
        self.followers = [agent for agent in self.model.agents if isinstance(agent, Follower)]
        self.theory = Expectation(settings, self.look) if has_theory(settings) else None
        self.trail: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=TRAIL)
        self.leader_trail: deque[complex] = deque(maxlen=TRAIL)
        self.samples: deque[Sample] = deque(maxlen=PLOT // SAMPLE + 1)
        self.candidates: deque[Candidate] = deque()
        self.fixes: dict[str, deque[complex]] = {}
        self.looks = self._cells_seen = 0
        self._owed = 0.0
        self._take_look()

    @property
    def ended(self) -> str | None:
        """Why the run cannot go on, if it cannot."""
        recorder = self.model.recorder
        rows = len(recorder.truth) / 4 + len(recorder.switches) / 3 + len(recorder.rest) / 2
        if self.looks >= RUN or rows > MAX_ROWS:
            return "This run is as long as the explorer allows. Reset to start another."
        return None

    def advance(self, hours: float) -> None:
        """Advance by whole looks, and carry the rest over."""
        self._owed += hours / self.look
        while self._owed > 1 - 1e-9 and not self.ended:
            self._owed -= 1
            self.looks += 1
            self.model.advance(self.looks * self.look - self.model.clock)
            if self.theory:
                self.theory.advance()
            self._take_look()

    def change(self, key: str, value: Any) -> None:
        """Change a key from this instant on."""
        settings = self.settings.replace(**{key: value})
        self._check_pace(settings)
        self.model.set_parameters(**{key: value})
        self.settings = settings
        if self.theory:
            self.theory.retune(settings)
        if key not in _LEAVE_THE_TRUTH:
            self.steady_since = self.model.clock

    def result(self) -> HerdRun:
        """The tables of all that has happened so far."""
        spare = copy.copy(self.model.recorder)  # Draining empties a recorder's lists.
        vars(spare).update({name: copy.copy(rows) for name, rows in vars(spare).items()})
        return spare.drain(self.settings)

    def _check_pace(self, settings: HerdScenario) -> None:
        rate = settings.implied_events(self._raster) / settings.duration
        limit = MAX_CANDIDATES / self.look
        if rate > limit:
            raise InputError(
                f"That makes {rate:,.0f} candidate switches an hour, and the explorer keeps up "
                f"with {limit:,.0f}. Lower the rates or the number of animals."
            )

    def _hear(self, time: float, behaviour: Behaviour, accepted: bool) -> None:
        if isinstance(behaviour.owner, Follower):
            self.candidates.append(Candidate(time, behaviour.owner, accepted))

    def _take_look(self) -> None:
        model, theory = self.model, self.theory
        positions = [one.position if one.present else math.nan for one in self.followers]
        following = [one.state == FOLLOWING for one in self.followers]
        self.trail.append((np.array(positions, complex), np.array(following)))
        self.leader_trail.append(model.leader.position)
        if self.looks % SAMPLE == 0:
            expected = (theory.share_following, theory.spread) if theory else (math.nan, math.nan)
            self.samples.append(Sample(model.clock, model.share_following, model.spread, *expected))
        while self.candidates and self.candidates[0].time < model.clock - SCHEDULE * self.look:
            self.candidates.popleft()
        cells, self._cells_seen = (
            model.recorder.tracks[self._cells_seen :],
            len(model.recorder.tracks),
        )
        kept = max(3, math.ceil(TRAIL * self.look / self.settings.fix_interval) + 1)
        for name, fix in zip(cells[::3], cells[2::3], strict=True):
            self.fixes[name] = deque([*self.fixes.get(name, ()), fix], maxlen=kept)
