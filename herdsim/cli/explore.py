"""`herdsim explore`."""

from typing import Annotated

import typer


def explore(
    scenario: Annotated[
        str | None,
        typer.Argument(
            metavar="[SCENARIO]",
            help="herd, colony, another name that `herdsim examples` lists, or a TOML file.",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 8765, or a free one if that is taken."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The first seed.")] = 1,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Play with a herd or a colony, live in your browser."""
    from herdsim.explorer import server

    def ready(address: str) -> None:
        typer.echo(f"The explorer is at {address} (Ctrl+C stops it).")

    server.explore(scenario, port=port, seed=seed, browser=browser, ready=ready)
