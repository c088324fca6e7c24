"""Simulated colonies beside the field figures of Mavrodiev et al.: medians over 20 seeds.

Events are those inferred from the readings, as in the field. The exit status is 1 if a median is
outside its range.

    python -m analysis.colony_realism
"""

import pandas as pd

import herdsim
from herdsim.colony import ColonyRun, measure_colony
from herdsim.nullmodels.chains import chain_lengths
from herdsim.nullmodels.events import infer_events

SCENARIOS = ("colony-small", "colony", "colony-large")
RANGES = {
    "readings": (1900, 9100),
    "readings a bat": (110, 540),
    "events": (50, 300),
    "median group": (2, 32),
    "unevenness of leading": (0.5, 0.8),
}
FIELD = {name: f"{low} to {high}" for name, (low, high) in RANGES.items()} | {
    "smallest group": "2",
    "largest group": "32 of 34",
    "boxes occupied": "12 of 24",
    "days to occupation": "10.5",
    "chains of 1, %": "65",
    "chains of 2, %": "18",
    "chains of 3, %": "8",
}


def field_measures(run: ColonyRun) -> dict[str, float]:
    """The figures of one season that the field study also has."""
    events, truth = infer_events(run.readings, run.boxes), measure_colony(run)
    led = events["Leader_ID"].value_counts().reindex(run.bats["id"], fill_value=0)
    chains = chain_lengths(events).set_index("length")["share"]
    return {
        "readings": len(run.readings),
        "readings a bat": len(run.readings) / len(run.bats),
        "events": len(events),
        "unevenness of leading": led.std() / led.mean(),
        "smallest group": run.roosts["bats"].min(),
        "median group": truth["group_size"],
        "largest group": run.roosts["bats"].max(),
        "boxes occupied": truth["boxes_occupied"],
        "days to occupation": truth["days_to_occupation"],
    } | {f"chains of {length}, %": 100 * chains.get(length, 0) for length in (1, 2, 3)}


def medians(name: str, seeds: int = 20) -> pd.Series:
    """A built-in scenario's median figures."""
    runs = (herdsim.simulate(name, seed=seed) for seed in range(seeds))
    return pd.DataFrame(map(field_measures, runs)).median()


def misses(figures: pd.Series) -> list[str]:
    """The figures that are out of range, and `chains` if their shares do not at least halve."""
    one, two, three = (figures[f"chains of {length}, %"] for length in (1, 2, 3))
    outside = [name for name, (low, high) in RANGES.items() if not low <= figures[name] <= high]
    return outside if one > 2 * two > 4 * three > 0 else [*outside, "chains"]


def main() -> int:
    """Print the table."""
    table = pd.DataFrame({name: medians(name) for name in SCENARIOS})
    print(table.round(2).assign(field=pd.Series(FIELD)).to_string())
    missed = [f"{name}: {miss}" for name in SCENARIOS for miss in misses(table[name])]
    print("Out of range:", "; ".join(missed) or "none")
    return bool(missed)


if __name__ == "__main__":
    raise SystemExit(main())
