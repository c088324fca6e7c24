"""Fits of the same tracks, ranked by how well each predicts fixes that it has not yet seen."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from herdsim.data.tracks import Tracks
from herdsim.errors import InputError
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from herdsim.inference.result import QUICK, Fit
from herdsim.inference.scoring.evidence import Score, difference, score

ROUGH = 1.0  # With a larger Monte Carlo error, a score is also noticeably too low.
FEW_ROUNDS = 15
MAX_EFFORT = 1000


@dataclass(frozen=True, eq=False)
class Ranking:
    """What `compare_fits` found.

    Attributes:
        fits: The fits by name.
        scores: Their scores by name, best first.
        seed: The seed that was used.
    """

    fits: dict[str, Fit]
    scores: dict[str, Score]
    seed: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """`fit,score,se,difference,mc_error,clearly_worse,converged,model`, best first.

        `se` is the paired standard error of the `difference` from the best. `mc_error` is the Monte
        Carlo error of the fit's own score. `clearly_worse` allows for twice both errors, and for a
        rough score being too low.
        """
        best, rows = next(iter(self.scores.values())), []
        for name, own in self.scores.items():
            gap = difference(own, best)
            error = math.hypot(gap.se, gap.mc_error)
            rows.append(
                {
                    "fit": name,
                    "score": own.total,
                    "se": 0.0 if own is best else gap.se,
                    "difference": gap.value,
                    "mc_error": own.doubt,
                    "clearly_worse": -gap.value - own.too_low > 2 * error,
                    "converged": self.fits[name].converged,
                    "model": in_words(self.fits[name].model),
                }
            )
        return pd.DataFrame(rows)

    @property
    def rounds(self) -> pd.DataFrame:
        """Each fit's log predictive density in each round of fixes, by the hour of its end."""
        return pd.DataFrame({name: own.rounds for name, own in self.scores.items()})

    @property
    def verdict(self) -> str:
        """The conclusion in a sentence or two."""
        best, others = self.table["fit"].iloc[0], self.table.iloc[1:]
        close = others.loc[~others["clearly_worse"], "fit"]
        if len(close):
            return (
                f"{best} scores highest, but its lead over {', '.join(close)} is within the "
                "errors. This comparison does not tell them apart."
            )
        return (
            f"{best} predicts the tracks best. It leads every other fit by more than two standard "
            f"errors, and the next by {-others['difference'].iloc[0]:,.1f}."
        )

    @property
    def warnings(self) -> list[str]:
        """Reasons not to rely on the verdict."""
        table = self.table
        found = [
            f"{name} has not converged, so its score may be too low and the ranking wrong. Go on "
            "with that fit (--resume) and compare again."
            for name in table.loc[~table["converged"], "fit"]
        ]
        found += [
            f"{name} is a quick fit. Its score is sought near its own estimates, so it may be too "
            "low if those are off. Compare exact fits before you rely on the ranking."
            for name, fit in self.fits.items()
            if fit.method == QUICK
        ]
        found += [
            f"The score of {row.fit} has a Monte Carlo error of {row.mc_error:.1f}, and may be too "
            "low by a few times that. Raise --effort if that could change the ranking."
            for row in table[table["mc_error"] > ROUGH].itertuples()
        ]
        if len(self.rounds) < FEW_ROUNDS:
            found.append(
                f"The standard errors are rough: they rest on {len(self.rounds)} rounds of fixes."
            )
        return found


def rank(
    fits: Mapping[str, Fit],
    seed: int,
    effort: float = 1.0,
    progress: Callable[[str], None] | None = None,
) -> Ranking:
    """Score each fit. Its score does not depend on its name or on the other fits.

    Raises:
        InputError: If there are fewer than two, they are of different data, or too large.
    """
    if len(fits) < 2:
        raise InputError("Give at least two different fits to compare.")
    if not 0 < effort <= MAX_EFFORT:
        raise InputError(f"The effort must be more than 0 and at most {MAX_EFFORT}.")
    first, *others = fits
    for name in others:
        if reason := _mismatch(fits[first].tracks, fits[name].tracks):
            raise InputError(
                f"{first} and {name} are fits of different data: {reason}. Fit both to the same "
                "file with the same selection."
            )
    scores = {}
    for name, fit in fits.items():
        if progress:
            progress(f"Scoring {name}...")
        problem = prepare(fit.tracks, fit.model.model_copy(update={"priors": fit.priors}))
        own = np.random.SeedSequence([seed, fit.seed, zlib.crc32(" ".join(fit.priors).encode())])
        try:
            scores[name] = score(problem, fit.draws, seed=own, effort=effort)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return Ranking(dict(fits), dict(sorted(scores.items(), key=lambda item: -item[1].total)), seed)


def in_words(model: Model) -> str:
    """What sets a model apart from others."""
    parts = [
        "switching" if model.switching else "no switching",
        "rest" if model.rest else "no rest",
        model.leader == "ou" and "a home range",
        model.leader_id is not None and f"led by {model.leader_id}",
        model.location_error
        and f"location error {model.location_error}".replace("estimate", "fitted"),
        model.time_of_day and "time of day",
        *model.animal_covariates,
        *model.time_covariates,
        bool(model.priors) and "own priors",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _mismatch(one: Tracks, other: Tracks) -> str | None:
    if alone := sorted({*one.ids} ^ {*other.ids}):
        return f"only one has the animal {alone[0]}"
    if len(one.table) != len(other.table):
        return f"they have {len(one.table):,} and {len(other.table):,} fixes"
    for columns, what in ((["id", "hours"], "times"), (["x", "y"], "positions or projections")):
        if (one.table[columns].to_numpy() != other.table[columns].to_numpy()).any():
            return f"their {what} differ"
    return None
