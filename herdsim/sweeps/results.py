"""A sweep's tables: a row for each run, and what the replicates of each point say together."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from herdsim.sweeps.job import Row
from herdsim.sweeps.plan import Run
from herdsim.sweeps.settings import SweepSettings

# What each measure is, in words. docs/sweeps.md has the definitions.
MEASURES = {
    "spread": "Herd spread",
    "share_following": "Share of time following",
    "excursion_hours": "Length of an excursion (h)",
    "excursion_reach": "Reach of an excursion",
    "excursions": "Excursions",
    "fixes": "Fixes",
    "converged": "Share of fits that converged",
    "state_accuracy": "Share of fixes in the right state",
    "strays_found": "Share of independent fixes found",
    "informed_after_week": "Share informed after a week",
    "days_to_half": "Days until half know a box",
    "share_led": "Share of first visits led",
    "true_events": "Leading events",
    "readings": "Readings",
    "group_size": "Size of a roosting group",
    "boxes_occupied": "Boxes occupied",
    "days_to_occupation": "Days to occupation",
    "events": "Events inferred",
    "precision": "Precision of the events",
    "recall": "Recall of the events",
    "wrong_rule": "Share naming a wrong rule",
}
YES_OR_NO = {"converged", "wrong_rule", "covered", "success"}
_SHARES = {"share_following", "state_accuracy", "strays_found", "informed_after_week", "share_led"}
_SHARES |= {"precision", "recall"}
_COUNTS = {"excursions", "fixes", "true_events", "readings", "boxes_occupied", "events"} | YES_OR_NO


@dataclass(frozen=True, eq=False)
class SweepResults:
    """What a sweep found. Each table is written as the CSV file of its name.

    Attributes:
        runs: A row for each run: `run`, `point`, the varied keys, `replicate`, `seed`, the
            measures, and the `error` if it failed.
        estimates: With `analyse`, a row for each run and parameter. Otherwise empty.
        settings: The design.
        seed: The sweep's seed.
        notes: What the user should be told.
    """

    runs: pd.DataFrame
    estimates: pd.DataFrame
    settings: SweepSettings
    seed: int
    notes: list[str]

    @property
    def failed(self) -> pd.DataFrame:
        """The runs that ended in an error."""
        return self.runs[self.runs["error"].notna()]

    @property
    def measures(self) -> list[str]:
        """The names of the measures that these runs have."""
        return [name for name in MEASURES if name in self.runs]

    @cached_property
    def points(self) -> pd.DataFrame:
        """For each point and measure: the `runs` that have it, `mean`, `low`, `high` and `sd`."""
        if not self.measures:
            return pd.DataFrame()
        each = {name: mean_and_interval(self.runs, name, ["point"]) for name in self.measures}
        return self._with_keys(pd.concat(each, names=["measure"]).swaplevel().reset_index())

    @cached_property
    def design(self) -> pd.DataFrame:
        """For each point and parameter: bias, coverage and power, with their 95% intervals."""
        if self.estimates.empty:
            return pd.DataFrame()
        return self._with_keys(judge_design(self.estimates, ["point", "parameter"]).reset_index())

    def _with_keys(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.runs[["point", *self.settings.vary]].drop_duplicates("point").merge(table)


def tabulate(
    runs: list[Run], rows: Mapping[int, Row], estimates: Iterable[Row]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `runs` and `estimates`, which do not depend on the order in which runs ended."""
    table = pd.DataFrame({"run": [run.number for run in runs], "point": [r.point for r in runs]})
    for key in runs[0].values:
        table[key] = _column([run.values[key] for run in runs])
    table["replicate"], table["seed"] = [r.replicate for r in runs], [r.seed for r in runs]
    found = pd.DataFrame([rows[run.number] for run in runs])
    found = found.reindex(columns=[*(n for n in [*MEASURES, "verdict"] if n in found), "error"])
    kinds = {name: "Int64" for name in found if name in _COUNTS} | {"error": "string"}
    judged = pd.DataFrame(list(estimates))
    judged = table.drop(columns="seed").merge(judged, on="run") if len(judged) else judged
    return table.join(found.astype(kinds)), judged


def mean_and_interval(table: pd.DataFrame, name: str, by: list[Any]) -> pd.DataFrame:
    """Each group's mean with its 95% interval: Wilson's for yes or no, else Student's."""
    groups = table.assign(**{name: table[name].astype(float)}).groupby(by, sort=False)[name]
    count, mean, sd = groups.count(), groups.mean(), groups.std()
    if name in YES_OR_NO:
        shrink = ndtri(0.975) ** 2 / count
        centre = (mean + shrink / 2) / (1 + shrink)
        half = np.sqrt(shrink * (mean * (1 - mean) + shrink / 4)) / (1 + shrink)
        low, high = (centre - half).clip(0, mean), (centre + half).clip(mean, 1)
    else:
        half = stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
        # Cutting an interval where its measure cannot go loses no coverage.
        low = (mean - half).clip(lower=0 if name in MEASURES else None)
        high = (mean + half).clip(upper=1 if name in _SHARES else None)
    return pd.DataFrame({"runs": count, "mean": mean, "low": low, "high": high, "sd": sd})


def judge_design(estimates: pd.DataFrame, by: list[Any]) -> pd.DataFrame:
    """Bias and coverage over the fits that converged, and power over all of them."""
    table = estimates.assign(miss=estimates["estimate"] - estimates["true"])
    table.loc[~table["converged"], ["miss", "relative_error", "covered"]] = np.nan
    groups = table.assign(square=table["miss"] ** 2).groupby(by, sort=False)
    design = groups.agg(runs=("run", "size"), converged=("converged", "sum"), true=("true", "mean"))
    design["rmse"] = np.sqrt(groups["square"].mean())
    columns = {"bias": "miss", "relative_bias": "relative_error"}
    for name, column in (columns | {"coverage": "covered", "power": "success"}).items():
        found = mean_and_interval(table, column, by)
        design[[name, f"{name}_low", f"{name}_high"]] = found[["mean", "low", "high"]]
    return design


def _column(values: list[Any]) -> list[Any]:
    """Values of one kind as they are, and a mixture, such as 6 and "all", as text."""
    kinds = set(map(type, values))
    if kinds <= {int, float} or kinds in ({bool}, {str}):
        return values
    return [value if isinstance(value, str) else json.dumps(value) for value in values]
