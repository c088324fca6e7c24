"""What a failed check means, in plain words, and the option that is likely to mend it."""

from typing import NamedTuple

import pandas as pd

from herdsim.inference.model import Model


class Measure(NamedTuple):
    """One thing that is checked.

    Attributes:
        check: The family that it belongs to.
        title: What it is.
        length: Whether it is a length, and not a correlation or a share.
        low: What it means if the real value is too low, then the remedies, the likeliest first.
        high: The same if it is too high.
    """

    check: str
    title: str
    length: bool
    low: tuple[str, ...]
    high: tuple[str, ...]


class Finding(NamedTuple):
    """One remedy, and the failures that call for it."""

    problems: list[str]
    remedy: str


_LATER = " But try the first remedy first: one fault can fail several checks."
_STEPS, _SPREAD, _IN_STEP, _RESIDUALS = "step lengths", "herd spread", "in step", "residuals"
MEASURES = {
    "short_steps": Measure(
        _STEPS,
        "Short steps (10th percentile)",
        True,
        ("The shortest steps are shorter than the model's", "rest", "switching", "thin"),
        ("The shortest steps are longer than the model's", "error", "thin"),
    ),
    "usual_steps": Measure(
        _STEPS,
        "Usual steps (median)",
        True,
        ("Usual steps are shorter than the model's", "rest", "switching", "thin"),
        ("Usual steps are longer than the model's", "rest", "switching", "thin"),
    ),
    "long_steps": Measure(
        _STEPS,
        "Long steps (90th percentile)",
        True,
        ("Long steps are shorter than the model's", "rest", "switching", "outliers"),
        ("Long steps are longer than the model's", "rest", "switching", "thin"),
    ),
    "straightness": Measure(
        _STEPS,
        "Keeping a heading from step to step (1 is straight on)",
        False,
        ("The animals turn back more than the model's", "error", "home", "outliers"),
        ("The animals keep their heading more than the model's", "thin"),
    ),
    "usual_spread": Measure(
        _SPREAD,
        "Usual distance from the herd's centre (median)",
        True,
        ("The herd is tighter than the model's", "rest", "switching", "outliers"),
        ("The herd is looser than the model's", "switching", "split"),
    ),
    "wide_spread": Measure(
        _SPREAD,
        "Wide distance from the herd's centre (90th percentile)",
        True,
        ("The furthest animals stay nearer than the model's", "rest", "switching", "outliers"),
        ("The furthest animals go further than the model's", "switching", "split"),
    ),
    "same_way": Measure(
        _IN_STEP,
        "Animals moving the same way at once (1 is parallel)",
        False,
        ("The animals move the same way less than the model's", "switching", "error", "split"),
        ("The animals move the same way more than the model's", "rest", "switching", "thin"),
    ),
    "same_pace": Measure(
        _IN_STEP,
        "Animals moving far or little at once (rank correlation)",
        False,
        ("The animals share their pace less than the model's", "switching", "split"),
        ("The animals stop and start together more than the model's", "rest", "thin"),
    ),
    "small_residuals": Measure(
        _RESIDUALS,
        "Share of fixes very near their forecast",
        False,
        ("Too few fixes fall very near their forecast", "error", "thin"),
        ("Too many fixes fall very near their forecast", "rest", "switching", "thin"),
    ),
    "large_residuals": Measure(
        _RESIDUALS,
        "Share of fixes far from their forecast",
        False,
        ("Too few fixes fall far from their forecast", "rest", "switching", "outliers"),
        ("Too many fixes fall far from their forecast", "rest", "switching", "outliers"),
    ),
    "residual_direction": Measure(
        _RESIDUALS,
        "An animal's forecasts missing the same way twice running",
        False,
        ("A forecast that misses one way tends to miss the other way next", "error", "thin"),
        ("An animal's forecasts keep missing the same way", "thin"),
    ),
    "residual_spells": Measure(
        _RESIDUALS,
        "Large or small misses coming in spells (rank correlation)",
        False,
        ("Large and small misses of the forecasts alternate", "switching", "split"),
        ("There are calm spells and lively ones that the model misses", "rest", "thin"),
    ),
}


def findings(table: pd.DataFrame, model: Model, unit: str, interval: float) -> list[Finding]:
    """The failed rows of a table of checks, grouped by remedy."""
    remedies = _remedies(model, interval)
    problems: dict[str, list[str]] = {name: [] for name in remedies}
    for row in table[~table["passed"]].itertuples():
        measure = MEASURES[row.measure]
        meaning, *likely = measure.high if row.real > row.expected else measure.low
        real, expected = (
            f"{float(f'{value:.3g}'):g} {unit}" if measure.length else f"{value:.2f}"
            for value in (row.real, row.expected)
        )
        remedy = next(name for name in likely if name in remedies)
        problems[remedy].append(f"{meaning} ({real} against {expected}).")
    needed = [name for name, found in problems.items() if found]
    return [
        Finding(problems[name], remedies[name] + (_LATER if place else ""))
        for place, name in enumerate(needed)
    ]


def _remedies(model: Model, interval: float) -> dict[str, str]:
    """Those that this model has not tried."""
    remedies = {}
    if not model.rest:
        remedies["rest"] = (
            "Try --rest. A herd that rests together looks like this, and without --rest its rest "
            "can pass for straying."
        )
    if not model.switching:
        remedies["switching"] = "Try without --no-switching, so that animals can stray."
    if model.location_error != "estimate":
        remedies["error"] = "Try --location-error estimate. Error in the fixes looks like this."
    if model.leader != "ou":
        remedies["home"] = "Try --leader ou, for a herd that keeps to a home range."
    size, name = (1, "h") if interval > 0.9 else (60, "min") if interval > 0.015 else (3600, "s")
    return remedies | {
        "thin": f"Try --every {3 * interval * size:.3g}{name}. The model has no momentum and few "
        "gaits, which matters less over longer steps.",
        "split": "These animals may not be one herd throughout. Run herdsim inspect, and narrow "
        "the fit with --animals, --start and --end.",
        "outliers": "A few wild fixes or one unusual journey may be steering the fit. Look at them "
        "with herdsim inspect, and leave them out with --max-speed, --start or --end.",
    }
