"""Statements on a LadybugDB connection, and the form that values take on the way in and out."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any

import ladybug
import pyarrow as pa

from saccade import migrations
from saccade.errors import StoreError
from saccade.memory import tables
from saccade.memory.portable import arrow_schema
from saccade.memory.store import first_line, parameter_names, unwound
from saccade.memory.value_file import ValueFile
from saccade.migrations.schema import Row, Table

COPY_FROM_ROWS = 600
"""A smaller table is created row by row, which is quicker than the checkpoint that ends a COPY."""

COPY_BYTES = 64 << 20
"""Bulk rows sent at a time: few checkpoints, in bounded memory."""

_POSITION = "UINT64"
"""The type, used for nothing else, of a column that holds positions in the value file."""

_LONG_TEXT = ("story",)
_TYPES = {str: "STRING", int: "INT64", float: "DOUBLE", bool: "BOOLEAN", bytes: _POSITION}


class EngineError(StoreError):
    """LadybugDB refused a statement."""


class Statements:
    def __init__(self, connection: ladybug.Connection, values: ValueFile) -> None:
        self._connection = connection
        self._values = values

    def run(self, cypher: str, **parameters: Any) -> list[Row]:
        try:
            result = self._connection.execute(cypher, parameters)
            assert not isinstance(result, list)
            with result:
                rows: list[Any] = result.get_all()
                if not rows:
                    return []
                names = result.get_column_names()
                for column in filed_columns(result):
                    for row in rows:
                        row[column] = fetched(row[column], self._values)
                return [dict(zip(names, row, strict=True)) for row in rows]
        except (RuntimeError, MemoryError) as error:
            cause = re.sub(r" fileDescriptor: .*", "; is the disk full?", first_line(error))
            raise EngineError(f"the memory's database failed: {cause}") from error

    def batch(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        if not rows:
            return []
        # Rows are rebuilt in one key order, or values swap. Integers travel as text, or each would
        # take the narrowest type that holds it.
        columns, casts = {}, []
        for name in parameter_names(cypher):
            column, kind = [row[name] for row in rows], _type(name, type(rows[0][name]))
            if kind == _POSITION:
                column = self._values.append(column)
            if kind in (_POSITION, _TYPES[int]):
                column = list(map(str, column))
                casts.append((name, kind))
            columns[name] = column
        sent = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return self.run(_batched(cypher, *casts), rows=sent)

    def each(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        # Under UNWIND the planner would scan every relationship of the type.
        names = parameter_names(cypher)
        return [found for row in rows for found in self.run(cypher, **{n: row[n] for n in names})]

    def load(self, table: Table, pages: Iterable[list[Row]]) -> None:
        first: list[Row] = []
        for page in (pages := iter(pages)):
            first += page
            if len(first) >= COPY_FROM_ROWS:
                self._copy(table, chain([first], pages))
                return
        self.batch(tables.creation(table), first)

    def _copy(self, table: Table, pages: Iterable[list[Row]]) -> None:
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
                    Statements(passing, self._values).run(copy, source=source)
            waiting.clear()

        for page in pages:
            columns = {name: [row[name] for row in page] for name in table.columns}
            columns |= {name: self._values.append(columns[name]) for name in _filed(table)}
            waiting.append(pa.RecordBatch.from_pydict(columns, schema))
            if sum(batch.nbytes for batch in waiting) >= COPY_BYTES:
                flush()
        flush()


@cache
def _batched(cypher: str, *casts: tuple[str, str]) -> str:
    statement = unwound(cypher)
    for name, kind in casts:
        statement = re.sub(rf"\brow\.{name}\b", f"CAST(row.{name} AS {kind})", statement)
    return statement


def definition(table: Table) -> str:
    properties = "".join(f", {name} {_type(name, kind)}" for name, kind in table.properties.items())
    if table.ends:
        return f"CREATE REL TABLE {table.name}(FROM {table.ends[0]} TO {table.ends[1]}{properties})"
    return f"CREATE NODE TABLE {table.name}(id STRING PRIMARY KEY{properties})"


def _type(name: str, kind: type) -> str:
    return _POSITION if name in _LONG_TEXT else _TYPES[kind]


def _filed(table: Table) -> list[str]:
    """The properties that are kept in the value file."""
    return [name for name, kind in table.properties.items() if _type(name, kind) == _POSITION]


def filed_columns(result: ladybug.QueryResult) -> list[int]:
    """The columns of a result that hold positions in the value file."""
    return [at for at, kind in enumerate(result.get_column_data_types()) if kind == _POSITION]


def fetched(position: int | None, values: ValueFile) -> bytes | str | None:
    return None if position is None else values.read(position)


def plain(value: Any, values: ValueFile) -> Any:
    """Nodes and relationships as their properties, and a path as its steps in order."""
    if isinstance(value, list):
        return [plain(item, values) for item in value]
    if not isinstance(value, dict):
        return value
    if "_NODES" in value:
        nodes, edges = plain(value["_NODES"], values), plain(value["_RELS"], values)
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
    return {key: plain(item, values) for key, item in value.items()}
