"""The pictures of a live herd: those of any animals, with the leader, the map and the scheduler."""

import math
from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from herdsim.explorer.view import TRAIL, View
from herdsim.herd.backdrop import backdrop
from herdsim.viz.colours import state_colour
from herdsim.viz.svg import SIZE, draw, lines, marks

SCHEDULE = 480  # The looks that the plot of candidates spans
SCHEDULE_ROWS = 6


class HerdView(View):
    """Draws a `LiveHerd`."""

    def __init__(self, live: Any) -> None:
        super().__init__(live)
        raster, habitat = live.model.raster, live.model.settings.habitat
        self._map = backdrop(raster, habitat) if raster and habitat else None

    def panels(self, view: str, leader: bool) -> dict[str, str]:
        panels = super().panels(view, leader)
        panels["clock"] += ", resting" if self.live.model.rest.resting else ""
        return panels

    def aim_camera(self) -> None:
        live = self.live
        places = live.trail[-1][0][[column for one, column in live.animals.items() if one.in_group]]
        leaders = [way[-1] for one, way in live.leader_trails.items() if one.present]
        roaming = 1.5 * live.model.leader.plan.rho * math.sqrt(TRAIL * live.look)
        sights = [2 * threat.radius for threat in live.settings.predators.values()]
        self.show(np.append(places, leaders), max([roaming, *sights]))

    def landmarks(self, leader: bool) -> dict[str, Any]:
        place, everyone = self.camera.place, self.live.leader_trails
        ways = [place(np.array(way)) for one, way in everyone.items() if leader and one.present]
        return {
            "leaders": [{"trail": lines([way]), "at": way[-1]} for way in ways],
            "homes": [complex(place(one.plan.home)) for one in everyone if one.plan.beta],
        }

    def hidden_collars(self, leader: bool) -> list[str]:
        return [one.name for one in self.live.leader_trails if not (leader and one.present)]

    def ahead_of(self, animal: Any) -> Any:
        ahead = getattr(animal, "following_now", None)
        return ahead and (ahead.holder or ahead)

    def ground(self) -> dict[str, Any]:
        ground = super().ground() | {"map": self._map}
        if self._map:
            top_left, *others = self.camera.place(self._map.corners)
            ground["matrix"] = np.array([*(others - top_left), top_left]).view(float).round(1)
        return ground

    def plots(self) -> list[str]:
        return [
            self.plot("Share following", "share", top=1, theory="expected_share"),
            self.plot(f"Spread of the herd ({self.live.unit})", "spread", theory="expected_spread"),
            self._schedule(),
        ]

    def _schedule(self) -> str:
        live = self.live
        now, span = live.model.clock, SCHEDULE * live.look
        start = max(now - span, 0)
        count = len(live.spells)
        rows = {name: 1j * SIZE * (row + 0.5) / count for row, name in enumerate(live.spells)}

        def point(time: float, name: str) -> complex:
            return SIZE * max(time - start, 0) / span + rows[name]

        bands = defaultdict(list)
        for name, spells in live.spells.items():
            for (begun, state), (ended, _) in pairwise([*spells, (now, None)]):
                bands[state].append([point(begun, name), point(ended, name)])
        accepted, rejected = (
            [point(time, name) for time, name, switched in live.candidates if switched == taken]
            for taken in (True, False)
        )
        states = dict.fromkeys([*live.first_states, *sorted(filter(None, bands))])
        height = 0.8 * SIZE / count
        return draw(
            "herd/live.html",
            "schedule",
            bands=[(code, state_colour(code), lines(bands[s])) for code, s in enumerate(states)],
            height=height,
            accepted=marks(accepted),
            rejected=marks(np.array(rejected) - 0.5j * height, f"v{height:.0f}"),
            counts=(len(accepted), len(rejected)),
            rows=count,
            span=(start, start + span),
        )
