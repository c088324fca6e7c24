"""The settings of a simulated herd. docs/scenarios.md gives each key's meaning and unit."""

import math
from collections import Counter
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from herdsim.core.settings import suggest
from herdsim.data.raster import Raster
from herdsim.dynamics.rates import DAY_COVARIATES, RATES, StepFunction, TimeFactor, animal_factor
from herdsim.errors import InputError
from herdsim.herd.checks import MAX_CHAIN, added_events, check_additions
from herdsim.herd.detours import Detours, detours_for
from herdsim.herd.keys import (
    LEADER_ID,
    AfterRoute,
    Animal,
    LeaderPlan,
    OwnLeader,
    OwnParameters,
    Route,
    Threat,
)
from herdsim.herd.landscape import DISTANCE, VALUE, HabitatMap, PlaceFactor
from herdsim.tracking.areas import Areas
from herdsim.tracking.scenario import Coordinate, NonNegative, Positive, TrackedScenario

MAX_FOLLOWERS = 200_000
MAX_ALPHAS = 64
MAX_POSITIONS = 100_000_000
MAX_EVENTS = 200_000_000

_FIXED_AT_START = {
    *("ids", "leader_collared", "leader_fix_times", "habitat"),
    *("start", "start_sd", "leader_x", "leader_y", "leader_sd"),
}
_ADDITIONS = (
    *("calves", "target_rate", "leaders", "led_by", "handover_rate", "momentum", "speed_sd"),
    *("route", "areas", "avoid", "active_hours", "predators"),
)


@dataclass(frozen=True, slots=True)
class FollowerParameters:
    """One follower's own parameters. The rates include the effects of its own covariates."""

    alpha: float
    sigma: float
    sigma_bm: float
    lambda12: float
    lambda21: float


