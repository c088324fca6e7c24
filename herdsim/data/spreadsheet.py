"""CSV that a spreadsheet opens safely and that herdsim's readers take back unchanged."""

from pathlib import Path

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"-[0-9]+\.?[0-9]*"


def protect(text: pd.Series) -> pd.Series:
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""
    risky = text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_NEGATIVE_NUMBER, na=False)
    return text.mask(risky, "'" + text[risky]) if risky.any() else text


def unprotect(text: pd.Series) -> pd.Series:
    """Undo `protect`."""
    marked = text.str.match("'" + _FORMULA, na=False)
    return text.mask(marked, text[marked].str[1:]) if marked.any() else text


def iso_stamps(times: pd.Series) -> pd.Series:
    """Datetimes as ISO 8601 text: in UTC if they have a zone, with fractions only if needed."""
    zoned = times.dt.tz is not None
    values = (times.dt.tz_convert(None) if zoned else times).to_numpy("datetime64[us]")
    known = ~np.isnat(values)
    fraction = values[known].astype("int64") % 1_000_000
    unit = "us" if (fraction % 1000).any() else "ms" if fraction.any() else "s"
    text = pd.Series(values.astype(f"datetime64[{unit}]").astype(str), index=times.index)
    return (text + ("Z" if zoned else "")).where(known, "")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index, with ISO 8601 stamps and no cell that is a formula."""
    safe = table.reset_index(drop=True)
    for name, column in table.reset_index(drop=True).items():
        if column.dtype.kind == "M":
            safe[name] = iso_stamps(column)
        elif column.dtype.kind in "OU":
            safe[name] = protect(column.astype("string"))
    header = protect(pd.Series(table.columns, dtype="string")).tolist()
    safe.to_csv(path, index=False, header=header, encoding="utf-8", lineterminator="\n")
