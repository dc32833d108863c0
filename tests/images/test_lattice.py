import numpy as np
import pytest

from benchmarks.shape_scenes import Instance, draw
from saccade.agent.fit import Descent, Examples, Recipe
from saccade.agent.images.canvas import Canvas
from saccade.agent.images.evolving import evolve
from saccade.agent.images.examples import Specimen
from saccade.agent.images.lattice import Lattice
from saccade.agent.images.teaching import new_root
from saccade.agent.vote import blend, nearest


def test_the_gradient_on_the_cells_is_exact():
    random = np.random.default_rng(0)
    canvas = Canvas.of(
        [random.integers(256, size=size, dtype=np.uint8) for size in ((14, 19), (16, 12))]
    )
    scenes, places = (
        np.array([0, 1, 1]),
        np.array([[9.3, 7.1, 0.2], [5.2, 8.4, -0.2], [1.4, 13.3, 0]]),
    )
    cells = np.c_[random.uniform(-2, 2, (5, 2)), random.uniform(3, 6, 5)].astype(np.float32)
    glimpses = Lattice(cells).glimpse(canvas, scenes, places)
    pull = random.normal(size=glimpses.shape).astype(np.float32)

    def loss(moved):
        return (Lattice(moved).glimpse(canvas, scenes, places).astype(float) * pull).sum()

    nudges = 0.002 * np.eye(cells.size, dtype=np.float32).reshape(-1, *cells.shape)
    slopes = [(loss(cells + nudge) - loss(cells - nudge)) / 0.004 for nudge in nudges]
    gradient = Lattice(cells).gradient(canvas, scenes, places, glimpses, pull)
    assert gradient.ravel() == pytest.approx(slopes, abs=0.02 * np.abs(slopes).max())


def test_the_gradient_on_the_glimpses_is_exact():
    random = np.random.default_rng(0)
    inputs = np.c_[random.normal(size=(200, 5)), np.ones(200)].astype(np.float32)
    targets = (inputs[:, :1] * inputs[:, 1:2] > 0).astype(np.float32)
    batch, descent = (
        Examples(inputs, targets, np.ones_like(targets)),
        Descent(inputs, Recipe(4, (True,))),
    )
    for step in range(1, 100):
        descent.step(batch, step, 1000)

    def losses(moved):
        near = nearest(descent.keys, moved @ descent.projection)
        odds = blend(moved, *near, descent.readouts).evidence.astype(float)
        return np.logaddexp(0, odds) - targets[:, 0] * odds

    nudges = 0.002 * np.eye(6, dtype=np.float32)
    slopes = np.transpose([(losses(inputs + by) - losses(inputs - by)) / 0.004 for by in nudges])
    descent.step(batch, 100, 1000, gradient := np.empty_like(inputs))
    assert gradient == pytest.approx(slopes, abs=0.01 * np.abs(slopes).max())


def test_a_glimpse_is_the_same_at_any_zoom():
    inks = [draw([Instance("star", 40, 40, scale, 10)], 80) for scale in (14, 28)]
    places = np.array([[40, 40, np.log(1.5)], [40, 40, np.log(3)], [40, 40, np.log(1.5)]])
    small, large, unzoomed = Lattice.uniform().glimpse(Canvas.of(inks), np.array([0, 1, 1]), places)
    assert np.linalg.norm(small - large) < 0.25 * np.linalg.norm(small - unzoomed)


def test_a_lattice_that_is_too_small_for_its_objects_spreads_out():
    random, start = np.random.default_rng(0), Lattice.uniform(4, 1.5, 2)
    kinds = {
        shape: [
            Specimen(draw([Instance(shape, x, y, 11)], 40), np.array([[x, y, 0]]))
            for x, y in random.uniform(15, 25, (20, 2))
        ]
        for shape in ("square", "circle")
    }
    learned = evolve(new_root(lattice=start), kinds, zooms=False, steps=200)
    assert learned.eccentricity.mean() > start.eccentricity.mean() + 0.5
