"""CSV that a spreadsheet opens safely and that herdsim's readers take back unchanged."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"-[0-9]+\.?[0-9]*"
_ROWS_AT_ONCE = 200_000


def protect(text: pd.Series) -> pd.Series:
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""
    risky = text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_NEGATIVE_NUMBER, na=False)
    return text.mask(risky, "'" + text[risky]) if risky.any() else text


def unprotect(text: pd.Series) -> pd.Series:
    """Undo `protect`."""
    if not text.str.startswith("'", na=False).any():
        return text
    marked = text.str.match("'" + _FORMULA, na=False)
    return text.mask(marked, text[marked].str[1:])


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
    with path.open("wb") as file:
        append_csv(table, file)


def append_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Add a table's rows to an open file, after the header if the file is empty.

    Numbers keep their full precision.
    """
    if not file.tell():
        file.write((",".join(_text_cells(pd.Series(table.columns)).to_pylist()) + "\n").encode())
    columns = [
        iso_stamps(cells) if cells.dtype.kind == "M" else cells for _, cells in table.items()
    ]
    for start in range(0, len(table) if columns else 0, _ROWS_AT_ONCE):
        cells = [_cells(column.iloc[start : start + _ROWS_AT_ONCE]) for column in columns]
        lines = pc.binary_join_element_wise(*(each.fill_null("") for each in cells), ",")
        file.write("".join([(line or '""') + "\n" for line in lines.to_pylist()]).encode())


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind not in "iuf":
        return _text_cells(column)
    text = pa.array(column, from_pandas=True).cast(pa.string())
    if column.dtype.kind != "f":
        return text
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))  # With .0 they are read back as floats.
    return pc.binary_join_element_wise(text, pc.if_else(whole, ".0", ""), "")


def _text_cells(column: pd.Series) -> pa.Array:
    codes, distinct = column.astype("string").factorize()
    text = protect(pd.Series(distinct, dtype="string"))
    quoted = '"' + text.str.replace('"', '""') + '"'
    cells = text.mask(text.str.contains('[,"\r\n]'), quoted).tolist()
    return pa.array(cells, pa.string()).take(pa.array(codes, mask=codes < 0))
