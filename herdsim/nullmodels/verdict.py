"""Which rule the data support, in plain words."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from herdsim.nullmodels.models import PAPER_MODELS

CONFIDENCE = 0.9  # The probability that a model needs in order to be named.
MISFIT = 0.01  # A model does not fit if its p-value is at most this.

# What the models were judged on: parties, given who knew which box; a bare list of events; or
# events at known boxes and times, of which it is not known who else could have led.
Basis = Literal["informed", "list", "unknown knowledge"]
_NEEDS_KNOWLEDGE = {
    "list": "No rule can be named from a bare list: if only informed bats could lead, busy "
    "explorers lead much under any rule. To allow for that, start from the readings with `herdsim "
    "events`.",
    "unknown knowledge": "No rule can be named without the arrivals.csv that `herdsim events` "
    "writes beside the events: only bats that knew a box could lead there, which can favour a "
    "wrong rule.",
}
# What the events may show though no rule can be named, and the models that would each make it so.
_PATTERNS = {
    "some bats follow more than others": ["M3", "M5"],
    "some bats lead more than others": ["M2", "M4", "M5"],
    "no bat leads or follows clearly more than another": ["M1"],
}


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
    """Name a model only if it is far more probable than the rest, fits, and had a fair contest.

    That needs all five of the paper's models among the rivals, and knowledge of who could lead.

    Args:
        models: `model`, `description`, `probability`, `fit_p` and `worst_fit`.
        basis: What the models were judged on.
    """
    ranked = models.sort_values("probability", ascending=False, kind="stable")
    best = ranked.iloc[0]
    name = f"{best['model']} ({best['description']})"
    misfit = f"fails above all on {best['worst_fit']} (p = {best['fit_p']:.3f})"
    fitting = list(ranked.loc[ranked["fit_p"] > MISFIT, "model"])
    absent = [model.name for model in PAPER_MODELS if model.name not in {*models["model"]}]
    if absent or basis != "informed":
        return _without_a_rule(ranked, basis, absent, bool(fitting))
    if not fitting:
        text = f"None of the {len(models)} models fits. The most probable, {name}, {misfit}."
        return Verdict("none", None, text)
    if best["fit_p"] <= MISFIT:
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
    chance = "over 0.99" if best["probability"] > 0.99 else f"{best['probability']:.2f}"
    text = (
        f"{name} is the best supported rule. Its probability among the {len(models)} models is "
        f"{chance}, and the test of fit does not reject it at the {MISFIT:.0%} level "
        f"(p = {best['fit_p']:.3f})."
    )
    return Verdict("one", best["model"], text)


def _without_a_rule(ranked: pd.DataFrame, basis: Basis, absent: list[str], fits: bool) -> Verdict:
    """Say what the events do show, and why that is short of a rule."""
    best, probability = ranked.iloc[0], ranked.set_index("model")["probability"]
    shown = [
        pattern
        for pattern, names in _PATTERNS.items()
        if probability.reindex(names).sum() >= CONFIDENCE
    ]
    if not fits:
        shown = [pattern for pattern in shown if "M1" not in _PATTERNS[pattern]]
    if shown:
        found = f"In these events {_listed(shown, 'and')}"
    elif fits and best["probability"] >= CONFIDENCE:  # A model of the user's own
        found = f"These events look as if {best['description']}"
    else:
        found = "These events leave open whether some bats lead or follow more than others"
    if {"M2", "M5"} <= {*absent}:
        found += "; whether activity matters cannot be told"
    why = _NEEDS_KNOWLEDGE.get(basis) or f"No rule can be named without {_listed(absent, 'and')}."
    if fits or basis == "unknown knowledge":
        return Verdict("cannot tell", None, f"{found}. {why}")
    misfit = f"None of the {len(ranked)} models fits, above all on {best['worst_fit']}."
    return Verdict("none", None, f"{misfit} {found}. {why}")


def _listed(words: list[str], joint: str) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} {joint} {words[-1]}"
