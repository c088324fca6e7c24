"""Look at tracks before fitting them, and propose groups to fit."""

import csv
import dataclasses
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from herdsim.core.folders import open_output
from herdsim.data.files import Source, paths_of
from herdsim.data.options import ReadOptions, Selection, pairs
from herdsim.data.shell import path_word, quoted
from herdsim.data.together import paths
from herdsim.data.tracks import Tracks, read_tracks
from herdsim.leadership.inspection_report import inspection_report
from herdsim.leadership.links import MAX_ANIMALS, Parties, find_parties, usual_interval
from herdsim.leadership.proposals import Proposal, propose

_GROUP_COLUMNS = ["group", "animals", "start", "end", "hours", "fixes", "command"]


@dataclass(frozen=True, eq=False)
class Inspection:
    """What `inspect_tracks` found.

    Attributes:
        tracks: The tracks as a fit would see them.
        animals: Each animal's fixes, period, intervals (hours) and top speed (length per hour).
        groups: The proposed groups, best first, each with its `herdsim fit` command.
        selections: The same groups, as selections to read from the same source.
        notes: What the user should be told.
    """

    tracks: Tracks
    animals: pd.DataFrame
    groups: pd.DataFrame
    selections: list[Selection]
    notes: list[str]
    _parties: Parties | None = field(repr=False)
    _proposals: list[Proposal] = field(repr=False)

    def report(self) -> str:
        """The self-contained HTML page."""
        return inspection_report(
            self.tracks, self.animals, self._parties, self._proposals, self.groups, self.notes
        )


def inspect_tracks(
    source: Source, selection: Selection | None = None, options: ReadOptions | None = None
) -> Inspection:
    """Read tracks, summarise them, and find who travelled together when."""
    selection, options = selection or Selection(), options or ReadOptions()
    tracks = read_tracks(source, selection, options)
    notes, parties = list(tracks.notes), None
    if len(tracks.ids) > MAX_ANIMALS:
        notes.append(f"Groups are sought among at most {MAX_ANIMALS} animals. Select fewer.")
    elif len(tracks.ids) > 1:
        parties = find_parties(tracks)
        if carried := [tracks.ids[row] for row in np.flatnonzero(parties.lockstep.any(axis=1))]:
            notes.append(
                f"For a time these collars moved in lockstep, as in one vehicle: "
                f"{', '.join(carried)}. That does not count as travelling together."
            )
    proposals = propose(tracks, parties) if parties else []
    selections = [_selection(tracks, proposal, selection) for proposal in proposals]
    rows = [
        (
            number,
            ", ".join(proposal.animals),
            chosen.start,
            chosen.end,
            proposal.end - proposal.start,
            proposal.fixes,
            fit_command(source, chosen, options, f"herdsim-fit-{number}"),
        )
        for number, (proposal, chosen) in enumerate(zip(proposals, selections, strict=True), 1)
    ]
    groups = pd.DataFrame(rows, columns=_GROUP_COLUMNS)
    return Inspection(tracks, _summary(tracks), groups, selections, notes, parties, proposals)


def write_inspection(
    source: Source,
    out: str | Path,
    selection: Selection | None = None,
    options: ReadOptions | None = None,
    *,
    force: bool = False,
) -> Inspection:
    """Inspect tracks, and write the tables and the report into a folder."""
    with open_output(out, "inspect", force=force, inputs=paths_of(source)) as folder:
        found = inspect_tracks(source, selection, options)
        tracks, page = found.tracks, found.report()
        folder.write_csv("tracks.csv", tracks.to_frame())
        folder.write_csv("dropped.csv", tracks.dropped)
        folder.write_csv("animals.csv", found.animals)
        folder.write_csv("groups.csv", found.groups)
        if tracks.geographic:
            folder.write_text("tracks.geojson", json.dumps(tracks.geojson(tracks.table, "id")))
        folder.write_text("report.html", page)
        folder.write_run(
            seed=None,
            settings={"selection": selection or Selection(), "options": options or ReadOptions()},
            read=[tracks.account],
            length_unit=tracks.unit,
            crs=tracks.plane.crs if tracks.plane else None,
            notes=found.notes,
        )
    return found


def fit_command(source: Source, selection: Selection, options: ReadOptions, out: str) -> str:
    """The `herdsim fit` command that reads a source with this selection and these options."""
    given = ["FILE"] if isinstance(source, pd.DataFrame) else source
    files = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    ids = io.StringIO()
    csv.writer(ids).writerow(selection.animals)
    flags: list[tuple[str, object]] = [("animals", ids.getvalue().removesuffix("\r\n"))]
    flags += [("where", "=".join(pair)) for pair in pairs(selection.where)]
    flags += [("start", selection.start), ("end", selection.end), ("every", selection.every or "")]
    flags += [("column", "=".join(pair)) for pair in pairs(options.columns)]
    flags += [
        (each.name.replace("_", "-"), getattr(options, each.name))
        for each in dataclasses.fields(options)
        if each.name not in ("columns", "min_readings")
        and getattr(options, each.name) != each.default
    ]
    words: list[object] = ["herdsim", "fit", *map(path_word, files)]
    for name, value in flags:
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        elif value != "":
            words += [f"--{name}", value]
    return " ".join(map(quoted, [*words, "--out", out]))


def _selection(tracks: Tracks, proposal: Proposal, given: Selection) -> Selection:
    """A proposal as a selection that stays inside the one that the user gave."""
    clock, start, end = tracks.clock, proposal.start, proposal.end
    start = start if given.start is None else max(start, clock.hours(given.start))
    end = end if given.end is None else min(end, clock.hours(given.end))
    every = proposal.every or given.every
    return Selection(proposal.animals, given.where, clock.text(start), clock.text(end), every)


def _summary(tracks: Tracks) -> pd.DataFrame:
    rows = []
    for hours, places in paths(tracks):
        gaps = np.diff(hours)
        speeds = np.append(0, abs(np.diff(places)) / gaps)
        timing = hours[0], hours[-1], usual_interval((hours, places)), gaps.max(initial=0)
        rows.append((len(hours), *timing, speeds.max(), hours[speeds.argmax()]))
    names = [
        "fixes",
        "first",
        "last",
        "median_interval",
        "longest_gap",
        "top_speed",
        "top_speed_at",
    ]
    table = pd.DataFrame(rows, pd.Index(tracks.ids, name="id"), names).reset_index()
    return table.assign(
        **{n: tracks.clock.time(table[n]) for n in ("first", "last", "top_speed_at")}
    )
