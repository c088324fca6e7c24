"""From a file of events to the comparison of null models and its report."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import networkx as nx
import pandas as pd

from herdsim.core.folders import open_output
from herdsim.core.output import OutputFolder
from herdsim.core.seeds import chosen_seed
from herdsim.data.account import Account, add_account
from herdsim.data.arrivals import read_arrivals
from herdsim.data.events import Events, read_events
from herdsim.data.files import Source, given_or_beside, paths_of
from herdsim.data.lists import read_activity, read_roster
from herdsim.data.options import ReadOptions, Selection
from herdsim.data.parsing.header import MissingColumnError
from herdsim.errors import InputError
from herdsim.nullmodels.choices import PLACE_AND_TIMES
from herdsim.nullmodels.comparison import DRAWS, Comparison, compare_models
from herdsim.nullmodels.models import PAPER_MODELS, NullModel
from herdsim.nullmodels.report import nulls_report
from herdsim.viz.words import natural_order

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
        accounts: What was read from each source.
    """

    groups: dict[str, Comparison]
    by: str | None
    seed: int
    draws: int
    dropped: pd.DataFrame
    notes: list[str]
    accounts: list[Account] = field(repr=False)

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
    activity: Source | Literal[False] | None = None,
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
        activity: Each bat's activity. By default, the activity.csv beside the events. With False,
            or none, M2 and M5 are left out and no rule is named.
        arrivals: Who first came to which box when. By default, the arrivals.csv beside the events.
        roster: The members. By default they are the bats in at least one event.
        by: A column whose values, such as colonies or years, are analysed apart.
        as_list: Judge the events as a bare list, without arrivals. No rule is then named.
        models: The models to compare.
        draws: Rewired networks for each model's density score and bands.
        seed: By default a fresh one.
    """
    seed = chosen_seed(seed)
    read = read_events(events, selection, options, by)
    notes, accounts = list(read.notes), [read.account]
    active = _activity(events, activity, read, options, by, accounts, notes)
    arrived = None
    if not as_list and (arrivals is not None or set(PLACE_AND_TIMES) <= set(read.table)):
        known = given_or_beside(arrivals, "arrivals", events, "events")
        arrived = None if known is None else read_arrivals(known, options, by, accounts)
        if arrivals is None and known is not None:
            notes.append(f"Who knew which box is taken from {known}, beside the events.")
    members = None if roster is None else read_roster(roster, options, by, accounts)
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
    return NullResults(groups, by, seed, draws, read.dropped, notes, accounts)


def write_nulls(
    events: Source,
    out: str | Path,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    activity: Source | Literal[False] | None = None,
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
    sources = {
        "events": events,
        "activity": given_or_beside(activity, "activity", events, "events"),
        "arrivals": None if as_list else given_or_beside(arrivals, "arrivals", events, "events"),
        "roster": roster,
    }
    files = {kind: paths_of(each, kind) for kind, each in sources.items() if each is not None}
    inputs = [path for paths in files.values() for path in paths]
    with open_output(out, "nulls", force=force, inputs=inputs) as folder:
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
        _write_results(found, folder)
        settings = {
            "selection": selection or Selection(),
            "options": options or ReadOptions(),
            "files": files,
            "by": by,
            "as_list": as_list,
            "models": {model.name: model.description for model in models},
            "draws": draws,
        }
        folder.write_run(
            seed=found.seed,
            settings=settings,
            read=found.accounts,
            notes=found.notes,
            groups={name: comparison.notes for name, comparison in found.groups.items()},
        )
    return found


def _write_results(found: NullResults, folder: OutputFolder) -> None:
    page = found.report()
    for name in ["models", "centrality", "bands", "verdicts", "dropped"]:
        folder.write_csv(f"{name}.csv", getattr(found, name))
    if found.by:
        folder.write_csv("density_scores.csv", found.density_scores)
    for number, (group, comparison) in enumerate(found.groups.items(), 1):
        label = f" {number} {group[:40]}" if found.by else ""
        with folder.file(
            f"network{re.sub('[^A-Za-z0-9]+', '-', label).rstrip('-')}.graphml"
        ) as path:
            nx.write_graphml(comparison.network, path)
    folder.write_text("report.html", page)


def _activity(
    events: Source,
    activity: Source | Literal[False] | None,
    read: Events,
    options: ReadOptions | None,
    by: str | None,
    accounts: list[Account],
    notes: list[str],
) -> pd.DataFrame | None:
    """The bats' activity. A table that only lies beside the events must list all their bats."""
    source = given_or_beside(activity, "activity", events, "events")
    if activity is not None or source is None:
        return None if source is None else read_activity(source, options, by, accounts)
    own: list[Account] = []
    with suppress(MissingColumnError):
        table = read_activity(source, options, by, own)
        if {*read.table["Leader_ID"], *read.table["Follower_ID"]} <= {*table["id"]}:
            add_account(accounts, *own)
            notes.append(f"Each bat's activity is taken from {source}, beside the events.")
            return table
    read.account.passed_over[str(source)] = "not the activity of these animals"
    return None


def _part(table: pd.DataFrame | None, group: str) -> pd.DataFrame | None:
    return table if table is None or "group" not in table else table[table["group"] == group]
