"""Tables in text, with any separator."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import Recognise
from herdsim.data.parsing.sheets import (
    TITLE_LINES,
    Sheet,
    check_rows,
    find_header,
    from_columns,
    from_rows,
)
from herdsim.errors import InputError

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLOCK = 2**24  # Bytes that Arrow parses at once
_MOST_RAGGED = 1000  # Rows of another width than the header, which Python then splits


def decoded(data: bytes, options: ReadOptions) -> io.TextIOWrapper:
    """The text in some bytes, line by line."""
    encoding = (
        options.encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8", newline="")


def read_text(data: bytes, recognise: Recognise, options: ReadOptions) -> Sheet:
    """Find the separator and the header, and read the wanted columns."""
    last = data.count(b"\n") + (not data.endswith(b"\n"))
    check_rows(last - 1)  # Counting is far quicker than parsing.
    lines = decoded(data, options)
    top = [line[:100_000] for line in islice(lines, TITLE_LINES)]
    split = {
        separator: [next(csv.reader([line], **_dialect(separator)), []) for line in top]
        for separator in ",;\t| "
    }
    separator, above, header, layout = find_header(split, recognise, options)
    width, places = len(header.names), layout.used()
    row_names = _has_row_names(split[separator][above:])
    cells = None
    if not (row_names or separator == " " or b' "' in data):  # Arrow heeds spaces before a cell.
        cells = _by_arrow(
            data, lines.encoding, separator, range(above + 2, last + 1), width, places
        )
    if cells is None:
        lines.seek(0)
        rows = _numbered(islice(lines, above + 1, None), above + 2, separator)
        if row_names:
            rows = ((line, row[1:]) for line, row in rows)
        cells = from_rows(rows, width, places)
    return Sheet(header, layout, cells, separator)


def _by_arrow(
    data: bytes, encoding: str, separator: str, lines: range, width: int, places: list[int]
) -> pd.DataFrame | None:
    """The usual file, which has a row on each of its `lines` and few ragged. None for another."""
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip" if len(ragged) <= _MOST_RAGGED else "error"

    wanted = [str(place) for place in places]
    try:
        batches = pyarrow.csv.open_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False,  # Only then does it number the rows.
                column_names=[str(place) for place in range(width)],
                skip_rows=lines.start - 1,
                block_size=_BLOCK,
                encoding="utf-8" if encoding == "ascii" else encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.large_string())
            ),
        )
        parts = [from_columns(batch.columns, places) for batch in batches]
    except pa.ArrowInvalid:
        return None
    if not parts or sum(map(len, parts)) + len(ragged) != len(lines):
        return None
    numbers = np.arange(lines.start, lines.stop, dtype=np.int32)
    cells = pd.concat(parts, ignore_index=True).assign(line=numbers[~np.isin(numbers, [*ragged])])
    if not ragged:
        return cells
    rows = (row for line, text in ragged.items() for row in _numbered([text], line, separator))
    cells = pd.concat([cells, from_rows(rows, width, places)])
    return cells.sort_values("line", kind="stable", ignore_index=True)


def _numbered(lines: Iterable[str], first: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. A cell may hold line breaks."""
    reader, line = csv.reader(lines, strict=True, **_dialect(separator)), first
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"a quotation mark on line {line} is unmatched ({error}).") from error


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}


def _has_row_names(rows: list[list[str]]) -> bool:
    """R's write.table starts each row with its number, and gives that column no name."""
    body = [row for row in rows[1:] if row]
    longer = all(len(row) == len(rows[0]) + 1 and row[-1] and row[0].isdigit() for row in body)
    return longer and len({row[0] for row in body}) == len(body) > 1