class HerdScenario(TrackedScenario):
    """A herd, its collars and the length of the study. The defaults are the built-in `herd`."""

    model: Literal["herd"] = "herd"
    followers: Annotated[int, Field(ge=1, le=MAX_FOLLOWERS)] = 5
    ids: tuple[str, ...] | None = None

    alpha: Positive = 1.2
    beta: NonNegative = 0.0
    rho: NonNegative = 5.0
    sigma: NonNegative = 0.7
    sigma_bm: NonNegative = 2.0
    home_x: Coordinate = 0.0
    home_y: Coordinate = 0.0

    lambda12: NonNegative = 0.1
    lambda21: NonNegative = 0.4
    start_hour: Annotated[float, Field(ge=0, le=24)] = 0.0
    effects: dict[str, Coordinate] = Field(default_factory=dict)
    animal_covariates: dict[str, tuple[Coordinate, ...]] = Field(default_factory=dict)
    time_covariates: dict[str, StepFunction] = Field(default_factory=dict)
    habitat: HabitatMap | None = None
    distance_cap: Positive | None = None

    rest_start: NonNegative = 0.0
    rest_end: NonNegative = 0.5
    rest_pace: Annotated[float, Field(gt=0, le=1)] = 0.05

    start: Literal["together", "first_fix"] = "together"
    start_sd: NonNegative | None = None
    leader_x: Coordinate | None = None
    leader_y: Coordinate | None = None
    leader_sd: NonNegative = 0.0

    leader_collared: bool = False
    leader_fix_times: tuple[NonNegative, ...] | None = None

    animals: dict[str, Animal] = Field(default_factory=dict)
    calves: Annotated[int, Field(ge=0)] = 0
    calf: OwnParameters = OwnParameters()

    target_rate: NonNegative = 0.0
    targets: Literal["any", "leaders"] = "any"
    rank_effect: Coordinate = 0.0
    kin_effect: Coordinate = 0.0
    target_reach: Positive | None = None
    longest_chain: Annotated[int, Field(ge=1, le=MAX_CHAIN)] = 6

    leaders: dict[str, OwnLeader] = Field(default_factory=dict)
    led_by: str | None = None
    handover_rate: NonNegative = 0.0

    momentum: NonNegative = 0.0
    speed_sd: NonNegative = 0.0
    route: Route = ()
    speed: Positive | None = None
    after_route: AfterRoute = "stay"
    areas: Areas = Field(default_factory=dict)
    avoid: tuple[str, ...] = ()
    clearance: Positive | None = None
    look_interval: Positive = 0.1

    active_hours: tuple[Annotated[float, Field(ge=0, le=24)], ...] = ()
    active_width: Positive = 2.0
    rhythm: Annotated[float, Field(ge=0, le=10)] = 2.0

    predators: dict[str, Threat] = Field(default_factory=dict)
    flee_speed: Positive | None = None
    startle_rate: NonNegative = 60.0
    calm_rate: Positive = 12.0
    alarm_radius: NonNegative = 0.0
    alarm_rate: NonNegative = 120.0

    @property
    def plain(self) -> bool:
        """Whether there is one wandering leader, no animal looks at another, and no daily rest."""
        added = any(getattr(self, key) for key in _ADDITIONS)
        return not (added or any(one.follows is not None for one in self.animals.values()))

    @property
    def follower_ids(self) -> tuple[str, ...]:
        """The followers' ids: as given, or "1", "2" and so on."""
        return self.ids or tuple(map(str, range(1, self.followers + 1)))

    @property
    def start_centre(self) -> complex:
        """The centre of the leader's first position, as x + iy."""
        return complex(
            self.home_x if self.leader_x is None else self.leader_x,
            self.home_y if self.leader_y is None else self.leader_y,
        )

    @property
    def timetables(self) -> dict[str, tuple[float, ...]]:
        """The fix times of each animal that has its own, the leader included."""
        given = {name: animal.fix_times for name, animal in self.animals.items()}
        given[LEADER_ID] = self.leader_fix_times
        return {name: times for name, times in given.items() if times is not None}

    @property
    def rest_bound(self) -> float:
        """A number that neither rate of rest exceeds at any time of day."""
        return max(self.rest_start, self.rest_end * math.exp(self.rhythm * bool(self.active_hours)))

    @classmethod
    def is_fixed(cls, key: str) -> bool:
        return key in _FIXED_AT_START or super().is_fixed(key)

    def fixed_differences(self, new: Self) -> list[str]:
        old, changed = self._fixed_in_tables(), new._fixed_in_tables()
        return super().fixed_differences(new) + [what for what in old if old[what] != changed[what]]

    def resized(self, key: str, value: Any) -> Self:
        if key != "followers":
            return super().resized(key, value)
        old = self.follower_ids
        spare = (str(n) for n in range(1, value + len(old) + 1) if str(n) not in old)
        names = [*old, *spare][:value]
        return self.replace(
            followers=value,
            ids=self.ids and names,
            collared=self.collared and min(self.collared, value),
            calves=min(self.calves, value // 2),
            animals={name: one for name, one in self.animals.items() if name in names},
            animal_covariates={
                name: [column[index % len(column)] for index in range(value)]
                for name, column in self.animal_covariates.items()
            },
        )

    def earth_anchor(self) -> tuple[complex, float]:
        return self.start_centre, self.start_hour

    @classmethod
    def locate_files(cls, keys: dict[str, Any], folder: Path) -> None:
        habitat = keys.get("habitat")
        if isinstance(habitat, dict) and "file" in habitat:
            habitat["file"] = str(folder / str(habitat["file"]))

    def files(self) -> list[str]:
        return [self.habitat.file] if self.habitat and self.habitat.file else []

    def read_files(self, contents: dict[str, Any]) -> dict[str, Any]:
        file = self.habitat.file if self.habitat else None
        raster = self.checked_raster(contents.get(file or ""))
        if not file:
            return {}
        contents[file] = raster
        return {"raster": raster}

    def bonds(self) -> dict[str, str]:
        """Whom each animal with a fixed bond follows. The first calf has the first mother."""
        ids = self.follower_ids
        bonds = dict(zip(ids[self.followers - self.calves :], ids, strict=False))
        return bonds | {
            name: one.follows for name, one in self.animals.items() if one.follows is not None
        }

    def leader_plans(self) -> dict[str, LeaderPlan]:
        """Each leader's keys, by its id."""
        shared = LeaderPlan(
            start=self.start_centre,
            home=complex(self.home_x, self.home_y),
            beta=self.beta,
            rho=self.rho,
            momentum=self.momentum,
            speed_sd=self.speed_sd,
            route=self.route,
            speed=self.speed or 0.0,
            after_route=self.after_route,
            led_by=self.led_by,
            rank=0.0,
            collared=self.leader_collared,
        )
        return {name: own.plan(shared) for name, own in self.leaders.items()} or {LEADER_ID: shared}

    def detours(self, raster: Raster | None) -> Detours | None:
        """The ways round the areas and the avoided classes of the map, if there are any."""
        if not (self.clearance and (self.areas or (self.avoid and raster))):
            return None
        classes = self.habitat.classes if self.habitat and raster else {}
        avoided = tuple((name, classes[name]) for name in self.avoid if name in classes)
        return detours_for(tuple(self.areas.items()), avoided, raster, self.clearance)

    def check_routes(self, raster: Raster | None = None) -> None:
        """Refuse a route that the areas block. Those of a map are known only with the map."""
        if detours := self.detours(raster):
            for name, plan in self.leader_plans().items():
                detours.check(name, [plan.start, *(point.place for point in plan.route)])

    def newcomer_parameters(self) -> FollowerParameters:
        """The parameters of a follower that is added during a run: the herd's own."""
        if self.animal_covariates:
            raise InputError("Cannot add animals, as they would have no animal_covariates.")
        return FollowerParameters(**self._shared_parameters())

    def follower_parameters(self) -> list[FollowerParameters]:
        """Each follower's parameters, in the order of the ids."""
        herd = self._shared_parameters()
        calf = herd | self.calf.model_dump(exclude_none=True) if self.calves else herd
        adults = self.followers - self.calves
        everyone = [FollowerParameters(**herd)] * adults + [
            FollowerParameters(**calf)
        ] * self.calves
        if not (self.animals or self.animal_covariates):
            return everyone
        for index, name in enumerate(self.follower_ids):
            own = dict(herd if index < adults else calf)
            if name in self.animals:
                own |= self.animals[name].model_dump(include=set(herd), exclude_none=True)
            values = {key: column[index] for key, column in self.animal_covariates.items()}
            for rate in RATES:
                own[rate] *= animal_factor(rate, self.effects, values)
            everyone[index] = FollowerParameters(**own)
        return everyone

    def time_factor(self, rate: str) -> TimeFactor:
        """How "lambda12" or "lambda21" changes with time."""
        return TimeFactor(rate, self.effects, self.time_covariates, self.start_hour)

    def checked_raster(self, loaded: Raster | None = None) -> Raster | None:
        """The habitat's map, if there is one, which is read unless it is given.

        Raises:
            InputError: If it cannot be read, or does not suit this scenario.
        """
        if self.habitat is None:
            return None
        raster = loaded or self.habitat.load()
        self.habitat.check(raster, self.start_centre)
        for _, stage in self.stages():
            stage.check_routes(raster)
        self.check_events(raster)
        return raster

    def place_factor(self, rate: str, raster: Raster | None) -> PlaceFactor:
        """How "lambda12" or "lambda21" changes with the place, given the habitat's map."""
        return PlaceFactor(rate, self.effects, self.habitat, self.distance_cap, raster)

    def implied_positions(self) -> float:
        """About how many true positions a run records. The fixes are among them."""
        others = (len(self.leaders) or 1) + len(self.predators)
        rounds = math.ceil(self.duration / self.fix_interval)
        on_schedule = (self._most_followers() + others) * rounds
        listed = sum(map(len, self.timetables.values()))
        return on_schedule * (1 if self.in_step else 2 + others) + (1 + others) * listed

    def implied_rows(self) -> float:
        return self.implied_positions() + self.implied_events()

    def implied_events(self, raster: Raster | None = None) -> float:
        """The expected number of candidate switches, which the real ones cannot outnumber."""
        leave, rejoin = (
            self.time_factor(rate).bound * self.place_factor(rate, raster).bound for rate in RATES
        )
        rest = self.rest_bound if self.rest_start else 0.0
        switching = sum(
            max(own.lambda12 * leave, own.lambda21 * rejoin) for own in self.follower_parameters()
        )
        most = self._most_followers()
        added = 0.0 if self.plain else added_events(self, most)
        return (rest + switching * most / self.followers) * self.duration + added

    def check_events(self, raster: Raster | None = None) -> None:
        """Refuse a run with too many switches. The values of a habitat's map may add to them."""
        if (events := self.implied_events(raster)) > MAX_EVENTS:
            raise InputError(
                f"This scenario implies {events:.3g} candidate switches, and the limit is "
                f"{MAX_EVENTS:,}. Lower followers, duration, the rates or their effects"
                f"{'' if self.plain else ', or raise look_interval'}."
            )

    @model_validator(mode="after")
    def _check_herd(self) -> Self:
        self._check_animals()
        self._check_collars()
        self._check_covariates()
        if not self.plain:
            check_additions(self)
            self.check_routes()
        self._check_size()
        return self

    def _shared_parameters(self) -> dict[str, float]:
        return {field.name: getattr(self, field.name) for field in fields(FollowerParameters)}

    def _most_followers(self) -> int:
        return self.followers + sum(change.added for change in self.changes)

    def _fixed_in_tables(self) -> dict[str, dict[str, tuple]]:
        starts = {name: (one.place, one.fix_times) for name, one in self.animals.items()}
        return {
            "an animal's x, y or fix_times": {n: v for n, v in starts.items() if v != (None, None)},
            "the leaders or their x, y or collared": {
                name: (one.place, one.collared) for name, one in self.leaders.items()
            },
            "the predators, but for their speed and radius": {
                name: (one.place, one.distance, one.arrives, one.leaves)
                for name, one in self.predators.items()
            },
        }

    def _check_animals(self) -> None:
        if self._most_followers() > MAX_FOLLOWERS:
            raise ValueError(f"With those added, there are over {MAX_FOLLOWERS:,} followers.")
        if self._most_followers() > self.followers:
            self.newcomer_parameters()
        if self.ids is not None:
            if len(self.ids) != self.followers:
                raise ValueError(
                    f"ids has {len(self.ids)} entries, but followers is {self.followers}."
                )
            for name, count in Counter(self.ids).items():
                if count > 1:
                    raise ValueError(f"ids has {name!r} more than once.")
                if name == LEADER_ID or not name or name != name.strip():
                    raise ValueError(
                        f"{name!r} cannot be a follower's id: it must not be empty or "
                        f"{LEADER_ID!r}, nor start or end with a space."
                    )
        known = dict.fromkeys(self.follower_ids if self.animals else ())
        for name in self.animals:
            if name not in known:
                raise ValueError(
                    f"animals: no follower has the id {name!r}. {suggest(name, known)}"
                )

    def _check_collars(self) -> None:
        if (self.collared or 0) > self.followers:
            raise ValueError(f"collared is {self.collared}, but followers is {self.followers}.")
        for name, times in self.timetables.items():
            key = "leader_fix_times" if name == LEADER_ID else f"animals.{name}.fix_times"
            if any(later <= earlier for earlier, later in pairwise(times)):
                raise ValueError(f"{key} must increase.")
            if times and times[-1] > self.duration:
                raise ValueError(
                    f"{key} runs to {times[-1]:g}, past the duration of {self.duration:g}."
                )

    def _check_covariates(self) -> None:
        names = [*DAY_COVARIATES, *self.animal_covariates, *self.time_covariates]
        names += [VALUE, *self.habitat.classes] if self.habitat else []
        names += [DISTANCE] if self.distance_cap else []
        for name, count in Counter([*names, "id", "time"]).items():
            if count > 1:
                raise ValueError(f"The covariate name {name!r} is taken. Choose another.")
        for name, column in self.animal_covariates.items():
            if len(column) != self.followers:
                raise ValueError(
                    f"animal_covariates.{name} has {len(column)} values, but followers is "
                    f"{self.followers}."
                )
        known = [f"{rate}_{name}" for rate in RATES for name in names]
        for key in self.effects:
            if key not in known and key.endswith(DISTANCE) and not self.distance_cap:
                raise ValueError(f"{key} needs distance_cap, the distance at which it levels off.")
            if key not in known:
                raise ValueError(f"effects: Unknown key {key!r}. {suggest(key, known)}")

    def _check_size(self) -> None:
        alphas = len({own.alpha for own in self.follower_parameters()})
        if alphas > MAX_ALPHAS:
            raise ValueError(
                f"The followers have {alphas} different alphas, and the limit is {MAX_ALPHAS}. "
                "Round them into fewer classes."
            )
        if (positions := self.implied_positions()) > MAX_POSITIONS:
            raise ValueError(
                f"This scenario would record {positions:.3g} positions, and the limit is "
                f"{MAX_POSITIONS:,}. Lower followers or duration, or raise fix_interval."
            )
        self.check_events()
