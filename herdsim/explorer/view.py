"""The live pictures of animals in the plane, and plots of a model's measures."""

import math
from cmath import phase
from collections import defaultdict
from itertools import chain, pairwise
from typing import Any

import numpy as np

from herdsim.core.tables import Measure
from herdsim.explorer.camera import Camera
from herdsim.runs.own_code import is_built_in
from herdsim.viz.colours import THREATS, state_colours
from herdsim.viz.svg import SIZE, arrows, draw, lines, marks, plotted, round_up

TRAIL, PLOT = 120, 1920  # Their lengths, in looks
PLOTS = ("first", "second", "third")
_TRAIL_POINTS = 1300  # In all. A larger group gets coarser trails, and so keeps its frame rate.


class View:
    """Draws a `Live` run."""

    def __init__(self, live: Any) -> None:
        self.live = live
        self.camera = Camera()

    def panels(self, view: str, leader: bool) -> dict[str, str]:
        """The HTML of each part of the page that moves."""
        live = self.live
        self.aim_camera()
        pictures = [self._truth(leader)] if view != "collars" else []
        pictures += [self._collars(leader)] if view != "truth" else []
        clock = live.model.clock
        return {
            "clock": f"{clock:,.1f} h" if live.look > 0.01 else f"{60 * clock:,.1f} min",
            "stage": "".join(pictures),
            **dict.fromkeys(PLOTS, ""),
            **dict(zip(PLOTS, self.plots(), strict=False)),
        }

    def aim_camera(self) -> None:
        """Keep the animals in view, with the latest part of their trails."""
        trail = self.live.trail
        recent = np.concatenate([trail[index][0] for index in (0, len(trail) // 2, -1)])
        self.show(recent)

    def show(self, points: np.ndarray, least_reach: float = 0.0) -> None:
        """Keep points in view, with all of the scenery."""
        if len(fixed := self.live.scenery.points):
            self.camera.hold(fixed, points)
        else:
            self.camera.follow(points, least_reach, self.live.looks)

    def landmarks(self, leader: bool) -> dict[str, Any]:
        """The `leaders` with their trails, and their `homes`, where a model has them."""
        return {"leaders": [], "homes": []}

    def hidden_collars(self, leader: bool) -> list[str]:
        """The ids of collars that are not to be shown."""
        return []

    def ahead_of(self, animal: Any) -> Any:
        """The animal to which an arrow is drawn from this one, if any."""
        return None

    def plots(self) -> list[str]:
        """The first three measures, those of the user's own class before the others."""
        model, names = self.live.model, list(self.live.samples[-1][1])
        inherited = next(kind for kind in type(model).__mro__ if is_built_in(kind))
        common = inherited.measures(model)  # type: ignore[attr-defined]
        names.sort(key=lambda name: name in common)
        return [
            self.plot(model.meanings.get(name, Measure(name)).label, name) for name in names[:3]
        ]

    def plot(self, title: str, name: str, top: float = 0, theory: str | None = None) -> str:
        """The course of one of the samples' numbers, and of another that is its theory."""
        samples = self.live.samples
        time = np.array([hour for hour, _ in samples])
        seen, expected = (
            np.array([values.get(each, math.nan) for _, values in samples], float)
            for each in (name, theory)
        )
        known = np.concatenate([seen, expected, [0]])
        known = known[np.isfinite(known)]
        top = top or round_up(known.max())
        bottom = -round_up(-known.min()) if known.min() < 0 else 0
        start, end = time[0], time[0] + PLOT * self.live.look
        run, curve = (
            lines([plotted(time, y - bottom, start, end, top - bottom)]) for y in (seen, expected)
        )
        return draw(
            "explorer/tracks.html",
            "course",
            title=title,
            bottom=bottom,
            top=top,
            span=(start, end),
            run=run,
            theory=curve if theory else None,
            now=seen[-1],
            expected=expected[-1],
        )

    def ground(self) -> dict[str, Any]:
        """The grid under the animals."""
        camera = self.camera
        side = round_up(camera.reach / 4)
        corner = complex(camera.centre.real // side, camera.centre.imag // side) * side
        origin = complex(camera.place(corner))
        gap = side * SIZE / 2 / camera.reach
        steps = gap * np.arange(-(1500 // gap), 1500 // gap + 1)
        grid = marks(origin.real + steps - 1000j, "v3000")
        grid += marks(-1000 + 1j * (origin.imag + steps), "h3000")
        scenery = self.live.scenery.drawn(camera.place)
        return {"grid": grid, "side": side, "unit": self.live.unit, "map": None, "scenery": scenery}

    def _truth(self, leader: bool) -> str:
        live = self.live
        count = len(live.trail)
        present = np.flatnonzero(np.isfinite(live.trail[-1][0]))
        stride = math.ceil(TRAIL * len(present) / _TRAIL_POINTS) or 1
        # Counted from the first look of all, so that a trail does not shimmer as it moves on.
        kept = [*range((count - 1 - live.looks) % stride, count - 1, stride), count - 1]
        positions = np.full((len(kept), len(live.animals)), math.nan, complex)
        codes = np.zeros(positions.shape, int)
        for row, index in enumerate(kept):
            places, states = live.trail[index]
            positions[row, : len(places)] = places
            codes[row, : len(places)] = states
        jumps = live.scenery.jumps(np.diff(positions[:, present], axis=0))
        positions, codes = self.camera.place(positions[:, present]), codes[:, present]
        trails = defaultdict(list)
        for path, states, cut in zip(positions.T, codes.T, jumps.T, strict=True):
            for start, end in pairwise([0, *np.flatnonzero(np.diff(states) | cut) + 1, len(kept)]):
                trails[states[start]].append(
                    path[start : end + (end < len(kept) and not cut[end - 1])]
                )
        everyone = list(live.animals)
        places = dict(
            zip((everyone[column] for column in present), positions[-1].tolist(), strict=True)
        )
        marked = defaultdict(list)
        for (animal, place), code in zip(places.items(), codes[-1].tolist(), strict=True):
            heading = getattr(animal, "heading", None)
            marked[code].append(
                (place, -math.degrees(phase(heading)) if isinstance(heading, complex) else None)
            )
        colours = state_colours(live.states)
        layers = [
            {
                "name": state,
                "style": state if state in live.first_states else "other",
                "colour": colours[state],
                "threat": state in THREATS,
                "trails": lines(trails[code]),
                "animals": marked[code],
            }
            for state, code in live.states.items()
        ]
        size = _mark_size(len(places))
        linked = [
            (at, places[ahead])
            for one, at in places.items()
            if (ahead := self.ahead_of(one)) in places
        ]
        links = arrows(linked, short_by=14 * size)
        shown = {"ground": self.ground(), "layers": layers, "size": size, "arrows": links}
        return draw("explorer/tracks.html", "truth", **shown, **self.landmarks(leader))

    def _collars(self, leader: bool) -> str:
        live, hidden = self.live, self.hidden_collars(leader)
        removed = {one.name for one in live.animals if not one.present}
        stride = math.ceil(sum(map(len, live.fixes.values())) / _TRAIL_POINTS) or 1
        seen = [
            np.array(fixes)[::-stride]
            for name, fixes in live.fixes.items()
            if name not in hidden and name not in removed
        ]
        tracks = [self.camera.place(fixes) for fixes in seen]
        cuts = (np.flatnonzero(live.scenery.jumps(np.diff(fixes))) + 1 for fixes in seen)
        return draw(
            "explorer/tracks.html",
            "collars",
            ground=self.ground(),
            tracks=lines(chain(*map(np.split, tracks, cuts))),
            size=_mark_size(len(tracks)),
            earlier="".join(marks(track[1:3]) for track in tracks),
            latest=[complex(track[0]) for track in tracks],
        )


def _mark_size(count: int) -> float:
    """Marks shrink in a crowd."""
    return round(min(max(math.sqrt(25 / max(count, 1)), 0.45), 1.0), 2)
