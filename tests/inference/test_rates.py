"""The compiled rates against their definition, integrated by quadrature."""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from analysis.reference import sampler
from analysis.reference.motion import Path
from herdsim import ReadOptions, read_tracks
from herdsim.dynamics.rates import StepFunction
from herdsim.inference.kernel.rates import log_paths, log_stretch, make_rates, rate_at
from herdsim.inference.model import Model
from herdsim.inference.problem import prepare
from tests.inference.cases import VALUES, Case, random_case, scattered_tracks

SNOW = StepFunction(times=(-5, 11, 30.5, 500), values=(0.5, -1, 2, 9))
BUGS = StepFunction(times=(20, 41), values=(1, 0))
AGE = {"a": -1.0, "b": 0.5, "c": 2.0}
KINDS = {
    "day": {"time_of_day": True},
    "animal": {"animal_covariates": {"age": AGE, "sex": {"a": 0, "b": 1, "c": 0}}},
    "time": {"time_covariates": {"snow": SNOW, "bugs": BUGS}},
}
KINDS["all"] = KINDS["day"] | KINDS["animal"] | KINDS["time"]


def covariate_case(seed, kind, effect=0.6, tracks=None):
    rng = np.random.default_rng(seed)
    problem = prepare(tracks or scattered_tracks(rng, 3, 8, 66), Model(rest=True, **KINDS[kind]))
    values = {name: VALUES.get(name, effect * rng.normal()) for name in problem.priors}
    paths = [
        Path(int(rng.integers(2)), tuple(np.sort(rng.uniform(start, end, rng.integers(5)))))
        for start, end in zip(problem.study.start, problem.study.end, strict=True)
    ]
    return Case(problem, values, paths)


def defined_rate(case, walker, state, time, hour=lambda time: time):
    model, ids = case.problem.model, case.problem.ids
    if walker == len(ids):
        return case.values[("rest_start", "rest_end")[state]]
    angle = 2 * math.pi * hour(time) / 24
    covariates = {"day_cos": math.cos(angle), "day_sin": math.sin(angle)}
    covariates |= {name: own[ids[walker]] for name, own in model.animal_covariates.items()}
    covariates |= {name: step.at(time) for name, step in model.time_covariates.items()}
    rate = ("lambda12", "lambda21")[state]
    effects = sum(case.values.get(f"{rate}_{name}", 0) * z for name, z in covariates.items())
    return case.values[rate] * math.exp(effects)


def exposure_of(case, walker, state, start, end, hour=lambda time: time):
    """The integral of a walker's rate, which the herd's rest slows unless it is the herd's own."""
    herd, pace = case.paths[-1], case.values["rest_pace"] ** (walker < len(case.problem.ids))
    return integral(
        lambda time: defined_rate(case, walker, state, time, hour) * pace ** herd.at(time),
        start,
        end,
        (*SNOW.times, *BUGS.times, *herd.times),
    )


def integral(rate, start, end, jumps):
    edges = sorted({start, end, *(time for time in jumps if start < time < end)})
    return sum(quad(rate, low, high, epsrel=1e-10, limit=200)[0] for low, high in pairwise(edges))


def defined_density(case, hour=lambda time: time):
    """The animals' switch times are taken as readings of the herd's clock."""
    total, study, rate = 0.0, case.problem.study, partial(defined_rate, hour=hour)
    for walker, path in enumerate(case.paths):
        start, end = study.start[walker], study.end[walker]
        first = [rate(case, walker, state, start) for state in range(2)]
        total += math.log(first[1 - path.first] / sum(first))
        for count, (since, until) in enumerate(pairwise([start, *path.times, end])):
            state = (path.first + count) % 2
            total -= exposure_of(case, walker, state, since, until, hour)
            total += math.log(rate(case, walker, state, until)) if until < end else 0
    return total


def rates_of(case):
    return make_rates(case.theta, case.problem.study, case.problem.covariates, case.clock)


def fast_density(case):
    return log_paths(rates_of(case), case.problem.study, case.kernel_paths)


@given(st.integers(0, 2**32), st.sampled_from(list(KINDS)), st.floats(0, 2))
def test_path_densities_match_quadrature(seed, kind, effect):
    case = covariate_case(seed, kind, effect)
    assert fast_density(case) == pytest.approx(defined_density(case), rel=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_rates_and_their_integrals_match_their_definition(kind):
    case = covariate_case(1, kind)
    rates = rates_of(case)
    for walker, state in np.ndindex(4, 2):
        read = case.reading if walker < 3 else np.array
        for time in [6.1, 10.99, 11.01, 29.3, 30.51, 55.0]:
            expected = defined_rate(case, walker, state, time)
            assert rate_at(rates, walker, state, float(read(time))) == pytest.approx(expected)
        for start, end in [(7.0, 7.0001), (10.0, 12.0), (6.5, 59.0)]:
            exposure = exposure_of(case, walker, state, start, end)
            found = log_stretch(rates, walker, state, np.empty(0), *read([start, end]))
            assert found == pytest.approx(-exposure, rel=1e-7)


def test_constant_rates_match_the_reference():
    case = random_case(3, "rest", fixes=12, rest_pace=1)
    rates = sampler.leaving_rates(case.values, 3)
    assert fast_density(case) == pytest.approx(sampler.log_paths(rates, case.paths, 0, 6))


def test_the_time_of_day_follows_a_change_of_the_clocks():
    stamps = pd.date_range("2021-03-27 00:00", periods=12, freq="5h", tz="UTC")
    rng = np.random.default_rng(0)
    rows = [(name, stamp, *rng.normal(0, 50, 2)) for name in "abc" for stamp in stamps]
    table = pd.DataFrame(rows, columns=["id", "time", "x", "y"])
    tracks = read_tracks(table, options=ReadOptions(timezone="Europe/Berlin"))
    case, start = covariate_case(0, "day", tracks=tracks), tracks.table["hours"].min()
    case = case._replace(paths=[*case.paths[:-1], Path()])
    found = log_stretch(rates_of(case), 0, 0, np.empty(0), start, start + 50)

    def exposure(hour):
        rate = lambda time: defined_rate(case, 0, 0, time, hour)  # noqa: E731
        return integral(rate, start, start + 50, [start + 25])

    assert -found == pytest.approx(exposure(lambda t: t - start + 1 + (t - start >= 25)))
    assert -found != pytest.approx(exposure(lambda t: t - start + 1), rel=1e-4)


def test_a_day_half_an_hour_late_is_told_apart():
    case = covariate_case(1, "day")
    late = defined_density(case, lambda time: time - 0.5)
    assert fast_density(case) != pytest.approx(late, rel=1e-4)
