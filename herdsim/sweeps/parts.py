"""One batch's tables, streamed into a Parquet file each."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from herdsim.core.spreadsheet import append_csv
from herdsim.data.movebank import MovebankRows
from herdsim.sweeps.tables import RUN, describe_column

Tables = Mapping[str, Any]  # By name, each a DataFrame or a dictionary of arrays


class Parts:
    """Writes the rows of successive runs under a folder, with the names they have in the data set.

    Args:
        folder: An empty folder.
        alone: Whether the batch is one run. It may be long, so its rows are written as they come.
            The runs of a larger batch are small, and are written together at the end.
    """

    def __init__(self, folder: Path, alone: bool) -> None:
        self._folder, self._alone = folder, alone
        self._held: list[tuple[int, Tables]] = []
        self._writers: dict[str, tuple[str, pq.ParquetWriter]] = {}
        self._rows: dict[str, int] = defaultdict(int)

    def add(self, run: int, tables: Tables, movebank: MovebankRows | None = None) -> None:
        """Take a stretch of a run."""
        self._held.append((run, tables))
        if self._alone:
            self._write()
        if movebank:
            name, fixes = _movebank_name(run), movebank.convert(pd.DataFrame(tables["tracks"]))
            with self._path(name).open("ab") as file:
                append_csv(fixes, file)
            self._rows[name] += len(fixes)

    def discard(self, run: int) -> None:
        """Forget a run that failed."""
        self._held = [(number, tables) for number, tables in self._held if number != run]
        self._rows.pop(_movebank_name(run), None)
        if self._alone:
            self._rows.clear()

    def close(self) -> dict[str, int]:
        """Finish the files, and return the rows in each of those to keep."""
        self._write()
        for _, writer in self._writers.values():
            writer.close()
        return dict(self._rows)

    def _write(self) -> None:
        held, self._held = self._held, []
        for stem in dict.fromkeys(stem for _, tables in held for stem in tables):
            pieces = [(run, tables[stem]) for run, tables in held if stem in tables]
            table = _joined(stem, pieces)
            if stem not in self._writers:
                name = f"tables/{stem}/part-{pieces[0][0]:07}.parquet"
                repetitive = [each.name for each in table.schema if each.type != pa.float64()]
                writer = pq.ParquetWriter(self._path(name), table.schema, use_dictionary=repetitive)
                self._writers[stem] = name, writer
            name, writer = self._writers[stem]
            writer.write_table(table)
            self._rows[name] += len(table)

    def _path(self, name: str) -> Path:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _movebank_name(run: int) -> str:
    return f"movebank/run-{run:07}.csv"


def _joined(stem: str, pieces: list[tuple[int, Any]]) -> pa.Table:
    """The pieces end to end. Types are fixed, so that an empty part agrees with the others."""
    names = list(pieces[0][1])
    lengths = [len(piece[names[0]]) for _, piece in pieces]
    columns = {RUN.name: pa.array(np.repeat([run for run, _ in pieces], lengths), RUN.type)}
    for name in names:
        kind, _ = describe_column(stem, name)
        cells = [np.asarray(piece[name]) for _, piece in pieces if len(piece[name])]
        columns[name] = pa.array(np.concatenate(cells) if cells else [], kind, from_pandas=True)
    return pa.table(columns)
