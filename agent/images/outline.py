"""The glimpse that concepts are compared by: a figure with its pose taken out.

The retina is moved, zoomed and stretched until the figure's area has unit covariance. Only a turn
is then left of any affine pose, and microsaccades try each turn. How oblong the figure was is
kept beside it: that is all that tells a rectangle from a square.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.images.figures import Figure

SPOKES = 36
TURNS = 2 * SPOKES
RING = 0.32
RADII = RING * (np.arange(11) + 0.5)
"""In standard deviations. A disc ends at 2, and a triangle's corners at 2.83."""
WIDTH = SPOKES * len(RADII) + 4
THRESHOLD = 0.17
"""A disc and a square lie 0.25 apart."""
SLANT = 0.2
"""Elongation, the log of the ratio of the axes, up to this is put down to pose alone."""
ROUND = 0.1
"""Harmonics of the rim that are smaller than this come from the pixels."""
ELONGATION_WEIGHT = 0.26
AXIS_WEIGHT = 0.06
"""Just enough to choose among turns that fit equally well, so that long axes line up."""
HOLLOW_WEIGHT = 0.3
"""A ring is not a disc."""

ANGLES = 2 * np.pi * np.arange(TURNS) / TURNS
_AREAS = np.sqrt(RADII * RING / (2 * SPOKES)).astype(np.float32)
"""Squared, the share of a disc that a cell of each ring covers."""
_SPOKES_OF_TURN = (np.arange(TURNS)[:, None] + 2 * np.arange(SPOKES)) % TURNS


@dataclass(frozen=True, eq=False)
class Outline:
    centre: Doubles
    frame: Doubles
    """From the units of the rings to pixels: the root of the figure's covariance."""
    cells: Floats
    """By turn and ring: how much of the cell the figure covers."""
    whole: bool
    inked: float
    """The share of it that is ink: less than 1 for a line drawing."""

    @classmethod
    def of(cls, drawn: Figure) -> "Outline":
        from scipy.ndimage import map_coordinates

        figure = drawn.enclosed
        centre, covariance = figure.moments
        variances, axes = np.linalg.eigh(covariance)
        frame = axes * np.sqrt(variances) @ axes.T
        # Three samples across each ring and three along it make a cell of a point.
        radii = (RADII[:, None] + RING * np.array([-1, 0, 1]) / 3).ravel()
        points = (frame @ [np.cos(ANGLES), np.sin(ANGLES)])[:, :, None] * radii
        points += (centre - figure.corner - 0.5)[:, None, None]
        samples = map_coordinates(figure.cover, points[::-1], order=1, mode="grid-constant")
        rings = samples.reshape(TURNS, len(RADII), 3).mean(axis=2)
        cells = (2 * rings + np.roll(rings, 1, axis=0) + np.roll(rings, -1, axis=0)) / 4
        return cls(centre, frame, cells, figure.whole, drawn.area / figure.area)

    @cached_property
    def _axis(self) -> complex:
        """Its size is the elongation, and its angle twice that of the long axis."""
        (short, long), axes = np.linalg.eigh(self.frame)
        return complex(np.log(long / short) * complex(*axes[:, 1]) ** 2)

    def glimpses(self) -> Floats:
        """One row a turn."""
        cells = (self.cells * _AREAS)[_SPOKES_OF_TURN].reshape(TURNS, -1)
        fourfold, along_sides = squareness(self.cells, self._axis)
        elongation = ELONGATION_WEIGHT * np.tanh(max(fourfold * abs(along_sides) - SLANT, 0) / 0.35)
        axis = AXIS_WEIGHT * self._axis * np.exp(-2j * ANGLES)
        return _joined(cells, (HOLLOW_WEIGHT * (self.inked < 1), elongation), axis)


def squareness(cells: Floats, axis: complex) -> tuple[float, complex]:
    """How plainly the form has four corners, and the part of its elongation along their sides.

    No shear explains that part, whereas shear can give a triangle or a disc nearly any proportions.
    """
    corners = np.fft.rfft(cells.sum(axis=1), norm="forward")[3:7]
    fourfold = abs(corners[1]) / (np.abs(corners).sum() + ROUND)
    side = 1j * np.exp(-0.5j * np.angle(corners[1]))
    return float(np.interp(fourfold, (0.25, 0.45), (0, 1))), complex((axis / side).real * side)


def cells_of(vector: Floats) -> Floats:
    """By spoke and ring."""
    return vector[:-4].reshape(SPOKES, -1) / _AREAS


def axis_of(vector: Floats) -> complex:
    return complex(*vector[-2:]) / AXIS_WEIGHT


def turnings(vector: Floats) -> Floats:
    """The outline turned by each spoke in turn."""
    spokes = vector[:-4].reshape(SPOKES, -1)[_SPOKES_OF_TURN[::2] // 2].reshape(SPOKES, -1)
    axis = complex(*vector[-2:]) * np.exp(-2j * ANGLES[::2])
    return _joined(spokes, vector[-4:-2], axis)


def is_hollow(vector: Floats) -> bool:
    return bool(vector[-4] > HOLLOW_WEIGHT / 2)


def _joined(cells: Floats, steady: ArrayLike, axis: NDArray[Any]) -> Floats:
    """The cells of each turn, the two values that no turn changes, and its long axis."""
    columns = (
        cells,
        np.broadcast_to(steady, (len(cells), 2)),
        axis.real[:, None],
        axis.imag[:, None],
    )
    return np.concatenate(columns, axis=1, dtype=np.float32)
