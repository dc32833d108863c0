"""Array types, and the one way that inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from saccade.memory.graph import Floats

__all__ = ["Doubles", "Flags", "Floats", "Ints", "compiled", "sigmoid"]

Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba. Sums may be reordered for SIMD; NaN keeps its meaning.

    Numba's cache watches only the function's own file, so a compiled function must not call one
    from another file.
    """
    options = {"cache": True, "nogil": True, "error_model": "numpy"}
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    return cast(Function, cast(Any, numba).njit(fastmath=fastmath, **options)(function))


def sigmoid(logits: NDArray[Any]) -> NDArray[Any]:
    return cast(NDArray[Any], 0.5 + 0.5 * np.tanh(0.5 * logits))
