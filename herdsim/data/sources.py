"""Files, workbooks and DataFrames, each opened as a header and columns of text."""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from herdsim.data.header import Header, Layout, MissingColumnError, Recognise, listing
from herdsim.data.options import ReadOptions
from herdsim.errors import InputError

Source: TypeAlias = str | os.PathLike | Sequence[str | os.PathLike] | pd.DataFrame

MAX_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 100_000_000
MAX_ROWS = 20_000_000
_TITLE_LINES = 100
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_TABLES = {".csv", ".tsv", ".txt", ".dat", ".parquet", *_WORKBOOKS}
_TEXT = {pa.large_string(): pd.StringDtype("pyarrow", na_value=np.nan)}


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


def paths_of(source: Source, kind: str = "tracks") -> list[Path]:
    """The files that a source stands for. A folder of herdsim's results stands for KIND.csv."""
    if isinstance(source, pd.DataFrame):
        return []
    files = []
    for path in map(Path, [source] if isinstance(source, str | os.PathLike) else source):
        if not path.exists():  # Windows shells leave patterns for the program to expand.
            found = sorted(path.parent.glob(path.name)) if "**" not in path.name else []
        elif not path.is_dir():
            found = [path]
        elif (path / "run.json").exists() and (path / f"{kind}.csv").exists():
            found = [path / f"{kind}.csv"]
        else:
            found = sorted(filter(_is_table, path.iterdir()))
        if not found:
            problem = "holds no CSV, Excel or Parquet files" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}.")
        files += found
    if not files:
        raise InputError("No file was given.")
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise InputError(f"The input is over the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
    return list(dict.fromkeys(files))


def check_rows(count: int) -> None:
    """Refuse more rows than the limit."""
    if count > MAX_ROWS:
        raise InputError(f"there are more rows than the limit of {MAX_ROWS:,}. Split or thin them.")


def open_sheet(source: Path | pd.DataFrame, recognise: Recognise, options: ReadOptions) -> Sheet:
    """Find the header, and read the columns that `recognise` picks from it."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, recognise, options)
    if source.suffix.lower() == ".parquet":
        return _from_parquet(source, recognise, options)
    if source.suffix.lower() in _WORKBOOKS:
        return _from_workbook(source, recognise, options)
    try:
        return _from_text(source, recognise, options)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{error}. Give --encoding, or save the file as UTF-8.") from error


def _is_table(path: Path) -> bool:
    aside = path.name.lower().startswith((".", "~$", "readme"))
    return path.is_file() and path.suffix.lower() in _TABLES and not aside


def _from_text(path: Path, recognise: Recognise, options: ReadOptions) -> Sheet:
    if not path.is_file():
        raise InputError("this is a pipe or a device. Save the data as a file.")
    data = path.read_bytes()
    check_rows(data.count(b"\n") - 1)  # Counting is far quicker than parsing.
    encoding = (
        options.encoding
        or chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    )
    del data
    with path.open(encoding=encoding, newline="") as lines:
        top = [line[:100_000] for line in islice(lines, _TITLE_LINES)]
    split = {
        separator: [next(csv.reader([line], **_dialect(separator)), []) for line in top]
        for separator in ",;\t| "
    }
    separator, above, header, layout = _find_header(split, recognise, options)
    with path.open(encoding=encoding, newline="") as lines:
        rows = _numbered(islice(lines, above + 1, None), above + 2, separator)
        if _has_row_names(split[separator][above:]):
            rows = ((line, row[1:]) for line, row in rows)
        return Sheet(header, layout, _gather(rows, len(header.names), layout.used()), separator)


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


def _find_header(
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
                score = (1 + (usual > 1 and way != " "), named if len(row) >= usual else 0)
                if votes and score > best:
                    fallback, best = error, score
    raise fallback


def _gather(rows: Iterator[tuple[int, list[str]]], width: int, places: list[int]) -> pd.DataFrame:
    """Columns of text from numbered rows, in batches so that few cells are Python strings."""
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


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells.cast(pa.large_string()).fill_null(""))


def _from_workbook(path: Path, recognise: Recognise, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise InputError(f"workbooks may have {MAX_WORKBOOK_BYTES / 1e6:g} MB. Save it as CSV.")
    try:
        with CalamineWorkbook.from_path(path) as book:
            titles = book.sheet_names
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for title in titles
                if (options.sheet or title).casefold() == title.casefold()
            }
    except CalamineError as error:
        raise InputError(f"this workbook cannot be opened ({error}).") from error
    found, errors = {}, []
    for title, rows in sheets.items():
        try:
            top = list(_as_text(rows[:_TITLE_LINES]))
            found[title] = _find_header({"": top}, recognise, options)
        except InputError as error:
            errors.append(error)
    if errors and not found:
        raise errors[0]
    if len(found) != 1:
        raise InputError(f"choose one of the sheets {listing(found or titles)} with --sheet.")
    ((title, (_, above, header, layout)),) = found.items()
    body = enumerate(_as_text(sheets[title][above + 1 :]), above + 2)
    return Sheet(header, layout, _gather(body, len(header.names), layout.used()))


def _as_text(rows: Iterable[list[Any]]) -> Iterator[list[str]]:
    for row in rows:
        yield [str(cell).removesuffix(".0" if isinstance(cell, float) else "") for cell in row]


def _from_parquet(path: Path, recognise: Recognise, options: ReadOptions) -> Sheet:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            check_rows(file.metadata.num_rows)
            names = file.schema_arrow.names
            header = Header(names, options)
            layout = recognise(header)
            table = file.read([names[place] for place in layout.used()])
        return _from_columns(header, layout, table.columns)
    except pa.ArrowException as error:
        raise InputError(f"this Parquet file cannot be read ({error}).") from error


def _from_frame(frame: pd.DataFrame, recognise: Recognise, options: ReadOptions) -> Sheet:
    check_rows(len(frame))
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame])
    header = Header([str(name) for name in frame.columns], options)
    layout = recognise(header)
    columns = [frame.iloc[:, place] for place in layout.used()]
    columns = [each / pd.Timedelta(hours=1) if each.dtype.kind == "m" else each for each in columns]
    typed = [each.astype("string") if each.dtype == object else each for each in columns]
    return _from_columns(header, layout, [pa.array(each) for each in typed])


def _from_columns(header: Header, layout: Layout, columns: list[Any]) -> Sheet:
    """Typed columns as text, which keeps every digit. Their lines count rows from 1."""
    text = {str(at): _trimmed(each) for at, each in zip(layout.used(), columns, strict=True)}
    cells = pa.table(text).to_pandas(types_mapper=_TEXT.get)
    return Sheet(header, layout, cells.assign(line=np.arange(len(cells)) + 1, overlong=False))
