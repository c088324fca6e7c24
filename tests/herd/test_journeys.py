"""Routes, the steering round areas, and the daily rhythm."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from herdsim import HerdModel, HerdScenario, InputError
from herdsim.herd.detours import Detours

QUIET = HerdScenario(followers=1, rho=0, speed=2, duration=40, fix_interval=0.25)
ROUTE = [{"x": 6, "y": 0, "stay": 2}, {"x": 6, "y": 8}]
SQUARE = [[4, -2], [8, -2], [8, 3], [4, 3]]


def way_of(run):
    leader = run.truth[run.truth["id"] == "leader"]
    return pd.Series((leader["x"] + 1j * leader["y"]).to_numpy(), leader["time"])


@pytest.mark.parametrize(
    ("after", "hours", "places"),
    [
        ("stay", [], []),
        ("return", [13, 15, 18], [6, 6, 0]),
        ("loop", [13, 15, 19, 23, 25, 29, 33, 35, 39, 43], [6, 6, 6 + 8j] * 3 + [6]),
    ],
)
def test_a_route_is_travelled_at_a_steady_speed_with_its_stopovers(after, hours, places):
    model = HerdModel(QUIET, rng=1, route=ROUTE, after_route=after)
    way = way_of(model.run())
    expected = np.interp(way.index, [0, 3, 5, 9, *hours], [0, 6, 6, 6 + 8j, *places])
    np.testing.assert_allclose(way, expected, atol=1e-9)
    assert model.measures()["arrival_hours"] == pytest.approx(9)


def test_momentum_rounds_the_route_as_its_equation_says():
    way = way_of(HerdModel(QUIET, rng=1, route=ROUTE, momentum=1.5).run())

    def solved(memory):
        def slope(time, state):
            preferred = 2 if time < 3 else 2j if 5 <= time < 9 else 0
            return [state[1], (preferred - state[1]) / memory]

        return solve_ivp(slope, (0, 40), [0j, 0j], t_eval=way.index, max_step=0.01).y[0]

    assert abs(way - solved(1.5)).max() < 0.02 < abs(way - solved(1.4)).max()


def test_rest_delays_an_arrival_by_just_the_time_that_it_takes():
    model = HerdModel(QUIET, rng=3, route=[[20, 0]], rest_start=0.5, rest_pace=0.1)
    rest = model.run().rest
    spells = np.diff([*rest["time"].clip(upper=(end := model.measures()["arrival_hours"])), end])
    assert end > 12
    assert spells @ np.where(rest["state"] == "resting", 0.1, 1) == pytest.approx(10)


def test_the_way_round_a_square_has_the_length_that_geometry_gives():
    model = HerdModel(QUIET, rng=1, route=[[12, 0]], areas={"farm": SQUARE}, clearance=1)
    way = way_of(model.run())
    tangent = math.sqrt(20 - 1)
    arc = math.atan2(2, 4) + math.asin(1 / math.sqrt(20))
    assert 2 * model.measures()["arrival_hours"] == pytest.approx(4 + 2 * (tangent + arc), rel=0.02)
    gaps = shapely.distance(shapely.Polygon(SQUARE), shapely.points(np.real(way), np.imag(way)))
    assert 0.9 <= gaps.min() <= 1.1


@given(st.integers(0, 10**6))
def test_a_way_is_no_longer_than_the_shortest_on_a_fine_grid(seed):
    rng = np.random.default_rng(seed)
    walls = [shapely.LineString(rng.uniform(3, 17, (3, 2))) for _ in range(2)]
    detours = Detours(dict(zip("ab", walls, strict=True)), clearance=0.5)
    way = np.array([0, *detours.way(0j, 20 + 20j)])
    line = shapely.LineString(np.c_[way.real, way.imag])
    assert min(line.distance(wall) for wall in walls) >= 0.44
    grid = nx.grid_2d_graph(41, 41)
    grid.add_edges_from(
        ((x, y), (x + 1, y + dy)) for x in range(40) for y in range(1, 40) for dy in (1, -1)
    )
    nodes = np.array(grid.nodes)
    near = shapely.distance(shapely.union_all(walls), shapely.points(nodes / 2)) < 0.7
    grid.remove_nodes_from(map(tuple, nodes[near]))
    shortest = nx.dijkstra_path_length(grid, (0, 0), (40, 40), lambda a, b, _: math.dist(a, b) / 2)
    assert line.length <= shortest + 1e-9


def test_a_leader_steers_round_a_class_of_the_habitat_map():
    habitat = {"grid": ["00000", "00100", "00100", "00000"], "cell": 2, "classes": {"lake": 1}}
    keys = {"habitat": habitat, "avoid": ["lake"], "clearance": 0.5, "leader_x": -4, "rho": 0.1}
    model = HerdModel(QUIET, rng=1, route=[[4, 0]], **keys)
    run = model.run()
    way = way_of(run).to_numpy()
    assert not model.raster.values_at(way.real, way.imag).any() and abs(way[-1] - 4) < 0.2
    assert run.scenery.query("name == 'lake'")[["x", "y"]].abs().max().tolist() == [1, 2]
    with pytest.raises(InputError, match=r"Waypoint 1 of leader, at \(0, 1\), is inside .*'lake'"):
        HerdModel(QUIET, route=[[0, 1]], **keys)


@pytest.mark.parametrize("fenced", [True, False])
def test_a_fence_that_is_built_in_mid_run_holds_a_wandering_leader(fenced):
    corners = [[-5, -5], [5, -5], [5, 5], [-5, 5]]
    fence = {f"side {n}": [corners[n - 1], corners[n]] for n in range(4)}
    changes = [{"at": 0.5, "set": {"areas": fence, "clearance": 2}}] * fenced
    run = HerdModel(QUIET, rng=1, rho=1, duration=300, changes=changes).run()
    way = way_of(run).to_numpy()
    assert (abs(way.view(float)).max() < 5) == fenced
    assert not fenced or set(run.scenery["start"]) == {0.5}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"route": [[12, 0], [6, 0]]},
            r"Waypoint 2 of leader, at \(6, 0\), is inside the area 'farm'",
        ),
        ({"route": [[8.5, 0]]}, "within the clearance of 1 of the area 'farm'"),
        ({"home_x": 5}, "The start of leader"),
        ({"clearance": None}, "Give clearance"),
        ({"areas": {"bow": [[4, 4], [5, 5], [4, 5], [5, 4]]}}, "no sides cross"),
        ({"avoid": ["lake"]}, "no class 'lake'"),
        (
            {"areas": {"a": [[-3, -3], [3, -3]], "b": [[3, -3], [0, 5]], "c": [[0, 5], [-3, -3]]}},
            "Waypoint 1 of leader cannot be reached",
        ),
    ],
    ids=str,
)
def test_a_route_that_areas_block_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        QUIET.replace(**{"areas": {"farm": SQUARE}, "clearance": 1, "route": [[12, 0]]} | keys)


@pytest.mark.parametrize(("start_hour", "right"), [(5, True), (4, False)])
def test_the_share_travelling_at_each_hour_solves_the_forward_equation(start_hour, right):
    days = 1500
    keys = {"active_hours": [6, 23], "active_width": 1.5, "rest_start": 0.8, "rest_end": 0.3}
    keys |= {"lambda12": 0, "lambda21": 0, "duration": 24 * days, "fix_interval": 1000}
    rest = HerdModel(QUIET, rng=1, start_hour=start_hour, **keys).run().rest
    hours = np.arange(24, 24 * days)
    states = rest["state"].to_numpy()[rest["time"].searchsorted(hours, "right") - 1]
    seen = (states == "travelling").reshape(-1, 24).mean(axis=0)

    def slope(time, share):
        gap = min(abs((time + 5 - peak + 12) % 24 - 12) for peak in (6, 23))
        boost = math.exp(2 * math.exp(-(gap**2) / (2 * 1.5**2)))
        return 0.3 * boost * (1 - share) - 0.8 / boost * share

    expected = solve_ivp(slope, (0, 48), [0.5], t_eval=range(24, 48), max_step=0.05).y[0]
    errors = (seen - expected) / np.sqrt(expected * (1 - expected) / days)
    assert (abs(errors).max() < 4) == right
