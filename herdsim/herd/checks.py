"""What is refused of a herd's bonds, leaders, journeys and predators, and the work they imply."""

import math
from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING

from herdsim.core.settings import suggest
from herdsim.dynamics.rates import rate_factor
from herdsim.errors import InputError
from herdsim.herd.keys import LeaderPlan

if TYPE_CHECKING:
    from herdsim.herd.scenario import HerdScenario

MAX_CHAIN = 50
MAX_LEADERS = 100  # And as many predators
MAX_TRAILS = 200  # The different sequences of alphas down the chains


def check_additions(herd: "HerdScenario") -> None:
    """Refuse additions to the paper's herd that cannot be run."""
    plans = herd.leader_plans()
    _check_names(herd, plans)
    _check_bonds(herd, plans)
    _check_holders(herd, plans)
    for name, plan in plans.items():
        _check_journey(plan, f"leaders.{name}: " if herd.leaders else "")
    if herd.predators and herd.flee_speed is None:
        raise InputError("With predators, give flee_speed, the speed of flight in length per hour.")
    if (herd.areas or herd.avoid) and herd.clearance is None:
        raise InputError("Give clearance, the distance that leaders keep from the areas.")
    classes = herd.habitat.classes if herd.habitat else {}
    for name in herd.avoid:
        if name not in classes:
            remedy = suggest(name, classes) if classes else "Name it in habitat.classes."
            raise InputError(f"avoid: the habitat has no class {name!r}. {remedy}")
    if herd.active_hours and not herd.rest_start:
        raise InputError("active_hours needs a herd that rests: set rest_start above 0.")


def added_events(herd: "HerdScenario", followers: int) -> float:
    """About how many more candidates and looks the additions make, at most."""
    leaders = herd.leader_plans().values()
    hourly = (herd.target_rate * followers + herd.handover_rate * len(leaders)) * affinity_bound(
        herd
    )
    for plan in leaders:
        hourly += 1 / herd.look_interval if plan.route or herd.areas or herd.avoid else 0.0
        hourly += plan.speed / _round_trip(plan) * len(plan.route) if _loops(plan) else 0.0
    events = hourly * herd.duration
    for threat in herd.predators.values():
        stay = max(min(threat.leaves or math.inf, herd.duration) - threat.arrives, 0)
        each = herd.startle_rate + herd.alarm_rate + herd.calm_rate + 2 / herd.look_interval
        calls = followers * min(herd.calm_rate * stay + 1, followers) if herd.alarm_radius else 0
        events += followers * (each * min(stay + 5 / herd.calm_rate, herd.duration) + calls)
    return events


def affinity_bound(herd: "HerdScenario") -> float:
    """The most that rank, kinship and distance together multiply a rate by."""
    return (2.0 if herd.rank_effect else 1.0) * rate_factor(max(herd.kin_effect, 0.0))


def _check_names(herd: "HerdScenario", plans: dict[str, LeaderPlan]) -> None:
    if max(len(plans), len(herd.predators)) > MAX_LEADERS:
        raise InputError(f"The limit is {MAX_LEADERS} leaders, and as many predators.")
    for name, count in Counter([*herd.follower_ids, *plans, *herd.predators]).items():
        if count > 1 or not name or name != name.strip():
            raise InputError(
                f"{name!r} cannot be an id: each follower, leader and predator needs its own, with "
                "no space at either end."
            )
    if 2 * herd.calves > herd.followers:
        raise InputError(
            f"calves is {herd.calves}, and each needs a mother among the {herd.followers} "
            "followers, which include the calves."
        )


def _check_bonds(herd: "HerdScenario", plans: dict[str, LeaderPlan]) -> None:
    bonds = herd.bonds()
    alphas = dict(zip(herd.follower_ids, herd.follower_parameters(), strict=True))
    for name, target in bonds.items():
        if target not in alphas and target not in plans:
            nearest = suggest(target, [*plans, *alphas])
            raise InputError(f"animals.{name}.follows: no animal has the id {target!r}. {nearest}")
    trails = set()
    for name in bonds:
        chain = [name]
        while (target := bonds.get(chain[-1], "")) in alphas:
            if target in chain:
                loop = " follows ".join([*chain[chain.index(target) :], target])
                raise InputError(f"The bonds make a loop: {loop}. One must follow someone else.")
            chain.append(target)
            if len(chain) > MAX_CHAIN:
                raise InputError(f"The chain ahead of {name} is over {MAX_CHAIN} animals long.")
        trails.add(tuple(alphas[each].alpha for each in chain))
    mixed = len({own.alpha for own in alphas.values()}) > 1
    any_chain = herd.target_rate and herd.targets == "any" and mixed
    if (herd.followers if any_chain else len(trails)) > MAX_TRAILS:
        raise InputError(
            f"The chains could have over {MAX_TRAILS} different sequences of alphas. Give the "
            "animals fewer different alphas."
        )


def _check_holders(herd: "HerdScenario", plans: dict[str, LeaderPlan]) -> None:
    holders = {name: plan.led_by for name, plan in plans.items() if plan.led_by is not None}
    if herd.handover_rate and not holders:
        raise InputError("handover_rate needs led_by, the animal that leads at first.")
    if len({*holders.values()}) < len(holders):
        raise InputError("One animal cannot be two leaders. Give each leader its own led_by.")
    for name, holder in holders.items():
        if holder not in herd.follower_ids:
            nearest = suggest(holder, herd.follower_ids)
            raise InputError(f"led_by: no follower has the id {holder!r}. {nearest}")
        if (bond := herd.bonds().get(holder, name)) != name:
            raise InputError(f"{holder} cannot lead, as it is bound to follow {bond}.")
        if plans[name].collared or herd.leader_fix_times:
            raise InputError(f"{holder} leads, so the leader can have no collar of its own.")
        if herd.start != "together":
            raise InputError('led_by needs start = "together".')
    if herd.leaders and herd.leader_fix_times:
        raise InputError("leader_fix_times is for one leader. Use leaders.NAME.collared.")


def _check_journey(plan: LeaderPlan, where: str) -> None:
    if plan.speed_sd and not plan.momentum:
        raise InputError(f"{where}speed_sd needs momentum, the hours for which a velocity lasts.")
    if plan.route and not plan.speed:
        raise InputError(f"{where}A route needs speed, in length per hour.")
    if plan.route and plan.beta:
        raise InputError(f"{where}A leader with a route has no home. Set beta to 0.")
    if _loops(plan) and not _round_trip(plan):
        raise InputError(f"{where}A route that loops needs two different waypoints.")


def _loops(plan: LeaderPlan) -> bool:
    return bool(plan.route) and plan.after_route == "loop"


def _round_trip(plan: LeaderPlan) -> float:
    return sum(abs(a.place - b.place) for a, b in pairwise([*plan.route, plan.route[0]]))
