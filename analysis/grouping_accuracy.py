"""How well `herdsim inspect` finds simulated herds that split and merge.

python -m analysis.grouping_accuracy
"""

import numpy as np
import pandas as pd

from herdsim.data.tracks import read_tracks
from herdsim.herd import simulate_herd
from herdsim.leadership.links import find_parties
from herdsim.leadership.proposals import Proposal, propose

TRUTH = [("abcdef", 0, 200), ("abc", 200, 500), ("def", 200, 500), ("abcdef", 500, 700)]


def split_and_merge(seed: int) -> pd.DataFrame:
    """Six animals with one leader, then two threes with their own, which meet and go on as one."""
    parts: list[pd.DataFrame] = []
    leaders: list[np.ndarray] = []
    for number, (ids, start, end) in enumerate(TRUTH):
        run = simulate_herd(
            seed=4 * seed + number, followers=len(ids), ids=tuple(ids), duration=end - start
        )
        leader = run.truth[run.truth["id"] == "leader"][["x", "y"]].to_numpy()
        shift = (leaders[[0, 0, 0, 1][number]] if leaders else 0) - leader[0]
        part = run.tracks.assign(time=run.tracks["time"] + start)
        part[["x", "y"]] += shift
        if number == 2:  # A steady drift brings the second three to where the first will be.
            share = (part[["time"]].to_numpy() - start) / (end - start)
            part[["x", "y"]] += share * (leaders[1] - leader[-1] - shift)
        parts.append(part)
        leaders.append(leader[-1] + shift)
    return pd.concat(parts)


def proposals_for(fixes: pd.DataFrame) -> list[Proposal]:
    """What `inspect` proposes."""
    tracks = read_tracks(fixes)
    return propose(tracks, find_parties(tracks))


def edge_errors(proposals: list[Proposal]) -> list[float]:
    """Hours by which the split and the merger are missed. Infinite if they are not both found."""
    whole = sorted((each.start, each.end) for each in proposals if len(each.animals) == 6)
    threes = {"".join(each.animals) for each in proposals if each.start < 350 < each.end}
    if len(whole) != 2 or threes != {"abc", "def"}:
        return [np.inf, np.inf]
    return [abs(whole[0][1] - 200), abs(whole[1][0] - 500)]


def main() -> None:
    """Print the share of herds that are found, and of false groups among independent animals."""
    seeds = range(100, 200)
    errors = np.array([edge_errors(proposals_for(split_and_merge(seed))) for seed in seeds])
    found = errors[np.isfinite(errors[:, 0])]
    print(f"All four groups found: {len(found)} of {len(seeds)}")
    print("Error of the split or merger, median and 90%:", np.quantile(found, [0.5, 0.9]), "hours")
    alone = [simulate_herd(seed=seed, lambda12=2, lambda21=0, duration=700) for seed in seeds]
    false = sum(bool(proposals_for(run.tracks)) for run in alone)
    print(f"Any group among five independent animals from one spot: {false} of {len(seeds)}")


if __name__ == "__main__":
    main()
