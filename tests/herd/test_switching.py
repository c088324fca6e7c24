import numpy as np
import pytest
from scipy import stats
from scipy.integrate import cumulative_trapezoid

from herdsim.fitting.meanings import PARAMETERS, quantities
from herdsim.herd import Follower, HerdModel, HerdScenario, simulate_herd
from herdsim.scheduler import RateError

LONG = HerdScenario(duration=8000, fix_interval=50)


def spells(switches):
    """Each finished stay in a state."""
    ends = switches.groupby("id")["time"].shift(-1)
    return switches.assign(end=ends, length=ends - switches["time"]).dropna()


def unit_exponential(values):
    assert len(values) > 300
    return stats.kstest(values, "expon").pvalue > 0.001


def near_share(flags, share):
    return stats.binomtest(int(sum(flags)), len(flags), share).pvalue > 0.001


@pytest.mark.parametrize("looseness", [1, 8])
def test_holding_times_and_occupancy_whatever_the_bound(looseness):
    class Loose(Follower):
        def rate_bound(self):
            return looseness * super().rate_bound()

    class Model(HerdModel):
        follower_class = Loose

    run = Model(LONG, rng=1).run()
    lengths = spells(run.switches).groupby("state")["length"]
    assert unit_exponential(0.1 * lengths.get_group("following"))
    assert unit_exponential(0.4 * lengths.get_group("independent"))
    assert not unit_exponential(0.5 * lengths.get_group("independent"))
    assert near_share(run.truth["state"].dropna() == "independent", 0.2)


def test_collars_and_motion_leave_the_switches_alone():
    plain = simulate_herd(seed=4)
    other = simulate_herd(seed=4, fix_interval=0.3, synchronised=False, miss_chance=0.5, rho=1)
    assert plain.switches.equals(other.switches)


def test_the_truth_has_the_states_that_the_switches_imply():
    run = simulate_herd(seed=5, synchronised=False)
    for row in run.truth.dropna(subset="state").itertuples():
        earlier = run.switches[(run.switches["id"] == row.id) & (run.switches["time"] <= row.time)]
        assert earlier["state"].iloc[-1] == row.state


def test_a_herd_that_never_switches_always_follows():
    run = simulate_herd(seed=1, lambda12=0, lambda21=0)
    assert run.switches.to_dict("list")["state"] == ["following"] * 5


def test_log_linear_rates_pass_time_rescaling():
    effects = {"lambda12_day_cos": 0.8, "lambda12_day_sin": -0.9, "lambda12_male": 0.7}
    effects |= {"lambda21_snow": -1.0, "lambda21_male": -0.3, "lambda21_day_sin": 0.5}
    snow = {"times": [1000, 2000, 5000], "values": [1, -0.5, 0.5]}
    male = [0, 1, 0, 1, 2]
    run = simulate_herd(
        LONG,
        seed=1,
        start_hour=7,
        effects=effects,
        animal_covariates={"male": male},
        time_covariates={"snow": snow},
    )
    grid = np.arange(0, 8000.01, 0.05)
    depth = np.select([grid < 2000, grid < 5000], [1, -0.5], 0.5)
    stays = spells(run.switches)

    def rescaled(state, rate, male_effect):
        own = stays[stays["state"] == state]
        total = cumulative_trapezoid(rate, grid, initial=0)
        exposure = np.interp(own["end"], grid, total) - np.interp(own["time"], grid, total)
        return exposure * np.exp(male_effect * np.array(male)[own["id"].astype(int) - 1])

    def leaving(start_hour):
        angle = 2 * np.pi * (start_hour + grid) / 24
        return 0.1 * np.exp(0.8 * np.cos(angle) - 0.9 * np.sin(angle))

    rejoining = 0.4 * np.exp(0.5 * np.sin(2 * np.pi * (7 + grid) / 24) - depth)
    assert unit_exponential(rescaled("following", leaving(7), 0.7))
    assert unit_exponential(rescaled("independent", rejoining, -0.3))
    assert not unit_exponential(rescaled("following", leaving(0), 0.7))
    assert not unit_exponential(rescaled("independent", rejoining, 0))


def test_first_states_are_stationary_for_the_rates_at_entry():
    late = {str(number): {"fix_times": [12]} for number in range(1, 1001)}
    run = simulate_herd(
        seed=1,
        followers=2000,
        duration=12,
        fix_interval=12,
        start="first_fix",
        animals=late,
        effects={"lambda12_day_cos": np.log(4)},
    )
    first = run.switches.drop_duplicates("id").groupby("time")["state"]
    assert first.size().to_dict() == {0: 1000, 12: 1000}
    assert near_share(first.get_group(0) == "independent", 0.4 / 0.8)
    assert near_share(first.get_group(12) == "independent", 0.025 / 0.425)


def test_rest_is_a_two_state_chain_that_slows_switching():
    run = simulate_herd(LONG, seed=1, rest_start=0.2, rest_end=0.1, rest_pace=0.2)
    rests = spells(run.rest.assign(id="herd")).groupby("state")["length"]
    assert unit_exponential(0.2 * rests.get_group("travelling"))
    assert unit_exponential(0.1 * rests.get_group("resting"))
    away = spells(run.switches).query("state == 'independent'")
    times = np.append(run.rest["time"], LONG.duration)
    readings = np.cumsum([0, *np.diff(times) * np.where(run.rest["state"] == "resting", 0.2, 1)])
    start, end = np.interp([away["time"], away["end"]], times, readings)
    assert unit_exponential(0.4 * (end - start))
    assert not unit_exponential(0.4 * away["length"])
    values = {
        name: getattr(run.scenario, name) for name in PARAMETERS if name in vars(run.scenario)
    }
    mean = quantities(values | {"beta": 1})["time_to_rejoin"].values
    assert away["length"].mean() == pytest.approx(mean, abs=4 * stats.sem(away["length"]))


def test_the_first_state_of_rest_is_stationary():
    scenario = HerdScenario(followers=1, rest_start=0.3, rest_end=0.7)
    assert near_share([HerdModel(scenario, rng=seed).rest.resting for seed in range(400)], 0.3)


def test_bounds_follow_rates_that_change_during_a_run():
    model = HerdModel(rng=1, lambda12=0, lambda21=0, duration=200)
    model.advance(100)
    model.drain()
    model.set_parameters(lambda12=5, lambda21=5, rest_start=10, rest_end=10, rest_pace=1)
    run = model.run()
    assert unit_exponential(5 * spells(run.switches)["length"])
    assert unit_exponential(10 * np.diff(run.rest["time"]))


def test_a_rate_rule_above_its_bound_is_an_error():
    class Restless(Follower):
        def leave_rate(self, time):
            return 3.0

    class Model(HerdModel):
        follower_class = Restless

    with pytest.raises(
        RateError, match=r"Restless \(.*test_switching.py, line \d+\) had the rate 3"
    ):
        Model(rng=1).run()
