"""Serve the explorer to this computer alone."""

import os
import socket
import warnings
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from threading import Thread
from typing import TYPE_CHECKING

from herdsim.errors import InputError

if TYPE_CHECKING:
    from herdsim.runs.own_code import Model
    from herdsim.runs.scenarios import Source

HOST, PORT = "127.0.0.1", 8765

# These override whatever the user's environment says.
_SOLARA = {
    "SOLARA_APP": "herdsim.explorer.page",
    "SOLARA_MODE": "production",  # Development mode calls home.
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",
    "SOLARA_ASSETS_PROXY": "true",  # Otherwise the browser gets its scripts from the internet.
    "SOLARA_ASSETS_FONTAWESOME_ENABLED": "false",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_TITLE": "herdsim explorer",
}


def explore(
    scenario: "Source | None" = None,
    *,
    model: "Model | str | None" = None,
    port: int | None = None,
    seed: int = 1,
    browser: bool = True,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve the explorer on 127.0.0.1 until Ctrl+C.

    In a script, call this under `if __name__ == "__main__":`, as analyses start a new process.

    Args:
        scenario: The name of a built-in scenario, a TOML file, a scenario, or a model's class for
            its defaults, to open first.
        model: Your own model, to run that scenario: a class, or "FILE.py:CLASS".
        port: By default 8765 or, if that is taken, any free one.
        seed: Each tab's first seed.
        browser: Open the page in the default browser.
        ready: Is called with the page's address.

    Raises:
        InputError: If the `explore` extra is missing, the scenario is bad or too large to draw,
            or the port is taken.
    """
    if not all(map(find_spec, ("solara", "solara_assets", "tomli_w"))):
        raise InputError(
            'The explorer needs an extra. In herdsim\'s folder, run: pip install ".[explore]"'
        )
    from herdsim.explorer.presets import load_presets
    from herdsim.explorer.session import Session

    new_session = partial(Session, load_presets(scenario, model), seed)
    new_session()  # A scenario that cannot be drawn is refused here, in the terminal.
    with _listen(port) as listener:
        import uvicorn

        app = _application(new_session)
        config = uvicorn.Config(
            app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=2
        )
        address = f"http://{HOST}:{listener.getsockname()[1]}/"
        ready(address)
        if browser:
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(f"Cannot listen on port {port}. Choose another --port. {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each frame waits 40 ms.
    return listener


def _application(new_session: Callable) -> Callable:
    os.environ.update(_SOLARA)
    warnings.filterwarnings("ignore", "Cookies with samesite=none")
    from solara.server import settings
    from solara.server.starlette import lifespan, routes
    from starlette.applications import Starlette
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    from herdsim.explorer.guards import only_from_own_page, only_plain_events
    from herdsim.explorer.page import Explorer

    Explorer.new_session = new_session
    only_plain_events()
    # Solara's own route for scripts would fetch any that is missing from the internet.
    scripts = Mount("/_solara/cdn", StaticFiles(directory=settings.assets.proxy_cache_dir))
    return only_from_own_page(Starlette(routes=[scripts, *routes], lifespan=lifespan))
