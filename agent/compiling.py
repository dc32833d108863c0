"""The one way that inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    """Starts only Numba's runtime. Starting its compiler too is a quarter of a short command."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


def compiled(function: Function) -> Function:
    """Compile with Numba. Sums may be reordered for SIMD; NaN keeps its meaning.

    The cache watches only the function's own file, so a compiled function must not call one from
    another file. Nor should a walk's call `np.max`, `np.diff` or their like, whose compiled
    forms import SciPy.
    """
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    dispatcher = numba.njit(fastmath=fastmath, nogil=True, error_model="numpy")(function)
    dispatcher._cache = _Cache(function)  # type: ignore[attr-defined, no-untyped-call]
    return cast(Function, dispatcher)
