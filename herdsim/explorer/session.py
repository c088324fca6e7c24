"""One tab's explorer: it takes the page's commands, and answers with what has changed."""

import base64
from collections.abc import Sequence
from typing import Any

from herdsim.core.scenario import Scenario
from herdsim.errors import InputError, describe_error
from herdsim.explorer.background import Background
from herdsim.explorer.downloads import run_zip, scenario_toml
from herdsim.explorer.presets import Preset
from herdsim.explorer.watched import Watched
from herdsim.runs.catalogue import resolve
from herdsim.runs.own_code import is_built_in
from herdsim.viz.words import span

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

    live: Watched
    _sliders_at: Scenario  # The scenario as the user has set it, which timed changes leave alone

    def __init__(self, presets: Sequence[Preset], seed: int = 1) -> None:
        self._presets, self.seed = presets, seed
        self.playing, self._show_leader = False, True
        self._analysis: Background | None = None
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
            except Exception as error:  # Bad input, or a fault in a user's own model
                self._reply["error"] = self._describe(error)
                self.playing = self.playing and name != "tick"
                self._sent.pop("controls", None)  # The control goes back to where it was.
        if self.live.ended:
            self.playing = False
        speed = self.live.speeds[self._speed]
        page = self.live.panels(view=self._shown, leader=self._show_leader, speed=speed)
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
        self._start(self._sliders_at, self._preset)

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
        settings = self.live.settings
        if key not in type(settings).model_fields or getattr(settings, key) == value:
            return  # A slider of another model may have moved just before the preset changed.
        if settings.is_fixed(key):
            self._start(self._sliders_at.resized(key, value), self._preset)
        else:
            moved = self._sliders_at.replace(**{key: value})
            self.live.change(key, value)
            self._sliders_at = moved

    def on_speed(self, index: int) -> None:
        """Choose one of the speeds."""
        self._speed = index

    def on_view(self, view: str) -> None:
        """Show the "truth", the "collars" or "both"."""
        self._shown = view

    def on_leader(self, shown: bool) -> None:
        """Show or hide the leader."""
        self._show_leader = shown

    def on_analyse(self) -> None:
        """Pause, and start to analyse the run so far."""
        self.on_dismiss()
        if self._preset.model.analysis is None:
            raise InputError("This model has no analysis.")
        analysis = resolve(self._preset.model.analysis)()
        run, since = analysis.usable_part(self.live.result(), self.live.settings)
        self.playing = False
        self._analysis = Background(analysis, run, since, self.seed, self._preset.unit)

    def on_dismiss(self) -> None:
        """Cancel the analysis, or put its answer away."""
        if self._analysis:
            self._analysis.cancel()
        self._analysis = None

    def on_download(self, what: str) -> None:
        """Send the "scenario" or the "data"."""
        model, stem = self._preset.model, self._preset.group.lower()
        if what == "scenario":
            name, content = f"{stem}.toml", scenario_toml(self._sliders_at, model).encode()
        else:
            name = f"{stem}-seed-{self.seed}.zip"
            content = run_zip(self.live.result(), model, self.seed, self._first_settings)
        self._reply["download"] = {"name": name, "base64": base64.b64encode(content).decode()}

    def _start(self, settings: Scenario, preset: Preset) -> None:
        live = resolve(preset.model.live)(settings, self.seed, preset)
        self.on_dismiss()
        self.live, self._preset = live, preset
        self._first_settings = self._sliders_at = settings
        self._stops = {s.key: s.stops(getattr(preset.scenario, s.key)) for s in live.sliders}

    def _describe(self, error: Exception) -> str:
        model = self._preset.model
        return describe_error(error, None if is_built_in(model) else model)

    def _controls(self) -> dict[str, Any]:
        live, preset = self.live, self._preset
        settings = live.settings
        sliders = []
        for slider in live.sliders:
            value = getattr(settings, slider.key)
            stops = sorted({*self._stops[slider.key], value})  # A timed change may set any value.
            sliders.append(
                {
                    "group": slider.group,
                    "key": slider.key,
                    "label": slider.label,
                    "unit": slider.unit.replace("{}", preset.unit),
                    "restarts": settings.is_fixed(slider.key),
                    "stops": stops,
                    "at": stops.index(value),
                }
            )
        menus = [
            {
                "key": menu.key,
                "label": menu.label,
                "options": list(menu.texts.items()),
                "value": getattr(settings, menu.key),
            }
            for menu in live.menus()
        ]
        return {
            "model": preset.group,
            "models": sorted({one.group for one in self._presets}),
            "presets": [{"title": one.title, "model": one.group} for one in self._presets],
            "preset": next(index for index, one in enumerate(self._presets) if one is preset),
            "notice": preset.notice,
            "tries": preset.tries,
            "sliders": sliders,
            "menus": menus,
            "speeds": [span(hours) for hours in live.speeds],
            "speed": self._speed,
            "seed": self.seed,
            "views": list(live.views),
            "view": self._shown,
            "leader": self._show_leader,
            "analysable": preset.model.analysis is not None,
            "playing": self.playing,
            "ended": live.ended,
        }
