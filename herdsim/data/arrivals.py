"""Arrivals: when each bat first came to each box, as `herdsim events` writes them."""

import numpy as np
import pandas as pd

from herdsim.data.files import Source
from herdsim.data.lists import Accounts, group_column, one_each, read_list, refuse
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.cells import MISSING
from herdsim.data.parsing.header import Header, Layout
from herdsim.data.parsing.numbers import parse_numbers


def read_arrivals(
    source: Source,
    options: ReadOptions | None = None,
    by: str | None = None,
    accounts: Accounts = None,
) -> pd.DataFrame:
    """`id`, `box`, `arrived` and `closed` (hours), and `group` if the file has the column `by`."""

    def layout(header: Header) -> Layout:
        places = {role: header.need(role) for role in ("id", "box")}
        hours = {role: header.named(role) for role in ("arrived", "closed")}
        return Layout(places | hours | group_column(header, by))

    cells = read_list(source, "arrivals", layout, options or ReadOptions(), accounts)
    names = [name for name in ("id", "box", "group") if name in cells.text]
    table = cells.text[names].copy()
    for role, blanks in ("arrived", []), ("closed", MISSING):
        # herdsim wrote this file, so a decimal mark that the user gave is that of another.
        table[role] = parse_numbers(cells.text[role], None, cells.semicolons)
        refuse(cells, np.isnan(table[role]) & ~cells.text[role].isin(blanks), role, "is not hours")
    return one_each(cells, table, names)
