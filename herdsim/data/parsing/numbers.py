"""Numbers as people write them: decimal commas, grouped thousands, degrees and minutes."""

import numpy as np
import pandas as pd
import pyarrow as pa

from herdsim.errors import InputError

_PLAIN = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_LEAD = r"[-+]?[1-9][0-9]{0,2}"
_ANGLE = (
    r"^(?P<before>[-NSEW]?) *(?P<degrees>[0-9]+(?:\.[0-9]+)?) *[°º]? *"
    "(?:(?P<minutes>[0-9]+(?:[.][0-9]+)?) *['\u2032\u2019] *)?"
    '(?:(?P<seconds>[0-9]+(?:[.][0-9]+)?) *["″”] *)?'
    r"(?P<after>[NSEW]?)$"
)


def parse_numbers(text: pd.Series, decimal: str | None, comma_likely: bool = False) -> np.ndarray:
    """The value of each cell, or NaN.

    A value such as 1,234 is read as the rest of the column shows that it must be.

    Args:
        text: The cells.
        decimal: "comma" or "point", if the user said.
        comma_likely: Whether a comma is a decimal mark when the column does not show.

    Raises:
        InputError: If nothing shows whether a comma is a decimal mark.
    """
    values = _floats(text)
    if decimal == "comma" or text[np.isnan(values)].str.contains("[0-9]").any():
        text = text.str.replace("\u2212", "-").str.replace(
            "[ \u00a0\u202f'\u2019]([0-9]{3})", r"\1", regex=True
        )
        values = _floats(_with_points(text, decimal, comma_likely))
    return np.where(np.isfinite(values), values, np.nan)


def parse_degrees(text: pd.Series, decimal: str | None) -> np.ndarray:
    """As `parse_numbers`, and also 22.38°S and 22°22'46" S."""
    values = parse_numbers(text, decimal, comma_likely=True)
    left = np.isnan(values)
    left[left] = text[left].str.contains("[0-9]").to_numpy()
    if left.any():
        parts = text[left].str.replace(",", ".").str.replace("\u2212", "-").str.extract(_ANGLE)
        minutes, seconds = (_floats(parts[name].fillna("0")) for name in ("minutes", "seconds"))
        size = _floats(parts["degrees"].fillna("")) + minutes / 60 + seconds / 3600
        values[left] = np.where((parts["before"] + parts["after"]).isin([*"-SW"]), -size, size)
    return values


def _floats(text: pd.Series) -> np.ndarray:
    # Arrow rounds correctly, so a number that herdsim wrote comes back to the last bit.
    cells = pa.array(
        text.where(text.str.fullmatch(_PLAIN)).str.removeprefix("+"), pa.large_string()
    )
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _with_points(text: pd.Series, decimal: str | None, comma_likely: bool) -> pd.Series:
    """The same numbers with a decimal point and no grouping."""
    by_commas = text.str.fullmatch(_LEAD + r"(,[0-9]{3})+(\.[0-9]*)?")
    by_points = text.str.fullmatch(_LEAD + r"(\.[0-9]{3})+(,[0-9]*)?")
    either = text.str.fullmatch(_LEAD + r"[.,][0-9]{3}")
    if decimal is None:
        point = ((by_commas | text.str.fullmatch(r"[-+]?[0-9]*\.[0-9]+")) & ~either).any()
        comma = ((by_points | text.str.fullmatch(r"[-+]?[0-9]*,[0-9]+")) & ~either).any()
        if not (point or comma or comma_likely) and by_commas.any():
            raise InputError(
                f"The comma in {text[by_commas].iloc[0]!r} could mark decimals or thousands. "
                "Give --decimal comma or --decimal point."
            )
        decimal = None if point == comma else "point" if point else "comma"
    grouped = by_commas & (~either | (decimal == "point"))
    text = text.mask(grouped, text.str.replace(",", ""))
    grouped = by_points & (~either | (decimal == "comma"))
    return text.mask(grouped, text.str.replace(".", "")).str.replace(",", ".")
