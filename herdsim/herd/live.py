"""A herd that is being watched: with its leader, its theory and the scheduler's candidates."""

import math
from collections import deque
from typing import Any

from herdsim.core.simulation import Simulation
from herdsim.dynamics.rates import RATES
from herdsim.errors import InputError
from herdsim.explorer.live import Live
from herdsim.explorer.sliders import COLLAR_SLIDERS
from herdsim.explorer.view import TRAIL
from herdsim.herd.follower import FOLLOWING, INDEPENDENT, LEADING
from herdsim.herd.leader import Leader
from herdsim.herd.model import HerdModel
from herdsim.herd.picture import party_labels
from herdsim.herd.scenario import HerdScenario
from herdsim.herd.sliders import HERD_SLIDERS, sliders_for_additions
from herdsim.herd.theory import Expectation, has_theory
from herdsim.herd.view import SCHEDULE, SCHEDULE_ROWS, HerdView
from herdsim.scheduler import Behaviour
from herdsim.viz.svg import round_up

MAX_FOLLOWERS = 200
LOOK = 0.025  # Hours
RUN = 400_000  # Looks


class LiveHerd(Live):
    """A `HerdModel`. With no routes or predators, it runs on for as long as anyone watches.

    Attributes:
        theory: What is expected of it, unless it is a subclass or has no theory.
        leader_trails: Each leader's position at the recent looks.
        spells: For the first few followers, when each recent state began. None is after removal.
        candidates: Their recent candidate switches: the time, the id, and whether it was accepted.
    """

    made_sliders = HERD_SLIDERS
    view_class = HerdView
    views = ("view", "leader")
    first_states = (FOLLOWING, INDEPENDENT)
    model: HerdModel

    def look_for(self, scenario: HerdScenario) -> float:
        if not scenario.plain:  # Its story has a length, and its own pace.
            return round_up(super().look_for(scenario))
        return min(LOOK, scenario.fix_interval / 8)

    def build(self, model: type[Simulation], settings: HerdScenario, seed: int) -> Any:
        if settings.followers > MAX_FOLLOWERS:
            raise InputError(
                f"The explorer draws up to {MAX_FOLLOWERS} followers, and this scenario has "
                f"{settings.followers:,}. Lower followers, or use `herdsim simulate`."
            )
        loaded = settings.read_files({})
        self._check_rate(settings, loaded.get("raster") or settings.checked_raster())
        known = model is HerdModel and has_theory(settings) and not settings.changes
        self.theory = Expectation(settings, self.look) if known else None
        if not (settings.route or settings.leaders or settings.predators):
            settings = settings.replace(duration=max(settings.duration, RUN * self.look))
        return model(settings, rng=seed, **loaded)

    def prepare(self) -> None:
        leaders = self.model.leaders
        self.leader_trails: dict[Leader, deque[complex]] = {
            one: deque(maxlen=TRAIL) for one in leaders.values()
        }
        if len(leaders) > 1:
            self.states = {name: code for code, name in enumerate(party_labels(list(leaders)))}
        if not self.settings.plain:
            self.sliders += sliders_for_additions(self.settings)
            self.sliders.sort(key=lambda slider: slider in COLLAR_SLIDERS)
        self._shown = {one.name: one for one in self.model.members()[:SCHEDULE_ROWS]}
        self.spells: dict[str, deque[tuple[float, str | None]]] = {
            name: deque() for name in self._shown
        }
        self.candidates: deque[tuple[float, str, bool]] = deque()
        self._switches_seen = 0
        self._listener = self.model.scheduler.listener  # The model may have one of its own.
        self.model.scheduler.listener = self._hear

    def change(self, key: str, value: Any) -> None:
        if key in RATES and isinstance(value, int | float):  # Before the limits of so long a run
            self._check_rate(self.settings.model_copy(update={key: value}), self.model.raster)
        super().change(key, value)
        if self.theory:
            self.theory.retune(self.settings)

    def label(self, animal: Any) -> str:
        leaders, party = self.model.leaders, animal.truth_cells[2]
        in_party = len(leaders) > 1 and party in leaders and animal.state in (FOLLOWING, LEADING)
        return f"with {party}" if in_party else animal.state

    def plotted(self) -> dict[str, float]:
        model, theory = self.model, self.theory
        return {
            "share": model.share_following,
            "spread": model.spread,
            "expected_share": theory.share_following if theory else math.nan,
            "expected_spread": theory.spread if theory else math.nan,
        }

    def take_look(self) -> None:
        if self.theory and self.looks:
            self.theory.advance()
        super().take_look()
        for leader, way in self.leader_trails.items():
            way.append(leader.position)
        self._note_spells()
        oldest = self.model.clock - SCHEDULE * self.look
        while self.candidates and self.candidates[0][0] < oldest:
            self.candidates.popleft()
        for spells in self.spells.values():
            while len(spells) > 1 and spells[1][0] < oldest:
                spells.popleft()

    def _note_spells(self) -> None:
        switches = self.model.recorder.cells["switches"]
        cells, self._switches_seen = switches[self._switches_seen :], len(switches)
        for name, time, state in zip(cells[::3], cells[1::3], cells[2::3], strict=True):
            if name in self.spells:
                self.spells[name].append((time, state))
        for name, spells in self.spells.items():
            if spells and spells[-1][1] and not self._shown[name].present:
                spells.append((self.model.clock, None))

    def _check_rate(self, settings: HerdScenario, raster: Any) -> None:
        self.refuse_rate(settings.implied_events(raster) / settings.duration)

    def _hear(self, time: float, behaviour: Behaviour, accepted: bool) -> None:
        if (name := getattr(behaviour.owner, "name", None)) in self.spells:
            self.candidates.append((time, str(name), accepted))
        if self._listener:
            self._listener(time, behaviour, accepted)
