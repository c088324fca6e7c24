"""Options that several commands share."""

import csv
import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from herdsim.data.options import ReadOptions, Selection
from herdsim.errors import InputError

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")]
Force = Annotated[bool, typer.Option("--force", help="Replace earlier results in that folder.")]
Seed = Annotated[
    int | None, typer.Option(min=0, help="Seed of the random draws. By default, a fresh one.")
]

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_TEXT, _LIST = str | None, list[str] | None
# Each field of Selection and ReadOptions: its type, how help shows its value, and its help.
_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "animals": (_LIST, "A,B,...", "Keep only these ids."),
    "where": (
        _LIST,
        "COLUMN=VALUE",
        'Keep only rows with this value, or within a bound such as "hdop<5". Repeatable.',
    ),
    "start": (_TEXT, "TIME", "Keep times from this one on."),
    "end": (_TEXT, "TIME", "Keep times before this one."),
    "every": (_TEXT, "DURATION", "Thin tracks to the real fix nearest every 30s, 5min, 2h..."),
    "columns": (_LIST, "ROLE=NAME", "Name a column, as in id=goat. Repeatable."),
    "coords": (_TEXT, "lonlat|planar", "What the coordinates are."),
    "crs": (_TEXT, "CRS", "The CRS of x and y, or the one to project onto, as in EPSG:32736."),
    "length_unit": (_TEXT, "UNIT", "The unit of planar x and y, as in m or km."),
    "time_unit": (_TEXT, "UNIT", "Of numeric times: us, ms, s, min, h, d, excel, hhmmss or hhmm."),
    "timezone": (_TEXT, "ZONE", "The local time zone, as in Europe/Berlin or +02:00."),
    "date_order": (_TEXT, "dmy|mdy|ymd", "How to read a date such as 01/02/2024."),
    "decimal": (_TEXT, "comma|point", "The decimal mark in a number such as 1,234."),
    "sheet": (_TEXT, "NAME", "The sheet of a workbook."),
    "encoding": (_TEXT, "NAME", "The encoding, if not UTF-8, UTF-16 or Windows-1252."),
    "max_speed": (
        float | None,
        "SPEED",
        "Leave out fixes that imply more than this: km/h (default 150), or units per hour if the "
        "length unit is unknown.",
    ),
    "max_bad": (float, "SHARE", "Stop if more than this share of the rows is bad."),
    "min_readings": (int, "N", "Leave out tags with fewer readings, as misread."),
    "pool": (bool, None, "Treat several colonies, experiments, periods or sensors as one."),
    "frame_rate": (float | None, "N", "Frames in a second, for times that count frames."),
    "swapped_dates": (
        bool | None,
        None,
        "Among two spellings of dates, whether a spreadsheet swapped day and month in one.",
    ),
}
_ONLY_FOR = dict.fromkeys(["coords", "crs", "length_unit", "max_speed"], "tracks") | {
    "min_readings": "readings"
}


def reads(kind: Literal["tracks", "readings", "events"]) -> Callable[[Callable], Callable]:
    """Give a command the flags that fill its keyword parameters `selection` and `options`."""
    fields = [*dataclasses.fields(Selection), *dataclasses.fields(ReadOptions)]
    flags = [_parameter(field) for field in fields if _ONLY_FOR.get(field.name, kind) == kind]

    def decorate(command: Callable) -> Callable:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            given["animals"] = [name for text in given["animals"] or [] for name in _ids(text)]
            given["where"] = _split(
                [*map(_as_equation, given["where"] or [])], "--where", "COLUMN=VALUE"
            )
            given["columns"] = _split(given["columns"], "--column", "ROLE=NAME")
            selection, options = _take(Selection, given), _take(ReadOptions, given)
            return command(**given, selection=selection, options=options)

        own = inspect.signature(command).parameters
        kept = [own[name] for name in own if name not in ("selection", "options")]
        run.__signature__ = inspect.Signature([*kept, *flags])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in [*kept, *flags]}
        return run

    return decorate


def echo_notes(notes: Iterable[str]) -> None:
    """Print what a reader has to say, with control characters from the file made harmless."""
    for note in notes:
        typer.echo(_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], note))


def file_or_none(file: Path | None, none: bool, name: str) -> Path | Literal[False] | None:
    """What the flags --NAME and --no-NAME say together."""
    if file and none:
        raise InputError(f"Give --{name} or --no-{name}, but not both.")
    return False if none else file


def _parameter(field: dataclasses.Field) -> inspect.Parameter:
    kind, metavar, text = _FLAGS[field.name]
    flag = "--column" if field.name == "columns" else "--" + field.name.replace("_", "-")
    flag += f"/--no-{flag[2:]}" if kind == bool | None else ""
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if kind == _LIST else field.default,
        annotation=Annotated[kind, typer.Option(flag, metavar=metavar, help=text)],
    )


def _ids(text: str) -> list[str]:
    """Ids between commas. One that holds a comma goes in double quotes, as in CSV."""
    return [name for name in next(csv.reader([text], skipinitialspace=True)) if name.strip()]


def _as_equation(condition: str) -> str:
    """hdop<5 as hdop=<5, which is how `Selection` holds a bound."""
    return re.sub("^([^=<>]*)([<>])", r"\1=\2", condition)


def _split(texts: list[str] | None, flag: str, form: str) -> list[tuple[str, str]]:
    parts = [text.partition("=") for text in texts or []]
    for name, sign, _ in parts:
        if not sign:
            raise InputError(f"Write {flag} as {form}, not {name!r}.")
    return [(name.strip(), value.strip()) for name, _, value in parts]


def _take(kind: type, given: dict[str, Any]) -> Any:
    names = [field.name for field in dataclasses.fields(kind) if field.name in given]
    return kind(**{name: given.pop(name) for name in names})
