"""Each closed form against the integral that defines it."""

import numpy as np
import pytest
from scipy import integrate, stats

from saccade.agent.surprise import offset_bits, outcome_bits


def divergence(posterior, prior):
    def gain(x):
        return posterior.pdf(x) * (posterior.logpdf(x) - prior.logpdf(x))

    return integrate.quad(gain, *posterior.interval(1 - 1e-12), limit=200)[0] / np.log(2)


@pytest.mark.parametrize(("held", "failed"), [(1, 1), (0.02, 1), (64, 1.5), (0.15, 64), (7, 3)])
def test_an_outcome(held, failed):
    expected = divergence(stats.beta(held + 1, failed), stats.beta(held, failed))
    assert outcome_bits(*np.array([[held], [held + failed]], float))[0] == pytest.approx(
        expected, rel=1e-5
    )


def test_one_shape_among_several():
    counts = np.array([2.0, 5.0, 3.0])
    prior, posterior = stats.dirichlet(counts), stats.dirichlet(counts + np.eye(3)[0])
    nodes, weights = np.polynomial.legendre.leggauss(60)
    u, v = (axis.ravel() for axis in np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2))
    points = np.array([u, (1 - u) * v, (1 - u) * (1 - v)])
    area = np.outer(weights, weights).ravel() / 4 * (1 - u)
    nats = area @ (posterior.pdf(points) * (posterior.logpdf(points) - prior.logpdf(points)))
    [bits] = outcome_bits(counts[:1], counts.sum(keepdims=True))
    assert bits == pytest.approx(nats / np.log(2), rel=1e-5)


@pytest.mark.parametrize(
    ("error", "spread", "count"), [(0, 1, 1), (3, 2, 0.05), (-40, 5, 12), (1, 20, 4)]
)
def test_an_offset(error, spread, count):
    prior = stats.norm(0, spread / np.sqrt(count))
    posterior = stats.norm(error / (count + 1), spread / np.sqrt(count + 1))
    assert offset_bits(error, spread, count) == pytest.approx(divergence(posterior, prior))
