"""The Solara page: one widget, which passes commands to its tab's session and sends the answers.

The browser asks for each frame when it has drawn the last. So no thread runs behind the page,
requests cannot pile up, and a tab that is hidden or closed costs nothing.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipyvue
import solara

from herdsim.explorer.session import Session
from herdsim.viz import colours

_PALETTE = ("BLUE", "ORANGE", "GREEN", "GREY", "BLACK")
_STYLE = (
    f":root {{ {' '.join(f'--{name.lower()}: {getattr(colours, name)};' for name in _PALETTE)} }}"
    + Path(__file__).with_name("page.css").read_text(encoding="utf-8")
)


class Explorer(ipyvue.VueTemplate):
    """The widget that page.vue draws.

    Attributes:
        new_session: Makes each tab's session. The server sets it.
    """

    template_file = (__file__, "page.vue")
    new_session: Callable[[], Session]

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self._session: Session | None = Explorer.new_session()

    def vue_request(self, commands: list[list[Any]]) -> None:
        """Answer the page."""
        if self._session:
            self.send({"method": "answer", "args": [self._session.answer(commands)]})

    def close(self) -> None:
        """Free the session. Solara calls this when the tab has gone."""
        if self._session:
            self._session.on_dismiss()
        self._session = None
        super().close()


@solara.component
def Page() -> None:
    """What Solara serves."""
    solara.Title("herdsim explorer")
    solara.Style(_STYLE)
    Explorer.element()


Layout = solara.Div  # In place of Solara's own bars and margins.
