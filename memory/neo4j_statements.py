"""Statements in a Neo4j transaction, and the form that values take on the way out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import neo4j
from neo4j.graph import Entity
from neo4j.graph import Path as GraphPath

from saccade.memory import tables
from saccade.memory.store import parameter_names, unwound
from saccade.migrations.schema import Row, Table


class Statements:
    def __init__(self, tx: neo4j.ManagedTransaction) -> None:
        self._tx = tx

    def run(self, cypher: str, **parameters: Any) -> list[Row]:
        result = self._tx.run(cypher, parameters)
        names = result.keys()
        return [dict(zip(names, record, strict=True)) for record in result]

    def batch(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        names = parameter_names(cypher)
        sent = [{name: row[name] for name in names} for row in rows]
        return self.run(unwound(cypher), rows=sent) if sent else []

    each = batch

    def load(self, table: Table, pages: Iterable[list[Row]]) -> None:
        for page in pages:
            self.batch(tables.creation(table), page)


def definitions(table: Table) -> Iterator[str]:
    name, node = f"saccade_{table.name}", f"IF NOT EXISTS FOR (x:{table.name})"
    yield f"CREATE CONSTRAINT {name}_id {node} REQUIRE x.id IS UNIQUE"
    for column in table.indexed:
        yield f"CREATE INDEX {name}_{column} {node} ON (x.{column})"


def plain(value: Any) -> Any:
    """Nodes and relationships as their properties, and a path as its steps in order."""
    if isinstance(value, GraphPath):
        pairs = zip(value.nodes, value.relationships, strict=False)
        return plain([*(step for pair in pairs for step in pair), value.end_node])
    if isinstance(value, Entity | dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list) else value
