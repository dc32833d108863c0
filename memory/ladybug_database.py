"""One open LadybugDB database: connections, DDL, transactions and error mapping."""

import ctypes
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path
from threading import Condition
from typing import Any

import ladybug
import pyarrow as pa

from saccade import migrations
from saccade.errors import QueryError, StoreError
from saccade.memory.portable import arrow_schema
from saccade.memory.store import PARAMETER, T, Transaction, first_line, unwound
from saccade.migrations.schema import Row, Table

BUFFER_POOL_BYTES = 2 << 30
"""A ceiling, not an allocation. The default is most of the machine's memory."""

MIN_ADDRESS_SPACE_BYTES = 4 << 30
"""The least that is reserved for the file. The default of 8 TB fails under `ulimit -v`."""

COPY_BYTES = 64 << 20
"""Bulk rows sent at a time. Each COPY ends in a checkpoint, so few large ones are best."""

_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN", bytes: "BLOB"}
_COMMITTED = "Transaction committed successfully"
_HARMLESS = (
    "Runtime exception: Found duplicated primary key",
    "Binder exception",
    "Copy exception",
)


class EngineError(StoreError):
    """LadybugDB refused a statement."""


class _Transaction:
    def __init__(self, connection: ladybug.Connection) -> None:
        self._connection = connection

    def run(self, cypher: str, **parameters: Any) -> list[Row]:
        try:
            result = self._connection.execute(cypher, parameters)
            assert not isinstance(result, list)
            with result:
                names = result.get_column_names()
                return [dict(zip(names, row, strict=True)) for row in result]
        except (RuntimeError, MemoryError) as error:
            cause = re.sub(r" fileDescriptor: .* Error:", ":", first_line(error))
            raise EngineError(f"the memory's database failed: {cause}") from error

    def batch(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        if not rows:
            return []
        # Rows are rebuilt in one key order, or values swap; integers travel as text, or each
        # would take the narrowest type that holds it.
        names = list(dict.fromkeys(PARAMETER.findall(cypher)))
        whole = {name for name in names if type(rows[0][name]) is int}
        sent = [{n: str(row[n]) if n in whole else row[n] for n in names} for row in rows]
        statement = unwound(cypher)
        for name in whole:
            statement = re.sub(rf"\brow\.{name}\b", f"CAST(row.{name} AS INT64)", statement)
        return self.run(statement, rows=sent)

    def each(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        # Under UNWIND the planner would scan every relationship of the type.
        names = set(PARAMETER.findall(cypher))
        return [found for row in rows for found in self.run(cypher, **{n: row[n] for n in names})]

    def load(self, table: Table, pages: Iterable[list[Row]]) -> None:
        schema = arrow_schema(table)
        waiting: list[pa.RecordBatch] = []

        def flush() -> None:
            if any(len(batch) for batch in waiting):
                # A connection holds on to every table that it was ever given.
                with ladybug.Connection(self._connection.database) as passing:
                    source = pa.Table.from_batches(waiting)
                    _Transaction(passing).run(f"COPY {table.name} FROM $source", source=source)
            waiting.clear()

        size = 0
        for page in pages:
            waiting.append(pa.RecordBatch.from_pylist(page, schema))
            size += waiting[-1].nbytes
            if size >= COPY_BYTES:
                flush()
                size = 0
        flush()


def _definition(table: Table) -> str:
    properties = "".join(f", {name} {_TYPES[kind]}" for name, kind in table.properties.items())
    if table.ends:
        return f"CREATE REL TABLE {table.name}(FROM {table.ends[0]} TO {table.ends[1]}{properties})"
    return f"CREATE NODE TABLE {table.name}(id STRING PRIMARY KEY{properties})"


class Database:
    """Safe for many readers and one writer at a time. Without a path, it lives in memory."""

    def __init__(self, path: Path | None, room_bytes: int = 0, tolerant: bool = False) -> None:
        self.room_bytes = max(MIN_ADDRESS_SPACE_BYTES, 1 << (4 * room_bytes).bit_length())
        self.failed = False
        """Set after a write error, past which LadybugDB acknowledges commits and loses them."""
        self._idle: list[ladybug.Connection] = []
        self._connections: set[ladybug.Connection] = set()
        self._busy = 0
        self._closed = False
        self._calm = Condition()
        try:
            self._database = ladybug.Database(
                path,
                buffer_pool_size=BUFFER_POOL_BYTES,
                max_db_size=self.room_bytes,
                max_num_threads=1,
                throw_on_wal_replay_failure=not tolerant,
            )
        except (RuntimeError, MemoryError, IndexError, ValueError) as error:
            raise EngineError(first_line(error)) from error

    def _connect(self) -> ladybug.Connection:
        connection = ladybug.Connection(self._database)
        self._connections.add(connection)
        # Otherwise every distinct statement keeps a piece of the buffer pool.
        _Transaction(connection).run("CALL enable_cached_prepared_statement='NONE'")
        return connection

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._calm:
            if self._closed:
                raise StoreError("the memory was closed or replaced while it was being read")
            self._busy += 1
        try:
            yield
        finally:
            with self._calm:
                self._busy -= 1
                self._calm.notify_all()

    @contextmanager
    def _borrowed(self) -> Iterator[_Transaction]:
        with self._in_use():
            with self._calm:
                connection = self._idle.pop() if self._idle else self._connect()
            try:
                yield _Transaction(connection)
            finally:
                self._idle.append(connection)

    def fill(self, fill: Callable[[Transaction], None]) -> None:
        with self._borrowed() as tx, self._watched():
            for table in (migrations.HEAD, *migrations.tables().values()):
                tx.run(_definition(table))
            fill(tx)
            tx.run("CHECKPOINT")

    def read(self, work: Callable[[Transaction], T]) -> T:
        with self._borrowed() as tx:
            return self._transact(tx, "BEGIN TRANSACTION READ ONLY", work)

    def write(self, work: Callable[[Transaction], T]) -> T:
        with self._borrowed() as tx, self._watched():
            return self._transact(tx, "BEGIN TRANSACTION", work)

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

    def _transact(self, tx: _Transaction, begin: str, work: Callable[[Transaction], T]) -> T:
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
        self, cypher: str, parameters: Mapping[str, Any], timeout_s: float
    ) -> Generator[Sequence[Any], None, None]:
        # A connection of its own, since the client keeps every statement that one has prepared.
        with self._in_use():
            connection = self._connect()
        try:
            with self._in_use():
                connection.execute("BEGIN TRANSACTION READ ONLY")
                connection.set_query_timeout(ceil(timeout_s * 1000))
                result = connection.execute(cypher, dict(parameters))
                connection.set_query_timeout(0)
                connection.execute("COMMIT")
                assert not isinstance(result, list)
                names = result.get_column_names()
            yield names
            while True:
                with self._in_use():
                    page = result.get_n(1000)
                if not page:
                    return
                yield from ([_plain(value) for value in row] for row in page)
        except (RuntimeError, MemoryError, ValueError, TypeError, OverflowError) as error:
            if str(error).startswith("Interrupted"):
                raise QueryError(f"the query ran past its limit of {timeout_s:g} s") from error
            raise QueryError(first_line(error)) from error
        finally:
            with suppress(StoreError), self._in_use():
                connection.close()
                self._connections.remove(connection)

    def close(self) -> None:
        with self._calm:
            self._closed = True
            self._calm.wait_for(lambda: not self._busy)
        if self.failed:
            # Closing after a failed write aborts the process, even from a finaliser at exit.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
            return
        # The file stays open, and is written to later, for as long as any connection lives.
        for connection in self._connections:
            connection.close()
        self._database.close()


def _plain(value: Any) -> Any:
    """Nodes and relationships as their properties, and a path as its steps in order."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        nodes, edges = _plain(value["_NODES"]), _plain(value["_RELS"])
        if len(nodes) <= len(edges):
            return edges
        return [*(step for pair in zip(nodes, edges, strict=False) for step in pair), nodes[-1]]
    if "_LABEL" in value:
        return {key: item for key, item in value.items() if key[0] != "_" and item is not None}
    return {key: _plain(item) for key, item in value.items()}
