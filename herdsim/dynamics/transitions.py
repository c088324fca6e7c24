"""Exact Gaussian transitions of the herd model, over any span of movement time.

Measured from the leader's home, each coordinate obeys

    leader          dL = -beta L dt + rho dV
    trailing point  dG = -alpha (G - L) dt
    offset          dD = -alpha D dt + sigma dW      (a following animal is at G + D)

The textbook solutions divide by alpha - beta and by beta, and cancel over short spans. These forms
hold their precision at alpha = beta, at beta = 0 and as the span goes to 0. They use only `math`,
so the simulator calls them as they are and the inference compiles them.
"""

import math


def decay_integral(rate: float, span: float) -> float:
    """The integral of exp(-rate s) over the span."""
    exponent = rate * span
    return span if exponent < 1e-17 else -math.expm1(-exponent) / rate


def remainders(x: float) -> tuple[float, float, float, float]:
    """exp(-x), and its Taylor series from the first, second and third term on, over (-x)^term."""
    if x > 0.125:
        kept, inverse = math.exp(-x), 1 / x
        first = (1 - kept) * inverse
        second = (1 - first) * inverse
        return kept, first, second, (0.5 - second) * inverse
    square = x * x
    low = 1 / 6 - x * (1 / 24) + square * (1 / 120 - x * (1 / 720))
    high = 1 / 5040 - x * (1 / 40320) + square * (1 / 362880 - x * (1 / 3628800))
    third = low + square * square * high
    second = 0.5 - x * third
    first = 1 - x * second
    return 1 - x * first, first, second, third


def leader_transition(
    alpha: float, beta: float, span: float
) -> tuple[float, float, float, float, float, float]:
    """How the leader L and its trailing point G move over a span.

    Returns:
        (keep_l, pull, keep_g, var_l, cov, var_g). The means are keep_l L and pull L + keep_g G.
        The last three, times rho^2, are the covariance of the noise.
    """
    if beta != 0:
        return homing_transition(alpha, beta, span)
    x = alpha * span
    kept, first, second, third = remainders(x)
    share = x * (second - third - 0.5 * x * second * second) if x < 1 else second - first**2 / 2
    return 1.0, x * first, kept, span, span * x * second, span * x * share


def homing_transition(
    alpha: float, beta: float, span: float
) -> tuple[float, float, float, float, float, float]:
    """`leader_transition` for any beta, at several times the cost."""
    slow, fast = min(alpha, beta), max(alpha, beta)
    keep_l, keep_g = math.exp(-beta * span), math.exp(-alpha * span)
    keep_slow = max(keep_l, keep_g)
    response = keep_slow * decay_integral(fast - slow, span)
    var_l = decay_integral(2 * beta, span)
    if fast * span > 0.01:
        cov = alpha * (var_l - keep_l * response) / (alpha + beta)
        var_slow = var_l if beta <= alpha else decay_integral(2 * alpha, span)
        cross = (var_slow - keep_slow * response) / (alpha + beta)
        var_g = alpha * alpha * (cross - 0.5 * response * response) / fast
    else:  # The Taylor series of the covariance's own differential equation.
        term_l, term_cov, term_g, cov, var_g = span, 0.0, 0.0, 0.0, 0.0
        for order in range(2, 10):
            step = span / order
            term_g = 2 * alpha * (term_cov - term_g) * step
            term_cov = (alpha * term_l - (alpha + beta) * term_cov) * step
            term_l = -2 * beta * term_l * step
            cov += term_cov
            var_g += term_g
    return keep_l, alpha * response, keep_g, var_l, cov, var_g


def offset_transition(alpha: float, span: float) -> tuple[float, float]:
    """The share of a follower's offset that a span keeps, and its new variance over sigma^2."""
    kept, first, _, _ = remainders(alpha * span)
    return kept, 0.5 * span * first * (1 + kept)
