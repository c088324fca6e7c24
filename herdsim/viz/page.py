"""Self-contained HTML pages. Matplotlib is slow to load, so only a page with its figures does."""

import base64
from importlib import resources
from typing import Any

import jinja2

from herdsim import __version__
from herdsim.viz.words import number, span


def embed(figure: Any) -> str:
    """A Matplotlib figure, or the text of an SVG, as a data address."""
    if isinstance(figure, str):
        return "data:image/svg+xml;base64," + base64.b64encode(figure.encode()).decode("ascii")
    from herdsim.viz.figures import as_png

    return "data:image/png;base64," + base64.b64encode(as_png(figure)).decode("ascii")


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
    return TEMPLATES.get_template(template).render(version=__version__, **values)
