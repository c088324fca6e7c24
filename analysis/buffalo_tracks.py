"""The scenario `buffalo` beside the GPS tracks of African buffalo in Kruger National Park.

Run as `python -m analysis.buffalo_tracks FILE`, with the Movebank export of Cross et al. (2016),
doi:10.5441/001/1.j900f88t. It prints a table, and draws docs/images/buffalo.png.
"""

import sys

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import herdsim
from analysis.collective_motion import IMAGES
from herdsim.viz.colours import BLACK, BLUE, GREY
from herdsim.viz.figures import as_png, figure_style

SET_FROM = ["Cilla", "Gabs", "Mvubu"]  # The scenario's values were set by eye from these.
UTC_OFFSET = 2
SHOWN = 16 * 24  # Fixes of one track


def steps_of(fixes: pd.DataFrame) -> pd.DataFrame:
    """The steps that took about an hour: their local hour, their length and the turn before."""
    steps = []
    for _, own in fixes.groupby("id"):
        moves = np.diff(own["x"] + 1j * own["y"])
        moves[abs(np.diff(own["hours"]) - 1) > 0.15] = np.nan
        turns = np.angle(moves[1:] * np.where(moves[:-1], moves[:-1].conj(), np.nan))
        hour = (own["hours"][:-1].round() % 24).to_numpy()
        steps.append(pd.DataFrame({"hour": hour, "length": abs(moves), "turn": [np.nan, *turns]}))
    return pd.concat(steps).dropna(subset="length")


def summary(steps: pd.DataFrame) -> dict[str, float]:
    """What the docs compare."""
    by_hour = steps.groupby("hour")["length"].mean()
    return {
        "steps": len(steps),
        "mean step": steps["length"].mean(),
        **{f"{share:.0%}": steps["length"].quantile(share) for share in (0.1, 0.5, 0.9, 0.99)},
        "morning peak": by_hour.loc[:11].idxmax(),
        "evening peak": by_hour.loc[12:].idxmax(),
        "busiest over quietest": by_hour.max() / by_hour.min(),
        "mean cosine of turns": np.cos(steps["turn"]).mean(),
    }


@figure_style()
def main(file: str) -> None:
    """Print the table and draw the figure."""
    real = herdsim.read_tracks(file).table
    real["hours"] += UTC_OFFSET
    simulated = herdsim.simulate("buffalo", seed=1, duration=10_000).tracks
    groups = {
        "buffalo that it was set from": (real[real["id"].isin(SET_FROM)], GREY),
        "three other buffalo": (real[~real["id"].isin(SET_FROM)], BLACK),
        "simulated": (simulated.rename(columns={"time": "hours"}), BLUE),
    }
    figure = Figure(figsize=(9, 5.6))
    maps, (daily, lengths, turns) = figure.subplots(2, 3)
    table = {}
    for axes, (name, (fixes, colour)) in zip(maps, groups.items(), strict=True):
        track = fixes[fixes["id"] == fixes["id"].max()][["x", "y"]].iloc[24 : 24 + SHOWN] / 1000
        axes.plot(
            *(track - (track.min() + track.max()) / 2).to_numpy().T,
            ".-",
            color=colour,
            ms=2,
            lw=0.6,
        )
        axes.set(title=name, xlabel="km", xlim=(-12, 12), ylim=(-12, 12), aspect=1)
        steps = steps_of(fixes)
        table[name] = summary(steps)
        daily.plot(steps.groupby("hour")["length"].mean(), color=colour)
        outline = {"histtype": "step", "density": True, "color": colour}
        lengths.hist(np.log10(steps["length"].clip(1)), np.linspace(0, 3.6, 19), **outline)
        turns.hist(np.degrees(steps["turn"].dropna()), np.linspace(-180, 180, 16), **outline)
    daily.set(xlabel="local hour", ylabel="mean step (m)", xticks=range(0, 25, 6), ylim=(0, None))
    lengths.set_xticks(range(4), ["1", "10", "100", "1,000"])
    lengths.set(xlabel="step in an hour (m)", ylabel="density", yticks=[])
    turns.set(xlabel="turn (degrees)", ylabel="density", xticks=range(-180, 181, 90), yticks=[])
    print(pd.DataFrame(table).round(2).to_string())
    (IMAGES / "buffalo.png").write_bytes(as_png(figure))


if __name__ == "__main__":
    main(sys.argv[1])
