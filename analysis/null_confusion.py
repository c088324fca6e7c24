"""How often the verdict, and the density score, name the rule that made the data.

Run it as `python -m analysis.null_confusion [STUDY]...`; by default all of `STUDIES` run.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.pairing_samples import RULES, listed_events, spreading_events
from herdsim.colony import simulate_colony
from herdsim.nullmodels.comparison import compare_models
from herdsim.nullmodels.events import activity_shares, first_arrivals, infer_events
from herdsim.nullmodels.verdict import CONFIDENCE, MISFIT
from herdsim.runs.scenarios import load_scenario

Tables = tuple[pd.DataFrame, ...]  # Events, activity and perhaps arrivals.


def colony_events(
    scenario: str, rule: str, rng: np.random.Generator, dates: bool = True, **keys: Any
) -> Tables:
    """A whole season, seen only through its readings."""
    settings: Any = load_scenario(scenario, {"rule": rule, **keys})
    run = simulate_colony(settings, seed=int(rng.integers(2**32)))
    seen = run.readings, run.boxes if dates else None
    return infer_events(*seen), activity_shares(run.readings), first_arrivals(*seen)


# Each study's source of data, and its number of data sets for each rule.
STUDIES: dict[str, tuple[Callable[..., Tables], int]] = {
    "lists": (listed_events, 60),
    "even-lists": (partial(listed_events, concentration=10), 10),
    "loyal-lists": (partial(listed_events, loyalty=0.2), 10),
    "colony": (partial(colony_events, "colony"), 20),
    "colony-small": (partial(colony_events, "colony-small"), 10),
    "colony-large": (partial(colony_events, "colony-large"), 10),
    "missed-reads": (partial(colony_events, "colony", miss_chance=0.25), 6),
    "no-dates": (partial(colony_events, "colony", dates=False), 20),
    "box-driven": (spreading_events, 10),
}


def trial(study: str, rule: str, replicate: int) -> dict[str, Any]:
    """Judge one data set."""
    rng = np.random.default_rng([replicate, *f"{study} {rule}".encode()])
    tables = STUDIES[study][0](rule, rng)
    found = compare_models(*tables, seed=replicate, draws=2000)
    models = found.models.set_index("model")
    row = {
        "truth": rule,
        "verdict": found.verdict.model or found.verdict.outcome,
        "most probable": models["probability"].idxmax(),
        "density score": models["density_score"].idxmax(),
        "fit_p": models.loc[rule, "fit_p"],
    }
    if found.basis == "informed":
        events, activity, arrivals = tables
        for missing, kept in {
            "activity": (events, None, arrivals),
            "arrivals": (events, activity),
            "both": (events,),
            "boxes and times": (events[["Leader_ID", "Follower_ID"]], activity),
            "all": (events[["Leader_ID", "Follower_ID"]],),
        }.items():
            short = compare_models(*kept, seed=replicate, draws=100)
            best = short.models.loc[short.models["probability"].idxmax()]
            sure = best["probability"] >= CONFIDENCE and best["fit_p"] > MISFIT
            row[f"verdict without {missing}"] = short.verdict.model or short.verdict.outcome
            row[f"evidence and fit without {missing}"] = best["model"] if sure else "neither"
    return row


def main() -> None:
    """Print each study's confusion tables, and how often `fit_p` rejects the true rule."""
    for study in sys.argv[1:] or STUDIES:
        replicates = range(STUDIES[study][1])
        trials = pd.DataFrame([trial(study, rule, n) for rule in RULES for n in replicates])
        print(f"\n===== {study}: {len(trials)} data sets =====")
        for method in trials.columns.drop(["truth", "fit_p"]):
            right = trials[method] == trials["truth"]
            wrong = trials[method].isin(RULES) & ~right
            if "without" not in method:
                print(f"\n{pd.crosstab(trials['truth'], trials[method])}")
            print(f"{method}: right {right.sum()}, wrong {wrong.sum()}")
        rates = {level: (trials["fit_p"] <= level).mean() for level in (0.01, 0.05, 0.1, 0.5)}
        shown = ", ".join(f"{share:.1%} at {level:g}" for level, share in rates.items())
        print(f"\nfit_p rejects the truth in {shown}", flush=True)


if __name__ == "__main__":
    main()
