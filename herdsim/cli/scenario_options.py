"""The options that `herdsim simulate` and `herdsim sweep` share."""

from typing import TYPE_CHECKING, Annotated

import typer

from herdsim.errors import InputError

if TYPE_CHECKING:
    from herdsim.data.movebank import Place

ScenarioName = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO",
        help="herd, colony, another name that `herdsim examples` lists, a TOML file, or the folder "
        "of a fit.",
    ),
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
        "--movebank", help="Also write a herd's fixes in Movebank's layout. Lengths are metres."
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


def place(movebank: bool, lon: float | None, lat: float | None, date: str | None) -> "Place | None":
    """The place that the options for Movebank's layout describe."""
    from herdsim.data.movebank import Place

    if not movebank and (lon, lat, date) == (None, None, None):
        return None
    if lon is None or lat is None or date is None:
        raise InputError("--movebank needs all three: --lon 19.1 --lat 65.6 --date 2024-02-01.")
    return Place(lon, lat, date)
