"""Chains of information: A leads B to a box, B later leads C to it, and so on."""

from collections import Counter, defaultdict

import pandas as pd


def chain_lengths(events: pd.DataFrame) -> pd.DataFrame:
    """Count chains by their number of events.

    Every event counts as a chain of length 1, and again for each longer chain that it ends.

    Args:
        events: `Leader_ID`, `Follower_ID` and `ID` (the box). They are taken in order of
            `Follower_TS`, or without it as they stand.

    Returns:
        `length`, `chains` and `share`.
    """
    if "Follower_TS" in events:
        events = events.sort_values("Follower_TS", kind="stable")
    ending_with: defaultdict[tuple, Counter[int]] = defaultdict(Counter)
    chains: Counter[int] = Counter()
    for leader, follower, box in events[["Leader_ID", "Follower_ID", "ID"]].to_numpy():
        ended = {1: 1} | {length + 1: count for length, count in ending_with[box, leader].items()}
        ending_with[box, follower].update(ended)
        chains.update(ended)
    lengths = sorted(chains)
    return pd.DataFrame(
        {
            "length": lengths,
            "chains": [chains[length] for length in lengths],
            "share": [chains[length] / chains.total() for length in lengths],
        }
    )
