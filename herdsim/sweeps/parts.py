"""One batch's tables, streamed into a Parquet file each."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from herdsim.core.simulation import Simulation
from herdsim.core.spreadsheet import append_csv
from herdsim.core.tables import ARROW_TYPES, Table
from herdsim.data.movebank import MovebankRows
from herdsim.errors import InputError

RUN = "run"  # The column that every table gains


class Parts:
    """Writes the rows of successive runs under a folder, with the names they have in the data set.

    Args:
        folder: An empty folder.
        model: It declares the tables.
        alone: Whether the batch is one run. It may be long, so its rows are written as they come.
            The runs of a larger batch are small, and are written together at the end.
    """

    def __init__(self, folder: Path, model: type[Simulation], alone: bool) -> None:
        self._folder, self._alone = folder, alone
        self._model = model
        self._held: list[tuple[int, dict[str, pa.Table]]] = []
        self._writers: dict[str, tuple[str, pq.ParquetWriter]] = {}
        self._rows: dict[str, int] = defaultdict(int)

    def add(
        self,
        run: int,
        tables: Mapping[str, pa.Table | pd.DataFrame],
        movebank: MovebankRows | None = None,
    ) -> None:
        """Take a stretch of a run."""
        typed = {
            stem: _typed(run, rows, self._model.describe_table(stem))
            for stem, rows in tables.items()
        }
        self._held.append((run, typed))
        if self._alone:
            self._write()
        if movebank:
            name, fixes = _movebank_name(run), movebank.convert(tables["tracks"].to_pandas())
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
            table = pa.concat_tables([rows for _, rows in pieces]).combine_chunks()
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


def refuse_run_column(columns: list[str]) -> None:
    """Refuse a table whose own column would be lost to the number of the run."""
    if RUN in columns:
        raise InputError(f"In a sweep, the name {RUN!r} is taken. Rename that column or covariate.")


def _movebank_name(run: int) -> str:
    return f"movebank/run-{run:07}.csv"


def _typed(run: int, rows: pa.Table | pd.DataFrame, declared: Table) -> pa.Table:
    """With the column `run`. Types are as declared, so that even empty parts agree."""
    if isinstance(rows, pd.DataFrame):
        kinds = {name: ARROW_TYPES[declared.describe(name)[0]] for name in rows}
        cells: dict[str, Any] = {name: rows[name].to_numpy() if len(rows) else [] for name in rows}
        rows = pa.table(
            {name: pa.array(cells[name], kinds[name], from_pandas=True) for name in rows}
        )
    refuse_run_column(rows.column_names)
    return rows.add_column(0, RUN, pa.array(np.full(len(rows), run, np.int64)))
