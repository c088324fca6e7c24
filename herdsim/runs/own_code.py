"""Users' own models: loading one from a file, and sending its code to another process."""

import ast
import hashlib
import inspect
import io
import marshal
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from herdsim.core.settings import suggest
from herdsim.core.simulation import Simulation
from herdsim.errors import InputError, describe_error, is_users
from herdsim.runs.catalogue import MODELS, resolve

Model = type[Simulation]

_DEFINITIONS = ast.ClassDef | ast.FunctionDef


def load_model(model: Model | str | Path) -> Model:
    """A model's class, given as itself, as the name of a built-in one, or as "FILE.py:CLASS".

    The file is run, as `import` would run it. CLASS may be left out if it has only one model.

    Raises:
        InputError: If there is no such model, or its file fails.
    """
    if not isinstance(model, str | Path):
        if not _is_model(model):
            raise InputError(f"{model!r} is not a subclass of herdsim.Simulation.")
        return model
    text = str(model).strip()
    if text.lower() in MODELS:
        return resolve(MODELS[text.lower()])
    file, _, name = (text, "", "") if text.lower().endswith(".py") else text.rpartition(":")
    if not file:
        raise InputError(f"Write --model as FILE.py:CLASS, not {text!r}. {suggest(text, MODELS)}")
    module = _run_file(Path(file).expanduser())
    models = {key: each for key, each in vars(module).items() if _is_model(each)}
    own = [key for key, each in models.items() if each.__module__ == module.__name__]
    name = name or (own[0] if len(own) == 1 else "")
    if name not in models:
        which = f"no model {name!r}" if name else "several models"
        listed = f"{which}. {suggest(name, own)}" if own else "no subclass of herdsim.Simulation."
        raise InputError(f"{file} has {listed}")
    return models[name]


def is_built_in(model: type) -> bool:
    """Whether a class comes with herdsim."""
    return model.__module__.startswith("herdsim.")


def describe_model(model: Model) -> dict[str, str] | None:
    """For run.json: the name of a user's own model, and a hash of its code but not its comments."""
    if is_built_in(model):
        return None
    digest = hashlib.sha256()
    for name in dict.fromkeys(kind.__module__ for kind in model.__mro__):
        module = sys.modules.get(name)
        if module and is_users(file := vars(module).get("__file__")):
            with suppress(OSError, SyntaxError):
                body = ast.parse(Path(str(file)).read_bytes()).body
                if name == "__main__":  # The rest of a script is the call, which may change.
                    body = [each for each in body if isinstance(each, _DEFINITIONS)]
                digest.update("".join(map(ast.unparse, body)).encode())
    return {"name": model.__qualname__, "code_sha256": digest.hexdigest()}


def pack(what: str, thing: Any) -> bytes:
    """Anything as bytes, with the code that it needs from the user's own files.

    Raises:
        InputError: If it holds something that cannot leave this process.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in list(sys.modules.items())
        if inspect.ismodule(module)
        and name == module.__name__ not in registered
        and is_users(file := vars(module).get("__file__"))
        and str(file).endswith(".py")
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        packed = io.BytesIO()
        _Packer(packed).dump(thing)
        return packed.getvalue()
    except Exception as error:
        raise InputError(
            f"The {what} cannot be sent to the workers: {error}. Let it use only plain data, and "
            "no open file, lock or connection."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def unpack(what: str, packed: bytes) -> Any:
    """Undo `pack`, in a worker.

    Raises:
        InputError: If the worker lacks a library that the code imports.
    """
    try:
        return pickle.loads(packed)
    except Exception as error:
        raise InputError(
            f"A worker cannot load the {what}: {error}. Install what it imports on every worker."
        ) from None


class _Packer(cloudpickle.Pickler):
    """Keeps the name of the file that code came from, which cloudpickle drops and errors need."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def _is_model(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, Simulation)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no file called {path}.")
    path = path.resolve()
    module = ModuleType(f"_model_{path.stem.replace('.', '_')}")  # So that it hides no library.
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # For files beside it that it imports
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(describe_error(error)) from None
    return module
