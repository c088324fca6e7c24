"""Leader-follower behaviour in animal groups: exact simulation, inference and null models."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each public name and its module. Loading on first use keeps `herdsim --help` quick.
_PUBLIC = {
    "ColonyModel": "colony",
    "ColonyScenario": "colony",
    "Follower": "herd",
    "HerdModel": "herd",
    "HerdScenario": "herd",
    "HerdsimWarning": "errors",
    "InputError": "errors",
    "NullModel": "nullmodels.models",
    "ReadOptions": "data.options",
    "Selection": "data.options",
    "animate": "workflows.animate",
    "compare_fits": "workflows.compare",
    "compare_nulls": "workflows.nulls",
    "explore": "explorer.server",
    "find_events": "workflows.events",
    "fit_herd": "workflows.fit",
    "inspect_tracks": "workflows.inspect",
    "load_fit": "fits.folder",
    "load_scenario": "scenarios",
    "read_events": "data.events",
    "read_readings": "data.readings",
    "read_tracks": "data.tracks",
    "recruitment_rule": "colony",
    "simulate": "workflows.simulate",
    "simulate_colony": "colony",
    "simulate_herd": "herd",
    "sweep": "workflows.sweep",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'herdsim' has no attribute {name!r}")
    return getattr(import_module(f"herdsim.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
