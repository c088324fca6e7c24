"""Who is who: no two animals may come to share an id."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from herdsim.data.options import ReadOptions
from herdsim.data.parsing.cells import FILE_NAME, MISSING, Cells
from herdsim.data.parsing.names import ANIMALS, DEFINED, DEVICES, key
from herdsim.data.parsing.rivals import choose_between, group_differently
from herdsim.data.shell import column_flag
from herdsim.data.steps import Fixes
from herdsim.errors import InputError

OTHER = "other"  # The role of the columns that a file with no ids has to spare
_UNKNOWN = ["N/A", "n/a", "#N/A", "?", "unknown", "Unknown", "UNKNOWN"]  # NA could be initials.
_EXPONENT = re.compile(r"(\d)[.,]?(\d*)([eE])\+(\d+)")
_MOST_ROWS = 100_000


def blank_placeholders(cells: Cells, role: str, kept: np.ndarray, options: ReadOptions) -> None:
    """Empty the ids that mean "unknown". If that leaves none, a rival column takes over."""
    text, rivals = cells.text, cells.rivals(role)
    for each in [role, *rivals]:
        unknown = text[each].isin([*_UNKNOWN, *MISSING] if rivals else _UNKNOWN)
        text[each] = text[each].mask(unknown, "") if unknown.any() else text[each]
    for rival in () if role in options.chosen_roles else rivals:
        named, otherwise = (text[each][kept] != "" for each in (role, rival))
        if otherwise.any() and not named.any():
            text[role], cells.names[role] = text.pop(rival), cells.names[rival]
            cells.account.columns[role] = [cells.names[role]]
        elif (otherwise & ~named).any():
            raise choose_between(cells, role, rival)


def refuse_lost_digits(ids: Iterable[str]) -> None:
    """Stop at an id such as 9.56001E+14. R writes a short round number as 1e+05, and loses none."""
    for found in filter(None, map(_EXPONENT.fullmatch, sorted(ids))):
        digits, length = 1 + len(found[2]), 1 + int(found[4])
        if length > 15 or (digits < length and (found[3] == "E" or length > 11)):
            raise InputError(
                f"Ids such as {found[0]} have lost digits, so several tags may look like one. A "
                "spreadsheet or a column of floats does that to long numbers. Go back to the "
                "original file, and keep that column as text."
            )


def refuse_shared_ids(
    cells: Cells, kept: np.ndarray, hours: np.ndarray, options: ReadOptions
) -> None:
    """Stop if another column, or the files themselves, tell apart animals that share an id.

    An animal may carry several devices, and its fixes may be in several files, but only in turn.
    """
    if "id" in options.chosen_roles or key(cells.names["id"]) in DEFINED:
        return
    ids, hours, name = cells.text["id"][kept], hours[kept], cells.names["id"]
    for rival in cells.rivals("id"):
        others = cells.text[rival][kept]
        if key(name) in ANIMALS and key(cells.names[rival]) in DEVICES:
            known = (others != "").to_numpy()
            differ = _at_once(ids[known], others[known], hours[known]).any()
        else:
            differ = group_differently(ids, others)
        if differ:
            raise choose_between(cells, "id", rival)
    if cells.account.kind == "tracks" and len(cells.account.files) > 1:
        # Downloads that overlap repeat their fixes. Two collars have fixes of their own.
        shared = _at_once(ids, cells.text["file"][kept], hours)
        east = cells.text["lon" if "lon" in cells.text else "x"][kept]
        fixes = pd.DataFrame({"id": ids, "hours": hours, "east": east})[
            ids.isin(shared.index[shared])
        ]
        if both := sorted({*fixes["id"].unique()} - {*fixes["id"][fixes.duplicated()].unique()}):
            raise InputError(
                f"Several files have other fixes of {both[0]} from the same period. If each file "
                f"is one animal, give --column id=file. If not, give {column_flag('id', name)}."
            )


def refuse_unnamed_animals(cells: Cells, kept: np.ndarray, every: Fixes) -> None:
    """Stop if a file is taken for one animal, but a column of it parts tracks that run at once.

    Such tracks either follow one another in the file, or are far smoother apart than together.
    """
    at = np.flatnonzero(kept)
    if cells.names.get("id") != FILE_NAME or not cells.rivals(OTHER):
        return
    at = np.sort(np.random.default_rng(0).permutation(at)[:_MOST_ROWS])
    fixes = every[at]
    for column in cells.rivals(OTHER):
        labels, values = pd.factorize(cells.text[column].iloc[at])
        track, tracks = pd.factorize(fixes.animal * len(values) + labels)
        if len(tracks) > len(at) / 3 or not _at_once(fixes.animal, track, fixes.hours).any():
            continue
        in_blocks = np.count_nonzero(np.diff(track)) < len(tracks)
        if in_blocks or _mean_step(fixes, track) < _mean_step(fixes, fixes.animal) / 2:
            name = cells.names[column]
            raise InputError(
                f"No id column is recognised, but {name} seems to tell several animals apart. If "
                f"it does, give {column_flag('id', name)}. If not, give --column id=file."
            )


def _at_once(owners: Iterable, parts: Iterable, hours: np.ndarray) -> pd.Series:
    """For each owner, whether two of its parts overlap in time."""
    rows = pd.DataFrame({"owner": owners, "part": parts, "hours": hours})
    spans = rows.groupby(["owner", "part"], observed=True)["hours"].agg(["min", "max"])
    spans = spans.sort_values("min")
    so_far = spans["max"].groupby("owner").cummax().groupby("owner").shift()
    return (spans["min"] < so_far).groupby("owner").any()


def _mean_step(fixes: Fixes, track: np.ndarray) -> float:
    order = np.lexsort((fixes.hours, track))
    return float(Fixes(track, fixes.hours, fixes.points)[order].steps()[1].mean())
