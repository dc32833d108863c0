"""A query on a copy of an embedded database, in a process that can be killed.

The process answers each line on its input with one line of JSON on its output: a page of rows, or
the text of an error. The first answer is empty and says that the copy is open. The second request
holds the query, and is answered with the column names.
"""

import json
import os
import sys
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from threading import Semaphore, Thread
from typing import Any

from saccade.errors import QueryError, SaccadeError, StoreError
from saccade.memory.files import file_errors
from saccade.memory.light_queries import is_light
from saccade.memory.query_limits import MOST_BYTES, TimeLimit, next_rows

SCRATCH_PREFIX = "query-"
LIGHT_S = 0.3
"""A light query runs in this process for so long, which bounds its memory too. Starting another
process takes about as long."""
LONGEST_PAGE_BYTES = 32 << 20
"""A page ends long before this unless one row is huge."""
OPENING_S = 120.0
"""For the process to open its copy. This is not the query's own time."""
_AT_ONCE = Semaphore(2)
"""However many queries a daemon is sent, so many at most are being computed."""

Rows = Generator[Sequence[Any], None, None]
"""The column names, then each row."""


class Interrupted(Exception):
    """LadybugDB stopped a query at the time that it was given."""


def limited_rows(
    cypher: str,
    parameters: Mapping[str, Any],
    limit: TimeLimit,
    here: Callable[[float], Rows],
    copy_to: Callable[[Path], Path],
    scratch: Path | None,
) -> Rows:
    """Answer a query within its limits: in this process if it is light and quick, else apart.

    `here` starts it in this process with so many seconds. `copy_to` puts a copy of the database
    into a folder, which is made in `scratch`, and returns the copy's path.
    """
    names = None
    if is_light(cypher, parameters):
        with suppress(Interrupted):
            names = next(rows := here(min(limit.left_s, LIGHT_S)))
    if names is None:
        yield from _rows_apart(cypher, parameters, limit, copy_to, scratch)
    else:
        yield names
        yield from rows


def _rows_apart(
    cypher: str,
    parameters: Mapping[str, Any],
    limit: TimeLimit,
    copy_to: Callable[[Path], Path],
    scratch: Path | None,
) -> Rows:
    with ExitStack() as stack:
        with limit.holding(_AT_ONCE), file_errors("copy the memory for this query"):
            folder = TemporaryDirectory(None, SCRATCH_PREFIX, scratch, ignore_cleanup_errors=True)
            stack.enter_context(folder)
            process = _Process(copy_to(Path(folder.name)))
            stack.callback(process.kill)
            process.ask(None, TimeLimit(OPENING_S))
            [names] = process.ask([cypher, parameters], limit)
        folder.cleanup()  # the process has its result, and a `forget` must find no copy
        yield names
        while page := process.ask(None, limit):
            yield from page


class _Process:
    """The asking side of the process that runs `_serve`."""

    def __init__(self, database: Path) -> None:
        import psutil

        command = [sys.executable, "-P", "-m", __name__, str(database)]
        self._process = psutil.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)

    def ask(self, request: Any, limit: TimeLimit) -> list[Any]:
        line = limit.wait_for(lambda: self._exchange(request), self._watch_memory)
        if len(line) >= LONGEST_PAGE_BYTES:
            raise QueryError(f"a row of the result is over {LONGEST_PAGE_BYTES >> 20} MB")
        if not line.endswith(b"\n"):
            raise QueryError("the database could not finish the query; the memory is unharmed")
        answer = json.loads(line)
        if isinstance(answer, dict):
            raise (StoreError if answer["store"] else QueryError)(answer["error"])
        return list(answer)

    def kill(self) -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()

    def _exchange(self, request: Any) -> bytes:
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps(request)}\n".encode())
            self._process.stdin.flush()
        return bytes(self._process.stdout.readline(LONGEST_PAGE_BYTES))

    def _watch_memory(self) -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            if self._process.memory_info().rss > MOST_BYTES:
                raise _too_large()


def _too_large() -> QueryError:
    return QueryError(f"the query ran past its limit of {MOST_BYTES >> 30} GB of memory")


def _pages(database: Path, requests: "SimpleQueue[Any]") -> Iterator[list[Any]]:
    from saccade.memory.ladybug_database import Database

    # Pages of the file that are only cached must not count against the query.
    opened = Database(database, database.stat().st_size, pool_bytes=MOST_BYTES * 3 // 4)
    requests.get()
    yield []
    cypher, parameters = requests.get()
    rows = opened.stream(cypher, parameters, TimeLimit(float("inf")))
    yield [next(rows)]
    while True:
        requests.get()
        yield next_rows(rows)


def _serve(database: Path) -> None:
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        for line in sys.stdin.buffer:
            requests.put(json.loads(line))
        os._exit(0)  # whoever asked is gone, and nobody else would stop the query

    Thread(target=listen, daemon=True).start()
    try:
        for page in _pages(database, requests):
            print(json.dumps(page), flush=True)
    except SaccadeError as error:
        cause = _too_large() if "buffer pool is full" in str(error).lower() else error
        print(json.dumps({"error": str(cause), "store": isinstance(error, StoreError)}), flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
