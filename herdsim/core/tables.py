"""What a model records: its tables and measures as it declares them, and a run's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from herdsim.core.changes import Logged, log_table
from herdsim.core.scenario import Scenario
from herdsim.core.settings import suggest
from herdsim.core.simulated import mark_simulated
from herdsim.errors import InputError

ARROW_TYPES: dict[type, pa.DataType] = {
    str: pa.string(),
    float: pa.float64(),
    int: pa.int64(),
    bool: pa.bool_(),
    date: pa.timestamp("ms"),
    datetime: pa.timestamp("ms"),
}


@dataclass(frozen=True)
class Table:
    """A table that a model records.

    Attributes:
        meaning: What a row is.
        columns: Each column's type (str, float, int, bool, date or datetime) and meaning. One of
            the type complex is a position, which becomes the columns `x` and `y`.
        grows: Whether `record` adds its rows. If not, the model's `whole_tables` gives it.
    """

    meaning: str
    columns: Mapping[str, tuple[type, str]]
    grows: bool = True

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if not (isinstance(column, tuple) and column[0] in (*ARROW_TYPES, complex)):
                raise InputError(f'Declare the column {name} like (float, "What it means").')

    def describe(self, column: str) -> tuple[type, str]:
        """The type and meaning of a column as it is written. An undeclared one is a covariate."""
        for kind, meaning in self.columns.values():
            if kind is complex and column in ("x", "y"):
                return float, f"{meaning}: {'east' if column == 'x' else 'north'}"
        return self.columns.get(column, (float, "A covariate"))


class Measure(NamedTuple):
    """How to show one of a model's measures.

    Attributes:
        label: What it is, in plain words.
        kind: Its range, which no interval goes beyond. A "size" and a "count" are not negative.
    """

    label: str
    kind: Literal["number", "size", "count", "share", "yes_or_no"] = "number"


CHANGES = Table(
    "Truth: something that changed during the run.",
    {
        "hour": (float, "Hours since the start"),
        "key": (str, "The scenario key that was set, or an action such as remove or add"),
        "value": (str, "Its new value, or the id"),
    },
    grows=False,
)


class Recorder:
    """The rows of the tables that grow.

    Attributes:
        cells: Each table's rows end to end, which is the cheapest way to add one.
        may_repeat: The tables that may hold one id twice at one time. The first such row is kept.
    """

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = {name: table for name, table in tables.items() if table.grows}
        self.cells: dict[str, list[Any]] = {name: [] for name in self._tables}
        self._handed_over = dict.fromkeys(self._tables, 0)
        self.may_repeat: set[str] = set()
        self._forgotten = dict.fromkeys(self._tables, 0)

    @property
    def rows(self) -> int:
        """How many rows it holds."""
        return sum(map(self.count, self._tables)) - sum(self._forgotten.values())

    @property
    def forgot(self) -> bool:
        """Whether any rows have been forgotten."""
        return any(self._forgotten.values())

    def count(self, table: str) -> int:
        """How many rows a table has had, forgotten ones included."""
        return self._forgotten[table] + len(self.cells[table]) // len(self._tables[table].columns)

    def add(self, name: str, row: Mapping[str, Any]) -> None:
        """Add a row, given by its columns' names."""
        if name not in self._tables:
            raise InputError(f"No table {name!r} takes rows. Declare it in the model's `tables`.")
        columns = self._tables[name].columns
        if row.keys() != columns.keys():
            raise InputError(f"A row of {name} needs exactly: {', '.join(columns)}.")
        self.cells[name] += [row[column] for column in columns]

    def everything(self) -> dict[str, pa.Table]:
        """All the rows that it holds."""
        return {name: self._columns(name, 0) for name in self._tables}

    def hand_over(self) -> dict[str, pa.Table]:
        """The rows that it has not handed over before."""
        tables = {name: self._columns(name, first) for name, first in self._handed_over.items()}
        self._handed_over = {name: len(cells) for name, cells in self.cells.items()}
        return tables

    def forget(self) -> None:
        """Drop all the rows."""
        self._forgotten = {name: self.count(name) for name in self._tables}
        for cells in self.cells.values():
            cells.clear()
        self._handed_over = dict.fromkeys(self._tables, 0)
        self.may_repeat.clear()

    def _columns(self, table: str, first: int) -> pa.Table:
        declared = self._tables[table].columns
        columns: dict[str, Any] = {}
        for index, (name, (kind, _)) in enumerate(declared.items()):
            cells = self.cells[table][first + index :: len(declared)]
            try:
                if kind is complex:
                    positions = np.fromiter(cells, complex, len(cells))
                    columns |= {"x": positions.real, "y": positions.imag}
                elif kind is float:
                    columns[name] = np.fromiter(cells, float, len(cells))
                else:
                    columns[name] = pa.array(cells, ARROW_TYPES[kind])
            except (TypeError, ValueError) as error:
                raise InputError(f"{name} in {table} is not a {kind.__name__}: {error}") from None
        rows = pa.table(columns)
        if table not in self.may_repeat:
            return rows
        return rows.filter(~rows.select(["id", "time"]).to_pandas().duplicated().to_numpy())


