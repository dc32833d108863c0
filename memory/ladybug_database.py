"""One open LadybugDB database: connections, DDL, transactions and error mapping."""

import ctypes
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import FileIO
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
from saccade.memory.value_file import ValueFile
from saccade.migrations.schema import Row, Table

BUFFER_POOL_BYTES = 2 << 30
"""A ceiling, not an allocation. The default is most of the machine's memory."""

MIN_ADDRESS_SPACE_BYTES = 4 << 30
"""The least that is reserved for the file. The default of 8 TB fails under `ulimit -v`."""

COPY_BYTES = 64 << 20
"""Bulk rows sent at a time. Each COPY ends in a checkpoint, so few large ones are best."""

_POSITION = "UINT64"
"""The type, used for nothing else, of a column that holds positions in the value file."""

_PAGE_BYTES = 4096
_LONG_TEXT = ("story",)
_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN", bytes: _POSITION}
_COMMITTED = "Transaction committed successfully"
_HARMLESS = (
    "Runtime exception: Found duplicated primary key",
    "Binder exception",
    "Copy exception",
)


class EngineError(StoreError):
    """LadybugDB refused a statement."""


def _type(name: str, kind: type) -> str:
    return _POSITION if name in _LONG_TEXT else _TYPES[kind]


def _filed(table: Table) -> list[str]:
    """The properties that are kept in the value file."""
    return [name for name, kind in table.properties.items() if _type(name, kind) == _POSITION]


def _fetched(result: ladybug.QueryResult, rows: list[Any], values: ValueFile) -> list[list[Any]]:
    for column, kind in enumerate(result.get_column_data_types()):
        if kind == _POSITION:
            for row in rows:
                row[column] = None if row[column] is None else values.read(row[column])
    return rows


class _Transaction:
    def __init__(self, connection: ladybug.Connection, values: ValueFile) -> None:
        self._connection = connection
        self._values = values

    def run(self, cypher: str, **parameters: Any) -> list[Row]:
        try:
            result = self._connection.execute(cypher, parameters)
            assert not isinstance(result, list)
            with result:
                names = result.get_column_names()
                rows = _fetched(result, list(result), self._values)
                return [dict(zip(names, row, strict=True)) for row in rows]
        except (RuntimeError, MemoryError) as error:
            cause = re.sub(r" fileDescriptor: .*", "; is the disk full?", first_line(error))
            raise EngineError(f"the memory's database failed: {cause}") from error

    def batch(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        if not rows:
            return []
        # Rows are rebuilt in one key order, or values swap. Integers travel as text, or each would
        # take the narrowest type that holds it.
        statement, sent = unwound(cypher), [dict[str, Any]() for _ in rows]
        for name in dict.fromkeys(PARAMETER.findall(cypher)):
            column, kind = [row[name] for row in rows], _type(name, type(rows[0][name]))
            if kind == _POSITION:
                column = self._values.append(column)
            if kind in (_POSITION, _TYPES[int]):
                column = list(map(str, column))
                statement = re.sub(rf"\brow\.{name}\b", f"CAST(row.{name} AS {kind})", statement)
            for row, value in zip(sent, column, strict=True):
                row[name] = value
        return self.run(statement, rows=sent)

    def each(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        # Under UNWIND the planner would scan every relationship of the type.
        names = set(PARAMETER.findall(cypher))
        return [found for row in rows for found in self.run(cypher, **{n: row[n] for n in names})]

    def load(self, table: Table, pages: Iterable[list[Row]]) -> None:
        schema = arrow_schema(table)
        for name in _filed(table):
            schema = schema.set(schema.get_field_index(name), pa.field(name, pa.uint64()))
        waiting: list[pa.RecordBatch] = []

        def flush() -> None:
            if any(len(batch) for batch in waiting):
                # A connection holds on to every table that it was ever given.
                with ladybug.Connection(self._connection.database) as passing:
                    source = pa.Table.from_batches(waiting)
                    copy = f"COPY {table.name} FROM $source"
                    _Transaction(passing, self._values).run(copy, source=source)
            waiting.clear()

        size = 0
        for page in pages:
            columns = {name: [row[name] for row in page] for name in table.columns}
            columns |= {name: self._values.append(columns[name]) for name in _filed(table)}
            waiting.append(pa.RecordBatch.from_pydict(columns, schema))
            size += waiting[-1].nbytes
            if size >= COPY_BYTES:
                flush()
                size = 0
        flush()


def _definition(table: Table) -> str:
    properties = "".join(f", {name} {_type(name, kind)}" for name, kind in table.properties.items())
    if table.ends:
        return f"CREATE REL TABLE {table.name}(FROM {table.ends[0]} TO {table.ends[1]}{properties})"
    return f"CREATE NODE TABLE {table.name}(id STRING PRIMARY KEY{properties})"


class Database:
    """Safe for many readers and one writer at a time. Without a path, it lives in memory."""

    def __init__(self, path: Path | None, room_bytes: int = 0, tolerant: bool = False) -> None:
        is_new = not (path and path.exists())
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
        _Transaction(connection, self.values).run("CALL enable_cached_prepared_statement='NONE'")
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
                yield _Transaction(connection, self.values)
            finally:
                self._idle.append(connection)

    def fill(self, fill: Callable[[Transaction], None]) -> None:
        with self._borrowed() as tx, self._watched():
            for table in (migrations.HEAD, *migrations.tables().values()):
                tx.run(_definition(table))
            tx.run(f"COMMENT ON TABLE {migrations.HEAD.name} IS '{self.values.name}'")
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
                    page = _fetched(result, result.get_n(100), self.values)
                    page = [[_plain(value, self.values) for value in row] for row in page]
                if not page:
                    return
                yield from page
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
        self.values.close()
        if self.failed:
            # Closing after a failed write aborts the process, even from a finaliser at exit.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
            return
        # The file stays open, and is written to later, for as long as any connection lives.
        for connection in self._connections:
            connection.close()
        self._database.close()


def _plain(value: Any, values: ValueFile) -> Any:
    """Nodes and relationships as their properties, and a path as its steps in order."""
    if isinstance(value, list):
        return [_plain(item, values) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        nodes, edges = _plain(value["_NODES"], values), _plain(value["_RELS"], values)
        if len(nodes) <= len(edges):
            return edges
        return [*(step for pair in zip(nodes, edges, strict=False) for step in pair), nodes[-1]]
    if "_LABEL" in value:
        filed = _filed(migrations.tables().get(value["_LABEL"], migrations.HEAD))
        return {
            key: values.read(item) if key in filed else item
            for key, item in value.items()
            if key[0] != "_" and item is not None
        }
    return {key: _plain(item, values) for key, item in value.items()}
