"""The compiled transition of a tree of trailing points, against scipy's matrix exponential."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm

from herdsim.dynamics.linear import factorise, transition

RATES = st.sampled_from([1e-9, 0.3, 1.2, 1.2 + 1e-9, 7.0])


@st.composite
def trees(draw):
    size = draw(st.integers(1, 9))
    sources = np.array([0] + [draw(st.integers(0, row - 1)) for row in range(1, size)])
    rates = np.array([draw(st.sampled_from([0.0, 1.2]))] + [draw(RATES) for _ in range(size - 1)])
    return sources, np.append(0.0, rates[1:]), rates, np.append(2.0, np.zeros(size - 1))


def dense(sources, gains, rates, variances, span, pieces=64):
    drift = -np.diag(rates)
    drift[np.arange(len(rates)), sources] += gains
    size = len(drift)
    block = expm(span / pieces * np.block([[-drift, np.diag(variances)], [0 * drift, drift.T]]))
    step = block[size:, size:].T
    covariance = 0 * drift
    for _ in range(pieces):
        covariance = step @ covariance @ step.T + step @ block[:size, size:]
    return expm(drift * span), covariance


@given(trees(), st.sampled_from([1e-9, 0.008, 0.7, 20.0]))
def test_the_transition_is_the_matrix_exponential_and_its_factor_gives_it_back(tree, span):
    mean, covariance, *_ = transition(np.column_stack(tree), span)
    true_mean, true_covariance = dense(*tree, span)
    np.testing.assert_allclose(mean, true_mean, rtol=1e-7, atol=1e-9)
    np.testing.assert_allclose(covariance, true_covariance, rtol=1e-7, atol=1e-10 * span)
    factorise(covariance)
    root = np.tril(covariance)
    np.testing.assert_allclose(root @ root.T, true_covariance, atol=1e-6 * span)


def test_control_a_point_that_trails_the_wrong_one_is_caught():
    gains, rates, variances = np.array([[0, 1.2, 1.2], [0, 1.2, 1.2], [1, 0, 0]])
    _, chain, *_ = transition(np.column_stack([[0, 0, 1], gains, rates, variances]), 0.7)
    _, star = dense(np.array([0, 0, 0]), gains, rates, variances, 0.7)
    with pytest.raises(AssertionError):
        np.testing.assert_allclose(chain, star, rtol=1e-3)
