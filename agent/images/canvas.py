"""Images in the form that a retina reads: a trace with two axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Floats, Ints
from saccade.agent.compiling import compiled

Ink = NDArray[np.uint8]
DIRECTIONS = 8
"""Right, left, down, up, and the four diagonals."""
MOST_PIXELS = 500_000
"""In a canvas of several images, which then stays in the processor's cache."""


class _Inked(Protocol):
    @property
    def ink(self) -> Ink: ...


Inked = TypeVar("Inked", bound=_Inked)


def batches_of(images: Sequence[Inked]) -> Iterator[Sequence[Inked]]:
    count = max(MOST_PIXELS // max((each.ink.size for each in images), default=1), 1)
    return (images[start : start + count] for start in range(0, len(images), count))


@dataclass(frozen=True, eq=False)
class Canvas:
    """For each image and each direction, the running sums of the slope, laid end to end."""

    sums: Floats
    frames: Ints
    """By image: its first row of `sums`, its width and its height."""

    @classmethod
    def of(cls, inks: Sequence[Ink]) -> "Canvas":
        sizes = np.array([ink.shape[::-1] for ink in inks], np.int64)
        lengths = (sizes + 1).prod(axis=1)
        starts = np.cumsum(lengths) - lengths
        sums = np.zeros((lengths.sum(), DIRECTIONS), np.float32)
        for ink, start in zip(inks, starts, strict=True):
            _running_sums(np.array(ink), sums[start:])
        return cls(sums, np.c_[starts, sizes])


@compiled
def _running_sums(ink: Ink, sums: Floats) -> None:
    """Each Sobel slope is split between the two directions that flank it."""
    height, width = ink.shape
    padded = np.zeros((height + 2, width + 2), np.float32)
    for y in range(height):
        for x in range(width):
            padded[y + 1, x + 1] = ink[y, x] / np.float32(255)
    run = np.zeros(DIRECTIONS, np.float32)
    for y in range(height):
        above, level, below = padded[y], padded[y + 1], padded[y + 2]
        run[:] = 0
        for x in range(width):
            falling, rising = below[x + 2] - above[x], above[x + 2] - below[x]
            right = falling + rising + 2 * (level[x + 2] - level[x])
            down = falling - rising + 2 * (below[x + 1] - above[x + 1])
            if right != 0 or down != 0:
                straight = int(right < 0) if abs(right) > abs(down) else 2 + int(down < 0)
                run[straight] += abs(abs(right) - abs(down))
                run[4 + (right < 0) + 2 * (down < 0)] += 2**0.5 * min(abs(right), abs(down))
            # Unsigned indices spare Numba its test for negative ones.
            over, here = (
                np.uint64(y * (width + 1) + x + 1),
                np.uint64((y + 1) * (width + 1) + x + 1),
            )
            for direction in range(DIRECTIONS):
                sums[here, direction] = sums[over, direction] + run[direction]
