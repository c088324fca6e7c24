"""The command line. Each command parses its options, calls one workflow and prints."""

import io
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from herdsim import __version__
from herdsim.cli import (
    animate,
    compare,
    demo,
    events,
    explore,
    fit,
    inspect,
    nulls,
    simulate,
    sweep,
)
from herdsim.cli.options import echo_notes
from herdsim.errors import HerdsimWarning, InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"herdsim {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Simulate and analyse leader-follower behaviour in animal groups."""


app.command()(demo.demo)
app.command()(simulate.simulate)
app.command()(simulate.examples)
app.command()(sweep.sweep)
app.command()(inspect.inspect)
app.command()(fit.fit)
app.command()(compare.compare)
app.command()(events.events)
app.command()(nulls.nulls)
app.command()(explore.explore)
app.command()(animate.animate)


def _show_warning(as_usual: Callable, message: Warning | str, *details: Any) -> None:
    if isinstance(message, HerdsimWarning):
        echo_notes([str(message)])
    else:
        as_usual(message, *details)


def main() -> None:
    """Run the command line. Bad input and unusable files end with one message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows redirects it in a narrow code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = partial(_show_warning, warnings.showwarning)
    try:
        app()
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
