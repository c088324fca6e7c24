"""`herdsim explore`."""

from typing import Annotated

import typer

from herdsim.cli.scenario_options import ModelFile, ScenarioName, own_model


def explore(
    scenario: ScenarioName = None,
    model: ModelFile = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 8765, or a free one if that is taken."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The first seed.")] = 1,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Play with any model, live in your browser."""
    from herdsim.explorer import server

    def ready(address: str) -> None:
        typer.echo(f"The explorer is at {address} (Ctrl+C stops it).")

    with own_model(model) as own:
        server.explore(scenario, model=own, port=port, seed=seed, browser=browser, ready=ready)
