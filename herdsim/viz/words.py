"""Numbers, durations and ids as readers should see them."""

import re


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
