"""Rival columns for one role: where they would give another reading, the user chooses."""

import numpy as np
import pandas as pd

from herdsim.data.options import ReadOptions
from herdsim.data.parsing.cells import Cells
from herdsim.data.parsing.numbers import parse_degrees
from herdsim.data.shell import column_flag
from herdsim.errors import InputError


def choose_between(cells: Cells, role: str, rival: str) -> InputError:
    """The error for two columns that could play one role, and differ."""
    one, other = (cells.names[each].rpartition(" + ")[2] for each in (role, rival))
    return InputError(
        f"Both {one} and {other} could be the {role}, and they differ. Choose with "
        f"{column_flag(role, one)} or {column_flag(role, other)}."
    )


def group_differently(ours: pd.Series, theirs: pd.Series) -> bool:
    """Whether a rival column parts rows that share a label, or joins some but not all others."""
    return _splits(ours, theirs) or (theirs.nunique() > 1 and _splits(theirs, ours))


def _splits(labels: pd.Series, others: pd.Series) -> bool:
    """Whether rows that share a label differ in their other labels. Empty ones do not count."""
    both = pd.DataFrame({"label": labels, "other": others})[(labels != "") & (others != "")]
    return bool(both.drop_duplicates()["label"].duplicated().any())


def refuse_rivals(cells: Cells, kept: np.ndarray, options: ReadOptions) -> None:
    """Stop at rival labels that group the rows otherwise, and at rival positions that differ."""
    chosen = options.chosen_roles
    for role in sorted({"box", "leader", "follower"} - chosen):
        for rival in cells.rivals(role):
            if group_differently(cells.text[role][kept], cells.text[rival][kept]):
                raise choose_between(cells, role, rival)
    for role in sorted({"x", "y", "lon", "lat"} - chosen):
        for rival in cells.rivals(role):
            sample = cells.text.loc[kept, [role, rival]].iloc[:: kept.sum() // 1000 + 1]
            ours, theirs = (parse_degrees(sample[each], options.decimal) for each in (role, rival))
            if (abs(ours - theirs) > 1e-4).any():
                raise choose_between(cells, role, rival)
