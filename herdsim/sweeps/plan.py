"""The points of a sweep, its runs and their seeds, and the batches that workers take."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from herdsim.core.scenario import Scenario
from herdsim.errors import InputError
from herdsim.runs.scenarios import Template
from herdsim.sweeps.parts import refuse_run_column
from herdsim.sweeps.settings import MAX_POINTS, MAX_RUNS, Range, SweepSettings, spelling

Point = dict[str, Any]

_BATCH_ROWS = 200_000  # About a quarter of a second of work
_ROWS_TO_START = 500  # What building a model costs, in rows
_FEWEST_BATCHES = 64


class Run(NamedTuple):
    """One run. Runs, points and replicates are counted from 1."""

    number: int
    point: int
    values: Point
    replicate: int
    seed: int


Batch = tuple[Run, ...]


def run_seed(seed: int, point: Point, replicate: int) -> int:
    """A run's seed. The other points, the order of the keys and the workers have no part in it."""
    values = sorted(f"{key}={spelling(value)}" for key, value in point.items())
    digest = hashlib.sha256("\n".join([str(seed), str(replicate), *values]).encode()).digest()
    return int.from_bytes(digest[:6], "big")  # At most 15 digits, which a spreadsheet keeps.


@dataclass(eq=False)
class Plan:
    """All the runs of a sweep, checked before any starts.

    A point whose values do not go together, such as more collars than animals, stays in the plan
    and its runs fail. A value that is bad wherever it occurs is refused.

    Attributes:
        points: The values of the varied keys at each point.
        first: The scenario at the first sound point.
        files: The contents of the files that the points name, read once.
        registrations: What a worker must call to know the names that the points use.
        longest: The scenario with the longest run.
        positions: About how many positions one replicate records, at each point. 0 if unknown.
    """

    template: Template
    settings: SweepSettings
    seed: int
    files: dict[str, Any] = field(default_factory=dict)
    registrations: dict[str, Callable[[], object]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._refuse_too_many()
        self.points = self._lay_out_points()
        self.positions = [0.0] * len(self.points)
        self._costs = [0.0] * len(self.points)
        self._rows_an_hour: float | None = None
        faults: dict[int, InputError] = {}
        for index, point in enumerate(self.points):
            try:
                scenario = self._survey(index, point)
            except InputError as error:
                faults[index] = error
                continue
            if len(faults) == index:
                self.first = self.longest = scenario
            if scenario.hours > self.longest.hours:
                self.longest = scenario
        self._refuse_bad_values(faults)

    def runs(self) -> Iterator[Run]:
        """Every run, in order."""
        count = self.settings.replicates
        for index, point in enumerate(self.points):
            # A control and the points that it is compared with share their seeds.
            shared = {
                key: value for key, value in point.items() if key not in self.settings.control
            }
            for replicate in range(1, count + 1):
                seed = run_seed(self.seed, shared, replicate)
                yield Run(index * count + replicate, index + 1, point, replicate, seed)

    def batches(self, runs: Iterable[Run]) -> list[Batch]:
        """Small runs in groups, and others alone. The workers have no part in the grouping."""
        total = len(self.points) * self.settings.replicates
        most = 1 if self.settings.analyse else math.ceil(total / _FEWEST_BATCHES)
        batches: list[list[Run]] = []
        load = math.inf
        for run in runs:
            cost = self._costs[run.point - 1]
            if load + cost > _BATCH_ROWS or len(batches[-1]) == most:
                batches.append([])
                load = 0.0
            batches[-1].append(run)
            load += cost
        return [tuple(batch) for batch in batches]

    def _refuse_too_many(self) -> None:
        points = math.prod(map(len, self.settings.lists.values())) * (self.settings.samples or 1)
        runs = points * self.settings.replicates
        if points > MAX_POINTS or runs > MAX_RUNS:
            raise InputError(
                f"This sweep has {points:,} points and {runs:,} runs. The limits are "
                f"{MAX_POINTS:,} and {MAX_RUNS:,}. For many keys, use ranges with --samples."
            )

    def _lay_out_points(self) -> list[Point]:
        lists = self.settings.lists
        grid = [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]
        merged = (corner | sample for corner, sample in product(grid, self._hypercube()))
        return [{key: point[key] for key in self.settings.vary} for point in merged]

    def _hypercube(self) -> list[Point]:
        ranges = dict(sorted(self.settings.ranges.items()))
        if not ranges:
            return [{}]
        from scipy.stats import qmc

        cube = qmc.LatinHypercube(len(ranges), rng=np.random.default_rng(self.seed))
        shares = cube.random(self.settings.samples).T
        columns = [
            _spread(span, share, _is_count(self.template.scenario_class, key, span))
            for (key, span), share in zip(ranges.items(), shares, strict=True)
        ]
        rows = dict.fromkeys(zip(*columns, strict=True))  # Whole numbers may come up twice.
        return [dict(zip(ranges, row, strict=True)) for row in rows]

    def _survey(self, index: int, point: Point) -> Any:
        scenario = self.template.make(point)
        loaded = scenario.read_files(self.files)
        self.registrations |= scenario.registrations()
        rows = scenario.implied_rows()
        if self._rows_an_hour is None and (scenario.changes or (rows or 0) < _BATCH_ROWS):
            self._rows_an_hour = self._try_model(scenario, loaded)
        if rows is None:
            rows = (self._rows_an_hour or 0.0) * scenario.hours
        self.positions[index] = scenario.implied_positions()
        self._costs[index] = rows + _ROWS_TO_START
        return scenario

    def _try_model(self, scenario: Scenario, loaded: dict[str, Any]) -> float:
        """Build one model, to check its changes and tables. Returns the pace of its rows."""
        try:
            model = self.template.model(scenario, rng=self.seed, **loaded)
            for table in [
                *model.whole_tables().values(),
                *(t.columns for t in model.tables.values()),
            ]:
                refuse_run_column(list(table))
            return model.rows_an_hour()
        except InputError:
            raise
        except Exception:  # A fault in the model's own code is for its runs to report.
            return 0.0

    def _refuse_bad_values(self, faults: dict[int, InputError]) -> None:
        if len(faults) == len(self.points):
            raise faults[0]
        sound = [point for index, point in enumerate(self.points) if index not in faults]
        for key in self.settings.lists if faults else ():
            usable = {spelling(point[key]) for point in sound}
            for index, error in faults.items():
                if spelling(value := self.points[index][key]) not in usable:
                    raise InputError(f"With {key}={value}: {error}")


def _is_count(kind: type[Scenario], key: str, span: Range) -> bool:
    """Whether a key takes only whole numbers."""
    whole = kind.is_whole(key)
    if whole and (span.low % 1 or span.high % 1):
        raise InputError(f"{key} is a whole number, so the ends of its range must be too.")
    return whole


def _spread(span: Range, shares: np.ndarray, whole: bool) -> list[float] | list[int]:
    """Shares from 0 to 1 as values. Fractions are cut to 9 digits of the range, to be retyped."""
    low, high = span.low, span.high + whole
    values = low * (high / low) ** shares if span.log else low + (high - low) * shares
    if whole:
        return np.floor(values).clip(span.low, span.high).astype(int).tolist()
    digits = 9 + max(0, math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))))
    return [min(max(float(f"{value:.{digits}g}"), low), high) for value in values]
