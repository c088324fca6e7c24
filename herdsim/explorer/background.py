"""An analysis in a process of its own, so that the page stays live and can cancel it."""

import multiprocessing
import signal
from multiprocessing.connection import Connection
from typing import Any

from herdsim.core.analysis import Analysis
from herdsim.errors import describe_error
from herdsim.runs.own_code import pack, unpack
from herdsim.viz.svg import draw


class Background:
    """Runs an analysis's `explain` with the given arguments.

    Attributes:
        running: Whether more is to come.
    """

    def __init__(self, analysis: Analysis, *arguments: Any) -> None:
        work = pack("analysis", (analysis, arguments))
        # A fork would copy locks that the server's other threads hold.
        context = multiprocessing.get_context("spawn")
        self._news, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(sender, work), daemon=True)
        self._process.start()
        sender.close()
        self.running = True
        message = "The first analysis after an install compiles for about a minute."
        self._html = draw(
            "explorer/analysis.html", "working", stage="starting", done=0, message=message
        )

    def html(self) -> str:
        """The latest word on its progress or, in the end, the answer."""
        try:
            while self.running and self._news.poll():
                self.running, self._html = self._news.recv()
        except (EOFError, BrokenPipeError):
            message = "The analysis stopped unexpectedly. The terminal may say why."
            self.running, self._html = (
                False,
                draw("explorer/analysis.html", "failed", message=message),
            )
        return self._html

    def cancel(self) -> None:
        """End the process, if it has not ended."""
        self.running = False
        self._process.kill()
        self._process.join()
        self._news.close()


def _work(news: Connection, work: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # At Ctrl+C the server ends this process.
    try:
        analysis, arguments = unpack("analysis", work)
        answer = analysis.explain(lambda html: news.send((True, html)), *arguments)
    except Exception as error:
        answer = draw("explorer/analysis.html", "failed", message=describe_error(error))
    news.send((False, answer))
