"""The three simulation experiments of Niu et al. (2022), each fitted with and without switching.

Run it as `python -m analysis.paper_herd [--reindeer TRACKS]`. With the paper's reindeer
tracks it also fits those without switching, as its section 6 does.
"""

import argparse
from pathlib import Path

import pandas as pd

from herdsim.data.tracks import read_tracks
from herdsim.fitting.comparison import rank
from herdsim.herd import HerdScenario, simulate_herd
from herdsim.inference.fitting import fit
from herdsim.inference.model import Model
from herdsim.runs.scenarios import load_scenario

EXPERIMENTS = {"5.1": "herd", "5.2": "high-attraction", "5.3": "low-diffusion"}


def experiment(name: str) -> None:
    """Print the estimates beside the truth, and what leaving out switching does to them."""
    scenario = load_scenario(name)
    assert isinstance(scenario, HerdScenario)
    run = simulate_herd(scenario, seed=1)
    tracks = read_tracks(run.tracks)
    fits = {
        "switching": fit(tracks, Model(rest=False), seed=1),
        "no switching": fit(tracks, Model(rest=False, switching=False), seed=1),
    }
    table, plain = (each.summary.set_index("parameter") for each in fits.values())
    table.insert(0, "true", [getattr(scenario, parameter) for parameter in table.index])
    table["q50, no switching"] = plain["q50"]
    print(table.drop(columns=["mean", "sd", "unit"]).round(3).to_string())
    states = pd.merge(fits["switching"].states.rename(columns={"hours": "time"}), run.truth)
    right = (states["p_independent"] > 0.5) == (states["state"] == "independent")
    print(f"The more probable state is right at {right.mean():.1%} of the fixes.")
    print(rank(fits, 1).table[["fit", "difference", "se", "mc_error"]].round(1).to_string())


def main() -> None:
    """Run the experiments."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reindeer", type=Path)
    reindeer = parser.parse_args().reindeer
    for section, name in EXPERIMENTS.items():
        print(f"\nSection {section}: {name}")
        experiment(name)
    for leader in ("brownian", "ou") if reindeer else ():
        model = Model().replace(rest=False, switching=False, leader=leader)
        print(f"\nThe reindeer without switching, {leader} leader")
        print(fit(read_tracks(reindeer), model, seed=1).summary.round(3).to_string())


if __name__ == "__main__":
    main()
