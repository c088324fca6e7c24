"""How a model's runs are analysed as if they were field data, and judged against their truth."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from herdsim.core.tables import Measure


class Estimate(NamedTuple):
    """One quantity in one run. NaN marks what does not apply to it.

    Attributes:
        covered: 1 if the 95% interval, or the 95% set of rules, holds the truth, else 0.
        success: 1 if the study would have found what it looked for, else 0. Its mean is the power.
    """

    parameter: str
    true: float = math.nan
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    relative_error: float = math.nan
    covered: float = math.nan
    success: float = math.nan
    converged: bool = True


Judgement = tuple[dict[str, Any], list[Estimate]]


class Analysis:
    """A model's `analysis`. `check` and `judge` serve sweeps, and the rest the explorer.

    Attributes:
        meanings: How to show the measures that `judge` gives.
        explanation: What power, bias and coverage mean here, for a sweep's report.
    """

    meanings: ClassVar[Mapping[str, Measure]] = {}
    explanation: ClassVar[str] = ""

    def check(self, scenario: Any, fit: Mapping[str, Any]) -> None:
        """Refuse a sweep's settings for the fit, if they are bad."""

    def judge(self, run: Any, seed: int, fit: Mapping[str, Any]) -> Judgement:
        """More measures of a run, and its estimates beside their true values."""
        raise NotImplementedError

    def usable_part(self, run: Any, settings: Any) -> tuple[Any, float]:
        """The part of a live run that has one truth, and the hour at which that part begins.

        Raises:
            InputError: If it has too few data.
        """
        raise NotImplementedError

    def explain(
        self, report: Callable[[str], object], run: Any, since: float, seed: int, unit: str
    ) -> str:
        """Analyse that part, and return the answer as HTML. `report` is given HTML of progress."""
        raise NotImplementedError
