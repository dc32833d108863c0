"""Growing concepts from the figures that fit none that is known."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.images.outline import THRESHOLD, WIDTH, Outline, turnings
from saccade.agent.spawning import TICKS_A_SPAWN, Shapes, match_outlines
from saccade.memory.graph import content_id
from saccade.memory.lifecycle import MERGE_WITHIN
from saccade.memory.shapes import Shape, ShapeIndex

FINER = 0.5
"""Figures are first sorted at this share of the threshold, and the heaps are then merged, so that
the concepts do not depend on which figure came first."""
FIGURES_A_SPAWN = 20
"""Beyond the first few, spawns are rationed: noise must not fill the memory."""
BLOCK = 128


def grow(outlines: Sequence[Outline]) -> dict[str, Shape]:
    """New concepts, by id, that together cover these figures."""
    shapes, nothing = Shapes.of_width(WIDTH), ShapeIndex.of([], [])
    for start in range(0, len(outlines), BLOCK):
        glimpses = np.stack([each.glimpses() for each in outlines[start : start + BLOCK]])
        ticks = (start + np.arange(len(glimpses))) * (TICKS_A_SPAWN // FIGURES_A_SPAWN)
        lead, clean = np.zeros_like(ticks), np.ones(len(ticks), np.bool_)
        shapes, _ = match_outlines(shapes, nothing, glimpses, ticks, lead, clean, FINER * THRESHOLD)
    means = (shapes.totals / shapes.counts[:, None]).astype(np.float32)
    vectors = [_refined(vector, outlines) for vector in _merged(list(means), list(shapes.counts))]
    keys = [content_id("shape", vector.round(3)) for vector in vectors]
    return {key: Shape(key, 0, THRESHOLD, v, {}) for key, v in zip(keys, vectors, strict=True)}


def _merged(vectors: list[Floats], counts: list[int]) -> list[Floats]:
    """Join the nearest two for as long as the memory would take them for one."""
    heaps = dict(enumerate(zip(vectors, counts, strict=True)))
    gaps = {(a, b): _aligned(turnings(vectors[b]), vectors[a]) for a, b in combinations(heaps, 2)}
    while gaps and gaps[pair := min(gaps, key=lambda p: gaps[p][0])][0] < MERGE_WITHIN * THRESHOLD:
        (first, few), (_, more) = heaps[pair[0]], heaps.pop(pair[1])
        heaps[pair[0]] = (few * first + more * gaps[pair][1]) / (few + more), few + more
        gaps = {
            (a, b): _aligned(turnings(heaps[b][0]), heaps[a][0]) if pair[0] in (a, b) else gap
            for (a, b), gap in gaps.items()
            if pair[1] not in (a, b)
        }
    return [vector for vector, _ in heaps.values()]


def _refined(vector: Floats, outlines: Sequence[Outline]) -> Floats:
    """The mean of the figures that plainly have this shape, each at its best turn."""
    fits = (_aligned(each.glimpses(), vector) for each in outlines[: 4 * BLOCK])
    near = [glimpse for gap, glimpse in fits if gap < MERGE_WITHIN * THRESHOLD]
    return np.asarray(np.mean(near or [vector], axis=0), np.float32)


def _aligned(turned: Floats, vector: Floats) -> tuple[float, Floats]:
    gaps = np.linalg.norm(turned - vector, axis=1)
    return float(gaps.min()), turned[gaps.argmin()].copy()
