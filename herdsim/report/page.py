"""Self-contained HTML pages, and the look that all figures share."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from herdsim import __version__

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GREY, BLACK = "#56B4E9", "#CC79A7", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GREY, BLACK]
FOLLOWING, INDEPENDENT, LEADER = BLUE, ORANGE, BLACK

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # An id such as $a$ stays text.
    "axes.prop_cycle": matplotlib.cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("herdsim.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@contextmanager
def figure_style() -> Iterator[None]:
    """The shared look, as a context or a decorator. Draw and save figures inside it."""
    with matplotlib.rc_context(_STYLE):
        yield


def embed(figure: Figure) -> str:
    """The figure as a PNG data address."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode("ascii")


def number(value: float, digits: int = 3) -> str:
    """A number to a few significant digits, with an exponent only if it is minute or huge."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 10 ** (digits - 1) <= abs(rounded) < 1e9 else f"{value:.{digits}g}"


_TEMPLATES.filters.update(embed=embed, number=number)


def render(template: str, /, **values: Any) -> str:
    """Fill one of the templates. All values are escaped."""
    with figure_style():
        return _TEMPLATES.get_template(template).render(version=__version__, **values)
