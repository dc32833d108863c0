"""Figures: the patches of ink that stand apart from one another."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.images.canvas import Ink

INKED = 40
"""Of 255. Fainter pixels join no figures."""
SOLID = 0.7
"""A disc has 1, a triangle 0.83, and most handwriting about a half."""
HOLE, OFF_CENTRE = 0.1, 0.25
"""A line drawing has a hole of at least this share of it, within these deviations of its centre."""


@dataclass(frozen=True, eq=False)
class Figure:
    cover: Floats
    """The share of each pixel in its box that it covers."""
    corner: tuple[int, int]
    """The x and y of its box."""
    whole: bool
    """Whether it keeps clear of the image's edge."""

    @cached_property
    def area(self) -> float:
        return float(self.cover.sum())

    @property
    def extent(self) -> int:
        """The longer side of the box around the pixels that it mostly covers."""
        return int(np.ptp(np.argwhere(self.cover > 0.3), axis=0).max()) + 1

    @cached_property
    def moments(self) -> tuple[Doubles, Doubles]:
        """Its centre, and the covariance of its area. A pixel's centre is half a pixel in."""
        points = np.argwhere(self.cover > 0)
        weights = self.cover[points[:, 0], points[:, 1]] / self.area
        places = points[:, ::-1] + 0.5 + self.corner
        apart = places - (centre := weights @ places)
        return centre, (apart.T * weights) @ apart + np.eye(2) / 12

    @property
    def solid(self) -> bool:
        """Whether it is a filled shape, rather than strokes: by the ellipse of like moments."""
        return bool(self.area > SOLID * 4 * np.pi * np.sqrt(np.linalg.det(self.moments[1])))

    @cached_property
    def enclosed(self) -> "Figure":
        """All that a line drawing encloses. Any other figure stays as it is."""
        from scipy import ndimage

        within = ndimage.binary_erosion(ndimage.binary_fill_holes(self.cover > 0))
        filled = replace(self, cover=np.maximum(self.cover, within))
        hole = replace(self, cover=filled.cover - self.cover)
        if hole.area < HOLE * filled.area or self.cover[within].all():
            return self
        apart, covariance = hole.moments[0] - filled.moments[0], filled.moments[1]
        return filled if apart @ np.linalg.solve(covariance, apart) < OFF_CENTRE**2 else self

    def gap(self, point: Doubles) -> float:
        """From the point to its box."""
        low, high = np.array(self.corner), np.add(self.corner, self.cover.shape[::-1])
        return float(np.linalg.norm(point - point.clip(low, high)))


def figures_of(ink: Ink, least_pixels: int = 1) -> list[Figure]:
    from scipy import ndimage

    regions, _ = ndimage.label(ink >= INKED, np.ones((3, 3)))
    pixels, figures = np.bincount(regions.ravel()), []
    for number, (rows, columns) in enumerate(ndimage.find_objects(regions), 1):
        if pixels[number] >= least_pixels:
            inside, values = regions[rows, columns] == number, ink[rows, columns]
            level = np.sort(values[inside])[pixels[number] * 2 // 3]
            cover = np.minimum(values * inside / np.float32(level), 1)
            clear = rows.stop < ink.shape[0] and columns.stop < ink.shape[1]
            whole = clear and rows.start > 0 and columns.start > 0
            figures.append(Figure(cover, (columns.start, rows.start), whole))
    return figures


def figure_at(ink: Ink, point: Doubles | None) -> Figure | None:
    """The largest figure around the point, or else the nearest. With no point, the largest."""
    return min(
        figures_of(ink),
        key=lambda figure: (0 if point is None else figure.gap(point), -figure.area),
        default=None,
    )