class Run:
    """The tables of a simulation, or of one stretch of it. Each is an attribute, as in `run.truth`.

    Attributes:
        scenario: The keys at the start. Its `changes` include those that were made by hand.
        hours: The model's clock at the end.
        log: Everything that changed so far: its hour, key and value.
        picture: The model's `picture`.
    """

    def __init__(
        self,
        scenario: Scenario,
        hours: float,
        log: Sequence[Logged],
        growing: Mapping[str, pa.Table],
        whole: Mapping[str, pd.DataFrame],
        picture: type | str,
    ) -> None:
        self.scenario = scenario
        self.hours = hours
        self.log = log
        self.picture = picture
        self._growing = growing
        self._whole = list(whole)
        vars(self).update(whole)

    def __getattr__(self, name: str) -> Any:
        """Makes a DataFrame when it is first used. For a small run it costs more than the run."""
        growing = vars(self).get("_growing", {})
        if name not in growing:
            known = [*growing, *vars(self).get("_whole", ())]
            raise AttributeError(f"This run has no table {name!r}. {suggest(name, known)}")
        table = vars(self)[name] = growing[name].to_pandas(use_threads=False)
        if name == "tracks" and "x" in table:
            mark_simulated(table)
        return table

    @property
    def changes(self) -> pd.DataFrame:
        """The log as a table: `hour,key,value`."""
        return log_table(self.log)

    @property
    def changed(self) -> set[str]:
        """The keys that were set, and the actions that were taken."""
        return {entry.key for entry in self.log}

    def part(self, settings: Scenario, **tables: pd.DataFrame) -> Self:
        """The run under other settings, with some of its tables cut down."""
        growing = dict(self._growing)
        for name in growing.keys() & tables.keys():
            growing[name] = pa.Table.from_pandas(tables[name], preserve_index=False)
        whole = {name: tables.get(name, getattr(self, name)) for name in self._whole}
        return type(self)(settings, self.hours, self.log, growing, whole, self.picture)

    def growing(self) -> dict[str, pa.Table]:
        """`histories` as Arrow tables, which cost less to make."""
        return dict(self._growing)

    def histories(self) -> dict[str, pd.DataFrame]:
        """The tables that grow with time, by the stem of their file."""
        return {name: getattr(self, name) for name in self.growing()}

    def whole(self) -> dict[str, pd.DataFrame]:
        """The other tables, which are whole in every stretch. `changes` only if there were any."""
        tables = {name: getattr(self, name) for name in self._whole}
        return tables | ({"changes": self.changes} if self.log else {})

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table that `herdsim simulate` writes, by the stem of its file."""
        return self.histories() | self.whole()
