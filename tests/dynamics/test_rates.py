import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from herdsim.dynamics.clock import MovementClock
from herdsim.dynamics.rates import StepFunction, TimeFactor, animal_factor

SNOW = StepFunction(times=[10, 20, 30], values=[1, -2, 0.5])
effects = st.floats(-3, 3)


def test_a_step_holds_from_its_time_and_the_first_also_before():
    assert [SNOW.at(time) for time in (0, 10, 19.9, 20, 30, 99)] == [1, 1, 1, -2, 0.5, 0.5]


def test_factors_by_hand():
    given = {"lambda12_day_cos": 1, "lambda12_day_sin": 2, "lambda12_snow": 3, "lambda21_age": 4}
    leave = TimeFactor("lambda12", given, {"snow": SNOW}, start_hour=18)
    assert math.log(leave.at(6)) == pytest.approx(1 + 3)  # Midnight.
    assert math.log(leave.at(24)) == pytest.approx(-2 - 6)  # 18:00.
    assert not TimeFactor("lambda21", given, {"snow": SNOW}, start_hour=18).varies
    assert animal_factor("lambda21", given, {"age": 0.5}) == pytest.approx(math.exp(2))
    assert animal_factor("lambda12", given, {"age": 0.5}) == 1


@given(effects, effects, effects)
def test_the_bound_is_the_highest_value(cos, sin, snow):
    given = {"lambda12_day_cos": cos, "lambda12_day_sin": sin, "lambda12_snow": snow}
    steps = {"snow": StepFunction(times=[0, 24], values=[-1, 2])}
    factor = TimeFactor("lambda12", given, steps, start_hour=7)
    highest = max(factor.at(tenth / 10) for tenth in range(480))
    assert 0.999 * factor.bound < highest <= factor.bound * (1 + 1e-12)


def test_the_movement_clock_integrates_its_pace():
    clock = MovementClock()
    clock.set_pace(2, 0.25)
    clock.catch_up(4)
    assert clock.reading == 2.5
    clock.set_pace(6, 1)
    spans = []
    clock.carry = spans.append
    clock.catch_up(7)
    assert (clock.reading, spans) == (4, [1.5])
