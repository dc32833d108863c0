"""The limits on a query's time and memory, which hold whatever the database does with it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from threading import RLock, Semaphore, Thread
from time import monotonic
from typing import Any, TypeVar

from saccade.errors import QueryError

T = TypeVar("T")

MOST_BYTES = 1 << 30
"""The memory that one query may take."""
PAGE_ROWS = 1000
PAGE_BYTES = 4 << 20
WATCH_S = 0.01
"""A runaway query takes about 20 MB more in this time."""
_CELL_BYTES = 64
"""What Python spends on a value beside its text."""


class TimeLimit:
    """The time left to one query. It runs only while the query is being waited for."""

    def __init__(self, seconds: float) -> None:
        self.seconds = self.left_s = seconds

    def exceeded(self) -> QueryError:
        return QueryError(f"the query ran past its limit of {self.seconds:g} s")

    @contextmanager
    def running(self) -> Iterator[None]:
        """Count the block's time. With none left, the block does not start."""
        if self.left_s <= 0:
            raise self.exceeded()
        began = monotonic()
        try:
            yield
        finally:
            self.left_s -= monotonic() - began

    @contextmanager
    def holding(self, lock: "RLock | Semaphore") -> Iterator[None]:
        """Hold a lock for the block. The wait for it counts as the query's time."""
        with self.running():
            if not lock.acquire(timeout=self.left_s):
                raise self.exceeded()
        try:
            yield
        finally:
            lock.release()

    def wait_for(self, work: Callable[[], T], watch: Callable[[], None] = lambda: None) -> T:
        """Do work that cannot be interrupted on another thread, and give up on it in time.

        `watch` is called meanwhile, and may raise to give up earlier.
        """
        result: Future[T] = Future()

        def do() -> None:
            try:
                result.set_result(work())
            except Exception as error:
                result.set_exception(error)

        with self.running():
            deadline = monotonic() + self.left_s
            Thread(target=do, daemon=True).start()
            while not wait([result], WATCH_S).done:
                watch()
                if monotonic() > deadline:
                    raise self.exceeded()
        return result.result()


def next_rows(
    rows: Iterator[Sequence[Any]], most_rows: float = PAGE_ROWS, most_bytes: int = PAGE_BYTES
) -> list[Any]:
    """Take rows until either limit is reached. Empty only if none is left."""
    taken: list[Any] = []
    size = 0
    for row in rows:
        taken.append(row)
        size += len(repr(row)) + _CELL_BYTES * len(row)
        if len(taken) >= most_rows or size >= most_bytes:
            break
    return taken
