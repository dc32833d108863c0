"""The foveated retina: box cells, fine at the gaze and coarse far from it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.signals.trace import TILE, Trace
from saccade.memory.graph import Indicator, Json


def lattice(cells: int, reach: float, finest: float = 1.0) -> tuple[int, ...]:
    """The edges of a one-tick cell at the gaze and of `cells` a side that grow geometrically."""
    ratios = np.linspace(1, 2, 1001)[:, None]
    edges = np.cumsum(finest * ratios ** np.arange(cells), axis=1)
    side = np.round(edges[np.abs(edges[:, -1] - reach).argmin()]).astype(int).tolist()
    return (*(-edge for edge in reversed(side)), 0, 1, *(edge + 1 for edge in side))


@dataclass(frozen=True)
class Retina:
    """Sees the step from each cell to the next, and how busy some coarser cells are."""

    edges: tuple[int, ...]
    coarse_edges: tuple[int, ...]
    knee: float
    """Steps above this share of the gain are compressed, so small waves count beside tall ones."""

    @classmethod
    def foveated(cls, cells: int, coarse_cells: int, reach: int) -> "Retina":
        coarse = tuple(edge for edge in lattice(coarse_cells, reach, 3.0) if edge != 1)
        return cls(lattice(cells, reach), coarse, 0.03)

    @property
    def emphasis(self) -> Floats:
        """Cells count less in distances the further out they lie."""
        return (1 / np.hypot(1, self.spans.mean(axis=1) / 25)).astype(np.float32)  # type: ignore[no-any-return]

    @property
    def size(self) -> int:
        return len(self.edges) + len(self.coarse_edges) - 3

    @property
    def settings(self) -> Json:
        return {"edges": self.edges, "coarse_edges": self.coarse_edges, "knee": self.knee}

    @cached_property
    def spans(self) -> Ints:
        """For each value of a glimpse, the first and last tick that it depends on."""
        fine, coarse = self._arrays
        return np.r_[np.c_[fine[:-2], fine[2:]], np.c_[coarse[:-1], coarse[1:]]]  # type: ignore[no-any-return]

    @cached_property
    def _arrays(self) -> tuple[Ints, Ints]:
        return np.array(self.edges, np.int64), np.array(self.coarse_edges, np.int64)

    def glimpse(self, trace: Trace, places: Ints, spare: int = 0) -> Floats:
        """One row a place: what the cells see, `spare` columns to be filled, and a final 1."""
        glimpses = np.empty((len(places), self.size + spare + 1), np.float32)
        _glimpse(trace.sums, trace.gains, places, *self._arrays, self.knee, glimpses)
        return glimpses


WIDE = Retina.foveated(16, 7, 110)
"""For what must be found."""
NARROW = Retina.foveated(14, 6, 80)
"""For what need only be centred."""


@lru_cache(maxsize=64)
def retina_of(family: Indicator) -> Retina:
    stored = family.settings["retina"]
    return Retina(tuple(stored["edges"]), tuple(stored["coarse_edges"]), stored["knee"])


@compiled
def _glimpse(
    sums: Doubles, gains: Floats, places: Ints, edges: Ints, coarse: Ints, knee: float, out: Floats
) -> None:
    steps, busy = len(edges) - 2, len(coarse) - 1
    per_width, per_coarse = 1 / (edges[1:] - edges[:-1]), 1 / (coarse[1:] - coarse[:-1])
    one = np.float32(1)
    for i in range(len(places)):
        # Unsigned indices spare Numba its test for negative ones.
        place = min(max(places[i], -edges[0]), len(sums) - 1 - edges[-1])
        row, scale = out[i], 1 / (knee * gains[place // TILE])
        left = sums[np.uint64(place + edges[1]), 0]
        previous = (left - sums[np.uint64(place + edges[0]), 0]) * per_width[0]
        for cell in range(steps):
            right = sums[np.uint64(place + edges[cell + 2]), 0]
            level = (right - left) * per_width[cell + 1]
            row[cell] = (level - previous) * scale
            left, previous = right, level
        left = sums[np.uint64(place + coarse[0]), 1]
        tail = row[steps:]
        for cell in range(busy):
            right = sums[np.uint64(place + coarse[cell + 1]), 1]
            tail[cell] = (right - left) * per_coarse[cell] * scale
            left = right
        # x / (1 + x²)^(3/8) and x^(1/4): shaped like asinh and log, from square roots alone.
        for cell in range(steps):
            root = np.sqrt(np.sqrt(one + row[cell] * row[cell]))
            row[cell] /= root * np.sqrt(root)
        for cell in range(busy):
            tail[cell] = np.sqrt(np.sqrt(abs(tail[cell]) + np.float32(0.05)))
        row[-1] = one
