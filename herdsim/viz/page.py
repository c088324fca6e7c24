"""Self-contained HTML pages, and the look that all figures share."""

import base64
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Any

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from herdsim import __version__
from herdsim.data.clock import Clock

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, GREY, BLACK = "#56B4E9", "#CC79A7", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, GREY, BLACK]
FOLLOWING, INDEPENDENT, LEADER = BLUE, ORANGE, BLACK

_MOST_POINTS = 20_000  # In one panel
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # An id such as $a$ stays text.
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "legend.frameon": False,
}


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


def span(hours: float) -> str:
    """A duration in the unit that suits it."""
    units = [(48, 24, "days"), (1, 1, "h"), (1 / 60, 1 / 60, "min"), (0, 1 / 3600, "s")]
    size, name = next((size, name) for least, size, name in units if hours >= least * 0.999)
    return f"{number(hours / size)} {name}"


def short(name: str) -> str:
    """An id, cut to fit a figure."""
    return name if len(name) <= 24 else name[:23] + "…"


def natural_order(name: str) -> str:
    """A key that sorts a2 before a10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def thinned(fixes: pd.DataFrame) -> pd.DataFrame:
    """As many as a panel can show. At random, as every nth row might always be one animal's."""
    if len(fixes) <= _MOST_POINTS:
        return fixes
    return fixes.sample(_MOST_POINTS, random_state=0).sort_index()


def on_axis(clock: Clock, hours: ArrayLike) -> np.ndarray:
    """Where hours lie on a `time_axis`."""
    hours = np.asarray(hours, float)
    return hours if clock.origin is None else date2num(clock.origin) + hours / 24


def time_axis(axes: Axes, clock: Clock) -> None:
    """Mark the x axis with hours or dates, as the input had them."""
    if clock.origin is None:
        axes.set_xlabel("time (h)")
        return
    locator = AutoDateLocator()
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.set_xlabel("time (UTC)" if clock.zoned else "time")


def _package_templates(name: str) -> str:
    package, _, file = name.rpartition("/")
    folder = resources.files("herdsim").joinpath(package or "viz", "templates")
    return folder.joinpath(file).read_text(encoding="utf-8")


# "fitting/fit.html" is in herdsim/fitting/templates. A bare name is one of the shared templates.
TEMPLATES = jinja2.Environment(
    loader=jinja2.FunctionLoader(_package_templates),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(embed=embed, number=number, span=span)


def render(template: str, /, **values: Any) -> str:
    """Fill a template, such as "fitting/fit.html". All values are escaped."""
    with figure_style():
        return TEMPLATES.get_template(template).render(version=__version__, **values)
