"""Prototypes drawn back as the waveforms that they stand for."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.signals.outline import Outliner, outliner_of
from saccade.agent.signals.retina import Retina, retina_of
from saccade.agent.signals.trace import TILE, Trace
from saccade.memory.graph import Indicator

_GENTLE_TO_STEEP = np.geomspace(1e-5, 10, 150)
SLOPES = tuple(np.r_[-_GENTLE_TO_STEEP[::-1], _GENTLE_TO_STEEP].tolist())
"""In gains a tick: from flatter than any wave to steeper than any."""


@dataclass(frozen=True, eq=False)
class Waveforms:
    """Levels in units of the gain, one row a prototype, at ticks from the gaze."""

    ticks: Doubles
    levels: Doubles

    def middle(self, share: float) -> "Waveforms":
        near = np.abs(self.ticks) <= share * np.abs(self.ticks).max()
        return Waveforms(self.ticks[near], self.levels[:, near])


@lru_cache(maxsize=16)
def ramp_glimpses(retina: Retina, slopes: tuple[float, ...]) -> Floats:
    """What the retina's cells make of a straight line of each slope."""
    ticks, gazes = _rows_around(retina.spans, len(slopes))
    ramps = np.outer(slopes, ticks).astype(np.float32)
    return retina.glimpse(Trace.of(ramps), gazes)[:, : retina.size]


def steps_seen(family: Indicator) -> int:
    """How many of a glimpse's first values make up its waveform."""
    return len(retina_of(family).edges) - 2


def glimpsed(family: Indicator, glimpses: Floats | Doubles) -> Waveforms:
    """Undoes the retina's compression by its own response to ramps, and adds up the steps."""
    retina = retina_of(family)
    edges = np.array(retina.edges)
    ticks = (edges[1:] + edges[:-1] - 1) / 2
    responses = ramp_glimpses(retina, SLOPES)
    levels = np.zeros((len(glimpses), len(ticks)))
    for cell, width in enumerate(np.diff(ticks)):
        slope = np.interp(glimpses[:, cell], responses[:, cell], SLOPES)
        levels[:, cell + 1] = levels[:, cell] + slope * width
    return Waveforms(ticks, levels - np.median(levels[:, [0, 1, -2, -1]], axis=1)[:, None])


def outlined(root: Indicator, outlines: Floats | Doubles) -> Waveforms:
    """An outline has lost its drift, so each waveform starts and ends at zero."""
    outliner = outliner_of(root)
    ticks, levels = outliner.centres, _sized(outliner, outlines) @ _undoing(outliner)
    along = (ticks - ticks[0]) / (ticks[-1] - ticks[0])
    return Waveforms(ticks, levels - levels[:, :1] * (1 - along) - levels[:, -1:] * along)


def _sized(outliner: Outliner, outlines: Floats | Doubles) -> Doubles:
    sized = outlines[:, :-1] * np.exp(outlines[:, -1:] / outliner.size_weight)
    return sized.astype(np.float64)


@lru_cache(maxsize=8)
def _undoing(outliner: Outliner) -> Doubles:
    """The inverse of the outliner's response to a box in each of its cells."""
    edges = np.array(outliner.edges)
    ticks, gazes = _rows_around(edges, len(edges) - 1)
    boxes = ((ticks >= edges[:-1, None]) & (ticks < edges[1:, None])).astype(np.float32)
    response = _sized(outliner, outliner.outline(Trace.of(boxes), gazes))
    return np.linalg.pinv(response, rtol=1e-3).astype(np.float64)


def _rows_around(edges: Ints, rows: int) -> tuple[Ints, Ints]:
    """The ticks of a row of whole tiles that holds these edges, and the gaze in each such row."""
    half = (int(np.abs(edges).max()) // TILE + 2) * TILE
    return np.arange(-half, half), np.arange(rows) * 2 * half + half


def modes(vectors: Floats, weights: Doubles, most: int) -> list[tuple[float, Doubles]]:
    """The principal directions: each one's share of the variance, and one deviation along it."""
    shares = weights / weights.sum()
    centred = (vectors - shares @ vectors) * np.sqrt(shares)[:, None]
    _, deviations, axes = np.linalg.svd(centred, full_matrices=False)
    total = (deviations**2).sum()
    return [
        (float(deviation**2 / total), deviation * axis)
        for deviation, axis in zip(deviations[: min(most, len(vectors) - 1)], axes, strict=False)
        if deviation > 1e-6
    ]
