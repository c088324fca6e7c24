"""Refusing to pool animals that were never present together."""

import numpy as np
import pandas as pd

from herdsim.data.clock import Clock
from herdsim.data.rows import Rows
from herdsim.errors import InputError

_BREAK = 14 * 24  # Hours


def check_presence(rows: Rows, ids: pd.Series, hours: np.ndarray, clock: Clock) -> None:
    """Stop if one set of animals is last seen over two weeks before another is first seen.

    Sets of under three animals do not count. Short of that, say if many pairs never overlap.
    """
    spans = pd.Series(hours).groupby(ids.to_numpy()).agg(["min", "max"]).sort_values("min")
    first, last = spans["min"].to_numpy(), spans["max"].to_numpy()
    gaps = first[1:] - np.maximum.accumulate(last)[:-1]
    for before in np.flatnonzero(gaps > _BREAK) + 1:
        if 3 <= before <= len(spans) - 3 and not rows.options.pool:
            raise InputError(
                f"These {rows.kind} are of animals that were never present together: {before} are "
                f"last seen by {clock.text(last[:before].max())}, and the other "
                f"{len(spans) - before} from {clock.text(first[before])} on. Choose a period with "
                "--start or --end, or give --pool to treat them as one colony."
            )
    apart = (len(spans) - np.searchsorted(first, last + 24, "right")).sum()
    share = apart / max(len(spans) * (len(spans) - 1) / 2, 1)
    if share > 0.25 and rows.kind == "readings":
        rows.notes.append(
            f"In {share:.0%} of pairs of animals, one is last read before the other is first read. "
            "Misread tags (--min-readings) or several periods (--start, --end) can cause that."
        )
