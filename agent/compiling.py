"""The one way that inner loops are compiled."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from stat import S_IFDIR
from tempfile import gettempdir
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):
    """Starts only Numba's runtime. Starting its compiler too is a quarter of a short command.

    A cache that cannot be read or written costs a compilation, and never the command.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]
        except Exception:  # a damaged pickle can fail in any way
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(Exception):
            self._save_overload(signature, data)  # type: ignore[no-untyped-call]


def compiled(function: Function) -> Function:
    """Compile with Numba. Sums may be reordered for SIMD; NaN keeps its meaning.

    The cache watches only the function's own file, so a compiled function must not call one from
    another file. Nor should a walk's call `np.max`, `np.diff` or their like, whose compiled
    forms import SciPy.
    """
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    dispatcher = numba.njit(fastmath=fastmath, nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # with nowhere to cache, each process compiles
        dispatcher._cache = _cache_of(function)  # type: ignore[attr-defined]
    return cast(Function, dispatcher)


def _cache_of(function: Callable[..., Any]) -> _Cache:
    """Beside the source or in the user's cache folder, or else among the temporary files."""
    try:
        return _Cache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:
        if not hasattr(os, "getuid"):
            raise
    folder = Path(gettempdir(), f"saccade-compiled-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    # What is in the cache gets run, so nobody else may have made the folder or can write to it.
    status = folder.lstat()
    if (status.st_uid, status.st_mode & ~0o7000) != (os.getuid(), S_IFDIR | 0o700):
        raise PermissionError(folder)
    numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    return _Cache(function)  # type: ignore[no-untyped-call]
