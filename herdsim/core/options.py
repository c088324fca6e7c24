"""Options that are defined once, for Python and for the command line.

They are the fields of a dataclass. The command line takes a flag's name, type and default from its
field, and its help from the class's docstring. `herdsim --help` imports these, so they stay light.
"""

import dataclasses
import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from herdsim.errors import InputError

TEXTS = list[str] | None  # The type of a flag that can be repeated


class Flag(NamedTuple):
    """What a field does not say about its flag.

    Attributes:
        shown: How help shows its value, as in "FILE".
        name: If it is not the field's name.
        typed: The type of what is typed, if that is not the field's type.
        parse: Makes the field's value from what was typed.
        only: The one kind of data for which it is offered.
    """

    shown: str | None = None
    name: str | None = None
    typed: Any = None
    parse: Callable[[Any], Any] | None = None
    only: str | None = None


def flag(default: Any, shown: str | None = None, **how: Any) -> Any:
    """A field with a default, and with the arguments of a `Flag`."""
    return dataclasses.field(default=default, metadata={"flag": Flag(shown, **how)})


def help_texts(options: type) -> dict[str, str]:
    """What the docstring says of each field, under Attributes."""
    listed = (inspect.getdoc(options) or "").partition("Attributes:")[2]
    found = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", listed, re.MULTILINE)
    return {name: " ".join(text.replace("`", "").split()) for name, text in found}


def equations(texts: list[str], name: str, form: str) -> list[tuple[str, str]]:
    """The two sides of each "A=B" that a flag was given."""
    parts = [text.partition("=") for text in texts]
    for left, sign, _ in parts:
        if not sign:
            raise InputError(f"Write {name} as {form}, not {left!r}.")
    return [(left.strip(), right.strip()) for left, _, right in parts]
