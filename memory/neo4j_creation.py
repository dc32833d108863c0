"""Making a memory of any size on Neo4j, which holds a whole transaction in its heap.

Pages of rows are committed one by one, under a marker node that says whose they are. The head,
without which there is no memory, is committed last.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from saccade import migrations
from saccade.errors import StoreError
from saccade.memory import loading, tables
from saccade.memory.store import Store, Transaction
from saccade.migrations import HEAD, HEAD_ID
from saccade.migrations.schema import Row, Table

_MARKER = Table("SaccadeUnfinished")


def require_vacant(tx: Transaction, address: str) -> None:
    if tables.size(tx, HEAD):
        raise StoreError(f"there is a memory at {address} already")
    taken = [table.name for table in migrations.node_tables() if tables.size(tx, table)]
    if taken and not tables.size(tx, _MARKER):
        raise StoreError(f"{address} has {taken[0]} nodes of its own: choose another database")


def create(store: Store, fill: Callable[[Transaction], None]) -> None:
    def build(tx: Transaction) -> None:
        require_vacant(tx, store.name)
        # The uniqueness of this id makes a second creator wait here, and then fail.
        tx.run(f"CREATE (:{HEAD.name} {{id: $id}})", id=HEAD_ID)
        paged = _Paged(store, tx)
        try:
            paged.empty()
            fill(paged)
        except BaseException:
            with suppress(StoreError):
                paged.empty()
                paged.apart(_unmark)
            raise
        _unmark(tx)

    store.write(build)


def _unmark(tx: Transaction) -> list[Row]:
    return tx.run(f"MATCH {tables.pattern(_MARKER)} DELETE x")


class _Paged:
    """The head's transaction, but for the loading, which has transactions of its own."""

    def __init__(self, store: Store, tx: Transaction) -> None:
        self._store, self._tx, self._token = store, tx, loading.new_commit()
        mark = f"MERGE {tables.pattern(_MARKER)} SET x.id = $id"
        store.write(lambda own: own.run(mark, id=self._token))

    def run(self, cypher: str, **parameters: Any) -> list[Row]:
        return self._tx.run(cypher, **parameters)

    def batch(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        return self._tx.batch(cypher, rows)

    each = batch

    def load(self, table: Table, pages: Iterable[list[Row]]) -> None:
        for page in pages:
            self.apart(partial(_load, table, page))

    def empty(self) -> None:
        # Backwards, so that a landmark has lost its million surprises before its own turn.
        for table in reversed(migrations.node_tables()):
            while self.apart(partial(_delete_page, table)):
                pass

    def apart(self, work: Callable[[Transaction], list[Row]]) -> list[Row]:
        def marked(tx: Transaction) -> list[Row]:
            # A restart of the server ends the head's transaction, and lets another creator in.
            held = f"MATCH (x:{_MARKER.name} {{id: $id}}) SET x.id = $id RETURN x.id"
            if not tx.run(held, id=self._token):
                raise StoreError(f"another process is making a memory at {self._store.name}")
            return work(tx)

        return self._store.write(marked)


def _load(table: Table, page: list[Row], tx: Transaction) -> list[Row]:
    return tx.batch(tables.creation(table), page)


def _delete_page(table: Table, tx: Transaction) -> list[Row]:
    return tx.run(f"MATCH (x:{table.name}) WITH x LIMIT {table.page} DETACH DELETE x RETURN 1")
