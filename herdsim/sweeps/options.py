"""The options of a sweep."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from herdsim.core.options import TEXTS, flag
from herdsim.errors import InputError

MAX_WORKERS = 1024

Keys = Mapping[str, Any] | Iterable[str]  # With their values, or as "KEY=VALUE" texts


@dataclass(frozen=True, eq=False)
class SweepOptions:
    """How to sweep. What is left out comes from the scenario's own `[sweep]` table.

    Attributes:
        samples: Points of a Latin hypercube over the ranges.
        replicates: Runs at each point. By default 10.
        control: A varied key and its value in the control. Points that differ only in such keys
            share their seeds, and are compared with the control in pairs.
        overrides: A key to change in every run, as in `followers=20`.
        analyse: Analyse each run as field data, and report bias, coverage and power.
        fit: How the fit differs from the model that made the data, as in `rest=false`, or its
            `max_minutes`.
        tables: Whether to write the runs' tables, as Parquet.
        workers: Local processes. By default, one for each core.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        only: The number of a run to do, if not all are wanted.
        seed: By default a fresh one, or that of the sweep being resumed.
    """

    samples: int | None = flag(None, "N")
    replicates: int | None = flag(None, "N")
    control: Keys = flag((), "KEY=VALUE", typed=TEXTS)
    overrides: Keys = flag((), "KEY=VALUE", name="--set", typed=TEXTS)
    analyse: bool | None = flag(None, name="--analyse/--no-analyse --analyze/--no-analyze")
    fit: Keys = flag((), "KEY=VALUE", typed=TEXTS)
    tables: bool = True
    workers: int | None = flag(None, "N")
    scheduler: str | None = flag(None, "ADDRESS")
    only: Iterable[int] = flag((), "RUN", typed=list[int] | None)
    seed: int | None = flag(None, "N")

    def __post_init__(self) -> None:
        object.__setattr__(self, "only", sorted(set(self.only)))
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"--workers must be from 1 to {MAX_WORKERS}.")
        if self.scheduler is not None and (self.workers or not self.scheduler.strip()):
            raise InputError(
                "Give --scheduler an address, and no --workers: the cluster has its own."
            )
        if self.seed is not None and self.seed < 0:
            raise InputError("--seed must be 0 or more.")
