"""Options that several commands share."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from herdsim.core.options import TEXTS, Flag, help_texts
from herdsim.data.options import ReadOptions, Selection
from herdsim.errors import InputError

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier results in that folder.")]
Seed = Annotated[
    int | None, typer.Option(min=0, help="Seed of the random draws. By default, a fresh one.")
]

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def takes(kind: str | None = None, /, **classes: type) -> Callable[[Callable], Callable]:
    """Give a command a flag for each field of some dataclasses, and pass it their objects.

    Args:
        kind: The kind of data that the command reads, as some flags are only for one.
        **classes: Each dataclass, by the name of the command's parameter that takes it.
    """
    offered = {
        name: [field for field in dataclasses.fields(options) if _flag(field).only in (None, kind)]
        for name, options in classes.items()
    }
    flags = []
    for name, fields in offered.items():
        texts = help_texts(classes[name])
        flags += [_parameter(field, texts.get(field.name, "")) for field in fields]

    def decorate(command: Callable) -> Callable:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            objects = {name: _take(classes[name], own, given) for name, own in offered.items()}
            return command(**given, **objects)

        own = inspect.signature(command).parameters
        kept = [own[name] for name in own if name not in classes]
        run.__signature__ = inspect.Signature([*kept, *flags])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in [*kept, *flags]}
        return run

    return decorate


def reads(
    kind: Literal["tracks", "readings", "events"], **more: type
) -> Callable[[Callable], Callable]:
    """`takes`, for a command that reads data with a `selection` and `options`."""
    return takes(kind, **more, selection=Selection, options=ReadOptions)


def echo_notes(notes: Iterable[str]) -> None:
    """Print what a reader has to say, with control characters from the file made harmless."""
    for note in notes:
        typer.echo(_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], note))


def file_or_none(file: Path | None, none: bool, name: str) -> Path | Literal[False] | None:
    """What the flags --NAME and --no-NAME say together."""
    if file and none:
        raise InputError(f"Give --{name} or --no-{name}, but not both.")
    return False if none else file


def _flag(field: dataclasses.Field) -> Flag:
    return field.metadata.get("flag", Flag())


def _parameter(field: dataclasses.Field, text: str) -> inspect.Parameter:
    flag = _flag(field)
    kind, name = flag.typed or field.type, field.name.replace("_", "-")
    can_be_denied = kind == bool | None or field.default is True
    names = flag.name or f"--{name}" + f"/--no-{name}" * can_be_denied
    repeats = kind in (TEXTS, list[int] | None)
    option = typer.Option(*names.split(), metavar=flag.shown, help=text + " Repeatable." * repeats)
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if repeats else field.default,
        annotation=Annotated[kind, option],
    )


def _take(options: type, fields: list[dataclasses.Field], given: dict[str, Any]) -> Any:
    """The object, from those of the given flags that are its own."""
    values = {}
    for field in fields:
        typed, parse = given.pop(field.name), _flag(field).parse
        if typed is not None:
            values[field.name] = parse(typed) if parse else typed
    return options(**values)
