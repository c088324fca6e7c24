"""The truth of a simulation, to lay over a fit of its tracks."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from herdsim.core.output import plain, read_run
from herdsim.core.settings import with_changes
from herdsim.core.tables import Run
from herdsim.data.files import Source, paths_of
from herdsim.data.lists import Accounts, read_list, refuse
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import Header, Layout
from herdsim.data.parsing.numbers import parse_numbers
from herdsim.data.tracks import Tracks
from herdsim.dynamics.rates import DAY_COVARIATES, RATES, animal_factor
from herdsim.errors import InputError
from herdsim.herd.follower import FOLLOWING, INDEPENDENT
from herdsim.herd.keys import LEADER_ID, without_one_value

_COLUMNS = {"truth": ["id", "time", "x", "y"], "switches": ["id", "time"], "rest": ["time"]}


@dataclass(frozen=True, eq=False)
class Truth:
    """What really happened.

    Attributes:
        states: `id`, `hours` and `independent` (1 or 0), at the followers' fixes.
        leader: `hours`, `x` and `y`, while the tracks last.
        rest: `hours` and `resting` (1 or 0) from then on, if known.
        shares: Each follower's share of time independent, from its first fix to its last, if known.
        parameters: The scenario's numbers as a fit of these tracks defines them, if known.
    """

    states: pd.DataFrame
    leader: pd.DataFrame
    rest: pd.DataFrame | None
    shares: dict[str, float]
    parameters: dict[str, float]


def read_truth(
    source: Source | Run,
    tracks: Tracks,
    centres: Mapping[str, float] | None = None,
    accounts: Accounts = None,
) -> Truth:
    """Read truth.csv, with the simulation's other files beside it, or take a run's truth.

    Args:
        source: The file, its folder, or a run.
        tracks: The tracks that are fitted.
        centres: The value from which the fit measures each covariate, where that is not 0.
        accounts: Is given the account of each file that is read.

    Raises:
        InputError: If it is not the truth of these tracks.
    """
    if isinstance(source, Run):
        tables = {n: t.rename(columns={"time": "hours"}) for n, t in source.histories().items()}
        settings, changes = plain(source.scenario), plain(source.log)
    else:
        tables, settings, changes = {"truth": _read(source, "truth", accounts)}, {}, []
        folder = next((file.parent for file in paths_of(source, "truth")), None)
        run = read_run(folder) if folder and (folder / "run.json").exists() else {}
        if folder and run.get("command") == "simulate":
            settings = run["settings"]
            changes = [
                (each["hour"], each["key"], each["value"]) for each in run.get("changes", ())
            ]
            beside = {name: folder / f"{name}.csv" for name in ("switches", "rest")}
            tables |= {
                name: _read(file, name, accounts) for name, file in beside.items() if file.exists()
            }

    table, rest = tables["truth"], tables.get("rest")
    fixes, hours = tracks.table, tracks.table["hours"]
    both = pd.merge_asof(
        fixes,
        table.astype({"id": fixes["id"].dtype}).sort_values("hours"),
        on="hours",
        by="id",
        suffixes=("", "_true"),
        direction="nearest",
        tolerance=1e-6,
    )
    misses = np.hypot(both["x"] - both["x_true"], both["y"] - both["y_true"])
    steps = np.hypot(*fixes.groupby("id")[["x", "y"]].diff().to_numpy().T)
    if misses.isna().mean() > 0.5 or misses.median() > np.nanmean(steps):
        raise InputError("The truth is not that of these tracks: its ids, times or places differ.")
    known = both[both["state"].isin([FOLLOWING, INDEPENDENT])]
    leader = table[(table["id"] == LEADER_ID) & table["hours"].between(hours.min(), hours.max())]
    return Truth(
        known[["id", "hours"]].assign(independent=1.0 * (known["state"] == INDEPENDENT)),
        leader[["hours", "x", "y"]].sort_values("hours"),
        None
        if rest is None
        else rest[["hours"]].assign(resting=1.0 * (rest["state"] == "resting")),
        _shares(tables["switches"], fixes) if "switches" in tables else {},
        _steady(settings, changes, tracks, centres or {})
        if settings.get("model") == "herd"
        else {},
    )


def _steady(
    settings: dict, changes: list, tracks: Tracks, centres: Mapping[str, float]
) -> dict[str, float]:
    """The numbers that had one value from the first fix to the last."""
    first, last = tracks.table["hours"].agg(["min", "max"])
    stages = [settings]
    for hour, key, value in changes:
        if hour < last and key.partition(".")[0] in settings:
            stages = [*(stages if hour > first else ()), with_changes(stages[-1], {key: value})]
    truths = [_as_fitted(stage, tracks, centres) for stage in stages]
    return {
        name: true
        for name, true in truths[0].items()
        if all(each.get(name) == true for each in truths)
    }


def _as_fitted(settings: dict, tracks: Tracks, centres: Mapping[str, float]) -> dict[str, float]:
    """A scenario's numbers, with the day and the covariates counted from where the fit does."""
    numbers = settings | settings["effects"]
    true = {name: value for name, value in numbers.items() if type(value) in (int, float)}
    ahead = true["start_hour"] - tracks.clock.hour_of_day(0)[0]
    for rate in RATES:
        true[rate] *= animal_factor(rate, true, centres)
        cos, sin = (f"{rate}_{name}" for name in DAY_COVARIATES)
        if daily := complex(true.get(cos, 0), true.get(sin, 0)):
            daily *= cmath.exp(-1j * math.tau * ahead / 24)
            true[cos], true[sin] = round(daily.real, 12), round(daily.imag, 12)
    return {name: true[name] for name in true.keys() - without_one_value(settings)}


def _shares(switches: pd.DataFrame, fixes: pd.DataFrame) -> dict[str, float]:
    tracked = switches.join(fixes.groupby("id")["hours"].agg(["min", "max"]), on="id", how="inner")
    ends = tracked.groupby("id")["hours"].shift(-1).fillna(np.inf)
    spells = np.minimum(ends, tracked["max"]) - np.maximum(tracked["hours"], tracked["min"])
    alone = spells.clip(lower=0) * (tracked["state"] == INDEPENDENT)
    return (alone / (tracked["max"] - tracked["min"])).groupby(tracked["id"]).sum().to_dict()


def _read(source: Source, kind: str, accounts: Accounts) -> pd.DataFrame:
    roles = _COLUMNS[kind]

    def layout(header: Header) -> Layout:
        return Layout(
            {role: header.need(role) for role in roles} | {"state": header.named("state")}
        )

    cells = read_list(source, kind, layout, ReadOptions(), accounts)
    table = cells.text[[*roles, "state"]].assign(state=cells.text["state"].str.lower())
    for role in (role for role in roles if role != "id"):
        table[role] = parse_numbers(cells.text[role], None, cells.semicolons)
        refuse(cells, table[role].isna(), role, "is not a number")
    return table.rename(columns={"time": "hours"})
