"""The error that users can mend, the warning that they should read, and where their code failed."""

import inspect
import os
import sysconfig
import traceback
from pathlib import Path
from typing import Any

_HOMES = (f"{Path(__file__).parent}{os.sep}", f"{sysconfig.get_path('stdlib')}{os.sep}")


class InputError(ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the remedy."""


class HerdsimWarning(UserWarning):
    """Something that a user may not expect. The command line prints it as a plain line."""


def is_users(file: str | None) -> bool:
    """Whether a source file is the user's own: no part of Python, a library or herdsim."""
    if not file or file.startswith(_HOMES) or "site-packages" in file or "dist-packages" in file:
        return False
    return Path(file).is_absolute()


def where(code: Any) -> str:
    """The name of a function or class, with its file and line if it has a source."""
    name = getattr(code, "__qualname__", type(code).__name__)
    if compiled := getattr(code, "__code__", None):
        return f"{name} ({compiled.co_filename}, line {compiled.co_firstlineno})"
    try:
        return f"{name} ({inspect.getfile(code)}, line {inspect.getsourcelines(code)[1]})"
    except (OSError, TypeError):
        return name


def users_line(error: BaseException) -> str | None:
    """The last line of the user's own code that ran before an error, if any did."""
    if isinstance(error, SyntaxError) and is_users(error.filename):
        return f"{error.filename}, line {error.lineno}"
    frames = [each for each in traceback.extract_tb(error.__traceback__) if is_users(each.filename)]
    if not frames:
        return users_line(error.__cause__) if error.__cause__ else None
    return f"{frames[-1].filename}, line {frames[-1].lineno}, in {frames[-1].name}"


def describe_error(error: BaseException, model: type | None = None) -> str:
    """An error in one line, which points to the user's code or else to the model that ran."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}"
    if line := users_line(error):
        return f"{text} ({line})"
    if isinstance(error, InputError):
        return text
    frame = traceback.extract_tb(error.__traceback__)[-1]
    text = f"{text} (in {frame.name}, line {frame.lineno})"
    return f"{text}, while running {where(model)}" if model else text
