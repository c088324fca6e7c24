"""Events drawn under the five rules by plain code that shares nothing with herdsim's own."""

import numpy as np
import pandas as pd

RULES = ["M1", "M2", "M3", "M4", "M5"]


def _traits(
    rule: str, bats: int, concentration: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Each bat's weight as leader and as follower, and the activity table."""
    activity, leading, following = rng.dirichlet(np.full(bats, concentration), 3)
    even = np.full(bats, 1 / bats)
    return (
        {"M2": activity, "M4": leading, "M5": activity}.get(rule, even),
        following if rule in ("M3", "M5") else even,
        pd.DataFrame({"id": [f"{bat:04d}" for bat in range(bats)], "activity": activity}),
    )


def listed_events(
    rule: str,
    rng: np.random.Generator,
    bats: int = 34,
    events: int = 262,
    concentration: float = 2,
    loyalty: float = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Events and activity, with the paper's redrawing when a bat is paired with herself.

    With chance `loyalty` a follower takes her one favourite leader. Every bat is the favourite of
    one other, so this shows in pairs and hardly in totals.
    """
    leading, following, activity = _traits(rule, bats, concentration, rng)
    leaders, followers = rng.choice(bats, events, p=leading), rng.choice(bats, events, p=following)
    while (same := leaders == followers).any():
        if rule != "M4":
            leaders[same] = rng.choice(bats, same.sum(), p=leading)
        if rule in ("M1", "M2", "M4"):
            followers[same] = rng.choice(bats, same.sum(), p=following)
    leaders = np.where(rng.random(events) < loyalty, (followers + 1) % bats, leaders)
    ids = activity["id"].to_numpy()
    return pd.DataFrame({"Leader_ID": ids[leaders], "Follower_ID": ids[followers]}), activity


def spreading_events(
    rule: str, rng: np.random.Generator, bats: int = 20, boxes: int = 20
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Events, activity and arrivals where each box prompts leading by itself.

    In `ColonyModel`, by contrast, pairs meet first and then pick a box. Active bats find
    boxes sooner, and each box closes when four bats in five know it.
    """
    leading, following, activity = _traits(rule, bats, 2, rng)
    ids, finding = activity["id"].to_numpy(), activity["activity"].to_numpy()
    events, arrivals = [], []
    for box in range(boxes):
        knows, now, learned = np.zeros(bats, bool), rng.uniform(0, 2000), []
        while knows.mean() < 0.8:
            pairs = 6 * np.outer(following * ~knows, leading * knows)
            rates = np.column_stack([pairs, finding * ~knows])
            now += rng.exponential(300 / rates.sum())
            bat, leader = divmod(rng.choice(rates.size, p=rates.ravel() / rates.sum()), bats + 1)
            knows[bat] = True
            learned.append((ids[bat], str(box), now))
            if leader < bats:
                events.append((ids[leader], ids[bat], now, now, str(box)))
        arrivals += [(*row, now + 1e-3) for row in learned]
    return (
        pd.DataFrame(
            events, columns=["Leader_ID", "Follower_ID", "Leader_TS", "Follower_TS", "ID"]
        ),
        activity,
        pd.DataFrame(arrivals, columns=["id", "box", "arrived", "closed"]),
    )
