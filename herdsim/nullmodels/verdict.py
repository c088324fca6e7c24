"""Which rule the data support, in plain words."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

CONFIDENCE = 0.9  # The probability that a model needs in order to be named.
MISFIT = 0.01  # A model does not fit if its p-value is at most this.

# What the models were judged on: parties, given who knew which box; a bare list of events; or
# events at known boxes and times, of which it is not known who else could have led.
Basis = Literal["informed", "list", "unknown knowledge"]
_BARE_LIST = (
    " This supposes that any bat could have led in any event. If only informed bats could, their "
    "rule may be another: to allow for that, start from the readings with `herdsim events`."
)


@dataclass(frozen=True)
class Verdict:
    """The conclusion of a comparison.

    Attributes:
        outcome: `one` model is named, the data `cannot tell`, or `none` of the models fits.
        model: The model named, if any.
        text: The conclusion as sentences.
    """

    outcome: Literal["one", "cannot tell", "none"]
    model: str | None
    text: str


def reach_verdict(models: pd.DataFrame, basis: Basis) -> Verdict:
    """Name a model only if it is both far more probable than the rest and fits.

    Args:
        models: `model`, `description`, `probability`, `fit_p` and `worst_fit`.
        basis: What the models were judged on.
    """
    ranked = models.sort_values("probability", ascending=False, kind="stable")
    best = ranked.iloc[0]
    name = f"{best['model']} ({best['description']})"
    if basis == "unknown knowledge":
        return Verdict(
            "cannot tell",
            None,
            "The events cannot tell the rule without the arrivals.csv that `herdsim events` writes "
            "beside them: only bats that knew a box could lead there, which can favour a wrong "
            f"model. Taken as a bare list (--as-list), they make {name} the most probable.",
        )
    caveat = _BARE_LIST if basis == "list" else ""
    if best["fit_p"] <= MISFIT:
        misfit = f"fails above all on {best['worst_fit']} (p = {best['fit_p']:.3f})"
        fitting = list(ranked.loc[ranked["fit_p"] > MISFIT, "model"])
        if not fitting:
            text = f"None of the {len(models)} models fits. The most probable, {name}, {misfit}."
            return Verdict("none", None, text + caveat)
        return Verdict(
            "cannot tell",
            None,
            f"The data cannot tell the rule. The most probable model, {name}, {misfit}. The test "
            f"of fit does not reject {_listed(fitting, 'or')}, but the evidence does not favour "
            f"{'it' if len(fitting) == 1 else 'them'}.",
        )
    if best["probability"] < CONFIDENCE:
        rivals = ranked.iloc[: (ranked["probability"].cumsum() < CONFIDENCE).sum() + 1]
        named = [
            f"{rival.model} ({rival.description}; probability {rival.probability:.2f})"
            for rival in rivals.itertuples()
        ]
        return Verdict("cannot tell", None, f"The data cannot tell apart {_listed(named, 'and')}.")
    claim = "is the best supported rule" if basis == "informed" else "best describes these events"
    chance = "over 0.99" if best["probability"] > 0.99 else f"{best['probability']:.2f}"
    text = (
        f"{name} {claim}. Its probability among the {len(models)} models is {chance}, and the test "
        f"of fit does not reject it at the {MISFIT:.0%} level (p = {best['fit_p']:.3f})."
    )
    return Verdict("one", best["model"], text + caveat)


def _listed(words: list[str], joint: str) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {joint} {words[-1]}"
