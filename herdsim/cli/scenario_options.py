"""The options of the commands that run a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from herdsim.errors import InputError, describe_error

if TYPE_CHECKING:
    from herdsim.data.movebank import Place
    from herdsim.runs.own_code import Model

ScenarioName = Annotated[
    str | None,
    typer.Argument(
        metavar="[SCENARIO]",
        help="herd, colony, flock, another name that `herdsim examples` lists, a TOML file, or the "
        "folder of a fit. With --model it may be left out.",
    ),
]
ModelFile = Annotated[
    str | None,
    typer.Option(metavar="FILE.py:CLASS", help="Use your own model. That file's code is run."),
]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key, as in followers=20 or effects.lambda12_day_cos=1. Repeatable.",
    ),
]
Movebank = Annotated[
    bool,
    typer.Option(
        "--movebank", help="Also write the fixes in Movebank's layout. Lengths are metres."
    ),
]
Lon = Annotated[
    float | None, typer.Option(metavar="DEGREES", help="For --movebank: the start, degrees east.")
]
Lat = Annotated[
    float | None, typer.Option(metavar="DEGREES", help="For --movebank: the start, degrees north.")
]
Date = Annotated[
    str | None, typer.Option(metavar="YYYY-MM-DD", help="For --movebank: the first day.")
]


@contextmanager
def own_model(file: str | None) -> Iterator["Model | None"]:
    """The model that --model names. An error while it is in use gets one line, with its place."""
    if file is None:
        yield None
        return
    from herdsim.runs.own_code import load_model

    model = load_model(file)
    try:
        yield model
    except Exception as error:
        raise InputError(describe_error(error, model)) from None


def place(movebank: bool, lon: float | None, lat: float | None, date: str | None) -> "Place | None":
    """The place that the options for Movebank's layout describe."""
    from herdsim.data.movebank import Place

    if not movebank and (lon, lat, date) == (None, None, None):
        return None
    if lon is None or lat is None or date is None:
        raise InputError("--movebank needs all three: --lon 19.1 --lat 65.6 --date 2024-02-01.")
    return Place(lon, lat, date)
