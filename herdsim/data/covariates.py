"""Covariates of animals, such as sex or age, and of time, such as snow."""

import numpy as np
import pandas as pd

from herdsim.data.clock import Clock
from herdsim.data.files import Source
from herdsim.data.lists import Accounts, one_each, read_list, refuse
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.cells import MISSING, Cells
from herdsim.data.parsing.header import RIVAL, Header, Layout, MissingColumnError, look_alikes
from herdsim.data.parsing.names import spelling
from herdsim.data.parsing.numbers import parse_numbers
from herdsim.data.parsing.times import read_written
from herdsim.errors import InputError


def read_animal_covariates(
    source: Source, options: ReadOptions | None = None, accounts: Accounts = None
) -> pd.DataFrame:
    """A table `id,NAME...`, indexed by id. Columns are floats or text, with NaN where empty."""
    options = options or ReadOptions()
    cells = read_list(
        source, "covariates", lambda h: _with_rest(h, {"id": h.need("id")}), options, accounts
    )
    table = pd.DataFrame({"id": cells.text["id"]} | _values(cells, options))
    return one_each(cells, table, ["id"]).set_index("id")


def read_time_covariates(
    source: Source, clock: Clock, options: ReadOptions | None = None, accounts: Accounts = None
) -> pd.DataFrame:
    """A table `time,NAME...`, sorted, with `hours` on the tracks' clock in place of its times."""
    options = options or ReadOptions()
    cells = read_list(source, "covariates", _by_time, options, accounts)
    in_hours = spelling(cells.names["time"]) == "time" and clock.per_unit == 1
    times, offset, per_unit = read_written(cells, options, "time", bare_hours=in_hours)
    refuse(cells, pd.isna(times), "time", "is not a time")
    if (per_unit is None) == (clock.origin is None):
        raise InputError("The tracks and the covariates must both have dates, or both have hours.")
    hours = clock.hours_at(times, offset) if per_unit is None else times
    table = pd.DataFrame({"hours": hours} | _values(cells, options))
    return one_each(cells, table, ["hours"]).sort_values("hours", ignore_index=True)


def _by_time(header: Header) -> Layout:
    """A further column with the name of a time, such as T, is a covariate here."""
    return _with_rest(
        header, {role: at for role, at in header.times().items() if RIVAL not in role}
    )


def _with_rest(header: Header, places: dict[str, int]) -> Layout:
    rest = [name for at, name in enumerate(header.names) if name and at not in places.values()]
    if not rest:
        raise MissingColumnError("it has no column of covariates.")
    return Layout(places | {"=" + name: header.named(name) for name in rest})


def _values(cells: Cells, options: ReadOptions) -> dict[str, pd.Series | np.ndarray]:
    columns: dict[str, pd.Series | np.ndarray] = {}
    for role in (role for role in cells.names if role.startswith("=")):
        text = cells.text[role]
        given = ~text.isin(MISSING).to_numpy()
        numbers = parse_numbers(text, options.decimal, cells.semicolons)
        wordy = given & np.isnan(numbers)
        if wordy.sum() < given.sum() / 2:
            refuse(cells, wordy, role, "is not a number, as the rest of its column is")
        if wordy.any() and (twins := look_alikes(text[given].unique())):
            raise InputError(
                f"The covariate {cells.names[role]} has both {twins}. Spell them alike."
            )
        columns[cells.names[role]] = text.where(given) if wordy.any() else numbers
    return columns
