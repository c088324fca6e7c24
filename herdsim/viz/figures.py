"""The look that all Matplotlib figures share."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from herdsim.data.clock import Clock
from herdsim.viz.colours import PALETTE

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


@figure_style()
def as_png(figure: Figure) -> bytes:
    """The figure as a file."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return image.getvalue()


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
