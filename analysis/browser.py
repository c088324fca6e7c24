"""Start `herdsim explore` and a headless Chromium, for the explorer's tests and its benchmark."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from playwright.sync_api import Browser, sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def explorer(
    *words: str, env: dict[str, str] | None = None, errors: IO | None = None
) -> Iterator[str]:
    """The address of an explorer on a free port, which is stopped afterwards as Ctrl+C would."""
    command = [sys.executable, "-m", "herdsim", "explore", "--no-browser", "--port", "0", *words]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=errors, text=True, env=os.environ | (env or {})
    ) as server:
        try:
            address = server.stdout and re.search(r"http://\S+", server.stdout.readline())
            if not address:
                raise RuntimeError("herdsim explore did not start.")
            yield address[0]
        finally:
            server.send_signal(signal.SIGINT)
            try:
                server.wait(30)
            finally:
                server.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, with an empty profile. Only root goes without a sandbox."""
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=CHROMIUM, args=_FLAGS, chromium_sandbox=not root
        ) as browser,
    ):
        yield browser
