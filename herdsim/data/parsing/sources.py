"""Files of each format and DataFrames, opened as sheets."""

import io
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import takewhile
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa

from herdsim.data.files import WORKBOOKS, File, read_bytes, stem_of, suffix_of
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import Header, Recognise, listing
from herdsim.data.parsing.sheets import (
    TITLE_LINES,
    Sheet,
    check_rows,
    find_header,
    from_columns,
    from_rows,
)
from herdsim.data.parsing.text import decoded, read_text
from herdsim.errors import InputError

MAX_WORKBOOK_BYTES = MAX_GPX_BYTES = 100_000_000
_SPREADSHEET_DIGITS = 15


def open_sheet(source: File | pd.DataFrame, recognise: Recognise, options: ReadOptions) -> Sheet:
    """Find the header, and read the columns that `recognise` picks from it."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, recognise, options)
    if suffix_of(source) == ".parquet":
        return _from_parquet(source, recognise, options)
    if suffix_of(source) in WORKBOOKS:
        return _from_workbook(source, recognise, options)
    try:
        if suffix_of(source) == ".gpx":
            return _from_frame(_gpx_fixes(source, options), recognise, options)
        return read_text(read_bytes(source), recognise, options)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{error}. Give --encoding, or save the file as UTF-8.") from error


def _from_workbook(file: File, recognise: Recognise, options: ReadOptions) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(read_bytes(file, MAX_WORKBOOK_BYTES))
    try:
        with CalamineWorkbook.from_filelike(content) as book:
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
            top = list(_as_text(rows[:TITLE_LINES]))
            found[title] = find_header({"": top}, recognise, options)
        except InputError as error:
            errors.append(error)
    if errors and not found:
        raise errors[0]
    if len(found) != 1:
        raise InputError(f"choose one of the sheets {listing(found or titles)} with --sheet.")
    ((title, (_, above, header, layout)),) = found.items()
    body = enumerate(_as_text(sheets[title][above + 1 :]), above + 2)
    return Sheet(header, layout, from_rows(body, len(header.names), layout.used()))


def _as_text(rows: Iterable[list[Any]]) -> Iterator[list[str]]:
    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return f"{cell:E}" if cell >= 10**_SPREADSHEET_DIGITS else str(cell).removesuffix(".0")
        return str(pd.Timedelta(cell) if isinstance(cell, timedelta) else cell)

    return (list(map(text, row)) for row in rows)


def _from_parquet(file: File, recognise: Recognise, options: ReadOptions) -> Sheet:
    import pyarrow.parquet as pq

    try:
        with file.open("rb") as stream, pq.ParquetFile(stream) as parquet:
            check_rows(count := parquet.metadata.num_rows)
            stored = parquet.schema_arrow.names
            keys = {name: value for name, value in _partition(file).items() if name not in stored}
            header = Header(names := [*stored, *keys], options)
            layout = recognise(header)
            wanted = [names[place] for place in layout.used()]
            table = parquet.read([name for name in wanted if name in stored])
        columns = [pa.repeat(keys[name], count) if name in keys else table[name] for name in wanted]
        return Sheet(header, layout, from_columns(columns, layout.used()))
    except pa.ArrowException as error:
        raise InputError(f"this Parquet file cannot be read ({error}).") from error


def _partition(file: File) -> dict[str, str | None]:
    """The columns that folders such as id=A stand for. They are text, so that 007 is not 7."""
    folders = list(takewhile(lambda name: "=" in name, PurePath(str(file)).parts[-2::-1]))
    if not folders:
        return {}
    import pyarrow.dataset as ds

    schema = pa.schema({name.partition("=")[0]: pa.string() for name in folders})
    return ds.get_partition_keys(ds.HivePartitioning(schema).parse("/".join(folders) + "/"))


def _gpx_fixes(file: File, options: ReadOptions) -> pd.DataFrame:
    """Each track's points. The track's name is the animal's. GPX defines times to be in UTC."""
    import gpxpy.gpx

    try:
        gpx = gpxpy.parse(decoded(read_bytes(file, MAX_GPX_BYTES), options))
    except (gpxpy.gpx.GPXException, TypeError) as error:
        raise InputError(f"this GPX file cannot be read ({error}).") from error
    rows = []
    for number, track in enumerate(gpx.tracks, 1):
        label = f"{stem_of(file)} {number}" if len(gpx.tracks) > 1 else stem_of(file)
        for point in track.walk(only_points=True):
            rows.append((track.name or label, label, point.time, point.longitude, point.latitude))
    if not rows:
        raise InputError("this GPX file has no track points. Waypoints and routes are not read.")
    fixes = pd.DataFrame(rows, columns=["animal", "track", "time", "lon", "lat"])
    return fixes.assign(time=pd.to_datetime(fixes["time"], utc=True))


def _from_frame(frame: pd.DataFrame, recognise: Recognise, options: ReadOptions) -> Sheet:
    check_rows(len(frame))
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame])
    header = Header([str(name) for name in frame.columns], options)
    layout = recognise(header)
    columns = [frame.iloc[:, place] for place in layout.used()]
    typed = [pa.array(each.astype("string") if each.dtype == object else each) for each in columns]
    return Sheet(header, layout, from_columns(typed, layout.used()))
