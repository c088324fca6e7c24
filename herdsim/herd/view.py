"""The pictures of a live herd."""

import math
from collections import defaultdict
from itertools import pairwise

import numpy as np

from herdsim.explorer.drawing import SIZE, draw, lines, marks, plotted, round_up
from herdsim.herd.backdrop import backdrop
from herdsim.herd.follower import FOLLOWING, INDEPENDENT
from herdsim.herd.live import PLOT, SCHEDULE, TRAIL, LiveHerd
from herdsim.herd.scenario import LEADER_ID

_TRAIL_POINTS = 1300  # In all. A larger herd gets coarser trails, and so keeps its frame rate.
_SCHEDULE_ROWS = 6


class Camera:
    """Keeps the animals in view, and holds still for as long as it can.

    Attributes:
        centre: The middle of the picture.
        reach: The distance from there to its nearest edge.
    """

    def __init__(self) -> None:
        self.centre, self.reach, self._looks = 0j, 0.0, 0

    def follow(self, live: LiveHerd) -> None:
        """Pan once an animal nears the edge, and zoom once the herd is too wide or too small."""
        points = np.append(live.trail[-1][0], live.leader_trail[-1])
        xy = points[np.isfinite(points)].view(float).reshape(-1, 2)
        low, high = xy.min(axis=0), xy.max(axis=0)
        roaming = 1.5 * live.settings.rho * math.sqrt(TRAIL * live.look)
        needed = max(0.65 * (high - low).max(), roaming) or self.reach or 1.0
        if not self.reach:
            self.centre, self.reach = complex(*(low + high) / 2), 1.3 * needed
        ease = 1 - 0.985 ** (live.looks - self._looks)
        self._looks = live.looks
        self.reach = max(needed, self.reach + ease * min(1.8 * needed - self.reach, 0))
        centre = np.array([self.centre.real, self.centre.imag])
        centre += ease / 3 * ((low + high) / 2 - centre)
        self.centre = complex(*centre.clip(high - 0.85 * self.reach, low + 0.85 * self.reach))

    def place(self, points: np.ndarray | complex) -> np.ndarray:
        """Where points fall in the picture, in which y runs down."""
        return SIZE / 2 * (np.conj(points - self.centre) / self.reach + 1 + 1j)


