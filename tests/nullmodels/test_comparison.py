import numpy as np
import pandas as pd
import pytest

from analysis.null_confusion import colony_events
from analysis.pairing_samples import RULES, listed_events, spreading_events
from herdsim.errors import InputError
from herdsim.nullmodels.comparison import compare_models
from herdsim.nullmodels.models import PAPER_MODELS, NullModel
from herdsim.nullmodels.verdict import reach_verdict


def compare(*tables, **settings):
    return compare_models(*tables, **{"seed": 1, "draws": 100} | settings)


@pytest.mark.parametrize("rule", RULES)
def test_a_long_list_shows_its_pattern_and_names_no_rule(rule):
    found = compare(*listed_events(rule, np.random.default_rng(1), bats=15, events=600))
    assert found.models.set_index("model")["probability"][rule] > 0.9
    assert (found.verdict.outcome, found.verdict.model) == ("cannot tell", None)
    assert ("some bats follow more" in found.verdict.text) == (rule in ("M3", "M5"))
    assert ("some bats lead more" in found.verdict.text) == (rule in ("M2", "M4", "M5"))
    assert found.models["probability"].sum() == pytest.approx(1)


def test_few_events_cannot_tell():
    found = compare(*listed_events("M3", np.random.default_rng(1), bats=6, events=8))
    assert found.verdict.outcome == "cannot tell"


def test_pair_preferences_fit_none_of_the_five_but_fit_their_own_model():
    tables = listed_events("M1", np.random.default_rng(1), bats=15, loyalty=0.4)
    assert compare(*tables).verdict.text.startswith("None of the 5 models fits")
    favourites = 0.6 / 14 + 0.4 * np.roll(np.eye(15), 1, axis=1)
    loyal = NullModel("loyal", "each has a favourite", weights=lambda season: favourites)
    own = compare(*tables, models=[*PAPER_MODELS, loyal]).models.iloc[-1]
    assert own["probability"] > 0.9 and own["fit_p"] > 0.01


def test_a_model_that_rules_out_an_observed_pair_is_impossible():
    tables = listed_events("M1", np.random.default_rng(1), bats=5)
    order = NullModel("rank", "only seniors lead", weights=lambda season: np.tri(5))
    found = compare(*tables, models=[order])
    assert found.models.loc[0, ["probability", "fit_p"]].tolist() == [0, 0]
    assert found.verdict.outcome == "none"


def test_knowledge_keeps_explorers_from_passing_for_leaders():
    """Under M1, bats that explore unevenly lead unevenly."""
    rng = np.random.default_rng(1)
    colonies = [colony_events("colony", "M1", rng, activity_cv=1.0) for _ in range(3)]

    def favoured(**settings):
        evidence = sum(compare(*tables, **settings).models["log_evidence"] for tables in colonies)
        return RULES[evidence.argmax()]

    assert favoured() == "M1"
    assert favoured(as_list=True) in ("M2", "M4")


def test_the_other_way_of_spreading_is_recognised():
    found = compare(*spreading_events("M4", np.random.default_rng(1)))
    assert (found.verdict.model, found.models["rivalry"][3]) == ("M4", 0)


def test_no_rule_is_named_with_models_left_out():
    events, activity, arrivals = spreading_events("M5", np.random.default_rng(1))
    assert compare(events, activity, arrivals).verdict.model == "M5"
    for found in (
        compare(events, None, arrivals),
        compare(events, activity, arrivals, models=PAPER_MODELS[:4]),
    ):
        assert found.models["probability"].max() > 0.9  # So a wrong rule would have been named.
        assert found.verdict.model is None and "can be named without M" in found.verdict.text
    assert "more than others; whether activity" in compare(events, None, arrivals).verdict.text


def test_events_at_boxes_name_no_rule_without_arrivals():
    events, activity, _ = spreading_events("M4", np.random.default_rng(1))
    verdict = compare(events, activity).verdict
    assert verdict.model is None and "arrivals.csv" in verdict.text


@pytest.mark.parametrize(
    ("probability", "fit_p", "outcome", "says"),
    [
        ([0.05, 0.95, 0], [0.5, 0.5, 0.5], "one", "M2 (b) is the best supported"),
        ([0.6, 0.35, 0.05], [0.5] * 3, "cannot tell", "0.60) and M2 (b; probability 0.35)."),
        ([1, 0, 0], [0.01, 0.5, 0.001], "cannot tell", "does not reject M2,"),
        ([1, 0, 0], [0.01, 0.01, 0.001], "none", "fails above all on pairs"),
    ],
)
def test_verdict_needs_both_evidence_and_fit(probability, fit_p, outcome, says):
    models = pd.DataFrame({"model": RULES, "description": list("abcde"), "worst_fit": "pairs"})
    models = models.assign(probability=[*probability, 0, 0], fit_p=[*fit_p, 0, 0])
    verdict = reach_verdict(models, "informed")
    assert verdict.outcome == outcome and says in verdict.text
    assert reach_verdict(models, "list").model is None


@pytest.mark.parametrize("draws", [0, 99, 10**9])
def test_draws_have_limits(draws):
    with pytest.raises(InputError, match="--draws must be"):
        compare(*listed_events("M1", np.random.default_rng(1)), draws=draws)


@pytest.mark.parametrize(
    ("year", "evidence", "scores"),
    [
        (2011, [-591.9, -587.4, -590.9], [32.7, 35.45, 84.05]),
        (2008, [-2078.8, -2072.4, -2038.4], [89.95, 90.0, 379]),
    ],
)
def test_the_gb2_colony(field_data, year, evidence, scores):
    events = pd.read_csv(field_data / f"data/bats/gb2_{year}_events.csv", dtype=str)
    runs = [compare_models(events, seed=seed) for seed in range(5)]
    assert list(runs[0].models["log_evidence"]) == pytest.approx(evidence, abs=0.06)
    medians = np.median([run.models["density_score"] for run in runs], axis=0)
    assert medians == pytest.approx(scores, rel=0.1)
    if year == 2011:
        top = runs[0].centrality.nlargest(4, "second_degree")
        assert list(top["id"].str[-4:]) == ["380C", "9E17", "6D0D", "A8D2"]
        assert list(top["in_degree"]) == [13, 11, 10, 11]
        assert list(top["second_degree"]) == [57.5, 53, 41, 39.5]
