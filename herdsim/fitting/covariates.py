"""From users' tables of covariates to the numbers that the rates depend on."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from herdsim.data.covariates import read_animal_covariates
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import listing
from herdsim.data.tracks import Tracks
from herdsim.dynamics.rates import DAY_COVARIATES, StepFunction
from herdsim.errors import InputError

MAX_COVARIATES = 12


class Coder:
    """Turns columns into covariates, and says how.

    Text becomes a 0-or-1 covariate for each value but the first. Numbers are used as given, unless
    0 is outside their range: then they are measured from their mean, as the baseline rates and
    their priors would otherwise describe an animal or a time that does not exist.

    Attributes:
        of_animal: For each covariate, each follower's value.
        of_time: For each covariate, a step function of the tracks' hours.
        centres: The mean that was taken off each covariate that is measured from it.
        notes: What the user should be told.
    """

    def __init__(self, tracks: Tracks, leader_id: str | None) -> None:
        self._followers = [name for name in tracks.ids if name != leader_id]
        self._first, self._last = tracks.table["hours"].iloc[[0, -1]]
        self._clock = tracks.clock
        self.of_animal: dict[str, dict[str, float]] = {}
        self.of_time: dict[str, StepFunction] = {}
        self.centres: dict[str, float] = {}
        self.notes: list[str] = []

    def add_columns(self, table: pd.DataFrame, options: ReadOptions | None) -> None:
        """Take every column of a table of text, indexed by id, reading numbers as numbers."""
        options = ReadOptions(decimal=options.decimal if options else None)
        for title, column in table.items():
            alone = pd.DataFrame({"id": table.index, "covariate": column.to_numpy()})
            self.add_animals(read_animal_covariates(alone, options).set_axis([title], axis=1))

    def add_animals(self, table: pd.DataFrame) -> None:
        """Take every column of a table that is indexed by id."""
        for title, column in table.reindex(self._followers).items():
            if column.isna().any():
                missing = listing(column.index[column.isna()])
                raise InputError(f"The covariate {title} has no value for {missing}.")
            for name, values in self._coded(title, column):
                self.of_animal[name] = values.to_dict()

    def add_times(self, table: pd.DataFrame) -> None:
        """Take every column of a table that is sorted by `hours`."""
        for title, column in table.set_index("hours").items():
            column = column.dropna()
            times = column.index.to_numpy()
            first = max(np.searchsorted(times, self._first, "right") - 1, 0)
            column = column.iloc[first : np.searchsorted(times, self._last)]
            if len(column) < 2:
                raise InputError(
                    f"The covariate {title} does not change between the first fix and the last "
                    f"({self._clock.text(self._first)} to {self._clock.text(self._last)})."
                )
            if times[0] > self._first or times[-1] + np.diff(times).max() < self._last:
                self.notes.append(
                    f"{title} is only given from {self._clock.text(times[0])} to "
                    f"{self._clock.text(times[-1])}. Outside that, the nearest value is used."
                )
            for name, values in self._coded(title, column):
                self.of_time[name] = StepFunction(times=tuple(values.index), values=tuple(values))

    def _coded(self, title: str, column: pd.Series) -> Iterator[tuple[str, pd.Series]]:
        levels = sorted(column.unique())
        if len(levels) < 2:
            raise InputError(f"The covariate {title} never varies, so it can have no effect.")
        if column.dtype.kind != "f":
            self.notes.append(f"The effects of {title} are measured against {levels[0]}.")
            for level in levels[1:]:
                yield self._name(f"{title}_{level}"), (column == level).astype(float)
        elif levels[0] <= 0 <= levels[-1]:
            yield self._name(title), column
        else:
            name, centre = self._name(title), column.mean()
            self.centres[name] = centre
            self.notes.append(f"{title} is measured from its mean, {centre:.6g}.")
            yield name, column - centre

    def _name(self, title: str) -> str:
        """A name that can be part of a scenario's key and of a netCDF variable's."""
        name = re.sub(r"\W+", "_", title).strip("_")
        taken = [*self.of_animal, *self.of_time]
        if not name or name in [*taken, *DAY_COVARIATES, "id", "time"]:
            raise InputError(f"The covariate {title!r} needs another name, as {name!r} is taken.")
        if len(taken) == MAX_COVARIATES:
            raise InputError(
                f"A fit takes up to {MAX_COVARIATES} covariates, counting each value of a column "
                f"of text but the first. These are more: {listing([*taken, name], 13)}. Remove "
                "the columns that are not covariates."
            )
        return name
