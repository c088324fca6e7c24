"""From a file of events to the comparison of null models and its report."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import pandas as pd

from herdsim.data.arrivals import read_arrivals
from herdsim.data.events import read_events
from herdsim.data.lists import read_activity, read_roster
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.output import OutputFolder
from herdsim.data.sources import Source, paths_of
from herdsim.errors import InputError
from herdsim.nullmodels.choices import PLACE_AND_TIMES
from herdsim.nullmodels.comparison import DRAWS, Comparison, compare_models
from herdsim.nullmodels.models import PAPER_MODELS, NullModel
from herdsim.report.nulls import nulls_report
from herdsim.report.page import natural_order
from herdsim.seeds import chosen_seed

MAX_GROUPS = 100


@dataclass(frozen=True, eq=False)
class NullResults:
    """What `compare_nulls` found. With `by`, each table starts with a column for the group.

    Attributes:
        groups: The comparison for each value of `by`; without it, the one comparison, under "".
        by: The column that was split by.
        seed: The seed that was used.
        draws: The rewired networks for each model.
        dropped: The rows of the events that could not be used.
        notes: What the user should be told about the input.
    """

    groups: dict[str, Comparison]
    by: str | None
    seed: int
    draws: int
    dropped: pd.DataFrame
    notes: list[str]

    @property
    def models(self) -> pd.DataFrame:
        """Each model's density score, evidence, probability and test of fit."""
        return self._stack({name: each.models for name, each in self.groups.items()})

    @property
    def centrality(self) -> pd.DataFrame:
        """Each bat's activity, shares of leading and following, and centralities."""
        return self._stack({name: each.centrality for name, each in self.groups.items()})

    @property
    def bands(self) -> pd.DataFrame:
        """Each bat's centrality against each model's 95% band."""
        return self._stack({name: each.bands for name, each in self.groups.items()})

    @property
    def verdicts(self) -> pd.DataFrame:
        """The `outcome`, the `model` named, its `text`, and the `basis` of the judgement."""
        rows = {
            name: vars(each.verdict) | {"basis": each.basis} for name, each in self.groups.items()
        }
        return self._stack({name: pd.DataFrame([row]) for name, row in rows.items()})

    @property
    def density_scores(self) -> pd.DataFrame:
        """The paper's Table 2: a row for each group and a column for each model."""
        scores = {name: each.models.set_index("model") for name, each in self.groups.items()}
        rows = {name: table[["density_score"]].T for name, table in scores.items()}
        return self._stack(rows).rename_axis(columns=None)

    def report(self) -> str:
        """The self-contained HTML page."""
        scores = self.density_scores if self.by else None
        return nulls_report(self.groups, scores, self.draws, self.notes)

    def _stack(self, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat(tables)
        if self.by:
            heading = "group" if self.by in table else self.by
            table.insert(0, heading, table.index.get_level_values(0))
        return table.reset_index(drop=True)


def compare_nulls(
    events: Source,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    activity: Source | None = None,
    arrivals: Source | None = None,
    roster: Source | None = None,
    by: str | None = None,
    as_list: bool = False,
    models: Sequence[NullModel] = PAPER_MODELS,
    draws: int = DRAWS,
    seed: int | None = None,
) -> NullResults:
    """Read events, and ask which rule of pairing could have made them.

    Args:
        events: Files or a table with a leader and a follower.
        selection: The part to use. By default, all.
        options: What the files do not say for themselves.
        activity: Each bat's activity. Without it M2 and M5 are left out.
        arrivals: Who first came to which box when. By default, the arrivals.csv beside the events.
        roster: The members. By default they are the bats in at least one event.
        by: A column whose values, such as colonies or years, are analysed apart.
        as_list: Judge the events as a bare list, without arrivals.
        models: The models to compare.
        draws: Rewired networks for each model's density score and bands.
        seed: By default a fresh one.
    """
    seed = chosen_seed(seed)
    read = read_events(events, selection, options, by)
    notes = list(read.notes)
    if arrivals is None and not as_list and set(PLACE_AND_TIMES) <= set(read.table):
        arrivals = _arrivals_beside(events)
        if arrivals:
            notes.append("Who knew which box is taken from the arrivals.csv beside the events.")
    active = None if activity is None else read_activity(activity, options, by)
    arrived = None if arrivals is None or as_list else read_arrivals(arrivals, options, by)
    members = None if roster is None else read_roster(roster, options, by)
    if members is not None and selection and selection.animals:
        members = members[members["id"].isin(selection.animals)]

    parts = dict(iter(read.table.groupby("group"))) if by else {"": read.table}
    if len(parts) > MAX_GROUPS:
        raise InputError(f"{by} has {len(parts):,} values, and --by takes at most {MAX_GROUPS}.")
    if len(parts) > 1 and members is not None and "group" not in members:
        raise InputError(f"With --by, the roster needs {by} too, to say who belongs to which.")
    if len(parts) > 1 and active is not None and "group" not in active:
        notes.append(f"The activity table has no {by}, so a bat has one activity in all groups.")
    groups = {}
    for name in sorted(parts, key=natural_order):
        own = _part(members, name)
        try:
            groups[name] = compare_models(
                parts[name],
                _part(active, name),
                _part(arrived, name),
                roster=None if own is None else own["id"],
                as_list=as_list,
                models=models,
                draws=draws,
                seed=seed,
            )
        except InputError as error:
            raise InputError(f"In {by} {name}: {error}" if by else str(error)) from error
    return NullResults(groups, by, seed, draws, read.dropped, notes)


def write_nulls(
    events: Source,
    out: str | Path,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    activity: Source | None = None,
    arrivals: Source | None = None,
    roster: Source | None = None,
    by: str | None = None,
    as_list: bool = False,
    models: Sequence[NullModel] = PAPER_MODELS,
    draws: int = DRAWS,
    seed: int | None = None,
    force: bool = False,
) -> NullResults:
    """Run `compare_nulls`, and write its tables, networks and report into a folder."""
    used = None if as_list else _arrivals_beside(events) if arrivals is None else arrivals
    sources = {"events": events, "activity": activity, "arrivals": used, "roster": roster}
    inputs = {kind: paths_of(each, kind) for kind, each in sources.items() if each is not None}
    folder = OutputFolder(out, force=force, inputs=[p for paths in inputs.values() for p in paths])
    found = compare_nulls(
        events,
        selection,
        options,
        activity=activity,
        arrivals=arrivals,
        roster=roster,
        by=by,
        as_list=as_list,
        models=models,
        draws=draws,
        seed=seed,
    )
    page = found.report()
    for name in ["models", "centrality", "bands", "verdicts", "dropped"]:
        folder.write_csv(f"{name}.csv", getattr(found, name))
    if by:
        folder.write_csv("density_scores.csv", found.density_scores)
    for number, (group, comparison) in enumerate(found.groups.items(), 1):
        label = re.sub(r"[^A-Za-z0-9]+", "-", f" {number} {group[:40]}" if by else "").rstrip("-")
        with folder.file(f"network{label}.graphml") as path:
            nx.write_graphml(comparison.network, path)
    folder.write_text("report.html", page)
    settings = {
        "selection": selection or Selection(),
        "options": options or ReadOptions(),
        "files": inputs,
        "by": by,
        "as_list": as_list,
        "models": {model.name: model.description for model in models},
        "draws": draws,
    }
    notes = {name: comparison.notes for name, comparison in found.groups.items()}
    folder.write_run("nulls", seed=found.seed, settings=settings, notes=found.notes, groups=notes)
    return found


def _arrivals_beside(events: Source) -> Path | None:
    files = paths_of(events, "events")
    beside = files[0].with_name("arrivals.csv") if len(files) == 1 else None
    return beside if beside and beside.is_file() else None


def _part(table: pd.DataFrame | None, group: str) -> pd.DataFrame | None:
    return table if table is None or "group" not in table else table[table["group"] == group]
