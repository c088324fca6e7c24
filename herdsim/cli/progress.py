"""Progress, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from herdsim.cli.options import echo_notes

if TYPE_CHECKING:
    from herdsim.inference.fitting import Progress

_QUIET = 30  # Seconds between lines in a log


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], object]]:
    """A function that shows the share done, if there is a terminal to show it on."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    with rich.Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def fit_progress() -> Iterator[Callable[["Progress"], None]]:
    """A fit's `progress`: a bar on a terminal, and a line now and then in a log."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    columns = [rich.TextColumn("{task.description}"), rich.BarColumn(), rich.TimeElapsedColumn()]
    columns.append(rich.TextColumn("{task.fields[left]}"))
    bar = rich.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=1, left="")
    stage, logged = "reading", time.monotonic()

    def hide() -> None:
        if bar.live.is_started:
            bar.stop()

    def show(now: "Progress") -> None:
        nonlocal stage, logged
        if now.message:
            hide()
            echo_notes([now.message])
        title, left = now.stage.capitalize(), _left(now.seconds_left)
        if console.is_interactive:
            bar.update(task, description=title, completed=min(now.done, 0.999), left=left)
            bar.start()
        elif now.stage != stage or time.monotonic() > logged + _QUIET:
            typer.echo(f"{title}: {now.done:.0%} done, {left}" if left else title, err=True)
            stage, logged = now.stage, time.monotonic()

    try:
        yield show
    finally:
        hide()


def _left(seconds: float | None) -> str:
    return "" if seconds is None else f"about {timedelta(seconds=round(min(seconds, 1e9)))} left"
