"""The retina for images: square box cells, each with its own position and width.

A *place* is x, y and the log of the zoom. At zoom 1 the retina's unit is a pixel, and an object
that fills it is `SPAN` across. Cell edges may fall between pixels, so a glimpse has an exact
gradient in them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.images.canvas import DIRECTIONS, Canvas
from saccade.memory.graph import Indicator

SPAN = 20.0
REST = 0.01
"""What a cell sees of nothing, before the square root that lets faint strokes count."""


@dataclass(frozen=True, eq=False)
class Lattice:
    cells: Floats
    """By cell: x, y and width."""

    @classmethod
    def uniform(cls, side: int = 7, pitch: float = 3.3, width: float = 4.5) -> "Lattice":
        line = (np.arange(side) - (side - 1) / 2) * pitch
        return cls(np.array([(x, y, width) for y in line for x in line], np.float32))

    @property
    def eccentricity(self) -> Floats:
        return np.asarray(np.hypot(self.cells[:, 0], self.cells[:, 1]))

    @property
    def emphasis(self) -> Floats:
        return np.repeat(1 / np.hypot(1, self.eccentricity / SPAN * 2), DIRECTIONS)

    @property
    def settings(self) -> list[list[float]]:
        return [[round(value, 3) for value in cell] for cell in self.cells.tolist()]

    def glimpse(self, canvas: Canvas, scenes: Ints, places: Doubles) -> Floats:
        """One row a place: each cell's mean slope in each direction, and a final 1."""
        glimpses = np.ones((len(places), len(self.cells) * DIRECTIONS + 1), np.float32)
        _glimpse(canvas.sums, canvas.frames[scenes], places, self.cells, glimpses)
        return glimpses

    def gradient(
        self, canvas: Canvas, scenes: Ints, places: Doubles, glimpses: Floats, on_glimpses: Floats
    ) -> Floats:
        """Of a loss on the cells, given its gradient on the glimpses taken at these places."""
        seen = glimpses[:, :-1].reshape(len(places), -1, DIRECTIONS)
        on_slopes = on_glimpses[:, :-1].reshape(seen.shape) / (2 * seen)
        on_cells = np.zeros_like(self.cells)
        _gradient(canvas.sums, canvas.frames[scenes], places, self.cells, on_slopes, on_cells)
        # A wider cell also divides by a larger area.
        on_cells[:, 2] -= 2 * np.einsum("icd,icd->c", on_slopes, seen**2 - REST) / self.cells[:, 2]
        return on_cells


@lru_cache(maxsize=8)
def lattice_of(root: Indicator) -> Lattice:
    return Lattice(np.array(root.settings["lattice"], np.float32))


@compiled
def _between(position: float, limit: int) -> tuple[int, float]:
    """The pixel edge before a position, and how far past it the position lies."""
    inside = min(max(position, 0.0), limit)
    edge = min(int(inside), limit - 1)
    return edge, inside - edge


@compiled
def _glimpse(sums: Floats, frames: Ints, places: Doubles, cells: Floats, out: Floats) -> None:
    total = np.empty(DIRECTIONS, np.float32)
    for i in range(len(places)):
        start, width, height = frames[i]
        zoom, row = np.exp(places[i, 2]), out[i]
        for cell in range(len(cells)):
            total[:] = 0
            for down in (-0.5, 0.5):
                y = places[i, 1] + zoom * (cells[cell, 1] + down * cells[cell, 2])
                top, v = _between(y, height)
                for right in (-0.5, 0.5):
                    x = places[i, 0] + zoom * (cells[cell, 0] + right * cells[cell, 2])
                    left, u = _between(x, width)
                    at, sign = start + top * (width + 1) + left, 4 * down * right
                    a, b = np.uint64(at), np.uint64(at + 1)
                    c, d = np.uint64(at + width + 1), np.uint64(at + width + 2)
                    of_a, of_b = (
                        np.float32(sign * (1 - v) * (1 - u)),
                        np.float32(sign * (1 - v) * u),
                    )
                    of_c, of_d = np.float32(sign * v * (1 - u)), np.float32(sign * v * u)
                    for k in range(DIRECTIONS):
                        total[k] += of_a * sums[a, k] + of_b * sums[b, k]
                        total[k] += of_c * sums[c, k] + of_d * sums[d, k]
            # The slope across an edge sums to its length, which grows as the zoom, not its square.
            scale = np.float32(1 / (zoom * cells[cell, 2] ** 2))
            for k in range(DIRECTIONS):
                row[np.uint64(cell * DIRECTIONS + k)] = total[k] * scale
        for value in range(len(row) - 1):
            row[value] = np.sqrt(max(row[value], np.float32(0)) + np.float32(REST))


@compiled
def _gradient(
    sums: Floats, frames: Ints, places: Doubles, cells: Floats, on_slopes: Floats, out: Floats
) -> None:
    for i in range(len(places)):
        start, width, height = frames[i]
        zoom = np.exp(places[i, 2])
        for cell in range(len(cells)):
            pulls = on_slopes[i, cell]
            for down in (-0.5, 0.5):
                y = places[i, 1] + zoom * (cells[cell, 1] + down * cells[cell, 2])
                top, v = _between(y, height)
                for right in (-0.5, 0.5):
                    x = places[i, 0] + zoom * (cells[cell, 0] + right * cells[cell, 2])
                    left, u = _between(x, width)
                    at = start + top * (width + 1) + left
                    first, below = np.uint64(at), np.uint64(at + width + 1)
                    across, along, twist = np.float32(0), np.float32(0), np.float32(0)
                    for k in range(DIRECTIONS):
                        a, b = sums[first, k], sums[first + np.uint64(1), k]
                        c, d = sums[below, k], sums[below + np.uint64(1), k]
                        across += pulls[k] * (b - a)
                        along += pulls[k] * (c - a)
                        twist += pulls[k] * ((d - c) - (b - a))
                    scale = 4 * down * right / cells[cell, 2] ** 2
                    on_x = scale * (across + v * twist) * (0 < x < width)
                    on_y = scale * (along + u * twist) * (0 < y < height)
                    out[cell, 0] += on_x
                    out[cell, 1] += on_y
                    out[cell, 2] += right * on_x + down * on_y
