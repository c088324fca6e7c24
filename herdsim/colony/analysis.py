"""A simulated season, analysed from its readings alone and judged against its truth."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import pandas as pd

from herdsim.colony.measures import score_events
from herdsim.colony.records import ColonyRun, stamps
from herdsim.colony.scenario import ColonyScenario
from herdsim.core.analysis import Analysis, Estimate, Judgement
from herdsim.core.tables import Measure
from herdsim.errors import InputError
from herdsim.nullmodels.comparison import compare_models
from herdsim.nullmodels.events import activity_shares, first_arrivals, infer_events
from herdsim.nullmodels.models import PAPER_MODELS
from herdsim.viz.svg import draw

LEAST_EVENTS = 5
_DRAWS = 100  # Of rewired networks, which the verdict does not use


class ColonyAnalysis(Analysis):
    """Infers events, and asks the null models for the rule."""

    meanings: ClassVar[Mapping[str, Measure]] = {
        "events": Measure("Events inferred", "count"),
        "precision": Measure("Precision of the events", "share"),
        "recall": Measure("Recall of the events", "share"),
        "wrong_rule": Measure("Share naming a wrong rule", "yes_or_no"),
    }
    explanation = (
        "Each season was analysed from its readings alone. Power is the share of seasons whose "
        "verdict names the true rule, and coverage the share in which that rule is among the "
        "likeliest ones that together have a probability of 95%. Bias compares the number of "
        "inferred events, and the share of first visits that look led, with the truth at all boxes."
    )

    def check(self, scenario: ColonyScenario, fit: Mapping[str, Any]) -> None:
        if fit:
            raise InputError("--fit is for a herd, not for a colony.")

    def judge(self, run: ColonyRun, seed: int, fit: Mapping[str, Any]) -> Judgement:
        return analyse_colony(run, seed)

    def usable_part(self, run: ColonyRun, settings: ColonyScenario) -> tuple[ColonyRun, float]:
        if run.readings.empty:
            raise InputError("No bat has been read at a box yet. Let the colony run on.")
        return run.part(settings), max(
            (one.hour for one in run.log if one.key == "rule"), default=0
        )

    def explain(
        self, report: Callable[[str], object], run: ColonyRun, since: float, seed: int, unit: str
    ) -> str:
        return _test_rule(run, since, seed)


def analyse_colony(run: ColonyRun, seed: int) -> Judgement:
    """Infer events from the readings, and ask the null models for the rule."""
    rules = [entry for entry in run.log if entry.key == "rule"]
    rule = run.scenario.at_start().replace(**{key: value for _, key, value in rules}).rule
    one_rule = not any(entry.hour for entry in rules)
    true_events = len(run.true_events)
    events, verdict, probability = run.true_events[:0], "no events", pd.Series(dtype=float)
    share_led = math.nan
    if len(run.readings):
        events = infer_events(run.readings, run.boxes)
        first_visits = len(run.readings.drop_duplicates(["id", "box"]))
        share_led = len(events.drop_duplicates(["Follower_ID", "ID"])) / first_visits
    if len(events):
        activity, arrivals = activity_shares(run.readings), first_arrivals(run.readings, run.boxes)
        found = compare_models(events, activity, arrivals, seed=seed, draws=_DRAWS)
        verdict = found.verdict.model or found.verdict.outcome
        probability = found.models.set_index("model")["probability"]

    true_share = float((run.knowledge["source"] == "led").mean())
    estimates = [
        Estimate(name, true, estimate, relative_error=estimate / true - 1 if true else math.nan)
        for name, true, estimate in [
            ("events", true_events, len(events)),
            ("share_led", true_share, share_led),
        ]
    ]
    models = [model.name for model in PAPER_MODELS]
    if one_rule and rule in models:
        # The smallest set with 95% holds the rule if the likelier ones have less.
        likelier = probability[probability > probability.get(rule, 0)].sum()
        covered = float(likelier < 0.95) if len(probability) else math.nan
        estimates.append(Estimate("rule", covered=covered, success=float(verdict == rule)))
    measures = {"events": len(events), **score_events(events, run), "verdict": verdict}
    wrong = int(verdict in models and verdict != rule) if one_rule else math.nan
    return measures | {"wrong_rule": wrong}, estimates


def _test_rule(run: ColonyRun, since: float, seed: int) -> str:
    from herdsim.nullmodels.compare import compare_nulls  # Sweeps need none of their reports.
    from herdsim.nullmodels.find import find_events

    found = find_events(run.readings, boxes=run.boxes)
    start = stamps([since], run.scenario.start)[0]
    events, true = (table[table["Leader_TS"] >= start] for table in (found.events, run.true_events))
    if len(events) < LEAST_EVENTS:
        raise InputError(
            f"The readings show fewer than {LEAST_EVENTS} leading events"
            f"{' since the rule changed' if since else ''}. Run on, or raise the rate of meeting."
        )
    nulls = compare_nulls(
        events, activity=found.activity, arrivals=found.arrivals, draws=_DRAWS, seed=seed
    )
    right = events.merge(true, on=["Leader_ID", "Follower_ID", "ID"])
    counts = {"readings": run.readings, "found": events, "right": right, "true": true}
    note = f"The rule changed on night {since // 24 + 1:.0f}, so earlier events were left out."
    return draw(
        "colony/explanation.html",
        "colony",
        data={name: len(table) for name, table in counts.items()},
        models=nulls.models.to_dict("records"),
        rule=run.scenario.rule,
        verdict=nulls.verdicts["text"].iloc[0],
        notes=[note] if since else [],
    )
