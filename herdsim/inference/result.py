"""The result of a fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from herdsim.data.tracks import Tracks
from herdsim.inference.diagnostics import diagnose
from herdsim.inference.model import Model, Prior

EXACT, QUICK = "exact", "quick"

_RATES = ("alpha", "beta", "lambda12", "lambda21", "rest_start", "rest_end")
_UNITS = {
    **dict.fromkeys(_RATES, "1/h"),
    **dict.fromkeys(("rho", "sigma", "sigma_bm"), "{}/sqrt(h)"),
    **dict.fromkeys(("home_x", "home_y", "location_error"), "{}"),
    "rest_pace": "ratio",
}


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior of the herd model.

    Attributes:
        tracks: The data.
        model: The model that was fitted. Its `rest` is True or False.
        priors: The prior of each parameter.
        draws: Each parameter's draws, as (chains, draws).
        states: `id`, `hours` and `p_independent` at each fix of a follower.
        leader: `hours`, the mean `x` and `y`, and the `sd` of each, at every time with a fix.
        rest: `hours` and `p_rest` at every time with a fix, if the herd rests.
        strays: Each follower's share of time independent: `id,mean,q2.5,q50,q97.5`.
        converged: Whether every parameter has R-hat <= 1.01 and a bulk ESS >= 400.
        iterations: How many each chain made, warm-up included.
        seed: The seed of the chains.
        notes: What the user should be told, such as how rest was decided.
        method: "exact", or "quick" for an approximation. That has one row of independent draws,
            makes no iterations, and counts as converged.
    """

    tracks: Tracks
    model: Model
    priors: dict[str, Prior]
    draws: dict[str, np.ndarray]
    states: pd.DataFrame
    leader: pd.DataFrame
    rest: pd.DataFrame | None
    strays: pd.DataFrame
    converged: bool
    iterations: int
    seed: int
    notes: list[str]
    method: str = EXACT

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`parameter,mean,sd,q2.5,q50,q97.5,ess_bulk,r_hat,unit`."""
        draws = np.array(list(self.draws.values()))
        table = describe(draws).assign(parameter=list(self.draws), sd=draws.std((1, 2), ddof=1))
        table["r_hat"], table["ess_bulk"] = (
            diagnose(draws) if self.method == EXACT else (np.nan, np.nan)
        )
        units = (_UNITS.get(name, "log rate per unit") for name in self.draws)
        table["unit"] = [unit.format(self.tracks.unit) for unit in units]
        return table[["parameter", "mean", "sd", *_QUANTILES, "ess_bulk", "r_hat", "unit"]]


_QUANTILES = {"q2.5": 0.025, "q50": 0.5, "q97.5": 0.975}


def describe(draws: np.ndarray) -> pd.DataFrame:
    """The mean and quantiles of each quantity in (quantities, chains, draws)."""
    quantiles = {name: np.quantile(draws, q, axis=(1, 2)) for name, q in _QUANTILES.items()}
    return pd.DataFrame({"mean": draws.mean((1, 2)), **quantiles})
