"""Array types, and a few functions of arrays."""

from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from saccade.memory.graph import Floats as Floats

Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


@cache
def keep_freed_memory() -> None:
    """Spare each block the page faults of the last one's arrays, a third of its time.

    glibc hands freed memory back to the system once it exceeds twice the largest array yet freed.
    This array is never written, so it costs nothing.
    """
    np.empty(30 << 20, np.uint8)


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return cast(NDArray[Any], 0.5 + 0.5 * np.tanh(0.5 * logits))


def running_mean(values: NDArray[Any], reach: int) -> Doubles:
    sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    rows = np.arange(len(values))
    start, stop = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(values))
    return cast(Doubles, (sums[stop] - sums[start]) / (stop - start))


def runs_of(flags: Flags) -> Ints:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
