"""The scene of a colony's season: boxes becoming known, and the network growing."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from herdsim.viz.page import BLACK, BLUE, ORANGE

_FRESH = 6  # The frames for which a leading stands out.


def colony_scene(
    boxes: pd.DataFrame,
    bats: pd.Index,
    knowledge: pd.DataFrame,
    events: pd.DataFrame,
    hours: np.ndarray,
    figure: Figure,
) -> Callable[[int], None]:
    """The wood on the left and the network on the right.

    Args:
        boxes: `box`, `x`, `y`, and the `hours` at which it was hung.
        bats: The ids.
        knowledge: `box` and `hours` of each bat's first visit to each box.
        events: `Leader_ID`, `Follower_ID` and `hours`.
        hours: The time of each frame, from noon on the first day.
        figure: An empty figure.
    """
    wood, network = (figure.add_axes((left, 0.08, 0.46, 0.76)) for left in (0.02, 0.52))
    for axes in (wood, network):
        axes.set_axis_off()
        axes.set_aspect("equal")
        axes.margins(0.08)
    area = min(330, 8000 / len(boxes))
    rims = wood.scatter(boxes["x"], boxes["y"], s=area, c="none", linewidths=0.8)
    fills = wood.scatter(boxes["x"], boxes["y"], s=0, c=ORANGE, linewidths=0, zorder=0)
    angles = 2 * np.pi * np.arange(len(bats)) / len(bats)
    ring = np.column_stack([np.sin(angles), np.cos(angles)])
    nodes = network.scatter(
        ring[:, 0], ring[:, 1], c="white", edgecolors=BLACK, linewidths=0.8, zorder=3
    )
    old, new = LineCollection([], colors="0.7", linewidths=0.6), LineCollection([], colors=BLUE)
    network.add_collection(old)
    network.add_collection(new)
    leaders, followers = (bats.get_indexer(events[role]) for role in ("Leader_ID", "Follower_ID"))
    edges = np.stack([ring[followers], ring[leaders]], axis=1)
    busiest = np.bincount(leaders, minlength=1).max() or 1
    learned = pd.Index(boxes["box"]).get_indexer(knowledge["box"])

    figure.text(0.015, 0.94, "A colony learns", size=12, weight="bold", color=BLACK)
    time = figure.text(0.985, 0.94, "", size=12, ha="right", color=BLACK)
    for x, heading, key in [
        (0.25, "Boxes", "Orange area: the share of bats that know it"),
        (0.75, "Who led whom", "Larger bats have led more. Blue: just now"),
    ]:
        figure.text(x, 0.855, heading, size=11, ha="center", color=BLACK)
        figure.text(x, 0.03, key, ha="center", color=BLACK)

    def show(frame: int) -> None:
        now = hours[frame]
        known = np.bincount(learned[knowledge["hours"] <= now], minlength=len(boxes))
        fills.set_sizes(area * known / len(bats))
        rims.set_edgecolor([BLACK if hung <= now else "none" for hung in boxes["hours"]])
        past = events["hours"].to_numpy() <= now
        fresh = past & (events["hours"].to_numpy() > hours[max(frame - _FRESH, 0)])
        old.set_segments(list(np.unique(edges[past], axis=0)))
        new.set_segments(list(edges[fresh]))
        led = np.bincount(leaders[past], minlength=len(bats))
        nodes.set_sizes(min(1, 20 / len(bats)) * (25 + 300 * led / busiest))
        time.set_text(f"night {max(1, np.ceil(now / 24)):.0f}, {past.sum():,} leading events")

    return show