class HerdView:
    """Draws a live herd.

    Args:
        live: The herd.
        unit: The name of the unit of length.
    """

    def __init__(self, live: LiveHerd, unit: str) -> None:
        self._live, self._unit, self._camera = live, unit, Camera()
        raster, habitat = live.model.raster, live.settings.habitat
        self._map = backdrop(raster, habitat) if raster and habitat else None

    def panels(self, *, view: str, leader: bool, speed: float) -> dict[str, str]:
        """The HTML of each part of the page that moves."""
        live = self._live
        self._camera.follow(live)
        pictures = [self._truth(leader)] if view != "collars" else []
        pictures += [self._collars(leader)] if view != "truth" else []
        clock = live.model.clock
        time = f"{clock:,.1f} h" if live.look > 0.01 else f"{60 * clock:,.1f} min"
        return {
            "clock": time + (", resting" if live.model.rest.resting else ""),
            "stage": "".join(pictures),
            **self._plots(),
            "third": self._schedule(),
        }

    def _ground(self) -> dict[str, object]:
        camera = self._camera
        side = round_up(camera.reach / 4)
        corner = complex(camera.centre.real // side, camera.centre.imag // side) * side
        origin = complex(camera.place(corner))
        gap = side * SIZE / 2 / camera.reach
        steps = gap * np.arange(-(1500 // gap), 1500 // gap + 1)
        grid = marks(origin.real + steps - 1000j, "v3000")
        grid += marks(-1000 + 1j * (origin.imag + steps), "h3000")
        ground = {"grid": grid, "side": side, "unit": self._unit, "map": self._map}
        if self._map:
            top_left, *others = camera.place(self._map.corners)
            ground["matrix"] = np.array([*(others - top_left), top_left]).view(float).round(1)
        return ground

    def _truth(self, leader: bool) -> str:
        live, place = self._live, self._camera.place
        count = len(live.trail)
        stride = math.ceil(TRAIL * len(live.followers) / _TRAIL_POINTS)
        # Counted from the first look of all, so that a trail does not shimmer as it moves on.
        kept = [*range((count - 1 - live.looks) % stride, count - 1, stride), count - 1]
        positions = place(np.array([live.trail[i][0] for i in kept]))
        following = np.array([live.trail[i][1] for i in kept])
        trails = defaultdict(list)
        for path, states in zip(positions.T, following.T, strict=True):
            changes = np.flatnonzero(np.diff(states)) + 1
            for start, end in pairwise([0, *changes, len(kept)]):
                trails[FOLLOWING if states[start] else INDEPENDENT].append(path[start : end + 1])
        now, states = positions[-1], following[-1]
        way = place(np.array(live.leader_trail))
        home = place(complex(live.settings.home_x, live.settings.home_y))
        return draw(
            "herd/live.html",
            "truth",
            ground=self._ground(),
            trails={state: lines(runs) for state, runs in trails.items()},
            following=now[states & np.isfinite(now)].tolist(),
            independent=now[~states & np.isfinite(now)].tolist(),
            leader={"trail": lines([way]), "at": way[-1]} if leader else None,
            home=complex(home) if live.settings.beta else None,
        )

    def _collars(self, leader: bool) -> str:
        live = self._live
        stride = math.ceil(sum(map(len, live.fixes.values())) / _TRAIL_POINTS) or 1
        tracks = [
            self._camera.place(np.array(fixes)[::-stride])
            for name, fixes in live.fixes.items()
            if leader or name != LEADER_ID
        ]
        return draw(
            "herd/live.html",
            "collars",
            ground=self._ground(),
            tracks=lines(tracks),
            earlier="".join(marks(track[1:3]) for track in tracks),
            latest=[complex(track[0]) for track in tracks],
        )

    def _plots(self) -> dict[str, str]:
        live = self._live
        time, share, spread, expected_share, expected_spread = np.array(live.samples).T
        start = time[0]
        end = start + PLOT * live.look

        def plot(title: str, top: float, seen: np.ndarray, expected: np.ndarray) -> str:
            run, theory = (lines([plotted(time, y, start, end, top)]) for y in (seen, expected))
            values = {"run": run, "theory": theory, "now": seen[-1], "expected": expected[-1]}
            return draw(
                "herd/live.html", "course", title=title, top=top, span=(start, end), **values
            )

        top = round_up(np.nan_to_num([spread, expected_spread]).max())
        return {
            "first": plot("Share following", 1, share, expected_share),
            "second": plot(f"Spread of the herd ({self._unit})", top, spread, expected_spread),
        }

    def _schedule(self) -> str:
        live = self._live
        now, span = live.model.clock, SCHEDULE * live.look
        start = max(now - span, 0)
        shown = live.followers[:_SCHEDULE_ROWS]
        rows = {one: 1j * SIZE * (row + 0.5) / len(shown) for row, one in enumerate(shown)}
        ends = {one: (SIZE * (now - start) / span + rows[one], one.state) for one in shown}
        bands = defaultdict(list)
        accepted: list[complex] = []
        rejected: list[complex] = []
        for time, one, switched in reversed(live.candidates):
            if one in rows:
                point = SIZE * (time - start) / span + rows[one]
                (accepted if switched else rejected).append(point)
                if switched:
                    end, state = ends[one]
                    bands[state].append([point, end])
                    ends[one] = point, INDEPENDENT if state == FOLLOWING else FOLLOWING
        for one, (end, state) in ends.items():
            if one.present:
                bands[state].append([rows[one], end])
        height = 0.8 * SIZE / len(shown)
        return draw(
            "herd/live.html",
            "schedule",
            bands={state: lines(runs) for state, runs in bands.items()},
            height=height,
            accepted=marks(accepted),
            rejected=marks(np.array(rejected) - 0.5j * height, f"v{height:.0f}"),
            counts=(len(accepted), len(rejected)),
            rows=len(shown),
            span=(start, start + span),
        )
