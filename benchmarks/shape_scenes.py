"""Generated scenes of flat shapes, with the truth about each."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

FINE = 4
"""Shapes are drawn this much larger and then reduced, for smooth edges."""


def _ring(corners, radii=(1,), start=-90):
    angles = np.radians(start + 360 * np.arange(corners) / corners)
    return np.c_[np.cos(angles), np.sin(angles)] * np.resize(radii, corners)[:, None]


OUTLINES = {
    "triangle": 1.15 * _ring(3),
    "square": _ring(4, start=45),
    "rectangle": _ring(4, start=45) * (1.3, 0.65),
    "circle": 0.85 * _ring(64),
    "star": _ring(10, (1.2, 0.5)),
}
USUAL = ("triangle", "square", "rectangle", "circle")
SYMMETRY = {"triangle": 3, "square": 4, "rectangle": 2, "star": 5}


@dataclass(frozen=True)
class Instance:
    shape: str
    x: float
    y: float
    scale: float
    rotation: float = 0
    shear: float = 0

    @property
    def corners(self):
        turn = np.radians(self.rotation)
        matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
        matrix = self.scale * matrix @ [[1, self.shear], [0, 1]]
        return OUTLINES[self.shape] @ matrix.T + (self.x, self.y)

    @property
    def reach(self):
        return np.linalg.norm(self.corners - (self.x, self.y), axis=1).max()


def draw(instances, side=128, stroke=None):
    """Filled, or as lines this many pixels wide."""
    image = Image.new("L", (FINE * side, FINE * side))
    for each in instances:
        corners = (FINE * each.corners - 0.5).ravel().tolist()
        pen = {"outline": 255, "width": round(FINE * stroke)} if stroke else {"fill": 255}
        ImageDraw.Draw(image).polygon(corners, **pen)
    return np.asarray(image.reduce(FINE))


def anywhere(random, shape, side=128):
    x, y = random.uniform(0.2 * side, 0.8 * side, 2)
    return Instance(shape, x, y, *random.uniform([8, 0, -0.3], [16, 360, 0.3]))


def add(instances, random, shape, side=128):
    """With one more, clear of the others if it can be fitted in."""
    for _ in range(50):
        new = anywhere(random, shape, side)
        gaps = (np.hypot(new.x - o.x, new.y - o.y) - new.reach - o.reach for o in instances)
        if min(gaps, default=9) > 2:
            return [*instances, new]
    return instances


def scene(random, shapes=USUAL, side=128):
    instances = []
    for shape in random.choice(shapes, random.integers(1, 5)):
        instances = add(instances, random, str(shape), side)
    return instances


def face(random, side=160, turning=False):
    """Two round eyes, a triangular nose and a rectangular mouth; and a star, anywhere."""
    x, y = random.uniform(50, side - 50, 2)
    zoom, rotation = random.uniform(0.85, 1.2), random.uniform(0, 360) * turning
    parts = [("circle", -16 - 17j, 7), ("circle", 16 - 17j, 7), ("triangle", 0, 8)]
    instances = []
    for shape, offset, scale in [*parts, ("rectangle", 22j, 11)]:
        place = (offset + complex(*random.normal(0, 0.7, 2))) * np.exp(1j * np.radians(rotation))
        place = complex(x, y) + zoom * place
        instances.append(Instance(shape, place.real, place.imag, zoom * scale, rotation))
    return add(instances, random, "star", side)
