"""One open LadybugDB database: its connections and transactions."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import FileIO
from math import ceil
from pathlib import Path
from threading import Condition
from typing import Any

import ladybug

from saccade import migrations
from saccade.errors import QueryError, StoreError
from saccade.memory.cypher import plain as as_json
from saccade.memory.ladybug_statements import (
    EngineError,
    Statements,
    definition,
    fetched,
    filed_columns,
    plain,
)
from saccade.memory.query_limits import TimeLimit, next_rows
from saccade.memory.query_process import Interrupted, Rows
from saccade.memory.store import Closed, T, Transaction, Unavailable, first_line
from saccade.memory.value_file import ValueFile

BUFFER_POOL_BYTES = 2 << 30
"""A ceiling, not an allocation. The default is most of the machine's memory."""

MIN_ADDRESS_SPACE_BYTES = 4 << 30
"""The least that is reserved for the file. The default of 8 TB fails under `ulimit -v`."""

_PAGE_BYTES = 4096
_COMMITTED = "Transaction committed successfully"
_NO_LIBRARY = "Could not find lbug C API shared library"
_ROWS_AT_A_TIME = 100
_HARMLESS = (
    "Runtime exception: Found duplicated primary key",
    "Binder exception",
    "Copy exception",
)


def _why_no_library(message: str) -> str:
    cause = first_line(message.partition("failed to load: ")[2] or message)
    if "libssl" in cause or "libcrypto" in cause or "_lbug" not in message:
        return (
            "the embedded store needs OpenSSL 3, which is missing: install it with `brew install "
            "openssl@3` (macOS), `apt install libssl3` (Debian, Ubuntu) or `dnf install "
            "openssl3-libs` (RHEL 8, from EPEL)"
        )
    return f"the embedded store's library, ladybug, cannot be loaded: {cause}"


