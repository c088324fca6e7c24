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

from herdsim.data.header import Recognise
from herdsim.data.options import ReadOptions
from herdsim.data.sheets import TITLE_LINES, Sheet, check_rows, find_header, from_columns, from_rows
from herdsim.errors import InputError

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLOCK = 2**24  # Bytes that Arrow parses at once


def decoded(data: bytes, options: ReadOptions) -> io.TextIOWrapper:
    """The text in some bytes, line by line."""
    encoding = (
        options.encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8", newline="")


def read_text(data: bytes, recognise: Recognise, options: ReadOptions) -> Sheet:
    """Find the separator and the header, and read the wanted columns."""
    line_count = data.count(b"\n") + (not data.endswith(b"\n"))
    check_rows(line_count - 1)  # Counting is far quicker than parsing.
    lines = decoded(data, options)
    top = [line[:100_000] for line in islice(lines, TITLE_LINES)]
    split = {
        separator: [next(csv.reader([line], **_dialect(separator)), []) for line in top]
        for separator in ",;\t| "
    }
    separator, above, header, layout = find_header(split, recognise, options)
    width, places = len(header.names), layout.used()
    cells = _read_regular(data, lines.encoding, separator, above + 1, width, places)
    if cells is None or len(cells) != line_count - above - 1:  # Then a cell holds a line break.
        lines.seek(0)
        rows = _numbered(islice(lines, above + 1, None), above + 2, separator)
        if _has_row_names(split[separator][above:]):
            rows = ((line, row[1:]) for line, row in rows)
        cells = from_rows(rows, width, places)
    return Sheet(header, layout, cells, separator)


def _read_regular(
    data: bytes, encoding: str, separator: str, skip: int, width: int, places: list[int]
) -> pd.DataFrame | None:
    """Arrow reads the usual file, in which every row has the header's width. None for another."""
    if separator == " " or b' "' in data:  # It takes spaces before a cell for part of the cell.
        return None
    wanted = [str(place) for place in places]
    try:
        batches = pyarrow.csv.open_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=[str(place) for place in range(width)],
                skip_rows=skip,
                block_size=_BLOCK,
                encoding="utf-8" if encoding == "ascii" else encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.large_string())
            ),
        )
        parts = [from_columns(batch.columns, places) for batch in batches]
    except pa.ArrowInvalid:
        return None
    if not parts:
        return None
    cells = pd.concat(parts, ignore_index=True)
    return cells.assign(line=np.arange(len(cells), dtype=np.int32) + skip + 1)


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
