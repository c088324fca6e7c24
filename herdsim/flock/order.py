"""How ordered a flock is, as in Couzin, Krause, James, Ruxton and Franks (2002).

With u_i an animal's heading and r_i its direction from the centroid, each of length 1,

    polarisation = |mean of u_i|        milling = |mean of r_i x u_i|
"""

import math

import numpy as np

from herdsim.flock.airspace import Airspace


def centroid(air: Airspace, places: np.ndarray) -> complex:
    """The mean position. In periodic space each coordinate has its circular mean."""
    if not air.wrap:
        return complex(places.mean())
    axes = (places.real, air.wrap.real), (places.imag, air.wrap.imag)
    turns = (side * np.angle(np.exp(1j * math.tau * at / side).sum()) for at, side in axes)
    return complex(*turns) / math.tau


def order_of(air: Airspace, time: float) -> dict[str, float]:
    """`polarisation`, `milling` and `spread`, at this instant."""
    _, places, headings, _ = air.snapshot(time)
    if not len(places):
        return dict.fromkeys(["polarisation", "milling", "spread"], math.nan)
    outward = air.shortest(places - centroid(air, places))
    distances = np.abs(outward)
    turning = (outward.conj() * headings).imag / np.where(distances, distances, 1)
    return {
        "polarisation": min(abs(headings.mean()), 1.0),
        "milling": min(abs(turning.mean()), 1.0),
        "spread": math.sqrt(distances @ distances / len(places)),
    }
