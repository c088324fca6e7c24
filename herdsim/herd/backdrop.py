"""A herd's habitat map, as a pale picture to lay under the animals."""

import base64
import io
import math
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgba
from matplotlib.image import imsave

from herdsim.data.raster import Raster
from herdsim.herd.landscape import HabitatMap

_MOST_PIXELS = 150  # Along one side. The picture travels with every frame.
_CLASSES = ("#f6f4ec", "#c5e0c0", "#e0d3e8", "#e6d8c0", "#d5d9dd", "#f3d9d6")


class Backdrop(NamedTuple):
    """A picture of a map.

    Attributes:
        address: The PNG, as a data address.
        corners: Where its top left, top right and bottom left lie, as x + iy.
        keys: The colour and the name of each class.
    """

    address: str
    corners: np.ndarray
    keys: list[tuple[str, str]]


def backdrop(raster: Raster, habitat: HabitatMap) -> Backdrop:
    """Named classes each get a colour. Without any, higher values are greener."""
    height, width = raster.values.shape
    step = math.ceil(max(height, width) / _MOST_PIXELS)
    cells = np.ma.filled(raster.values[::step, ::step].astype(float), np.nan)
    if habitat.classes:
        keys = [(_CLASSES[i % len(_CLASSES)], name) for i, name in enumerate(habitat.classes)]
        image = np.zeros((*cells.shape, 4))
        for colour, name in keys:
            image[np.isin(cells, habitat.classes[name])] = to_rgba(colour)
    else:
        (low, high), greens = raster.span, colormaps["Greens"]
        image = greens(0.35 * (cells - low) / (high - low or 1))
        keys = [(to_hex(greens(0.35)), "high habitat value")]
    png = io.BytesIO()
    imsave(png, image, format="png")
    a, b, c, d, e, f = raster.transform
    reach = [0, complex(a, d) * step * cells.shape[1], complex(b, e) * step * cells.shape[0]]
    address = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return Backdrop(address, complex(c, f) + np.array(reach), keys)
