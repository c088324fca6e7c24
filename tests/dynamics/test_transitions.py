"""Every closed form against the matrix exponential, worked to 80 digits."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm

from herdsim.dynamics.trails import joint_transition, single_transition, square_root
from herdsim.dynamics.transitions import decay_integral, leader_transition

rates = st.floats(-6, 3).map(lambda power: 10**power)
spans = st.floats(-9, 2).map(lambda power: 10**power)
CORNERS = [
    (alpha, beta, span)
    for alpha, beta in [(1.2, 0), (1.2, 1.2), (1.2, 1.2 + 1e-9), (1.2, 1e-12), (0.1, 7), (500, 0)]
    for span in [1e-9, 1e-7, 0.008, 0.009, 2, 50]
]


def drift_matrix(alphas, beta):
    drift = np.diag([-beta, *(-alpha for alpha in alphas)]).astype(float)
    drift[1:, 0] = alphas
    return drift


def exact(alphas, beta, span):
    """exp(A span) and the covariance of the noise: a Taylor series, then repeated doubling."""
    with localcontext(prec=80):
        drift = np.vectorize(Decimal)(drift_matrix(alphas, beta))
        doublings = max(0, int(np.log2(max(*alphas, beta) * span)) + 8)
        step = Decimal(span) / 2**doublings
        mean = term = np.eye(len(drift), dtype=int).astype(object)
        covariance = piece = np.diag([step] + [0] * len(alphas))
        for order in range(1, 20):
            term = drift @ term * step / order
            piece = (drift @ piece + piece @ drift.T) * step / (order + 1)
            mean, covariance = mean + term, covariance + piece
        for _ in range(doublings):
            mean, covariance = mean @ mean, mean @ covariance @ mean.T + covariance
        unshared = covariance[1, 1] - covariance[0, 1] ** 2 / covariance[0, 0]
    return mean.astype(float), covariance.astype(float), float(unshared)


def test_the_oracle_agrees_with_scipy():
    drift, noise = drift_matrix([1.2, 0.5], 0.3), np.diag([1.0, 0, 0])
    van_loan = expm(2 * np.block([[-drift, noise], [0 * noise, drift.T]]))
    mean, covariance, _ = exact([1.2, 0.5], 0.3, 2)
    assert_allclose(mean, van_loan[3:, 3:].T, atol=1e-13)
    assert_allclose(covariance, mean @ van_loan[:3, 3:], atol=1e-13)


def check_one_trail(alpha, beta, span):
    mean, covariance, unshared = exact([alpha], beta, span)
    means, entries = mean[[0, 1, 1], [0, 0, 1]], covariance[[0, 0, 1], [0, 1, 1]]
    assert_allclose(leader_transition(alpha, beta, span), [*means, *entries], 1e-9, 1e-250)
    *found, sd_l, slope, sd_g = single_transition(alpha, beta, span)
    assert_allclose(found, means, rtol=1e-9, atol=1e-15)
    assert_allclose(
        [sd_l**2, slope, sd_g**2], [entries[0], entries[1] / entries[0], unshared], rtol=1e-8
    )


@pytest.mark.parametrize(("alpha", "beta", "span"), CORNERS)
def test_one_trail_at_the_awkward_corners(alpha, beta, span):
    check_one_trail(alpha, beta, span)


@given(rates, rates | st.just(0.0), spans)
def test_one_trail_anywhere(alpha, beta, span):
    check_one_trail(alpha, beta, span)


def test_the_textbook_variance_fails_the_same_comparison():
    alpha, span = 1.2, 1e-7
    keep = np.exp(-alpha * span)
    textbook = span - 2 * (1 - keep) / alpha + (1 - keep**2) / (2 * alpha)
    assert not np.isclose(textbook, exact([alpha], 0, span)[1][1, 1], rtol=0.5, atol=0)


@given(rates, spans)
def test_the_variance_of_an_offset(alpha, span):
    assert_allclose(decay_integral(2 * alpha, span), exact([1], alpha, span)[1][0, 0], rtol=1e-12)


@given(st.lists(rates, min_size=2, max_size=3), rates | st.just(0.0), spans)
@example([1.2, 1.2 + 1e-9, 1.2 + 2e-9], 1.2, 2)
@example([0.5, 1.2, 3], 0, 1e-9)
def test_several_trails(alphas, beta, span):
    mean, covariance, _ = exact(alphas, beta, span)
    found_mean, found_covariance = joint_transition(alphas, beta, span)
    root = square_root(found_covariance)
    assert_allclose(found_mean, mean, rtol=1e-9, atol=1e-250)
    assert_allclose(root @ root.T, covariance, rtol=1e-9, atol=1e-12 * covariance[0, 0])
