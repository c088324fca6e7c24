"""Leader-follower behaviour in animal groups: exact simulation, inference and null models."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each public name and its module. Loading on first use keeps `herdsim --help` quick.
_PUBLIC = {
    "Animal": "tracking.animal",
    "Attracted": "dynamics.motions",
    "Bat": "colony",
    "ColonyModel": "colony",
    "ColonyScenario": "colony",
    "FitOptions": "fitting.options",
    "FitResults": "fitting.results",
    "FollowLeader": "herd",
    "Follower": "herd",
    "GifOptions": "runs.options",
    "HerdModel": "herd",
    "HerdScenario": "herd",
    "HerdsimWarning": "errors",
    "InputError": "errors",
    "Key": "core.scenario",
    "Measure": "core.tables",
    "Motion": "dynamics.motions",
    "NullModel": "nullmodels.models",
    "Picture": "viz.picture",
    "ReadOptions": "data.options",
    "Run": "core.tables",
    "Scenario": "core.scenario",
    "Selection": "data.options",
    "Simulation": "core.simulation",
    "Straight": "dynamics.motions",
    "SweepOptions": "sweeps.options",
    "Switch": "tracking.animal",
    "Table": "core.tables",
    "TrackedScenario": "tracking.scenario",
    "TrackedSimulation": "tracking.simulation",
    "Wander": "dynamics.motions",
    "animate": "runs.animate",
    "compare_fits": "fitting.compare",
    "compare_nulls": "nullmodels.compare",
    "explore": "explorer.server",
    "find_events": "nullmodels.find",
    "fit_herd": "fitting.fit",
    "inspect_tracks": "leadership.inspection",
    "load_fit": "fitting.results",
    "load_scenario": "runs.scenarios",
    "read_events": "data.events",
    "read_readings": "data.readings",
    "read_tracks": "data.tracks",
    "recruitment_rule": "colony",
    "simulate": "runs.simulate",
    "simulate_colony": "colony",
    "simulate_herd": "herd",
    "sweep": "sweeps.workflow",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'herdsim' has no attribute {name!r}")
    return getattr(import_module(f"herdsim.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
