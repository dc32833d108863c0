"""From marked images, the glimpses that each bank is fitted to, with the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.images.canvas import Canvas, Ink
from saccade.agent.images.lattice import SPAN
from saccade.agent.images.salience import propose
from saccade.agent.images.search import FIXATIONS, first_zoom, shifts_between
from saccade.agent.vote import SHIFT_UNIT
from saccade.memory.graph import Indicator

ON, OFF, CAPTURE = 4.0, 7.0, 11.0
"""In the retina's units: the gaze is on an object, is off it, and can still be led to it."""
SCATTERS = np.array([[0.7, 0.7, 0.04], [1.5, 1.5, 0.08], [3.0, 3.0, 0.16], [5.0, 5.0, 0.25]])
"""Of the places around a mark: x and y in the object's units, and the log of the zoom."""


@dataclass(frozen=True, eq=False)
class Specimen:
    """An image, and the objects of one kind in it."""

    ink: Ink
    places: Doubles
    """By object: x, y, and the log of the zoom at which it fills the retina."""

    def reduced(self, step: int) -> "Specimen":
        from PIL import Image

        places = self.places / (step, step, 1) - (0, 0, np.log(step))
        return Specimen(np.asarray(Image.fromarray(self.ink).reduce(step)), places)


@dataclass(frozen=True, eq=False)
class Gazes:
    """Places to look at in a canvas, each with the nearest object's."""

    canvas: Canvas
    scenes: Ints
    places: Doubles
    targets: Doubles

    @property
    def apart(self) -> Doubles:
        """In the units of the gaze or of the object, whichever are larger."""
        pixels = np.linalg.norm((self.targets - self.places)[:, :2], axis=1)
        return np.asarray(pixels / np.exp(np.maximum(self.targets, self.places)[:, 2]))

    def answers(self, zooms: bool) -> tuple[Floats, Floats]:
        """Targets and weights for the evidence, and for the shift along each axis."""
        shifts, apart = shifts_between(self.places, self.targets), self.apart
        near = apart <= CAPTURE
        weights = np.c_[(apart <= ON) | (apart > OFF), near, near, near & zooms].astype(np.float32)
        return np.c_[apart <= OFF, shifts / SHIFT_UNIT].astype(np.float32), weights


def gazes_at(
    specimens: Sequence[Specimen],
    root: Indicator,
    size: float,
    zooms: bool,
    random: Generator,
    proposals: int = FIXATIONS,
) -> Gazes:
    """What salience proposes, and the marks themselves, more or less off centre."""
    canvas, zoom = Canvas.of([each.ink for each in specimens]), first_zoom(root, size)
    scenes, places = propose(canvas, [zoom], proposals)
    owners, marks = marks_of(specimens)
    near = [scattered(marks, scatter, random) for scatter in SCATTERS]
    near.append(scattered(marks * (1, 1, 0) + (0, 0, zoom), SCATTERS[2] * (1, 1, 0), random))
    scenes, places = np.r_[scenes, np.tile(owners, len(near))], np.concatenate([places, *near])
    if not zooms:
        places[:, 2] = zoom
    rivals = np.full((len(specimens), np.bincount(owners).max(), 3), np.inf)
    rivals[owners, np.arange(len(owners)) - np.searchsorted(owners, owners)] = marks
    nearest = np.linalg.norm(rivals[scenes, :, :2] - places[:, None, :2], axis=2).argmin(axis=1)
    return Gazes(canvas, scenes, places, rivals[scenes, nearest])


def marks_of(specimens: Sequence[Specimen]) -> tuple[Ints, Doubles]:
    owners = np.repeat(np.arange(len(specimens)), [len(each.places) for each in specimens])
    return owners, np.concatenate([each.places for each in specimens])


def scattered(places: Doubles, scatter: Doubles, random: Generator) -> Doubles:
    moves = random.normal(size=places.shape) * scatter
    moves[:, :2] *= np.exp(places[:, 2:])
    return places + moves


def varied(specimen: Specimen, random: Generator) -> Specimen:
    """Its surroundings turned, slanted and stretched a little, and strewn with scraps of itself."""
    from PIL import Image

    place = specimen.places[random.integers(len(specimen.places))]
    zoom = float(np.exp(place[2]))
    side = round(3 * SPAN * zoom)
    turn, slant, stretch = random.normal(0, [0.15, 0.12, 0.08])
    back = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    back = back @ np.array([[np.exp(stretch), slant], [0, np.exp(-stretch)]])
    mapping = np.c_[back, place[:2] - back @ (side / 2, side / 2)].ravel().tolist()
    bent = Image.fromarray(specimen.ink).transform(
        (side, side), Image.Transform.AFFINE, mapping, Image.Resampling.BILINEAR
    )
    source, scrap = np.asarray(bent), max(round(0.4 * SPAN * zoom), 1)
    ink = source.copy()
    for _ in range(random.integers(4)):
        left, top = random.integers(side // 3, 2 * side // 3, 2) - scrap // 2
        x, y = random.integers(0, side - scrap + 1, 2)
        under = ink[y : y + scrap, x : x + scrap]
        np.maximum(under, source[top : top + scrap, left : left + scrap], out=under)
    places = specimen.places.copy()
    places[:, :2] = (places[:, :2] - place[:2]) @ np.linalg.inv(back).T + side / 2
    return replace(
        specimen, ink=ink, places=places[(np.abs(places[:, :2] - side / 2) < side / 2).all(axis=1)]
    )
