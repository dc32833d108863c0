"""Statements that work on any table of any format version."""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from saccade.errors import StoreError
from saccade.memory.store import Transaction
from saccade.migrations import HEAD, HEAD_ID, tables
from saccade.migrations.schema import Contents, Row, Table, rows_of


def returned(table: Table) -> str:
    """A RETURN list of every column of `x`: a node, or a relationship from `a` to `b`."""
    keys = ["a.id AS source", "b.id AS target"] if table.ends else ["x.id AS id"]
    return ", ".join(keys + [f"x.{name} AS {name}" for name in table.properties])


def pattern(table: Table) -> str:
    if table.ends:
        return f"(a:{table.ends[0]})-[x:{table.name}]->(b:{table.ends[1]})"
    return f"(x:{table.name})"


def creation(table: Table) -> str:
    names = table.properties if table.ends else table.columns
    values = "{" + ", ".join(f"{name}: ${name}" for name in names) + "}"
    if not table.ends:
        return f"CREATE (:{table.name} {values})"
    return (
        f"MATCH (a:{table.ends[0]} {{id: $source}}) MATCH (b:{table.ends[1]} {{id: $target}}) "
        f"CREATE (a)-[:{table.name} {values}]->(b)"
    )


def insert(tx: Transaction, name: str, rows: Sequence[Row]) -> None:
    tx.batch(creation(tables()[name]), rows)


def update(tx: Transaction, name: str, rows: Sequence[Row], columns: Sequence[str]) -> None:
    assignments = ", ".join(f"x.{column} = ${column}" for column in columns)
    tx.batch(f"MATCH (x:{name} {{id: $id}}) SET {assignments}", rows)


def delete(tx: Transaction, name: str, ids: Iterable[str]) -> None:
    tx.each(f"MATCH (x:{name} {{id: $id}}) DETACH DELETE x", keyed(ids))


def keyed(ids: Iterable[str]) -> list[Row]:
    return [{"id": key} for key in sorted(set(ids))]


def nodes(tx: Transaction, name: str, ids: Iterable[str]) -> dict[str, Row]:
    cypher = f"MATCH (x:{name} {{id: $id}}) RETURN {returned(tables()[name])}"
    return {row["id"]: row for row in tx.batch(cypher, keyed(ids))}


def leaving(tx: Transaction, name: str, ids: Iterable[str]) -> list[Row]:
    """The relationships of one type that start at these nodes."""
    table = tables()[name]
    return tx.each(f"MATCH {_anchored(table, 'source')} RETURN {returned(table)}", keyed(ids))


def arriving(tx: Transaction, name: str, ids: Iterable[str]) -> list[Row]:
    table = tables()[name]
    return tx.each(f"MATCH {_anchored(table, 'target')} RETURN {returned(table)}", keyed(ids))


def _anchored(table: Table, end: str) -> str:
    assert table.ends
    a, b = (" {id: $id}", "") if end == "source" else ("", " {id: $id}")
    return f"(a:{table.ends[0]}{a})-[x:{table.name}]->(b:{table.ends[1]}{b})"


def size(tx: Transaction, table: Table) -> int:
    return int(tx.run(f"MATCH {pattern(table)} RETURN count(*) AS n")[0]["n"])


def scan(tx: Transaction, table: Table) -> Iterator[list[Row]]:
    """Every row, in pages that depend on the content alone."""
    label, anchor = table.name, "x"
    if table.ends:
        end = table.keys.index(table.paged_by)
        label, anchor = table.ends[end], "ab"[end]
    ids = sorted(row["id"] for row in tx.run(f"MATCH (x:{label}) RETURN x.id AS id"))
    # By range: for a list of ids, LadybugDB joins each one with every relationship.
    within = f"{anchor}.id >= $first AND {anchor}.id <= $last"
    cypher, missing = (
        f"MATCH {pattern(table)} WHERE {within} RETURN {returned(table)}",
        size(tx, table),
    )
    for start in range(0, len(ids) if missing else 0, table.page):
        if page := tx.run(cypher, first=ids[start], last=ids[start : start + table.page][-1]):
            missing -= len(page)
            yield sorted(page, key=itemgetter(*table.keys))
    if missing:
        raise StoreError(f"the memory's {table.name} table could not be read whole")


def contents(tx: Transaction, version: int | None = None) -> Contents:
    return lambda name: scan(tx, tables(version)[name])


def every(tx: Transaction, name: str) -> Iterator[Row]:
    return rows_of(contents(tx), name)


def head(tx: Transaction) -> Row:
    # Only a statement with a parameter is parsed once and kept.
    return tx.run(f"MATCH (x:{HEAD.name} {{id: $id}}) RETURN {returned(HEAD)}", id=HEAD_ID)[0]


def set_head(tx: Transaction, commit: str, forgetting: str) -> None:
    tx.run(
        f"MATCH {pattern(HEAD)} SET x.commit_id = $id, x.forgetting = $forgetting",
        id=commit,
        forgetting=forgetting,
    )
