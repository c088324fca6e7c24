import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from herdsim.scheduler import RateError, Scheduler


def new_scheduler(seed=1):
    return Scheduler(np.random.default_rng(seed))


def unit_exponential(gaps):
    return stats.kstest(gaps, "expon").pvalue > 0.001


@pytest.mark.parametrize("bound", [2, 3, 20])
def test_a_varying_rate_gives_its_poisson_process_whatever_the_bound(bound):
    scheduler, times = new_scheduler(), [0.0]
    scheduler.add(lambda time: 1 + math.sin(time), times.append, bound)
    scheduler.run_until(5000)
    times = np.array(times)
    assert unit_exponential(np.diff(times - np.cos(times)))
    assert not unit_exponential(np.diff(times))  # The mean rate alone does not explain them.


def test_each_behaviour_keeps_its_own_rate():
    scheduler = new_scheduler()
    rates_and_bounds = [(0, 0), (0.5, 0.5), (0, 1), (2, 7), (0.2, 3), (0, 0)]
    times = [[] for _ in rates_and_bounds]
    for (rate, bound), own in zip(rates_and_bounds, times, strict=True):
        scheduler.add(lambda time, rate=rate: rate, own.append, bound)
    scheduler.run_until(4000)
    for (rate, _), own in zip(rates_and_bounds, times, strict=True):
        assert abs(len(own) - 4000 * rate) <= 4 * math.sqrt(4000 * rate)


def test_a_bound_changed_inside_an_action_acts_at_once():
    scheduler, rates, gaps, last = new_scheduler(), [0.1, 50.0], [], [0.0]

    def flip(time):
        gaps.append((time - last[0]) * rates[0])
        last[0] = time
        rates.reverse()
        scheduler.set_bound(behaviour, rates[0])

    behaviour = scheduler.add(lambda time: rates[0], flip, rates[0])
    scheduler.run_until(10_000)
    assert len(gaps) > 1500
    assert unit_exponential(gaps)


def test_a_behaviour_runs_only_between_its_start_and_its_removal():
    scheduler, times, added = new_scheduler(), [], []
    scheduler.at(5, lambda _: added.append(scheduler.add(lambda _: 100, times.append, 100)))
    scheduler.at(6, lambda _: scheduler.remove(added[0]))
    scheduler.run_until(10)
    assert 60 < len(times) < 140
    assert 5 < times[0] < times[-1] < 6


def test_fixed_events_run_in_order_of_time_then_of_booking():
    scheduler, seen = new_scheduler(), []
    scheduler.add(lambda time: 5, lambda time: seen.append((time, "random")), 5)
    for time, label in [(2, "c"), (1, "a"), (1, "b"), (2.5, "late")]:
        scheduler.at(time, lambda time, label=label: seen.append((scheduler.now, label)))
    scheduler.run_until(2)
    assert [label for _, label in seen if label != "random"] == ["a", "b", "c"]
    assert seen == sorted(seen)


@given(st.lists(st.floats(0, 50), max_size=8))
def test_stopping_on_the_way_changes_nothing(stops):
    def events(stops):
        scheduler, times = new_scheduler(), []
        scheduler.add(lambda time: 2, times.append, 3)
        for stop in [*sorted(stops), 50]:
            scheduler.run_until(stop)
        return times

    assert events(stops) == events([])


def test_a_listener_hears_of_accepted_and_rejected_candidates():
    scheduler, times, heard = new_scheduler(), [], []
    scheduler.add(lambda time: 1, times.append, 4, owner="me")
    scheduler.listener = lambda time, behaviour, taken: heard.append((time, behaviour.owner, taken))
    scheduler.run_until(1000)
    assert [time for time, _, taken in heard if taken] == times
    assert {owner for _, owner, _ in heard} == {"me"}
    assert abs(len(heard) - 4000) < 4 * math.sqrt(4000)


@pytest.mark.parametrize("rate", [1.001, -0.1, math.nan])
def test_a_rate_outside_its_bound_is_an_error(rate):
    scheduler = new_scheduler()
    scheduler.add(lambda time: rate, print, 1)
    with pytest.raises(RateError, match="declared bound of 1"):
        scheduler.run_until(100)


@pytest.mark.parametrize("bound", [-1, math.inf, math.nan])
def test_a_bound_must_be_finite(bound):
    with pytest.raises(RateError):
        new_scheduler().add(abs, print, bound)


def test_time_does_not_run_backward():
    scheduler = new_scheduler()
    scheduler.run_until(2)
    with pytest.raises(ValueError, match="Cannot run"):
        scheduler.run_until(1)
    with pytest.raises(ValueError, match="Cannot book"):
        scheduler.at(1, print)
