"""The scene of a colony's season: boxes becoming known, and the network growing."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from herdsim.colony.records import NOON
from herdsim.viz.colours import BLACK, BLUE, ORANGE
from herdsim.viz.gif import Scene
from herdsim.viz.picture import Reader, Timing

_TIME = "datetime64[s]"
_FRESH = 6  # The frames for which a leading stands out.


def colony_scene(read: Reader, timing: Timing) -> Scene:
    """The wood on the left and the network on the right."""
    boxes = read("boxes", {"box": str, "installed": _TIME, "x": float, "y": float})
    first_day = boxes["installed"].min()

    def timed(table: pd.DataFrame, column: str, hour_at_0: float = NOON) -> pd.DataFrame:
        return table.assign(hours=(table[column] - first_day) / pd.Timedelta(hours=1) - hour_at_0)

    knowledge = timed(read("knowledge", {"id": str, "box": str, "time": _TIME}), "time")
    events = read("true_events", {"Leader_ID": str, "Follower_ID": str, "Follower_TS": _TIME})
    changes = read("changes", {"hour": float, "key": str, "value": str})

    def hour_of(key: str, ids: pd.Series, otherwise: float) -> pd.Series:
        hours = changes[changes["key"] == key].set_index("value")["hour"]
        return ids.map(hours.to_dict()).astype(float).fillna(otherwise)

    bats = read("bats", {"id": str})
    bats = bats.assign(
        joined=hour_of("add", bats["id"], 0), left=hour_of("remove", bats["id"], np.inf)
    )
    boxes = timed(boxes, "installed", 0).assign(taken=hour_of("remove_boxes", boxes["box"], np.inf))
    # Boxes go up at noon, and a season ends at the noon after the last choice of roosts.
    last = max(
        [0, *timed(read("roosts", {"date": _TIME}), "date", 0)["hours"], *knowledge["hours"]]
    )
    return Scene(
        partial(_draw, boxes, bats, knowledge, timed(events, "Follower_TS"), timing(0, last))
    )


def _draw(
    boxes: pd.DataFrame,
    colony: pd.DataFrame,
    knowledge: pd.DataFrame,
    events: pd.DataFrame,
    hours: np.ndarray,
    figure: Figure,
) -> Callable[[int], None]:
    """Draw what stays, and return what draws a frame.

    Args:
        boxes: `box`, `x`, `y`, the `hours` at which it was hung, and when it was `taken` away.
        colony: Each bat's `id`, and when she `joined` and `left`.
        knowledge: `id`, `box` and `hours` of each bat's first visit to each box.
        events: `Leader_ID`, `Follower_ID` and `hours`.
        hours: The time of each frame, from noon on the first day.
        figure: An empty figure.
    """
    bats = pd.Index(colony["id"])
    learners = bats.get_indexer(knowledge["id"])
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
        present = ((colony["joined"] <= now) & (now < colony["left"])).to_numpy()
        hanging = ((boxes["hours"] <= now) & (now < boxes["taken"])).to_numpy()
        informed = present[learners] & (knowledge["hours"] <= now)
        known = np.bincount(learned[informed], minlength=len(boxes))
        fills.set_sizes(area * hanging * known / max(present.sum(), 1))
        rims.set_edgecolor([BLACK if shown else "none" for shown in hanging])
        past = events["hours"].to_numpy() <= now
        fresh = past & (events["hours"].to_numpy() > hours[max(frame - _FRESH, 0)])
        old.set_segments(list(np.unique(edges[past], axis=0)))
        new.set_segments(list(edges[fresh]))
        led = np.bincount(leaders[past], minlength=len(bats))
        nodes.set_sizes(present * min(1, 20 / len(bats)) * (25 + 300 * led / busiest))
        time.set_text(f"night {max(1, np.ceil(now / 24)):.0f}, {past.sum():,} leading events")

    return show
