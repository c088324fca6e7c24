import re

import numpy as np
import pytest

from herdsim import load_scenario, simulate
from herdsim.errors import InputError
from herdsim.herd import HerdModel, HerdScenario, simulate_herd

GRID = np.array([[1, 0, 0, 2], [1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
PATCHY = HerdScenario(
    **{"alpha": 2, "beta": 1, "rho": 1.5, "sigma": 1, "sigma_bm": 0.4},
    **{"lambda12": 0.3, "lambda21": 0.5, "distance_cap": 2},
    habitat={"grid": GRID, "cell": 1, "classes": {"lichen": 1}},
    effects={"lambda12_lichen": 2, "lambda21_habitat": -0.7, "lambda21_leader_distance": 0.8},
)


def cell_value(place):
    row, column = np.floor(2 - place.imag).astype(int), np.floor(place.real + 2).astype(int)
    return np.pad(GRID, 1)[row.clip(-1, 4) + 1, column.clip(-1, 4) + 1]


def statistics(place, leader, apart):
    lichen, far = cell_value(place) == 1, abs(place - leader) > 1.5
    return np.array([apart, lichen, apart & lichen, apart & far, apart & (place.imag > 0)], float)


def fine_steps(stale=False, per_length=0.8, herds=1000, step=0.01):
    """Euler's scheme for independent pairs of a leader and a follower: each pair's averages.

    With `stale`, a rate is wrongly read where the animal last switched.
    """
    rng = np.random.default_rng(1)
    leader, place, read_at = np.zeros((3, herds), complex)
    apart, seen = np.zeros(herds, bool), []
    for number in range(round(26 / step)):
        value, distance = cell_value(read_at), np.minimum(abs(place - leader), 2)
        leave = 0.3 * np.exp(2.0 * (value == 1))
        rejoin = 0.5 * np.exp(-0.7 * value + per_length * distance)
        switched = rng.random(herds) < np.where(apart, rejoin, leave) * step
        apart = apart ^ switched
        kicks = rng.standard_normal((2, 2 * herds)).view(complex) * np.sqrt(step)
        place = place + np.where(apart, 0.4 * kicks[0], 2 * (leader - place) * step + kicks[0])
        leader = leader - leader * step + 1.5 * kicks[1]
        read_at = np.where(switched, place, read_at) if stale else place
        if number * step > 6 and number % 25 == 0:
            seen.append(statistics(place, leader, apart))
    return np.mean(seen, axis=0)


def test_rates_that_depend_on_the_place_agree_with_fine_steps():
    truth = simulate_herd(PATCHY, seed=1, followers=4, duration=5000, fix_interval=1).truth
    places = (truth["x"] + 1j * truth["y"]).to_numpy().reshape(-1, 5)
    apart = (truth["state"] == "independent").to_numpy().reshape(-1, 5)
    exact = statistics(places[:, 1:], places[:, :1], apart[:, 1:]).reshape(5, 50, -1).mean(axis=2)

    def largest_z(other):
        variance = sum(each.var(axis=1, ddof=1) / each.shape[1] for each in (exact, other))
        return max(abs(exact.mean(axis=1) - other.mean(axis=1)) / np.sqrt(variance))

    assert largest_z(fine_steps()) < 3.5
    assert largest_z(fine_steps(stale=True, herds=200)) > 5
    assert largest_z(fine_steps(per_length=0.4, herds=200)) > 5


def test_in_the_built_in_landscape_animals_stop_on_lichen():
    model = HerdModel(load_scenario("lichen"), rng=1)
    truth = model.run().truth.dropna(subset="state")
    lichen = model.raster.values_at(truth["x"], truth["y"]) == 1
    apart = truth["state"] == "independent"
    assert apart[lichen].mean() > 5 * apart[~lichen].mean() > 0


def test_a_map_without_effects_changes_nothing():
    assert simulate_herd(seed=1, habitat=PATCHY.habitat).truth.equals(simulate_herd(seed=1).truth)


def test_effects_can_change_during_a_run():
    model = HerdModel(PATCHY, rng=1, duration=50)
    model.advance(5)
    with pytest.raises(InputError, match="candidate switches"):
        model.set_parameters(effects={"lambda12_habitat": 20})
    model.set_parameters(effects={"lambda12_habitat": 2, "lambda21_habitat": -1})
    assert len(model.run().switches) > 50


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"distance_cap": None}, "needs distance_cap"),
        ({"effects.lambda12_lichn": 1}, "Did you mean 'lambda12_lichen'"),
        ({"habitat.grid": ["01", "0"]}, "rows of equal length"),
        ({"habitat.grid": ["0x"]}, "rows of equal length"),
        ({"habitat.cell": None}, "needs cell"),
        ({"habitat.file": "map.tif"}, "either file or grid"),
        ({"habitat.classes.lichen": 7}, "no cell has such a value"),
        ({"habitat.classes.day_cos": 1}, "is taken"),
        ({"leader_x": 2.5}, "off the habitat map"),
        ({"effects.lambda21_leader_distance": 20}, "candidate switches"),
        ({"effects.lambda21_habitat": 20}, "candidate switches"),
    ],
)
def test_bad_landscapes_name_their_cause(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        simulate(PATCHY, **changes)
