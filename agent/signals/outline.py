"""The glimpse that shapes are compared by: an event's waveform, detrended and of unit length."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.signals.trace import TILE, Trace
from saccade.memory.graph import Indicator, Json


@dataclass(frozen=True)
class Outliner:
    edges: tuple[int, ...] = (-26, -20, *range(-16, 17, 2), 20, 25, 31, 38, 46, 55, 65)
    size_weight: float = 0.15
    """The last value of an outline is this times the log of its size."""
    threshold: float = 0.42
    """Outlines further apart than this are different shapes: a correlation of 0.91."""
    sharpen: bool = False
    """See the steps between cells, not the cells."""

    @property
    def settings(self) -> Json:
        return {"edges": self.edges, "size_weight": self.size_weight, "threshold": self.threshold}

    @cached_property
    def centres(self) -> Doubles:
        return (np.array(self.edges[1:]) + np.array(self.edges[:-1]) - 1.0) / 2  # type: ignore[no-any-return]

    @cached_property
    def _detrend(self) -> Floats:
        if self.sharpen:
            steps = np.diff(np.eye(len(self.centres)))
            return (steps - steps.mean(axis=1, keepdims=True)).astype(np.float32)  # type: ignore[no-any-return]
        line = np.vander(self.centres, 2)
        return (np.eye(len(line)) - line @ np.linalg.pinv(line)).astype(np.float32)

    def outline(self, trace: Trace, places: Ints) -> Floats:
        cells = _cells(trace.sums, trace.gains, places, np.array(self.edges))
        return _normalise(cells @ self._detrend, self.size_weight)


@lru_cache(maxsize=8)
def outliner_of(root: Indicator) -> Outliner:
    stored = root.settings["outline"]
    return Outliner(tuple(stored["edges"]), stored["size_weight"], stored["threshold"])


@compiled
def _cells(sums: Doubles, gains: Floats, places: Ints, edges: Ints) -> Floats:
    cells = np.empty((len(places), len(edges) - 1), np.float32)
    per_width = 1 / (edges[1:] - edges[:-1])
    for i in range(len(places)):
        place, scale = places[i], 1 / gains[places[i] // TILE]
        level, left = sums[place + 1, 0] - sums[place, 0], sums[place + edges[0], 0]
        for cell in range(len(per_width)):
            right = sums[np.uint64(place + edges[cell + 1]), 0]
            cells[i, cell] = ((right - left) * per_width[cell] - level) * scale
            left = right
    return cells


@compiled
def _normalise(cells: Floats, size_weight: float) -> Floats:
    outlines = np.empty((len(cells), cells.shape[1] + 1), np.float32)
    for i in range(len(cells)):
        square = np.float32(1e-12)
        for cell in range(cells.shape[1]):
            square += cells[i, cell] * cells[i, cell]
        size = np.sqrt(square)
        for cell in range(cells.shape[1]):
            outlines[i, cell] = cells[i, cell] / size
        outlines[i, -1] = size_weight * np.log(size)
    return outlines
