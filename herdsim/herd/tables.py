"""What a herd's run leaves behind: its tables and its measures, with their meanings."""

import pandas as pd
import pyarrow as pa

from herdsim.core.tables import Measure, Run, Table
from herdsim.herd.scenario import HerdScenario
from herdsim.tracking.simulation import HOURS, ID, PLACE, TrackedSimulation

_STATES = "following, independent, leading, fleeing, predator or source; null for a leader"
_LINK = {
    "follows": (str, "The id of the animal or leader that it is following; null if none"),
    "party": (str, "The id at the head of its chain: a leader's, or that of an animal on its own"),
}
TABLES = {
    **TrackedSimulation.tables,
    "truth": Table(
        TrackedSimulation.tables["truth"].meaning + " The leader's id is `leader`.",
        ID | HOURS | PLACE | {"state": (str, _STATES)} | _LINK,
    ),
    "links": Table(
        "Truth: whom an animal first follows, or a change of that or of its party at its exact "
        "time. Of several rows at one time, the last holds.",
        ID | HOURS | _LINK,
    ),
    "rest": Table(
        "Truth: the herd's first state of rest, or a change of it.",
        HOURS | {"state": (str, "travelling or resting")},
    ),
    "animals": Table("Observed: a follower's covariates.", ID, grows=False),
    "covariates": Table(
        "Observed: covariates of time, which hold until the next row.", HOURS, grows=False
    ),
}
MEANINGS = {
    "bond_distance": Measure("Distance to the bonded animal", "size"),
    "chain_length": Measure("Links from an animal to its leader", "size"),
    "target_changes": Measure("Changes of target", "count"),
    "handovers": Measure("Handovers of the lead", "count"),
    "leader_rank": Measure("Rank of the animal that leads"),
    "arrival_hours": Measure("Time to the end of the route (h)", "size"),
    "arrived": Measure("Share of runs that arrived", "yes_or_no"),
    "share_in_areas": Measure("Share of positions inside the areas", "share"),
    "share_fleeing": Measure("Share of time fleeing", "share"),
    "share_fled": Measure("Share of animals that fled", "share"),
    "regroup_hours": Measure("Time to regroup (h)", "size"),
    "step_length": Measure("True step between fixes", "size"),
    "spread": Measure("Herd spread", "size"),
    "share_following": Measure("Share of time following", "share"),
    "excursion_hours": Measure("Length of an excursion (h)", "size"),
    "excursion_reach": Measure("Reach of an excursion", "size"),
    "excursions": Measure("Excursions", "count"),
    "fixes": Measure("Fixes", "count"),
}
CAVEAT = (
    "The animals follow the model of Niu, Frost, Milner, Skarin and Blackwell (2022), with any "
    "additions that the scenario names: Gaussian steps and a few states. Real tracks have heavier "
    "tails, so a method that does well here has yet to be tried on real animals."
)


class HerdRun(Run):
    """The tables of a simulated herd, or of one stretch of it. Rows are in order of time.

    Attributes:
        scenario: The settings at the start, with the changes to them.
        tracks: id, time, x, y: the fixes.
        truth: id, time, x, y, state, follows, party: every animal at each multiple of
            `fix_interval`, and the animal and the leader at each fix. The leader has no state.
        links: id, time, follows, party: each change of those. It is among the `tables` only if
            the herd has additions.
        switches: id, time, state: each follower's first state, then each state that it entered.
        rest: time, state: the same for the herd, "travelling" or "resting". It is among the
            `tables` only if the herd can rest.
    """

    scenario: HerdScenario
    tracks: pd.DataFrame
    truth: pd.DataFrame
    switches: pd.DataFrame
    rest: pd.DataFrame
    links: pd.DataFrame

    def growing(self) -> dict[str, pa.Table]:
        tables, scenario = super().growing(), self.scenario
        if not (scenario.rest_start or any("rest_start" in one.set for one in scenario.changes)):
            del tables["rest"]
        if scenario.plain and not len(tables["links"]):
            del tables["links"]
        return tables


def covariate_tables(scenario: HerdScenario) -> dict[str, pd.DataFrame]:
    """`animals` (id, ...) and `covariates` (time, ...), each if the scenario has any."""
    tables = {}
    if scenario.animal_covariates:
        tables["animals"] = pd.DataFrame({"id": scenario.follower_ids} | scenario.animal_covariates)
    if steps := scenario.time_covariates:
        times = sorted({time for step in steps.values() for time in step.times})
        values = {name: [step.at(time) for time in times] for name, step in steps.items()}
        tables["covariates"] = pd.DataFrame({"time": times} | values)
    return tables
