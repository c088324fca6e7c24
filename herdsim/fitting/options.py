"""The options of a fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from herdsim.core.options import TEXTS, equations, flag
from herdsim.errors import InputError


def _priors(texts: list[str]) -> dict[str, str]:
    priors: dict[str, str] = {}
    for name, prior in equations(texts, "--prior", "NAME=PRIOR, like alpha=lognormal:1,0.5"):
        if priors.setdefault(name, prior) != prior:
            raise InputError(f"--prior gives {name} two different priors.")
    return priors


@dataclass(frozen=True, eq=False)
class FitOptions:
    """Which variant of the herd model to fit, and how.

    Attributes:
        method: `exact` samples the posterior. `quick` approximates it, many times as fast.
        rest: Whether the whole herd rests at times. By default the data decide.
        switching: Whether animals leave and rejoin. If not, they always follow.
        leader: `brownian` wanders, and `ou` is an Ornstein-Uhlenbeck leader, drawn to a home.
        leader_id: The animal that is the leader, if it wears a collar.
        location_error: The sd of a fix in x and in y, or `estimate`.
        priors: A parameter's prior, in place of the default: `lognormal:MEDIAN,LOG_SD`, or
            `normal:MEAN,SD` for a home or an effect.
        time_of_day: Let the switching rates follow the local day.
        covariates: Let them follow these columns of the tracks, with one value for each animal.
        animal_covariates: Let them follow the columns of a table `id,NAME,NAME`.
        time_covariates: Let them follow the columns of a table `time,NAME,NAME`. Each value holds
            until the next.
        allow_apart: Fit animals even if they never meet.
        truth: A simulation's truth.csv, folder or run, to show in the report.
        habitat: A GeoTIFF, to map the states on and count them by class.
        habitat_classes: A name for each value of that map.
        max_minutes: Stop the exact sampler after this long, converged or not.
        workers: How many chains run at once. By default, one for each core.
        seed: By default a fresh one. The same seed gives the same tables.
    """

    rest: bool | None = None
    switching: bool = True
    leader: str = flag("brownian", "brownian|ou", parse=str.lower)
    leader_id: str | None = flag(None, "ID")
    location_error: float | str = flag(0.0, "SD|estimate", typed=str)
    priors: Mapping[str, Any] | None = flag(
        None, "NAME=PRIOR", name="--prior", typed=TEXTS, parse=_priors
    )
    time_of_day: bool = False
    covariates: Sequence[str] = flag((), "COLUMN", name="--covariate", typed=TEXTS)
    animal_covariates: Any = flag(None, "FILE", typed=Path | None)
    time_covariates: Any = flag(None, "FILE", typed=Path | None)
    allow_apart: bool = False
    truth: Any = flag(None, "FILE", typed=Path | None)
    habitat: str | Path | None = flag(None, "FILE", typed=Path | None)
    habitat_classes: Mapping[float, str] | Iterable[str] | None = flag(
        None, "VALUE=NAME", name="--habitat-class", typed=TEXTS
    )
    max_minutes: float = flag(30, "M")
    workers: int | None = flag(None, "N")
    seed: int | None = flag(None, "N")
    method: str = flag("exact", "exact|quick", parse=str.lower)

    def __post_init__(self) -> None:
        if isinstance(self.covariates, str):
            object.__setattr__(self, "covariates", [self.covariates])
        if self.method not in ("exact", "quick"):
            raise InputError(f"--method must be exact or quick, not {self.method!r}.")
        if self.habitat_classes and self.habitat is None:
            raise InputError("--habitat-class names the values of a map. Give one with --habitat.")
        if self.workers is not None and self.workers < 1:
            raise InputError("--workers must be 1 or more.")
        if self.seed is not None and self.seed < 0:
            raise InputError("--seed must be 0 or more.")
