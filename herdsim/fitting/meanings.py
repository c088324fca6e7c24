"""A posterior in a field biologist's terms."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from herdsim.dynamics.rates import DAY_COVARIATES, RATES
from herdsim.inference.result import Fit, describe
from herdsim.viz.words import span

PARAMETERS = {
    "alpha": "How strongly a following animal is drawn to the leader",
    "beta": "How strongly the leader is drawn to its home",
    "rho": "How much the leader, and so the herd, moves",
    "sigma": "How much a following animal wanders within the herd",
    "sigma_bm": "How much an independent animal moves",
    "lambda12": "How often a following animal leaves",
    "lambda21": "How often an independent animal rejoins",
    "home_x": "The x of the leader's home",
    "home_y": "The y of the leader's home",
    "location_error": "The error of a fix (sd in x and in y)",
    "rest_pace": "The pace of movement at rest, where travel is 1",
    "rest_start": "How often the travelling herd stops to rest",
    "rest_end": "How often the resting herd sets off",
}
VERBS = dict(zip(RATES, ("leaving", "rejoining"), strict=True))
WEAK = 0.5  # A posterior with more than this share of its prior's sd has learned little.
UNSEEN = (
    0.01  # A process that leaves less than this of its start at the next fix is too fast to see.
)
_SPELLS = {"following and of independence": RATES, "travel and of rest": ("rest_start", "rest_end")}
FAR = 3  # Prior sds between the two centres, beyond which they are at odds


class Quantity(NamedTuple):
    """A function of the parameters. Its unit is "h", "share" or "length"."""

    meaning: str
    unit: str
    values: np.ndarray


def meaning(parameter: str) -> str:
    """What a parameter stands for."""
    rate, _, covariate = parameter.partition("_")
    return (
        PARAMETERS.get(parameter) or f"The effect of {covariate} on the log rate of {VERBS[rate]}"
    )


def _share_resting(p: dict[str, np.ndarray]) -> np.ndarray:
    return p["rest_start"] / (p["rest_start"] + p["rest_end"])


def _mean_pace(p: dict[str, np.ndarray]) -> np.ndarray | float:
    return 1 - _share_resting(p) * (1 - p["rest_pace"]) if "rest_start" in p else 1.0


def quantities(p: dict[str, np.ndarray]) -> dict[str, Quantity]:
    """Each plain quantity that these parameters define."""
    found = {
        "herd_spread": Quantity(
            "Herd spread: a settled follower's typical distance from the herd's centre",
            "length",
            p["sigma"] / np.sqrt(p["alpha"]),
        ),
        "closing_time": Quantity(
            "Time for a returning animal to halve its distance from the herd",
            "h",
            math.log(2) / p["alpha"],
        ),
    }
    if "lambda12" in p:
        leave, rejoin = (_mean_pace(p) * p[rate] for rate in ("lambda12", "lambda21"))
        found |= {
            "share_following": Quantity(
                "Share of time following", "share", rejoin / (leave + rejoin)
            ),
            "time_to_leave": Quantity("Time to leave: the mean spell of following", "h", 1 / leave),
            "time_to_rejoin": Quantity("Time to rejoin: the mean spell alone", "h", 1 / rejoin),
        }
    if "rest_start" in p:
        found |= {
            "share_resting": Quantity("Share of time at rest", "share", _share_resting(p)),
            "rest_length": Quantity("The mean length of a rest", "h", 1 / p["rest_end"]),
        }
    if "beta" in p:
        found["home_radius"] = Quantity(
            "The leader's typical distance from its home", "length", p["rho"] / np.sqrt(p["beta"])
        )
    return found


def derived_table(fit: Fit) -> pd.DataFrame:
    """`quantity,mean,q2.5,q50,q97.5,unit,meaning`."""
    found = quantities(fit.draws)
    table = describe(np.array([each.values for each in found.values()]))
    table.insert(0, "quantity", list(found))
    units = [fit.tracks.unit if each.unit == "length" else each.unit for each in found.values()]
    return table.assign(unit=units, meaning=[each.meaning for each in found.values()])


def unbounded(fit: Fit, name: str) -> tuple[np.ndarray, float]:
    """A parameter's draws and its prior's centre, on the scale where that prior is normal."""
    draws, prior = fit.draws[name], fit.priors[name]
    if prior.family == "lognormal":
        return np.log(draws), math.log(prior.centre)
    return draws, prior.centre


def weakly_informed(fit: Fit) -> list[str]:
    """The parameters of which the data say little that the prior did not."""
    return [n for n, prior in fit.priors.items() if unbounded(fit, n)[0].std() > WEAK * prior.sd]


def at_odds(fit: Fit) -> list[str]:
    """The parameters that the data put where the prior did not expect them."""
    scaled = {name: unbounded(fit, name) for name in fit.priors}
    return [
        name
        for name, (draws, centre) in scaled.items()
        if abs(np.median(draws) - centre) > FAR * fit.priors[name].sd
    ]


def too_fast(fit: Fit) -> list[str]:
    """A sentence for each process that, at the medians, is all but over by the next fix."""
    interval = fit.tracks.table.groupby("id")["hours"].diff().median()
    rate = {name: float(np.median(draws)) for name, draws in fit.draws.items()}
    cautions = []
    if math.exp(-rate["alpha"] * interval) < UNSEEN:
        cautions.append(
            f"Animals are estimated to halve their distance to the leader in "
            f"{span(math.log(2) / rate['alpha'])}, and fixes are {span(interval)} apart. The fixes "
            "cannot show catching up so fast, so alpha and sigma lean on the model and priors."
        )
    for spells, names in _SPELLS.items():
        rates = [rate.get(name, 0.0) for name in names]
        if math.exp(-sum(rates) * interval) < UNSEEN:
            cautions.append(
                f"Spells of {spells} are estimated to last {span(1 / rates[0])} and "
                f"{span(1 / rates[1])}, and fixes are {span(interval)} apart. The fixes cannot "
                f"show switching so fast, so {' and '.join(names)} lean on the model and priors."
            )
    return cautions


def rate_ratios(fit: Fit) -> pd.DataFrame:
    """`rate,covariate,mean,q2.5,q50,q97.5`: what one unit more multiplies a rate by."""
    names = [name for name in fit.model.covariates if name not in DAY_COVARIATES]
    pairs = pd.DataFrame(
        [(r, name) for name in names for r in RATES], columns=["rate", "covariate"]
    )
    if pairs.empty:
        return pairs
    return pairs.join(describe(np.exp([fit.draws[f"{r}_{name}"] for r, name in pairs.to_numpy()])))


def daily_rate(p: dict[str, np.ndarray], rate: str, hours: np.ndarray) -> np.ndarray:
    """A rate at local hours of the day, as (hours, draws)."""
    angle = math.tau * hours[:, None] / 24
    cos, sin = (np.ravel(p.get(f"{rate}_{name}", 0.0)) for name in DAY_COVARIATES)
    return np.ravel(p[rate]) * np.exp(cos * np.cos(angle) + sin * np.sin(angle))
