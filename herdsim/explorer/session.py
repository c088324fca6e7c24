"""One tab's explorer: it takes the page's commands, and answers with what has changed."""

import base64
from collections.abc import Sequence
from typing import Any

from herdsim.colony import RULES
from herdsim.colony.live import LiveColony
from herdsim.colony.view import ColonyView
from herdsim.errors import InputError
from herdsim.explorer.analysis import usable_part
from herdsim.explorer.background import Analysis
from herdsim.explorer.downloads import run_zip, scenario_toml
from herdsim.explorer.presets import Preset
from herdsim.herd import HerdScenario
from herdsim.herd.live import LiveHerd
from herdsim.herd.view import HerdView
from herdsim.runs.scenarios import Scenario
from herdsim.viz.page import span

MAX_SEED = 2**32 - 1
_LONGEST_FRAME = 0.1  # Seconds. A slower computer plays more slowly, and does not fall behind.
_USUAL_SPEED = 3


class Session:
    """The state of one tab. Each method `on_NAME` is a command that the page can send.

    Args:
        presets: The scenarios on offer. The first is opened.
        seed: The first seed.

    Raises:
        InputError: If the first preset is too large to draw.
    """

    live: LiveHerd | LiveColony
    _view: HerdView | ColonyView

    def __init__(self, presets: Sequence[Preset], seed: int = 1) -> None:
        self._presets, self.seed = presets, seed
        self.playing, self._show_leader = False, True
        self._analysis: Analysis | None = None
        self._reply: dict[str, Any] = {}
        self._sent: dict[str, Any] = {}
        self.on_preset(0)

    def answer(self, commands: Sequence[Sequence[Any]]) -> dict[str, Any]:
        """Carry out commands, each a name and its arguments.

        Returns:
            `busy`, whether the page should ask again soon; any `error` or `download`; and, where
            they differ from what was last sent, the `controls` and the HTML of each panel.
        """
        self._reply = {}
        for name, *arguments in commands:
            try:
                getattr(self, f"on_{name}")(*arguments)
            except InputError as error:
                self._reply["error"] = str(error)
                self._sent.pop("controls", None)  # The control goes back to where it was.
        if self.live.ended:
            self.playing = False
        speed = self.live.speeds[self._speed]
        page = self._view.panels(view=self._shown, leader=self._show_leader, speed=speed)
        page["analysis"] = self._analysis.html() if self._analysis else ""
        whole = page | {"controls": self._controls()}
        news = {name: part for name, part in whole.items() if self._sent.get(name) != part}
        self._sent = whole
        return {
            "controls": news.pop("controls", None),
            "panels": news,
            "busy": self.playing or bool(self._analysis and self._analysis.running),
        } | self._reply

    def on_open(self) -> None:
        """Send the whole page."""
        self._sent = {}

    def on_tick(self, seconds: float) -> None:
        """Play on for the time that has passed since the last frame."""
        if self.playing:
            self.live.advance(min(seconds, _LONGEST_FRAME) * self.live.speeds[self._speed])

    def on_play(self, playing: bool) -> None:
        """Play or pause."""
        self.playing = playing

    def on_step(self) -> None:
        """Pause, and advance by as much as one second of play."""
        self.playing = False
        self.live.advance(self.live.speeds[self._speed])

    def on_reset(self) -> None:
        """Start again, with the same seed and sliders."""
        self._start(self.live.settings, self._preset)

    def on_seed(self, text: str) -> None:
        """Start again with another seed."""
        text = str(text).strip()
        if not (text.isdecimal() and len(text) < 20 and int(text) <= MAX_SEED):
            raise InputError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
        self.seed = int(text)
        self.on_reset()

    def on_preset(self, index: int) -> None:
        """Start a preset."""
        preset = self._presets[index]
        self._start(preset.scenario, preset)
        self._shown, self._speed = preset.view, _USUAL_SPEED

    def on_set(self, key: str, value: Any) -> None:
        """Change a scenario key: at once or, if that cannot be, by starting again."""
        live = self.live
        if key not in type(live.settings).model_fields or getattr(live.settings, key) == value:
            return  # A slider of the other model may have moved just before the preset changed.
        if any(slider.key == key and slider.restarts for slider in live.sliders):
            self._start(_resized(live.settings, key, value), self._preset)
        else:
            live.change(key, value)
            self._changes.append({"hour": live.model.clock, "key": key, "value": value})

    def on_speed(self, index: int) -> None:
        """Choose one of the speeds."""
        self._speed = index

    def on_view(self, view: str) -> None:
        """Show a herd's "truth", its "collars" or "both"."""
        self._shown = view

    def on_leader(self, shown: bool) -> None:
        """Show or hide a herd's leader."""
        self._show_leader = shown

    def on_analyse(self) -> None:
        """Pause, and start to analyse the run so far."""
        self.on_dismiss()
        live = self.live
        run = usable_part(live.result(), live.steady_since)
        self.playing = False
        self._analysis = Analysis(run, live.steady_since, self.seed, self._preset.unit)

    def on_dismiss(self) -> None:
        """Cancel the analysis, or put its answer away."""
        if self._analysis:
            self._analysis.cancel()
        self._analysis = None

    def on_download(self, what: str) -> None:
        """Send the "scenario" or the "data"."""
        settings = self.live.settings
        if what == "scenario":
            name, content = f"{settings.model}.toml", scenario_toml(settings).encode()
        else:
            name = f"{settings.model}-seed-{self.seed}.zip"
            content = run_zip(self.live.result(), self.seed, self._first_settings, self._changes)
        self._reply["download"] = {"name": name, "base64": base64.b64encode(content).decode()}

    def _start(self, settings: Scenario, preset: Preset) -> None:
        live: LiveHerd | LiveColony
        if isinstance(settings, HerdScenario):
            assert isinstance(preset.scenario, HerdScenario)
            live = LiveHerd(settings, self.seed, preset.scenario)
            self._view = HerdView(live, preset.unit)
        else:
            live = LiveColony(settings, self.seed)
            self._view = ColonyView(live)
        self.on_dismiss()
        self.live, self._preset, self._first_settings = live, preset, settings
        self._changes: list[dict[str, Any]] = []
        self._stops = {s.key: s.stops(getattr(preset.scenario, s.key)) for s in live.sliders}

    def _controls(self) -> dict[str, Any]:
        live, preset = self.live, self._preset
        settings = live.settings
        sliders = [
            vars(slider)
            | {
                "unit": slider.unit.format(preset.unit),
                "stops": self._stops[slider.key],
                "at": self._stops[slider.key].index(getattr(settings, slider.key)),
            }
            for slider in live.sliders
        ]
        return {
            "model": settings.model,
            "presets": [{"title": one.title, "model": one.scenario.model} for one in self._presets],
            "preset": next(index for index, one in enumerate(self._presets) if one is preset),
            "notice": preset.notice,
            "tries": preset.tries,
            "sliders": sliders,
            "rules": {name: (rule.__doc__ or "").split("\n")[0] for name, rule in RULES.items()},
            "rule": getattr(settings, "rule", None),
            "speeds": [span(hours) for hours in live.speeds],
            "speed": self._speed,
            "seed": self.seed,
            "view": self._shown,
            "leader": self._show_leader,
            "playing": self.playing,
            "ended": live.ended,
        }


def _resized(settings: Scenario, key: str, value: Any) -> Scenario:
    """A scenario with a key changed, and with what is counted in animals or boxes to match."""
    changes = {key: value}
    if isinstance(settings, HerdScenario):
        old = settings.follower_ids
        names = [*old, *(str(n) for n in range(1, value + len(old) + 1) if str(n) not in old)]
        changes |= {
            "ids": settings.ids and names[:value],
            "collared": settings.collared and min(settings.collared, value),
            "animals": {
                name: one for name, one in settings.animals.items() if name in names[:value]
            },
            "animal_covariates": {
                name: [column[index % len(column)] for index in range(value)]
                for name, column in settings.animal_covariates.items()
            },
        }
    elif key == "boxes" and settings.readers != "all":
        changes["readers"] = min(settings.readers, value)
    return settings.replace(**changes)
