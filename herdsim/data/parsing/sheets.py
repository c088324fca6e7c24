"""Rows of any file as a header and columns of text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import Header, Layout, MissingColumnError, Recognise
from herdsim.errors import InputError

MAX_ROWS = 20_000_000
TITLE_LINES = 100
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # From pandas 3 on, this is what "str" means.
_TEXT = {pa.large_string(): TEXT}
_TIME_OR_DECIMAL = re.compile(r"\d[:./-]\d")
_NO_HEADER = (
    "it seems to have no header row. Put a line above the data that names the columns in their "
    "order, with the same separator, such as: id date time."
)


@dataclass
class Sheet:
    """The wanted columns of one file.

    Attributes:
        header: Its column names.
        layout: What its columns are.
        cells: Trimmed text in columns numbered by place, each row's `line`, and whether the row is
            `overlong`, with more cells than the header.
        separator: What stood between the cells of a text file.
    """

    header: Header
    layout: Layout
    cells: pd.DataFrame
    separator: str = ""


def check_rows(count: int) -> None:
    """Refuse more rows than the limit."""
    if count > MAX_ROWS:
        raise InputError(f"there are more rows than the limit of {MAX_ROWS:,}. Split or thin them.")


def find_header(
    readings: dict[str, list[list[str]]], recognise: Recognise, options: ReadOptions
) -> tuple[str, int, Header, Layout]:
    """The first row that names the wanted columns, under any of the ways to split the top rows."""
    fallback, best = InputError("there is nothing in it."), (0, 0)
    for way, rows in readings.items():
        widths = Counter(len(row) for row in rows if "".join(row).strip())
        usual, votes = max(widths.items(), key=itemgetter(1, 0), default=(0, 0))
        for number, row in enumerate(rows):
            if way == " " and len(row) > usual + 1:
                continue  # The words of a title.
            header = Header(row, options, rows[number - 1] if number else ())
            try:
                return way, number, header, recognise(header)
            except MissingColumnError as error:
                # Complain about the row that looks most like a header.
                named = sum(each[:1].isalpha() for each in header.keys)
                parted = 0 if usual < 2 else 1 if way == " " else 2
                score = (1 + parted, 1 + named if len(row) >= usual else 0)
                if votes and score > best:
                    is_data = (
                        sum(bool(_TIME_OR_DECIMAL.search(cell)) for cell in row) > len(row) / 4
                    )
                    fallback, best = InputError(_NO_HEADER) if is_data else error, score
    raise fallback


def from_rows(rows: Iterator[tuple[int, list[str]]], width: int, places: list[int]) -> pd.DataFrame:
    """A sheet's cells from numbered rows, in batches so that few cells are Python strings."""
    pick = itemgetter(*places, places[0])  # With one place alone, it would give no tuple.
    batches, count = [], 0
    while True:
        cells: list[str] = []
        lines, overlong = [], []
        for line, row in islice(rows, 2000):
            if len(row) != width:
                if "".join(row[width:]).strip():
                    overlong.append(line)
                row += [""] * (width - len(row))
            cells += pick(row)
            lines.append(line)
        text, numbers = pa.array(cells, pa.large_string()), np.array(lines, np.int32)
        starts = np.arange(0, len(cells), len(places) + 1)
        columns = {str(at): _trimmed(text.take(starts + n)) for n, at in enumerate(places)}
        batches.append(
            pa.table(columns | {"line": numbers, "overlong": np.isin(numbers, overlong)})
        )
        check_rows(count := count + len(lines))
        if not lines:
            return pa.concat_tables(batches).to_pandas(types_mapper=_TEXT.get)


def from_columns(columns: list[Any], places: list[int]) -> pd.DataFrame:
    """A sheet's cells from Arrow columns of any type, as text that keeps every digit.

    Their lines count rows from 1.
    """
    text = {str(at): _trimmed(_lossless(each)) for at, each in zip(places, columns, strict=True)}
    cells = pa.table(text).to_pandas(types_mapper=_TEXT.get)
    return cells.assign(line=np.arange(len(cells), dtype=np.int32) + 1, overlong=False)


def _lossless(column: Any) -> Any:
    """Durations with their unit, and whole numbers, which may be tags, without an exponent."""
    if pa.types.is_duration(column.type):
        codes, distinct = column.to_pandas().factorize()
        return pa.array(list(map(str, distinct)), pa.string()).take(pa.array(codes, mask=codes < 0))
    if pa.types.is_floating(column.type):
        values = column.to_numpy(zero_copy_only=False)
        known = values[~np.isnan(values)]
        if (abs(known) < 2.0 ** (np.finfo(values.dtype).nmant + 1)).all() and not (known % 1).any():
            return pa.array(values, from_pandas=True).cast(pa.int64())
    return column


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells.cast(pa.large_string()).fill_null(""))
