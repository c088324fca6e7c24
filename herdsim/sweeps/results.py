"""A sweep's tables: a row for each run, and what the replicates of each point say together."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from herdsim.core.tables import Measure
from herdsim.sweeps.job import Row
from herdsim.sweeps.plan import Run
from herdsim.sweeps.sensitivity import sensitivity_indices
from herdsim.sweeps.settings import SweepSettings, spelling

_ANY_NUMBER = Measure("")
_JUDGED = {"covered": Measure("", "yes_or_no"), "success": Measure("", "yes_or_no")}


@dataclass(frozen=True, eq=False)
class SweepResults:
    """What a sweep found. Each table is written as the CSV file of its name.

    Attributes:
        runs: A row for each run: `run`, `point`, the varied keys, `replicate`, `seed`, the
            measures, and the `error` if it failed.
        estimates: With `analyse`, a row for each run and parameter. Otherwise empty.
        meanings: The measures that these runs have, and how to show each.
        settings: The design.
        seed: The sweep's seed.
        notes: What the user should be told.
    """

    runs: pd.DataFrame
    estimates: pd.DataFrame
    meanings: dict[str, Measure]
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
        return list(self.meanings)

    @cached_property
    def points(self) -> pd.DataFrame:
        """For each point and measure: the `runs` that have it, `mean`, `low`, `high` and `sd`."""
        if not self.measures:
            return pd.DataFrame()
        each = {
            name: mean_and_interval(self.runs, name, ["point"], meaning)
            for name, meaning in self.meanings.items()
        }
        return self._with_keys(pd.concat(each, names=["measure"]).swaplevel().reset_index())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """With a `control`: each other run's measures, less those of the control with its seed."""
        runs, control = self.runs, self.settings.control
        if not (control and self.measures):
            return pd.DataFrame()
        is_control = np.ones(len(runs), bool)
        for key, value in control.items():
            listed = self.settings.lists[key]
            place = [*map(spelling, listed)].index(spelling(value))
            is_control &= (runs[key] == _column(list(listed))[place]).to_numpy()
        values = runs.set_index("seed")[self.measures].astype(float)
        treated = values[~is_control]
        differences = treated.to_numpy() - values[is_control].reindex(treated.index).to_numpy()
        pairs = runs.loc[~is_control, ["run", "point", *self.settings.vary, "replicate"]]
        return pairs.join(pd.DataFrame(differences, pairs.index, self.measures))

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each point and measure: the `pairs`, their `mean` difference and so on."""
        if self.pairs.empty:
            return pd.DataFrame()
        each = {name: mean_and_interval(self.pairs, name, ["point"]) for name in self.measures}
        table = pd.concat(each, names=["measure"]).swaplevel().reset_index()
        return self._with_keys(table.rename(columns={"runs": "pairs"}))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """For each measure and each key with a range: its first-order `index`, `low` and `high`."""
        keys = list(self.settings.ranges)
        if not (keys and self.measures):
            return pd.DataFrame()
        means = self.runs.astype(dict.fromkeys(self.measures, float)).groupby(keys, sort=False)
        return sensitivity_indices(means[self.measures].mean().reset_index(), keys, self.seed)

    @cached_property
    def design(self) -> pd.DataFrame:
        """For each point and parameter: bias, coverage and power, with their 95% intervals."""
        if self.estimates.empty:
            return pd.DataFrame()
        return self._with_keys(judge_design(self.estimates, ["point", "parameter"]).reset_index())

    def _with_keys(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.runs[["point", *self.settings.vary]].drop_duplicates("point").merge(table)


def tabulate(
    runs: list[Run],
    rows: Mapping[int, Row],
    estimates: Iterable[Row],
    declared: Mapping[str, Measure],
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Measure]]:
    """`runs`, `estimates` and `meanings`, which do not depend on the order in which runs ended."""
    table = pd.DataFrame({"run": [run.number for run in runs], "point": [r.point for r in runs]})
    for key in runs[0].values:
        table[key] = _column([run.values[key] for run in runs])
    table["replicate"], table["seed"] = [r.replicate for r in runs], [r.seed for r in runs]
    found = pd.DataFrame([rows[run.number] for run in runs], dtype=object).drop(columns="run")
    names = dict.fromkeys(name for name in [*declared, *found] if name in found and name != "error")
    meanings, kinds = {}, {"error": "string"}
    for name in names:
        seen = pd.api.types.infer_dtype(found[name], skipna=True)
        if seen == "string":  # Such as an analysis's verdict
            kinds[name] = "string"
            continue
        meaning = declared.get(name) or Measure(
            name, "yes_or_no" if seen == "boolean" else "number"
        )
        meanings[name] = meaning
        kinds[name] = "Int64" if seen in ("integer", "integer-na", "boolean") else "float64"
    found = found.reindex(columns=[*names, "error"])
    found = found.astype(dict.fromkeys(meanings, float))
    judged = pd.DataFrame(list(estimates))
    judged = table.drop(columns="seed").merge(judged, on="run") if len(judged) else judged
    return table.join(found.astype(kinds)), judged, meanings


def mean_and_interval(
    table: pd.DataFrame, name: str, by: list[Any], meaning: Measure = _ANY_NUMBER
) -> pd.DataFrame:
    """Each group's mean with its 95% interval: Wilson's for yes or no, else Student's."""
    groups = table.assign(**{name: table[name].astype(float)}).groupby(by, sort=False)[name]
    count, mean, sd = groups.count(), groups.mean(), groups.std()
    if meaning.kind == "yes_or_no":
        shrink = ndtri(0.975) ** 2 / count
        centre = (mean + shrink / 2) / (1 + shrink)
        half = np.sqrt(shrink * (mean * (1 - mean) + shrink / 4)) / (1 + shrink)
        low, high = (centre - half).clip(0, mean), (centre + half).clip(mean, 1)
    else:
        half = stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
        # Cutting an interval where its measure cannot go loses no coverage.
        low = (mean - half).clip(lower=None if meaning.kind == "number" else 0)
        high = (mean + half).clip(upper=1 if meaning.kind == "share" else None)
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
        found = mean_and_interval(table, column, by, _JUDGED.get(column, _ANY_NUMBER))
        design[[name, f"{name}_low", f"{name}_high"]] = found[["mean", "low", "high"]]
    return design


def _column(values: list[Any]) -> list[Any]:
    """Values of one kind as they are, and a mixture, such as 6 and "all", as text."""
    kinds = set(map(type, values))
    if kinds <= {int, float} or kinds in ({bool}, {str}):
        return values
    return [value if isinstance(value, str) else json.dumps(value) for value in values]
