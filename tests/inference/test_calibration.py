"""A small simulation-based calibration. The full study is analysis/calibration.py."""

from analysis.calibration import calibrate, rank_table, state_table


def test_ranks_are_uniform_and_state_probabilities_are_calibrated():
    found = calibrate(60, fixes=10, thin=10)
    assert rank_table(found.ranks)["adjusted p"].min() > 0.01
    states = state_table(found.states)
    assert ((states["observed"] - states["p"]).abs() < 4 * states["se"]).all()


def test_a_wrong_likelihood_is_caught():
    assert rank_table(calibrate(30, fixes=10, thin=10, wrong=True).ranks)["adjusted p"].min() < 0.01
