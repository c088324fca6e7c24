"""Scenarios: the built-in ones, users' TOML files, and changes from the command line."""

import tomllib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

from herdsim.colony import ColonyScenario
from herdsim.core.settings import suggest, with_changes
from herdsim.errors import HerdsimWarning, InputError
from herdsim.herd import HerdScenario

if TYPE_CHECKING:
    from herdsim.fitting.scenario import FittedHerd

Scenario = HerdScenario | ColonyScenario
Overrides = Mapping[str, Any] | Iterable[str]

# What each value of a scenario's `model` key stands for.
MODELS: dict[str, type[Scenario]] = {"herd": HerdScenario, "colony": ColonyScenario}

BUILT_IN = "builtin:"  # Before a name, so that no file or folder of that name comes into question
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
    """The file or fit's folder that a source names, or None for a built-in.

    Raises:
        InputError: If it is neither, or both.
    """
    names, path = built_in_scenarios(), Path(source)
    if not (isinstance(source, str) and source.lower().removeprefix(BUILT_IN) in names):
        if source and path.exists():
            return path
        raise InputError(
            f"{source} is neither a scenario file, a fit's folder nor a built-in scenario. "
            + suggest(str(source), names)
        )
    if path.is_file() or (path / "fit.json").exists() or (path / "checkpoint.npz").exists():
        raise InputError(
            f"{source} is both a built-in scenario and a {'fit' if path.is_dir() else 'file'} "
            f"here. Write ./{source} for your own, or {BUILT_IN}{source} for the built-in one."
        )
    if path.exists():
        message = (
            f"The folder {source} holds no fit, so the built-in scenario of that name is used."
        )
        warnings.warn(message, HerdsimWarning, stacklevel=1)
    return None


@dataclass(frozen=True, eq=False)
class Template:
    """A scenario as it was given, from which runs with further changes are made.

    Attributes:
        written: Its keys.
        overrides: The user's changes to them.
        sweep: Its `[sweep]` table.
        path: Its file or folder, unless it is built in.
        fitted: The herds that a fit believes in, if it is a fit's folder.
    """

    written: dict[str, Any]
    overrides: dict[str, Any]
    sweep: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None
    fitted: "FittedHerd | None" = None

    @property
    def notes(self) -> list[str]:
        """What the user should be told."""
        return list(self.fitted.notes) if self.fitted else []

    def make(self, changes: Mapping[str, Any] | None = None, seed: int = 0) -> Scenario:
        """A validated scenario. The seed chooses a fit's draw from its posterior."""
        changes = self.overrides | dict(changes or {})
        if self.fitted:
            return self.fitted.draw(seed, changes)
        values = with_changes(self.written, changes)
        if "model" in values:
            values["model"] = str(values["model"]).strip().lower()
        return _model_of(values)(**values)

    def inputs(self, scenarios: Iterable[Scenario]) -> list[Path]:
        """The files that runs of these scenarios read."""
        maps = dict.fromkeys(filter(None, map(habitat_file, scenarios)))
        return [*([self.path] if self.path else []), *map(Path, maps)]


def open_template(source: str | Path | Scenario, overrides: Overrides = ()) -> Template:
    """Read a scenario without yet checking its keys. The arguments are those of `load_scenario`."""
    changes = dict(overrides if isinstance(overrides, Mapping) else map(parse_setting, overrides))
    if isinstance(source, Scenario):
        return Template(source.model_dump(exclude_unset=True) | {"model": source.model}, changes)
    path = scenario_file(source)
    if path and path.is_dir():
        from herdsim.fitting.folder import load_fit  # Other scenarios need not load the sampler.
        from herdsim.fitting.scenario import FittedHerd

        return Template({}, changes, path=path, fitted=FittedHerd(load_fit(path)))
    name = str(source).lower().removeprefix(BUILT_IN)
    written = _read(path) if path else tomllib.loads(built_in_scenarios()[name])
    sweep, habitat = written.pop("sweep", {}), written.get("habitat")
    if not isinstance(sweep, dict):
        raise InputError("sweep must be a table: put its keys under a line [sweep].")
    if path and isinstance(habitat, dict) and "file" in habitat:
        habitat["file"] = str(path.parent / str(habitat["file"]))
    return Template(written, changes, sweep, path)


def load_scenario(
    source: str | Path | Scenario, overrides: Overrides = (), *, seed: int = 0
) -> Scenario:
    """A validated scenario.

    Args:
        source: The name of a built-in scenario, a TOML file, a fit's folder, or a scenario.
        overrides: Keys to change, as a mapping or as "KEY=VALUE" texts. Dotted keys reach into
            tables.
        seed: For a fit's folder, chooses the draw from its posterior.

    Raises:
        InputError: If the file cannot be read, a key is unknown or a value is out of range.
    """
    template = open_template(source, overrides)
    for note in template.notes:
        warnings.warn(note, HerdsimWarning, stacklevel=2)
    return template.make(seed=seed)


def habitat_file(scenario: Scenario) -> str | None:
    """The GeoTIFF that a scenario names, if any."""
    return (
        scenario.habitat.file if isinstance(scenario, HerdScenario) and scenario.habitat else None
    )


def parse_setting(text: str) -> tuple[str, Any]:
    """The key and value of "KEY=VALUE"."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"Write a setting as KEY=VALUE, such as alpha=2, not {text!r}.")
    return key, parse_value(value)


def parse_value(text: str) -> Any:
    """A value as TOML reads it, or else the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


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
    name = values["model"]
    if name not in MODELS:
        raise InputError(f"Unknown model {name!r}. {suggest(name, MODELS)}")
    return MODELS[name]
