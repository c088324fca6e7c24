"""Areas of the plane that animals keep out of: polygons, lines such as fences, and map cells."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from herdsim.errors import InputError
from herdsim.tracking.scenario import Coordinate

MAX_CORNERS = 20_000
MAX_STRIPS = 200_000  # Runs of cells along the rows of a map

Corners = tuple[tuple[Coordinate, Coordinate], ...]


def _checked(areas: dict[str, Corners]) -> dict[str, Corners]:
    if sum(map(len, areas.values())) > MAX_CORNERS:
        raise ValueError(f"The limit is {MAX_CORNERS:,} corners in all. Simplify the outlines.")
    for name, corners in areas.items():
        if len(corners) < 2 or not _shape(corners).is_valid:
            raise ValueError(
                f"{name} needs the two ends of a line, or the corners of a polygon in order round "
                "it, so that no sides cross."
            )
    return areas


# A scenario's key: for each name, a list of [x, y].
Areas = Annotated[dict[str, Corners], AfterValidator(_checked)]


def shapes(areas: Mapping[str, Corners]) -> dict[str, Any]:
    """The areas as shapely's geometries."""
    return {name: _shape(corners) for name, corners in areas.items()}


def shape_of_cells(chosen: np.ndarray, transform: tuple[float, ...]) -> Any:
    """The chosen cells of a map as one geometry. `transform` is as in a `Raster`."""
    import shapely
    from shapely.affinity import affine_transform

    rows, columns = np.nonzero(np.diff(chosen, axis=1, prepend=False, append=False))
    if len(rows) > 2 * MAX_STRIPS:
        raise InputError(
            f"The classes to avoid lie in over {MAX_STRIPS:,} strips of cells. Crop the map, or "
            "resample it to larger cells."
        )
    strips = shapely.box(columns[::2], rows[::2], columns[1::2], rows[::2] + 1)
    a, b, c, d, e, f = transform
    return affine_transform(shapely.union_all(strips).simplify(0), [a, b, d, e, c, f])


def outlines(shape: Any) -> list[np.ndarray]:
    """A geometry's lines and rings, as x + iy. The area lies to the right of each ring."""
    import shapely

    parts = shapely.get_parts(shapely.normalize(shape))
    lines = [*shapely.get_rings(parts), *(one for one in parts if one.geom_type == "LineString")]
    return [shapely.get_coordinates(line).view(complex)[:, 0] for line in lines]


def _shape(corners: Corners) -> Any:
    import shapely  # A scenario without areas does not wait for it.

    return shapely.LineString(corners) if len(corners) == 2 else shapely.Polygon(corners)
