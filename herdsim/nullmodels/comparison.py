"""The comparison of null models for one colony in one season."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from herdsim.errors import InputError
from herdsim.nullmodels.chains import chain_lengths
from herdsim.nullmodels.choices import PLACE_AND_TIMES, Choices, among_all, among_informed
from herdsim.nullmodels.density import density_table
from herdsim.nullmodels.evidence import log_evidence
from herdsim.nullmodels.goodness import goodness_of_fit
from herdsim.nullmodels.models import PAPER_MODELS, NullModel
from herdsim.nullmodels.network import centralities, leading_network, second_degree
from herdsim.nullmodels.rewiring import rewired_centralities
from herdsim.nullmodels.season import Season
from herdsim.nullmodels.verdict import Basis, Verdict, reach_verdict

DRAWS = 100_000
MAX_CENTRALITIES = 200_000_000  # Bats times draws. Each takes 4 bytes.


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare_models` found.

    Attributes:
        models: A row for each model, as in models.csv.
        centrality: A row for each bat, as in centrality.csv.
        bands: A row for each model and bat, as in bands.csv.
        chains: Chain lengths, if all the events name their boxes.
        network: Edges run from follower to leader.
        verdict: The conclusion.
        basis: What the models were judged on.
        notes: What a reader of the results should know.
    """

    models: pd.DataFrame
    centrality: pd.DataFrame
    bands: pd.DataFrame
    chains: pd.DataFrame | None
    network: nx.DiGraph
    verdict: Verdict
    basis: Basis
    notes: list[str]


def compare_models(
    events: pd.DataFrame,
    activity: pd.DataFrame | None = None,
    arrivals: pd.DataFrame | None = None,
    *,
    seed: int,
    roster: Iterable[str] | None = None,
    as_list: bool = False,
    models: Sequence[NullModel] = PAPER_MODELS,
    draws: int = DRAWS,
) -> Comparison:
    """Score the models as the paper does, weigh their evidence, and test their fit.

    Args:
        events: `Leader_ID` and `Follower_ID`; with `arrivals`, also the box and both times.
        activity: `id` and `activity`. Models that need it are left out without it.
        arrivals: Who knew which box when, as from `first_arrivals`.
        seed: The same seed gives the same tables.
        roster: The members. By default they are the bats in at least one event.
        as_list: Judge the events as a bare list, whatever else is known.
        models: The models, all equally probable beforehand.
        draws: Rewired networks for each model's density score and bands.
    """
    season = Season.from_tables(events, activity, roster)
    most = MAX_CENTRALITIES // len(season.ids)
    if not 100 <= draws <= most:
        raise InputError(f"--draws must be from 100 to {most:,} for {len(season.ids)} bats.")
    usable = [model for model in models if model.weights(season) is not None]
    if not usable or len({model.name for model in models}) < len(models):
        raise InputError("Give at least one model that the data allow, and each its own name.")

    basis: Basis = "list"
    views = [among_all(season)]
    if not as_list and arrivals is not None:
        basis, views = "informed", among_informed(season, events, arrivals)
    elif not as_list and set(PLACE_AND_TIMES) <= set(events):
        basis = "unknown knowledge"

    rows, bands, observed = [], [], second_degree(season)
    for model in usable:
        # A model's draws depend on its name, and not on which others are compared with it.
        rewiring, testing = np.random.default_rng([seed, *model.name.encode()]).spawn(2)
        band = density_table(observed, rewired_centralities(season, model, draws, rewiring))
        bands.append(
            pd.concat([pd.DataFrame({"model": model.name, "id": season.ids}), band], axis=1)
        )
        rows.append(
            {"model": model.name, "density_score": band["density"].sum()}
            | _judge(season, views, model, testing)
            | {"bats_outside": band["outside"].sum(), "description": model.description}
        )
    table = pd.DataFrame(rows)
    possible = np.isfinite(table["log_evidence"]).any()
    table.insert(3, "probability", softmax(table["log_evidence"]) if possible else 0.0)

    centrality, warning = centralities(season)
    notes = [_membership(season, roster is not None), _basis(basis, views[0])]
    if left_out := [model.name for model in models if model not in usable]:
        notes.append(
            f"{' and '.join(left_out)} {'are' if left_out[1:] else 'is'} left out, for want of "
            "activity data (--activity). What looks like a tendency to lead may therefore be only "
            "activity."
        )
    return Comparison(
        models=table,
        centrality=centrality,
        bands=pd.concat(bands, ignore_index=True),
        chains=chain_lengths(events) if _has_boxes(events) else None,
        network=leading_network(season, centrality),
        verdict=reach_verdict(table, basis),
        basis=basis,
        notes=[*notes, warning] if warning else notes,
    )


def _has_boxes(events: pd.DataFrame) -> bool:
    return "ID" in events and not (events["ID"].isna() | (events["ID"] == "")).any()


def _judge(
    season: Season, views: list[Choices], model: NullModel, rng: np.random.Generator
) -> dict[str, float | str]:
    """Average the evidence over the views of the data, and test the fit under the best."""
    evidences = [log_evidence(season, choices, model) for choices in views]
    best = views[np.argmax(evidences)]
    fit_p, worst_fit = goodness_of_fit(season, best, model, rng)
    return {
        "log_evidence": logsumexp(evidences) - np.log(len(views)),
        "fit_p": fit_p,
        "worst_fit": worst_fit,
        "rivalry": best.rivalry,
        "list_log_evidence": log_evidence(season, among_all(season), model),
    }


def _membership(season: Season, from_roster: bool) -> str:
    bats, counts = len(season.ids), season.counts()
    eventless = np.sum(counts.sum(axis=0) + counts.sum(axis=1) == 0)
    who = (
        f"the {bats} bats of the roster, {eventless} of them in no event"
        if from_roster
        else f"the {bats} bats in at least one event; another membership (--roster) can change the "
        "verdict"
    )
    return (
        f"There are {counts.sum():,} events among {np.count_nonzero(counts):,} distinct pairs. "
        f"The colony is taken to be {who}."
    )


def _basis(basis: Basis, choices: Choices) -> str:
    if basis == "informed":
        return (
            f"The events form {len(choices.leader):,} parties. Evidence and fit count each party "
            "once, as a choice among the bats that knew its box and those that did not."
        )
    return "Evidence and fit take the events as a bare list, in which any bat could lead any other."
