"""The scene of a fitted herd."""

from pathlib import Path

import numpy as np
import pandas as pd

from herdsim.fitting.folder import status
from herdsim.fitting.results import FitResults, posterior_of
from herdsim.inference.result import Fit
from herdsim.viz.gif import Scene
from herdsim.viz.picture import Timing
from herdsim.viz.tracks_scene import tracks_scene


def fit_scene(source: FitResults | Fit | str | Path, timing: Timing) -> Scene:
    """The animals by their more probable state, and the estimated leader."""
    fit = posterior_of(source)
    clock = fit.tracks.clock

    def stamps(hours: np.ndarray) -> list[str]:
        pattern = "%Y-%m-%d %H:%M" + (":%S" if hours[1] - hours[0] < 1 / 60 else "")
        return clock.local(hours).dt.strftime(pattern).tolist()

    followers = fit.states.merge(fit.tracks.table, on=["id", "hours"])
    apart = followers["p_independent"]
    return tracks_scene(
        followers,
        pd.DataFrame({"probably following": 1 - apart, "probably independent": apart}),
        timing,
        "A fitted herd" + ("" if status(fit) == "converged" else f" ({status(fit)})"),
        leader=fit.leader,
        clock=None if clock.origin is None else stamps,
        unit=fit.tracks.unit,
    )
