"""Scenarios: the built-in ones, users' TOML files, and changes from the command line."""

import tomllib
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from herdsim.core.scenario import OWN_MODEL, Scenario
from herdsim.core.settings import as_mapping, dotted, suggest, with_changes
from herdsim.errors import HerdsimWarning, InputError
from herdsim.runs.catalogue import FIT_AS_SCENARIO, MODELS, resolve
from herdsim.runs.own_code import Model, load_model

Source = str | Path | Scenario | Model
Overrides = Mapping[str, Any] | Iterable[str]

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
        model: The model that runs it.
        scenario_class: The model's own, or a subclass of it.
        written: Its keys.
        overrides: The user's changes to them.
        sweep: Its `[sweep]` table.
        path: Its file or folder, unless it is built in.
        fitted: The scenarios that a fit believes in, if it is a fit's folder.
    """

    model: Model
    scenario_class: type[Scenario]
    written: dict[str, Any]
    overrides: dict[str, Any]
    sweep: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None
    fitted: Any = None

    @property
    def notes(self) -> list[str]:
        """What the user should be told."""
        return list(self.fitted.notes) if self.fitted else []

    def warn(self) -> None:
        """Tell a caller in Python the notes."""
        for note in self.notes:
            warnings.warn(note, HerdsimWarning, stacklevel=3)

    def make(self, changes: Mapping[str, Any] | None = None, seed: int = 0) -> Any:
        """A validated scenario. The seed chooses a fit's draw from its posterior."""
        changes = self.overrides | dict(changes or {})
        if self.fitted:
            return self.fitted.draw(seed, changes, self.scenario_class)
        return self.scenario_class(**with_changes(self.written, changes))


def open_template(
    source: Source | None, overrides: Overrides = (), model: Model | str | None = None
) -> Template:
    """Read a scenario without yet checking its keys. The arguments are those of `load_scenario`."""
    changes = as_mapping(overrides)
    if isinstance(source, type):
        source, model = None, source
    if source is None and model is None:
        raise InputError("Give a scenario, or --model FILE.py:CLASS.")
    written: dict[str, Any] = {}
    path = fitted = None
    if isinstance(source, Scenario):
        written = source.model_dump(exclude_unset=True) | {"model": source.model}
    elif source is not None:
        path = scenario_file(source)
        if path and path.is_dir():
            fitted = resolve(FIT_AS_SCENARIO)(path)
            written = {"model": fitted.model}
        else:
            name = str(source).lower().removeprefix(BUILT_IN)
            written = _read(path) if path else tomllib.loads(built_in_scenarios()[name])
    sweep = written.pop("sweep", {})
    if not isinstance(sweep, dict):
        raise InputError("sweep must be a table: put its keys under a line [sweep].")

    named = changes.pop("model", written.pop("model", None))
    named = named if named is None else str(named).strip().lower()
    keys = [*written, *changes, *dotted(sweep)]
    chosen = _built_in(named, keys) if model is None else load_model(model)
    kind = chosen.scenario_class
    own_name = kind.model_fields["model"].default
    if named not in (None, own_name.lower()):
        raise InputError(
            f"The scenario is for the model {named!r}, and {chosen.__name__} takes those for "
            f"{own_name!r}."
        )
    if path and not fitted:
        kind.locate_files(written, path.parent)
    kind = type(source) if isinstance(source, kind) else kind
    return Template(chosen, kind, written | {"model": own_name}, changes, sweep, path, fitted)


def load_scenario(
    source: Source,
    overrides: Overrides = (),
    *,
    seed: int = 0,
    model: Model | str | None = None,
) -> Any:
    """A validated scenario.

    Args:
        source: The name of a built-in scenario, a TOML file, a fit's folder, a scenario, or a
            model's class for its defaults.
        overrides: Keys to change, as a mapping or as "KEY=VALUE" texts. Dotted keys reach into
            tables.
        seed: For a fit's folder, chooses the draw from its posterior.
        model: Your own model, whose keys it has: a class, or "FILE.py:CLASS".

    Raises:
        InputError: If the file cannot be read, a key is unknown or a value is out of range.
    """
    template = open_template(source, overrides, model)
    template.warn()
    return template.make(seed=seed)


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


def _built_in(name: str | None, keys: Iterable[str]) -> Model:
    """The model that is named, or else the one that knows the most of the keys."""
    if name is None:
        heads = {key.removeprefix("vary.").partition(".")[0] for key in keys}
        models = map(resolve, MODELS.values())
        return max(models, key=lambda model: len(heads & model.scenario_class.model_fields.keys()))
    if name not in MODELS:
        nearest = "" if name == OWN_MODEL else f"{suggest(name, MODELS)} "
        raise InputError(
            f"Unknown model {name!r}. {nearest}For a model of your own, give --model FILE.py:CLASS."
        )
    return resolve(MODELS[name])
