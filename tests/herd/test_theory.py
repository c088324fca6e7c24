import numpy as np
import pytest

from herdsim.herd import HerdModel, HerdScenario
from herdsim.herd.theory import Expectation, has_theory
from herdsim.runs.scenarios import load_scenario

HERD = HerdScenario(
    followers=4, rho=3, beta=0.4, leader_x=15, lambda12=0.5, rest_start=0.3, rest_pace=0.2
)
CHANGE = {"alpha": 4.0, "lambda12": 0.1, "lambda21": 1.5, "sigma": 2.0}


@pytest.fixture(scope="module")
def simulated():
    """Share following and squared spread after hours 1 to 4, with a change after hour 2."""
    runs = []
    for seed in range(600):
        model = HerdModel(HERD, rng=seed)
        for hour in range(4):
            if hour == 2:
                model.set_parameters(**CHANGE)
            model.advance(1)
            runs.append((model.share_following, model.spread**2))
    return np.reshape(runs, (600, 4, 2))


def worst_z(simulated, settings, change):
    theory, expected = Expectation(settings, 1), []
    for hour in range(4):
        if hour == 2:
            theory.retune(settings.replace(**change))
        theory.advance()
        expected.append((theory.share_following, theory.spread**2))
    errors = simulated.std(axis=0) / np.sqrt(len(simulated))
    return np.abs((simulated.mean(axis=0) - expected) / errors).max()


def test_theory_follows_simulated_herds_through_a_change(simulated):
    assert worst_z(simulated, HERD, CHANGE) < 3.5


@pytest.mark.parametrize("wrong", [{"rest_start": 0}, {"beta": 0}, {"followers": 1000}])
def test_a_wrong_theory_is_caught(simulated, wrong):
    assert worst_z(simulated, HERD.replace(**wrong), CHANGE) > 3.5


def test_a_theory_that_misses_the_change_is_caught(simulated):
    assert worst_z(simulated, HERD, {}) > 3.5


def test_without_strays_the_spread_has_its_closed_form():
    theory = Expectation(HerdScenario(followers=20, lambda12=0, sigma=2, alpha=4, start_sd=9), 50)
    theory.advance()
    assert theory.spread == pytest.approx(2 / np.sqrt(4) * np.sqrt(19 / 20))
    assert theory.share_following == pytest.approx(1)


def test_no_theory_is_offered_where_its_assumptions_fail():
    assert has_theory(load_scenario("resting"))
    assert not any(has_theory(load_scenario(name)) for name in ("varying-rates", "lichen"))
    assert not has_theory(HerdScenario(start="first_fix"))
