"""Bayesian surprise: KL(posterior ‖ prior) in bits, for the conjugate beliefs a test updates."""

import numpy as np
from scipy.special import digamma

from saccade.agent.arrays import Doubles


def outcome_bits(count: Doubles, total: Doubles) -> Doubles:
    """One draw from a Dirichlet belief (a Beta, with two outcomes).

    `count` is the prior count of the outcome that came, and `total` that of all outcomes.
    """
    nats = np.log(total / count) + digamma(count + 1) - digamma(total + 1)
    return nats / np.log(2)  # type: ignore[no-any-return]


def offset_bits(error: Doubles, spread: Doubles, count: Doubles) -> Doubles:
    """One measurement, `error` away from the mean of a Normal belief worth `count` measurements.

    `spread` is the standard deviation of a single measurement.
    """
    shrink = count / (count + 1)
    nats = (shrink - 1 - np.log(shrink) + shrink * (error / spread) ** 2 / (count + 1)) / 2
    return nats / np.log(2)  # type: ignore[no-any-return]
