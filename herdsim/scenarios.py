"""Scenarios: the built-in ones, users' TOML files, and changes from the command line."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from herdsim.colony import ColonyScenario
from herdsim.dynamics.settings import suggest, with_changes
from herdsim.errors import InputError
from herdsim.herd import HerdScenario

Scenario = HerdScenario | ColonyScenario

# What each value of a scenario's `model` key stands for.
MODELS: dict[str, type[Scenario]] = {"herd": HerdScenario, "colony": ColonyScenario}

MAX_FILE_BYTES = 20_000_000


def built_in_scenarios() -> dict[str, str]:
    """The TOML text of each built-in scenario, by name."""
    files = sorted(resources.files("herdsim.scenario_files").iterdir(), key=lambda file: file.name)
    return {
        file.name.removesuffix(".toml"): file.read_text(encoding="utf-8")
        for file in files
        if file.name.endswith(".toml")
    }


def scenario_file(source: str | Path) -> Path | None:
    """The file that a source names, or None for a built-in scenario, which takes precedence.

    Raises:
        InputError: If it is neither.
    """
    names = built_in_scenarios()
    if isinstance(source, str) and source.lower() in names:
        return None
    if not Path(source).is_file():
        raise InputError(
            f"{source} is neither a scenario file nor a built-in scenario. "
            + suggest(str(source), names)
        )
    return Path(source)


def load_scenario(
    source: str | Path | Scenario, overrides: Mapping[str, Any] | Iterable[str] = ()
) -> Scenario:
    """A validated scenario.

    Args:
        source: The name of a built-in scenario, a TOML file, or a scenario.
        overrides: Keys to change, as a mapping or as "KEY=VALUE" texts. Dotted keys reach into
            tables.

    Raises:
        InputError: If the file cannot be read, a key is unknown or a value is out of range.
    """
    changes = overrides if isinstance(overrides, Mapping) else dict(map(parse_setting, overrides))
    if isinstance(source, Scenario):
        return source.with_values(changes)
    path = scenario_file(source)
    written = _read(path) if path else tomllib.loads(built_in_scenarios()[str(source).lower()])
    values = with_changes(written, changes)
    return _model_of(values)(**values)


def parse_setting(text: str) -> tuple[str, Any]:
    """The key and value of "KEY=VALUE". A value that is not TOML is taken as text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"--set needs KEY=VALUE, such as alpha=2, but got {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a scenario.")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Write each key as `alpha = 1.5` or "
            '`model = "herd"`, with a decimal point and straight quotes.'
        ) from None
    if not values:
        raise InputError(f"{path} has no keys. `herdsim examples DIR` writes scenarios to copy.")
    return values


def _model_of(values: Mapping[str, Any]) -> type[Scenario]:
    """The model that is named, or else the one that knows the most of the keys."""
    if "model" not in values:
        return max(MODELS.values(), key=lambda model: len(model.model_fields.keys() & values))
    name = str(values["model"])
    if name not in MODELS:
        raise InputError(f"Unknown model {name!r}. {suggest(name, MODELS)}")
    return MODELS[name]