class Database:
    """Safe for many readers and one writer at a time. Without a path, it lives in memory."""

    def __init__(
        self, path: Path | None, room_bytes: int = 0, tolerant: bool = False, pool_bytes: int = 0
    ) -> None:
        is_new = not (path and path.exists())
        self.room_bytes = max(MIN_ADDRESS_SPACE_BYTES, 1 << (4 * room_bytes).bit_length())
        self.failed = False
        """Set after a write error, past which LadybugDB acknowledges commits and loses them."""
        self._idle: list[ladybug.Connection] = []
        self._connections: set[ladybug.Connection] = set()
        self._busy = self._streams = 0
        self._closed = False
        self._calm = Condition()
        try:
            self._database = ladybug.Database(
                path,
                buffer_pool_size=pool_bytes or BUFFER_POOL_BYTES,
                max_db_size=self.room_bytes,
                max_num_threads=1,
                throw_on_wal_replay_failure=not tolerant,
            )
        except (RuntimeError, MemoryError, IndexError, ValueError) as error:
            if _NO_LIBRARY in str(error):
                raise Unavailable(_why_no_library(str(error))) from error
            raise EngineError(first_line(error)) from error
        try:
            self.values = (
                self._open_values(path.parent)
                if path and not is_new
                else ValueFile.create(path.parent if path else None)
            )
        except BaseException:
            self._database.close()
            raise

    def _open_values(self, folder: Path) -> ValueFile:
        # The database names its value file, so that one rename swaps the pair.
        listing = f"CALL show_tables() WHERE name = '{migrations.HEAD.name}' RETURN comment"
        try:
            with ladybug.Connection(self._database) as connection:
                [[name]] = connection.execute(listing)
            return ValueFile(FileIO(folder / Path(str(name)).name, "r+"), str(name))
        except (RuntimeError, ValueError, FileNotFoundError, IsADirectoryError) as error:
            raise EngineError("its file of values is missing") from error

    def _connect(self) -> ladybug.Connection:
        connection = ladybug.Connection(self._database)
        self._connections.add(connection)
        # Otherwise every distinct statement keeps a piece of the buffer pool.
        Statements(connection, self.values).run("CALL enable_cached_prepared_statement='NONE'")
        return connection

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._calm:
            if self._closed:
                raise Closed("the memory was closed or replaced while it was being read")
            self._busy += 1
        try:
            yield
        finally:
            with self._calm:
                self._busy -= 1
                self._calm.notify_all()

    @contextmanager
    def _borrowed(self) -> Iterator[Statements]:
        with self._in_use():
            with self._calm:
                connection = self._idle.pop() if self._idle else self._connect()
            try:
                yield Statements(connection, self.values)
            finally:
                self._idle.append(connection)

    def fill(self, fill: Callable[[Transaction], None]) -> None:
        with self._borrowed() as tx, self._watched():
            tx.run("BEGIN TRANSACTION")
            for table in (migrations.HEAD, *migrations.tables().values()):
                tx.run(definition(table))
            tx.run(f"COMMENT ON TABLE {migrations.HEAD.name} IS '{self.values.name}'")
            tx.run("COMMIT")
            fill(tx)
            self.values.sync()
            tx.run("CHECKPOINT")

    def read(self, work: Callable[[Transaction], T]) -> T:
        with self._borrowed() as tx:
            return self._transact(tx, "BEGIN TRANSACTION READ ONLY", work)

    def write(self, work: Callable[[Transaction], T]) -> T:
        def durably(tx: Transaction) -> T:
            result = work(tx)
            self.values.sync()
            return result

        with self._borrowed() as tx, self._watched():
            return self._transact(tx, "BEGIN TRANSACTION", durably)

    def unused_bytes(self) -> int:
        cypher = "CALL fsm_info() RETURN sum(CAST(num_pages AS INT64)) AS pages"
        return _PAGE_BYTES * int(self.read(lambda tx: tx.run(cypher))[0]["pages"] or 0)

    def checkpoint(self) -> None:
        with self._borrowed() as tx, self._watched():
            tx.run("CHECKPOINT")

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except EngineError as error:
            self.failed |= not str(error.__cause__).startswith(_HARMLESS)
            raise

    def _transact(self, tx: Statements, begin: str, work: Callable[[Transaction], T]) -> T:
        try:
            tx.run(begin)
            result = work(tx)
            try:
                tx.run("COMMIT")
            except EngineError as error:
                if _COMMITTED not in str(error.__cause__):
                    raise
                # A checkpoint that only gave up waiting for a reader wrote nothing.
                self.failed |= "Timeout waiting" not in str(error.__cause__)
        except BaseException:
            # An engine error has ended the transaction already, and then ROLLBACK raises.
            with suppress(EngineError):
                tx.run("ROLLBACK")
            raise
        return result

    def stream(
        self, cypher: str, parameters: Mapping[str, Any], limit: TimeLimit, seconds: float = 0
    ) -> Rows:
        """A user's query. If computing it takes over `seconds`, this raises `Interrupted`."""
        # A connection of its own, since the client keeps every statement that one has prepared.
        with self._in_use(), self._calm:
            connection = self._connect()
            self._streams += 1
        try:
            with self._in_use(), limit.running():
                connection.execute("BEGIN TRANSACTION READ ONLY")
                connection.set_query_timeout(ceil(seconds * 1000))
                result = connection.execute(cypher, dict(parameters))
                connection.set_query_timeout(0)
                connection.execute("COMMIT")
                assert not isinstance(result, list)
                names, rows = result.get_column_names(), self._rows_of(result)
            yield names
            while True:
                with self._in_use(), limit.running():
                    page = next_rows(rows, _ROWS_AT_A_TIME)
                if not page:
                    return
                yield from page
        except (RuntimeError, MemoryError, ValueError, TypeError, OverflowError) as error:
            if str(error).startswith("Interrupted"):
                raise Interrupted from error
            raise QueryError(first_line(error)) from error
        finally:
            with suppress(StoreError), self._in_use():
                connection.close()
                self._connections.remove(connection)
            with self._calm:
                self._streams -= 1
                self._calm.notify_all()

    def _rows_of(self, result: ladybug.QueryResult) -> Iterator[list[Any]]:
        """Each value is converted as soon as it is read, since a beat table can be large."""
        filed = filed_columns(result)
        while result.has_next():
            row: Any = result.get_next()
            yield [
                as_json(fetched(value, self.values) if at in filed else plain(value, self.values))
                for at, value in enumerate(row)
            ]

    def close(self, patience_s: float = 0) -> None:
        """Statements under way always finish, and half-read queries get `patience_s`."""
        with self._calm:
            self._calm.wait_for(lambda: not self._streams, patience_s)
            self._closed = True
            self._calm.wait_for(lambda: not self._busy)
        self.values.close()
        if self.failed:
            # Closing after a failed write aborts the process, even from a finaliser at exit.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
            return
        # The file stays open, and is written to later, for as long as any connection lives.
        for connection in self._connections:
            connection.close()
        self._database.close()
