"""Which rows are selected, which are left out and why, and when to stop."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from herdsim.data.clock import Clock
from herdsim.data.files import Source
from herdsim.data.options import BOUND, ReadOptions, Selection, pairs
from herdsim.data.parsing.cells import MISSING, Cells, read_cells
from herdsim.data.parsing.header import Header, Layout, Recognise, listing, look_alikes
from herdsim.data.parsing.ids import blank_placeholders, refuse_lost_digits
from herdsim.data.parsing.names import key
from herdsim.data.parsing.numbers import parse_numbers
from herdsim.data.parsing.rivals import refuse_rivals
from herdsim.data.shell import quoted
from herdsim.errors import InputError

MAX_ANIMALS = 100_000
_FEW = 3  # So many bad rows never stop the reading, however short the file.
# Columns whose values part data that must not be pooled, and those that only deserve a word.
_STUDIES = ["colony", "colonyid", "experiment", "experimentid", "study", "studyname", "studyid"]
_RUNS = ["replicate", "run", "trial"]
_KINDS = ["population", "herd", "group", "site", "year", "season", "failsuccess", "outcome"]
_KINDS += ["species", "individualtaxoncanonicalname", "taxoncanonicalname", "animaltaxon"]
_CONTESTED = ["id", "box", "leader", "follower", "x", "y", "lon", "lat"]  # Roles with rivals
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Reason:
    """Why rows are left out.

    Attributes:
        text: The reason, as dropped.csv gives it.
        weight: A `fault` suggests a misread file. A `gap` is common in good files, up to half of
            the rows. A `routine` reason never stops the reading.
        remedy: What to try if there are many.
    """

    text: str
    weight: Literal["fault", "gap", "routine"]
    remedy: str = ""


HEADING = Reason("heading, units or totals", "routine")
OVERLONG = Reason("more cells than the header", "fault", "Quote cells that hold the separator.")
NO_ID = Reason(
    "no id",
    "gap",
    "If the ids are in another column, give --column id=NAME. If each file is one animal, give "
    "--column id=file.",
)
BAD_TIME = Reason(
    "impossible time",
    "fault",
    "Write times like 2024-07-28 06:30:00, or name their columns with --column time=NAME and "
    "--column date=NAME. For times with no date, give --time-unit hhmmss.",
)
DUPLICATE = Reason("exact duplicate", "routine")


class Rows:
    """The rows of a source, as they are selected and sifted.

    Args:
        source: What to read.
        kind: What it holds, as in "tracks".
        recognise: Finds its columns.
        selection: The part to use.
        options: How to read it.
        extra: Further columns to read, which `column` then gives.
    """

    def __init__(
        self,
        source: Source,
        kind: str,
        recognise: Recognise,
        selection: Selection,
        options: ReadOptions,
        extra: Sequence[str] = (),
    ) -> None:
        if selection.every is not None and kind != "tracks":
            raise InputError(f"--every thins tracks. It does not apply to {kind}.")
        self.kind, self.selection, self.options = kind, selection, options
        named = [*extra, *(name for name, _ in pairs(selection.where))]

        def with_extras(header: Header) -> Layout:
            layout = recognise(header)
            for role in filter(layout.places.__contains__, _CONTESTED):
                layout.places |= header.rivals(role, layout.places[role])
            labels = {*_STUDIES, *_RUNS, *_KINDS}
            layout.places |= {
                "=" + each: at for at, each in enumerate(header.keys) if each in labels
            }
            layout.places |= {"=" + key(name): header.named(name) for name in named}
            return layout

        self.cells: Cells = read_cells(source, kind, with_extras, options)
        self.text, self.notes = self.cells.text, self.cells.notes
        self.selected = np.ones(len(self.text), bool)
        self._reasons: list[Reason] = []
        self._codes = np.zeros(len(self.text), np.int8)
        self._named = {key(name) for name in named}
        self.drop(self.text["heading"], HEADING)
        self.drop(self.text["overlong"], OVERLONG)
        self._select_where()
        refuse_rivals(self.cells, self.kept, options)

    @property
    def kept(self) -> np.ndarray:
        """Whether each row is selected and has not been left out."""
        return self.selected & (self._codes == 0)

    def column(self, name: str) -> pd.Series:
        """One of the extra columns."""
        return self.text["=" + key(name)]

    def is_selected_by(self, name: str) -> bool:
        """Whether the user named a column, to select or to group by."""
        return key(name) in self._named

    def drop(self, which: Any, reason: Reason) -> None:
        """Leave out rows, given by mask or position. A row keeps the first reason that it gets."""
        mask = np.zeros(len(self.text), bool)
        mask[np.asarray(which)] = True
        if reason not in self._reasons:
            self._reasons.append(reason)
        self._codes[mask & (self._codes == 0)] = self._reasons.index(reason) + 1

    def select_animals(self, *roles: str) -> None:
        """Keep rows in which each of these columns holds a selected animal."""
        present = set()
        for role in roles:
            blank_placeholders(self.cells, role, self.kept, self.options)
            self.drop(self.text[role] == "", NO_ID)
            present |= set(self.text[role][self.kept].unique())
        absent = [name for name in self.selection.animals if name not in present]
        if unknown := [
            name for name in absent if not any((self.text[r] == name).any() for r in roles)
        ]:
            raise InputError(
                f"There is no animal {listing(unknown)}. The ids are {listing(sorted(present))}."
            )
        chosen = set(self.selection.animals) or present
        if len(chosen) > MAX_ANIMALS:
            raise InputError(
                f"There are {len(chosen):,} ids, over the limit of {MAX_ANIMALS:,} animals. If "
                "that column does not name the animals, give --column id=NAME."
            )
        refuse_lost_digits(chosen)
        self._doubt_ids(chosen)
        for role in roles if self.selection.animals else ():
            self.selected &= self.text[role].isin(chosen).to_numpy()

    def within_window(self, hours: np.ndarray, clock: Clock) -> np.ndarray:
        """Whether each time is from the start up to the end, or is missing."""
        start, end = self.selection.start, self.selection.end
        low = -np.inf if start is None else clock.hours(start)
        high = np.inf if end is None else clock.hours(end)
        return ~((hours < low) | (hours >= high))

    def select_times(self, hours: np.ndarray, clock: Clock) -> None:
        """Keep rows from the start up to the end. Rows with no time stay, to be reported."""
        before = hours[self.kept & ~np.isnan(hours)]
        if not len(before):
            return
        if not self.within_window(before, clock).any():
            raise InputError(
                f"No {self.kind} lie between --start and --end. They run from "
                f"{clock.text(before.min())} to {clock.text(before.max())}."
            )
        self.selected &= self.within_window(hours, clock)

    def refuse_pooling(self, within: pd.Series | None = None) -> None:
        """Stop at rows from several colonies or experiments, and mention other mixtures.

        If the caller analyses the groups `within` apart, only a mixture inside one counts.
        """
        for name in [*_STUDIES, *_RUNS, *_KINDS]:
            if "=" + name not in self.text or name in self._named:
                continue
            labels = self.text["=" + name][self.selected & ~self.text["heading"]]
            labels = labels[labels != ""]
            counts = labels.value_counts().sort_index()
            if len(counts) < 2 or (
                within is not None and labels.groupby(within).nunique().max() < 2
            ):
                continue
            column = self.cells.names["=" + name]
            values = listing(f"{value} ({count:,} rows)" for value, count in counts.items())
            choose = f"Choose with --where {quoted(f'{column}={counts.index[0]}')}"
            # A colony's replicates share its animals, but replicate tracks share only their ids.
            apart = name in _STUDIES or (name in _RUNS and self.kind == "tracks")
            if apart and not self.options.pool:
                by = f", compare them with --by {quoted(column)}" if self.kind == "events" else ""
                raise InputError(
                    f"The column {column} parts the {self.kind} into {values}. {choose}{by}, or "
                    "give --pool to treat them as one."
                )
            self.notes.append(f"All values of {column} are taken together: {values}. {choose}.")

    def dropped(self) -> pd.DataFrame:
        """The selected rows that were left out. Their counts go into the notes.

        Raises:
            InputError: If many rows are bad, or none is left.
        """
        out = self.selected & (self._codes > 0)
        roles = ["id", "leader", "follower", "time", "x", "y", "lon", "lat", "box", "activity"]
        table = self.text.loc[out, ["file", "line", *(role for role in roles if role in self.text)]]
        table.insert(
            2, "reason", np.array([each.text for each in self._reasons])[self._codes[out] - 1]
        )
        self._stop_if_many(table)
        if len(table):
            counts = ", ".join(f"{n:,} {why}" for why, n in table["reason"].value_counts().items())
            self.notes.append(f"Left out {len(table):,} of {self.selected.sum():,} rows: {counts}.")
        return table.astype({"file": str}).sort_values(["file", "line"]).reset_index(drop=True)

    def _doubt_ids(self, ids: set[str]) -> None:
        """Ids are never changed, so say where they may not be what the user meant."""
        if "id" in self.cells.names and len(ids) > 10 and all(map(str.isdigit, ids)):
            rows = self.text.loc[self.kept, ["file", "id"]]
            if "id" not in self.options.chosen_roles and not rows.duplicated().any():
                raise InputError(
                    f"The column {self.cells.names['id']} seems to number the rows. Name the "
                    "animals' column with --column id=NAME. If each file is one animal, give "
                    "--column id=file."
                )
        if blanks := sorted(ids.intersection(MISSING)):
            self.notes.append(
                f"{listing(blanks)} counts as an id. If it means unknown, empty those cells."
            )
        if twins := look_alikes(ids):
            self.notes.append(f"The ids {twins} look alike, but count as different animals.")

    def _stop_if_many(self, table: pd.DataFrame) -> None:
        weights = table["reason"].map({each.text: each.weight for each in self._reasons})
        faults, bad = table[weights == "fault"], table[weights != "routine"]
        total, share = len(bad) + self.kept.sum(), self.options.max_bad
        if not self.kept.any():
            if table.empty:
                raise InputError(f"No {self.kind} match the whole selection.")
            raise self._too_many(bad if len(bad) else table, f"the {self.selected.sum():,} rows")
        for rows, limit in [(faults, share), (bad, max(share, 0.5))]:
            if len(rows) > max(limit * total, _FEW if limit else 0):
                raise self._too_many(rows, f"the {total:,} rows")
        for role in ["file", "id"] if "id" in table and len(faults) > _FEW else []:
            lost = faults[role].value_counts()
            sizes = lost + self.text[role][self.kept].value_counts().reindex(lost.index).fillna(0)
            for name in lost.index[(lost > _FEW) & (lost > max(share, 0.5) * sizes)]:
                raise self._too_many(faults[faults[role] == name], f"the rows of {name}")

    def _too_many(self, rows: pd.DataFrame, among: str) -> InputError:
        cause = rows["reason"].value_counts().index[0]
        first = rows[rows["reason"] == cause].iloc[0]
        remedy = next(each.remedy for each in self._reasons if each.text == cause)
        cells = ", ".join(f"{role} {cell[:40]!r}" for role, cell in first.iloc[3:].items())
        anyway = "To go on without such rows, raise --max-bad." if self.kept.any() else ""
        return InputError(
            f"{len(rows):,} of {among} cannot be used. The main cause is: {cause}, as on line "
            f"{first['line']} of {first['file']} ({cells}). {remedy} {anyway}".strip()
        )

    def _select_where(self) -> None:
        wanted: dict[str, list[str]] = {}
        for name, value in pairs(self.selection.where):
            cells = self.column(name)
            values = list(cells.unique())
            same = [each for each in values if each.casefold() == value.casefold()]
            if not same and (bound := BOUND.fullmatch(value)):
                self.selected &= self._within_bound(name, *bound.groups())
                continue
            if not same:
                raise InputError(f"No row has {name}={value}. It holds {listing(sorted(values))}.")
            wanted.setdefault(key(name), []).extend([value] if value in same else same)
        for name, values in wanted.items():
            self.selected &= self.column(name).isin(values).to_numpy()

    def _within_bound(self, name: str, sign: str, limit: str) -> np.ndarray:
        """A row with no number in the column is outside every bound."""
        numbers = parse_numbers(self.column(name), self.options.decimal, self.cells.semicolons)
        (bound,) = parse_numbers(pd.Series([limit]), None, comma_likely=True)
        if np.isnan(bound) or np.isnan(numbers).all():
            raise InputError(f"{name}{sign}{limit} needs numbers, in the column and as its bound.")
        return _COMPARE[sign](numbers, bound)
