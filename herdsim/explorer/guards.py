"""Listening on 127.0.0.1 keeps other computers out, but not other web sites or local users."""

from typing import Any

from ipyvue.VueTemplateWidget import Events
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_OWN_NAMES = ("127.0.0.1", "localhost")


def only_from_own_page(app: ASGIApp) -> ASGIApp:
    """Refuse requests that are addressed to another name, or that another site's page makes."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and not _is_own(Headers(scope=scope)):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            refusal = PlainTextResponse("Open the explorer at 127.0.0.1.", status_code=403)
            return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _is_own(headers: Headers) -> bool:
    host = headers.get("host", "")
    own = f"http://{host}"
    return host.partition(":")[0] in _OWN_NAMES and headers.get("origin", own) == own


def only_plain_events() -> None:
    """Have widgets ignore ipyvue's other messages, which import and call whatever they name."""
    handle = Events._handle_event

    def handle_event(widget: Events, source: Any, content: dict, buffers: list) -> None:
        if content.keys() <= {"event", "data"}:
            handle(widget, source, content, buffers)

    Events._handle_event = handle_event
