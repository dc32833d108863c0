"""Bayesian surprise: KL(posterior ‖ prior) in bits, for the conjugate beliefs a test updates."""

from math import lgamma

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.compiling import compiled


def outcome_bits(count: Doubles, total: Doubles) -> Doubles:
    """One draw from a Dirichlet belief (a Beta, with two outcomes).

    `count` is the prior count of the outcome that came, and `total` that of all outcomes.
    """
    nats = np.log(total / count) + _digamma(count + 1) - _digamma(total + 1)
    return nats / np.log(2)  # type: ignore[no-any-return]


def offset_bits(error: Doubles, spread: Doubles, count: Doubles) -> Doubles:
    """One measurement, `error` away from the mean of a Normal belief worth `count` measurements.

    `spread` is the standard deviation of a single measurement.
    """
    shrink = count / (count + 1)
    nats = (shrink - 1 - np.log(shrink) + shrink * (error / spread) ** 2 / (count + 1)) / 2
    return nats / np.log(2)  # type: ignore[no-any-return]


@compiled
def _digamma(values: Doubles) -> Doubles:
    """The slope of log Γ, to eight places. Importing SciPy would slow every command."""
    slopes = np.empty_like(values)
    for at, value in np.ndenumerate(values):
        step = 1e-4 * value
        slopes[at] = (lgamma(value + step) - lgamma(value - step)) / (2 * step)
    return slopes
