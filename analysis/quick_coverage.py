"""Whether the quick fit's intervals and probabilities are honest, on simulated herds.

Run as `python -m analysis.quick_coverage mixed|large [HERDS [FIRST_SEED]]`.
"""

import sys
import time
from typing import Any

import numpy as np
import pandas as pd
from loky import get_reusable_executor

import herdsim
from herdsim.data.options import AS_SIMULATED
from herdsim.fitting.quick import fit_quickly
from herdsim.fitting.simulated import fit_settings
from herdsim.fitting.truth import read_truth

LEVEL = 0.9


def mixed(seed: int) -> herdsim.HerdScenario:
    """3 to 8 animals with 40 to 120 fixes each, within a factor of 1.6 of the built-in herd."""
    rng = np.random.default_rng([seed, 7])
    keys: dict[str, Any] = {
        "followers": int(rng.integers(3, 9)),
        "duration": 2 * rng.integers(40, 121),
    }
    usual = dict(herdsim.HerdScenario())
    usual |= {"rest_start": 0.15, "rest_end": 0.3, "beta": 0.1, "location_error": 0.3}
    names = ["alpha", "rho", "sigma", "sigma_bm", "lambda12", "lambda21"]
    names += ["rest_start", "rest_end", "rest_pace"] * (seed % 2)
    names += [name for name in ("beta", "location_error") if rng.random() < 0.2]
    keys |= {name: usual[name] * 1.6 ** rng.uniform(-1, 1) for name in names}
    keys |= {"synchronised": bool(rng.random() < 0.5), "miss_chance": rng.choice([0, 0.15])}
    keys["leader_collared"] = bool(rng.random() < 0.15)
    if rng.random() < 0.2:
        keys["effects"] = {"lambda12_day_cos": 0.7, "lambda21_day_sin": -0.5}
    return herdsim.HerdScenario(**keys)


def large(seed: int) -> herdsim.HerdScenario:
    """As many as the paper's whole herd: 79 animals with 360 fixes."""
    return herdsim.HerdScenario(followers=79, duration=720)


def judge(design: str, seed: int) -> dict[str, Any]:
    """Fit one herd with its true form of the model, and lay the truth beside the fit."""
    scenario = {"mixed": mixed, "large": large}[design](seed)
    run = herdsim.simulate(scenario, seed=seed)
    tracks = herdsim.read_tracks(run.tracks, options=AS_SIMULATED)
    start = time.process_time()
    fit = fit_quickly(tracks, fit_settings(scenario, {})[0], seed=seed, workers=1)
    seconds = time.process_time() - start
    truth = read_truth(run, tracks)
    true = {name: truth.parameters.get(name, 0.0) for name in fit.draws}
    leader = fit.leader.merge(truth.leader, on="hours", suffixes=("", "_true"))
    misses = np.hypot(leader["x"] - leader["x_true"], leader["y"] - leader["y_true"]) / leader["sd"]
    shares = fit.strays.set_index("id").assign(true=pd.Series(truth.shares))
    rest = None
    if fit.rest is not None and truth.rest is not None:
        rest = pd.merge_asof(fit.rest, truth.rest, on="hours")[["p_rest", "resting"]].to_numpy()
    return {
        "seconds": seconds,
        "ranks": {name: np.mean(draws < true[name]) for name, draws in fit.draws.items()},
        "errors": {n: np.median(fit.draws[n]) / true[n] - 1 for n in true if true[n] > 0},
        "states": fit.states.merge(truth.states)[["p_independent", "independent"]].to_numpy(),
        "rest": rest,
        "leader": np.mean(misses**2 < -2 * np.log(1 - LEVEL)),
        "shares": shares["true"].between(shares["q2.5"] - 1e-3, shares["q97.5"] + 1e-3).mean(),
    }


def calibration(pairs: list[np.ndarray]) -> pd.DataFrame:
    """The mean probability and the true share, in bins of the probability."""
    table = pd.DataFrame(np.concatenate(pairs), columns=["said", "true"])
    bins = table.groupby(
        pd.cut(table["said"], [-1, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 2]), observed=True
    )
    return bins.mean().assign(count=bins.size()).reset_index(drop=True).round(3)


def main(design: str, herds: str = "200", first: str = "1") -> None:
    """Print the figures."""
    seeds = range(int(first), int(first) + int(herds))
    found = list(get_reusable_executor().map(judge, [design] * len(seeds), seeds))
    ranks, errors = (pd.DataFrame([one[name] for one in found]) for name in ("ranks", "errors"))
    covered = ((ranks - 0.5).abs() < LEVEL / 2).where(ranks.notna()).astype(float)
    table = {"herds": ranks.count(), "covered": covered.mean(), "mean rank": ranks.mean()}
    print(pd.DataFrame(table | {"median error": errors.median()}).round(3))
    print("Independence", calibration([one["states"] for one in found]), sep="\n")
    if rests := [one["rest"] for one in found if one["rest"] is not None]:
        print("Rest", calibration(rests), sep="\n")
    herd = pd.DataFrame(found, columns=["leader", "shares", "seconds"])
    print(f"The leader is within its 90% ring: {herd['leader'].mean():.1%}")
    print(f"An animal's share apart is in its 95% interval: {herd['shares'].mean():.1%}")
    print(f"Median CPU seconds: {herd['seconds'].median():.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
