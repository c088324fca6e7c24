"""Scenarios to start from, each with what to notice and what to try."""

import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from herdsim.runs.scenarios import BUILT_IN, Scenario, load_scenario


@dataclass(frozen=True)
class Preset:
    """A scenario as the explorer offers it. presets.toml has the built-in ones."""

    title: str
    scenario: Scenario
    notice: str = "The sliders start from this scenario's values."
    tries: tuple[str, ...] = ("Move one slider at a time, and predict its effect first.",)
    unit: str = "u"
    view: str = "truth"


def load_presets(first: str | Path | Scenario | None = None) -> list[Preset]:
    """The presets, led by the one that holds the scenario `first`. One is added if none does.

    Raises:
        InputError: If `first` is not a valid scenario.
    """
    text = resources.files("herdsim.explorer").joinpath("presets.toml").read_text(encoding="utf-8")
    presets = []
    for entry in tomllib.loads(text)["presets"]:
        scenario = load_scenario(BUILT_IN + entry["scenario"], entry.pop("changes", {}))
        presets.append(Preset(**entry | {"scenario": scenario, "tries": tuple(entry["tries"])}))
    if first is None:
        return presets
    scenario = load_scenario(first)
    same = (one for one in presets if one.scenario.model_dump() == scenario.model_dump())
    title = "Your scenario" if isinstance(first, Scenario) else Path(first).name
    opening = next(same, Preset(title, scenario))
    return [opening, *(one for one in presets if one is not opening)]
