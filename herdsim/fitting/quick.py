"""The quick fit, with the simulator that it needs to measure its own bias."""

from typing import Any

from herdsim.data.tracks import Tracks
from herdsim.fitting.scenario import FittedHerd
from herdsim.inference.model import Model
from herdsim.inference.quick.fitting import quick_fit
from herdsim.inference.result import Fit


def fit_quickly(tracks: Tracks, model: Model, **options: Any) -> Fit:
    """The options are those of `quick_fit`."""
    return quick_fit(tracks, model, lambda fit: FittedHerd(fit).replicate, **options)
