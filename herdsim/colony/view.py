"""The pictures of a live colony."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from herdsim.colony import ColonyModel, State
from herdsim.colony.measures import SOURCES
from herdsim.colony.wood import Point
from herdsim.viz.svg import SIZE, draw, lines, marks, plotted, round_up

# For how many seconds of play a flight stays in the picture. Leading is rare, and stays longest.
_LINGER: dict[str, float] = {State.EXPLORING: 0.7, State.SWARMING: 0.7, State.LEADING: 2.0}
_LEAST_LINGER = 0.1  # Hours.
_CURVE_POINTS = 150


class ColonyView:
    """Draws a live colony."""

    def __init__(self, model: ColonyModel, flights: Mapping[str, Sequence[Any]]) -> None:
        self._model = model
        self._flights = flights

    def panels(self, speed: float) -> dict[str, str]:
        """The HTML of each part of the page that moves."""
        model = self._model
        count = len(model.all_bats)
        self._ring = np.exp(2j * np.pi * (np.arange(count) / count - 0.25))
        self._rows = {bat.id: row for row, bat in enumerate(model.all_bats)}
        night = max(1, math.ceil(model.clock / 24 - 1e-9))
        hour, minute = divmod(round(60 * model.hour_of_day) % 1440, 60)
        return {
            "clock": f"Night {night} of {model.settings.nights}, {hour:02}:{minute:02}",
            "stage": self._wood(speed) + self._network(),
            "first": self._knowledge(),
            "second": self._curve(),
            "third": "",
        }

    def _place(self, point: Point) -> complex:
        """Where a point falls in the picture, in which y runs down."""
        share = complex(*point).conjugate() / self._model.settings.extent + 1j
        return SIZE * (0.05 + 0.05j + 0.9 * share)

    def _wood(self, speed: float) -> str:
        model, place = self._model, self._place
        now, flights = model.clock, {}
        for state, flown in self._flights.items():
            since, runs = now - max(_LINGER[state] * speed, _LEAST_LINGER), []
            for flight in flown:
                if flight.arrival > since:
                    origin, end = place(flight.origin), place(flight.destination)
                    done = min(1, (now - flight.departure) / (flight.arrival - flight.departure))
                    runs.append([origin, origin + done * (end - origin)])
            flights[str(state)] = lines(runs)
        boxes = [
            {
                "at": place(box.position),
                "known": box.bats_informed / (len(model.bats) or 1),
                "number": number,
            }
            for number, box in enumerate(model.boxes, 1)
            if box.hung <= now and box.present
        ]
        # Roosting bats stand in a ring around their roost.
        bats = [
            (str(bat.behaviour), place(bat.position) + 36 * turn * (bat.behaviour == "roosting"))
            for bat, turn in zip(model.all_bats, self._ring.tolist(), strict=True)
            if bat.present
        ]
        return draw(
            "colony/live.html",
            "wood",
            night=model.is_night,
            extent=model.settings.extent,
            trees=marks([place(tree.position) for tree in model.trees], "m0 -16l13 28h-26z"),
            flights=flights,
            boxes=boxes,
            bats=bats,
        )

    def _network(self) -> str:
        rows, leadings = self._rows, self._model.records.leadings
        nodes = (SIZE * (0.5 + 0.5j + 0.43 * self._ring)).tolist()
        led = Counter(rows[event.leader] for event in leadings)
        room = min(48, 0.43 * SIZE * math.pi / len(nodes))
        most = max(10, *led.values(), 0)
        radii = [room * (0.45 + 0.55 * math.sqrt(led[row] / most)) for row in range(len(nodes))]

        def arrow(follower: str, leader: str) -> str:
            start, end = nodes[rows[follower]], nodes[rows[leader]]
            heading = (end - start) / abs(end - start)
            tip = end - heading * radii[rows[leader]]
            barbs = (tip - heading * complex(24, side) for side in (8, -8))
            points = (start, tip, next(barbs), tip, next(barbs))
            return "M" + " ".join(f"{z.real:.0f} {z.imag:.0f}" for z in points)

        pairs = Counter((event.follower, event.leader) for event in leadings)
        return draw(
            "colony/live.html",
            "network",
            once="".join(arrow(*pair) for pair, count in pairs.items() if count == 1),
            often="".join(arrow(*pair) for pair, count in pairs.items() if count > 1),
            latest=arrow(leadings[-1].follower, leadings[-1].leader) if leadings else "",
            nodes=zip(nodes, radii, strict=True),
            room=room,
            events=len(leadings),
        )

    def _knowledge(self) -> str:
        model = self._model
        columns = {box.id: column for column, box in enumerate(model.boxes)}
        cells: dict[str, list[str]] = {source: [] for source in SOURCES}
        for bat, box, _, source, _ in model.records.learnings:
            cells[source].append(f"M{columns[box]} {self._rows[bat]}h.88v.88h-.88z")
        return draw(
            "colony/live.html",
            "knowledge",
            cells={source: "".join(each) for source, each in cells.items()},
            bats=len(model.all_bats),
            boxes=len(model.boxes),
            hung=sum(box.hung <= model.clock for box in model.boxes),
        )

    def _curve(self) -> str:
        model = self._model
        nights = min(round_up(max(model.clock / 24, 2)), model.settings.nights)
        end = max(24 * nights, model.clock)
        grid = np.linspace(0, end, _CURVE_POINTS + 1)
        grid = grid[: grid.searchsorted(model.clock) + 1]
        counts = [
            np.searchsorted([one.time for one in model.records.learnings if one.source == s], grid)
            for s in SOURCES
        ]
        stacked = np.cumsum(counts, axis=0) / len(model.all_bats)
        top = min(round_up(max(stacked.max(), 2)), len(model.boxes))
        outlines = [plotted([0, *grid, grid[-1]], [0, *y, 0], 0, end, top) for y in stacked]
        areas = {s: lines([outline]) for s, outline in zip(SOURCES, outlines, strict=True)}
        return draw("colony/live.html", "curve", areas=areas, top=top, nights=end / 24)
