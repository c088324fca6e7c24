"""What comes with herdsim, by name. This is all that the tools know of any model."""

import pkgutil
from typing import Any

# What each value of a scenario's key `model` stands for.
MODELS = {
    "herd": "herdsim.herd:HerdModel",
    "colony": "herdsim.colony:ColonyModel",
    "flock": "herdsim.flock:FlockModel",
}

# A fit's folder serves as a scenario, and can be animated.
FIT_AS_SCENARIO = "herdsim.fitting.scenario:open_fitted"
FIT_AS_SCENE = "herdsim.fitting.scene:fit_scene"


def resolve(named: Any) -> Any:
    """What a name such as "package.module:Class" stands for, or else the thing itself."""
    return pkgutil.resolve_name(named) if isinstance(named, str) else named
