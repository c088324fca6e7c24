"""A small simulation-based calibration. The full study is analysis/calibration.py."""

import pytest

from analysis.calibration import calibrate, rank_table, state_table

pytestmark = pytest.mark.slow


def largest_z(states):
    table = state_table(states)
    return ((table["observed"] - table["p"]).abs() / table["se"]).max(skipna=False)


def test_ranks_are_uniform_and_state_probabilities_are_calibrated():
    found = calibrate(60, fixes=10, thin=10)
    assert rank_table(found.ranks)["adjusted p"].min() > 0.01
    assert largest_z(found.states) < 4
    p = found.states["p"]
    assert largest_z(found.states.assign(p=p**2 / (p**2 + (1 - p) ** 2))) > 4  # Too sure


def test_a_wrong_likelihood_is_caught():
    assert rank_table(calibrate(30, fixes=10, thin=10, wrong=True).ranks)["adjusted p"].min() < 0.01
