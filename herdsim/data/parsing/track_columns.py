"""Finding the columns of tracks: long tables, wide tables and Movebank exports."""

import re

from herdsim.data.flags import FLAGS
from herdsim.data.options import ReadOptions
from herdsim.data.parsing.header import RIVAL, Header, Layout, MissingColumnError, OtherTableError
from herdsim.data.parsing.ids import OTHER
from herdsim.errors import InputError

_AXES = {"x": "x", "easting": "x", "y": "y", "northing": "y", "lat": "lat", "latitude": "lat"}
_AXES |= dict.fromkeys(["lon", "long", "lng", "longitude"], "lon")
_AXIS = f"(?P<axis>{'|'.join(sorted(_AXES, key=len, reverse=True))})"
_WIDE = [rf"(?P<id>.+?)(?:[-_. ]+|(?<=\d)){_AXIS}", rf"{_AXIS}(?:[-_. ]+|(?=\d))(?P<id>.+)"]


def track_layout(header: Header, options: ReadOptions) -> Layout:
    """Where a header puts ids, times, positions, hemispheres, zones and Movebank's flags."""
    _refuse_other_tables(header)
    places = header.times()
    for flag in [*FLAGS, "ns", "ew", "utmzone"]:
        if flag in header.keys:
            places[flag] = header.keys.index(flag)
    if (frame := header.frame()) is not None:
        places["frame"] = frame
    by_file = header.chosen.get("id", "").lower() == "file" and "file" not in header.keys
    if not by_file and (animal := header.find("id")) is not None:
        places["id"] = animal
    layout = _with_positions(header, places, options)
    if "id" not in places and not layout.wide:
        layout.named_after_file = "id"
        spare = () if by_file else set(range(len(header.names))) - set(layout.used())
        layout.places |= {OTHER + RIVAL + header.names[at]: at for at in sorted(spare)}
    return layout


def _refuse_other_tables(header: Header) -> None:
    """A Movebank package has tables besides its fixes. Pose trackers stack their headers."""
    keys = set(header.keys)
    if {"tagid", "animalid"} <= keys and keys & {"deployondate", "animaltaxon", "deploymentid"}:
        if not keys & {"timestamp", "time", "datetime"}:
            raise OtherTableError("Movebank's reference data, with no fixes.")
    elif {"timestamp", "sensortype", "taglocalidentifier"} <= keys and not any(
        header.find(role) is not None for role in ("lon", "x")
    ):
        raise OtherTableError("Movebank's data of a sensor with no positions.")
    if header.keys[:3] == ["coords", "x", "y"] or min(map(header.names.count, "xy")) > 1:
        raise InputError(
            "its header is stacked over several rows, as DeepLabCut's is. Replace them with one "
            "row that names one point of each animal, such as frame,a_x,a_y,a_p,b_x,b_y,b_p, and "
            "give --frame-rate."
        )


def _with_positions(header: Header, places: dict[str, int], options: ReadOptions) -> Layout:
    planar_first = options.coords == "planar" or "x" in header.chosen
    kinds = [("x", "y"), ("lon", "lat")] if planar_first else [("lon", "lat"), ("x", "y")]
    for kind in kinds:
        if all(header.find(role) is not None for role in kind):
            return Layout(places | {role: header.need(role) for role in kind})
    for kind in kinds:
        animals = _column_pairs(header, kind)
        if len(animals) == 1:  # Such as gps_x and gps_y, or x_km and y_km.
            return Layout(places | next(iter(animals.values())))
        if animals and "id" not in places:
            return Layout(places, animals)
    for kind in kinds:
        for role, other in [kind, kind[::-1]]:
            if header.find(other) is not None:
                raise header.missing(role)
    raise MissingColumnError(
        f"{header.missing('x')} Likewise y, or lon and lat for longitude and latitude."
    )


def _column_pairs(header: Header, kind: tuple[str, str]) -> dict[str, dict[str, int]]:
    """The columns of each animal, from names such as Anna.x or lat_Anna."""
    animals: dict[str, dict[str, int]] = {}
    for place, name in enumerate(header.names):
        bare = re.sub(r"\s*[(\[].*[)\]]$", "", name)
        found = next(filter(None, (re.fullmatch(form, bare, re.I) for form in _WIDE)), None)
        if found and (role := _AXES[found["axis"].lower()]) in kind:
            own = animals.setdefault(found["id"], {})
            if own.setdefault(role, place) != place:
                raise MissingColumnError(f"two columns hold {role} for {found['id']}.")
    for animal, own in animals.items():
        if len(own) == 1:
            raise MissingColumnError(f"{animal} has only one of the columns {' and '.join(kind)}.")
    return animals
