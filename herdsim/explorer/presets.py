"""Scenarios to start from, each with what to notice and what to try."""

import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from herdsim.core.scenario import Scenario
from herdsim.runs.own_code import Model, is_built_in
from herdsim.runs.scenarios import BUILT_IN, Source, open_template


@dataclass(frozen=True)
class Preset:
    """A scenario as the explorer offers it. presets.toml has the built-in ones."""

    title: str
    model: Model
    scenario: Scenario
    notice: str = "The sliders start from this scenario's values."
    tries: tuple[str, ...] = ("Move one slider at a time, and predict its effect first.",)
    unit: str = "u"
    view: str = "truth"

    @property
    def group(self) -> str:
        """The name of its model, under which the page lists it."""
        return self.scenario.model.capitalize() if is_built_in(self.model) else self.model.__name__


def load_presets(first: Source | None = None, model: Model | str | None = None) -> list[Preset]:
    """The presets, led by the one that holds the scenario `first`. One is added if none does.

    Raises:
        InputError: If `first` is not a valid scenario.
    """
    text = resources.files("herdsim.explorer").joinpath("presets.toml").read_text(encoding="utf-8")
    presets = []
    for entry in tomllib.loads(text)["presets"]:
        template = open_template(BUILT_IN + entry["scenario"], entry.pop("changes", {}))
        made = {
            "model": template.model,
            "scenario": template.make(),
            "tries": tuple(entry["tries"]),
        }
        presets.append(Preset(**entry | made))
    if first is None and model is None:
        return presets
    template = open_template(first, model=model)
    template.warn()
    scenario = template.make()
    keys = scenario.model_dump()
    same = (
        one for one in presets if (one.model, one.scenario.model_dump()) == (template.model, keys)
    )
    title = Path(first).name if isinstance(first, str | Path) else "Your scenario"
    opening = next(same, Preset(title, template.model, scenario))
    return [opening, *(one for one in presets if one is not opening)]
