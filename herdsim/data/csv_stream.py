"""CSV written a stretch at a time, for tables of numbers and text too long to hold in memory."""

from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from herdsim.data.spreadsheet import protect


def append_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Add a table's rows to an open file, after the header if the file is empty.

    Numbers keep their full precision and no text is a formula, as in `spreadsheet.write_csv`, but
    this is several times as fast.
    """
    if not file.tell():
        file.write((",".join(_text_cells(table.columns.to_series()).to_pylist()) + "\n").encode())
    if table.empty:
        return
    cells = [
        _float_cells(column) if column.dtype.kind == "f" else _text_cells(column)
        for _, column in table.items()
    ]
    lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    file.write(("\n".join(lines.to_pylist()) + "\n").encode())


def _float_cells(column: pd.Series) -> pa.Array:
    """Whole numbers end in .0, so that the column is read back as floats."""
    text = pa.array(column.to_numpy(), from_pandas=True).cast(pa.string())
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    return pc.binary_join_element_wise(text, pc.if_else(whole, ".0", ""), "")


def _text_cells(column: pd.Series) -> pa.Array:
    codes, distinct = column.factorize()
    text = protect(pd.Series(distinct, dtype="string"))
    quoted = '"' + text.str.replace('"', '""') + '"'
    cells = text.mask(text.str.contains('[,"\r\n]'), quoted).tolist()
    return pa.array(cells, pa.string()).take(pa.array(codes, mask=codes < 0))
