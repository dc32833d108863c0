"""Filling an empty store with a whole memory."""

from secrets import token_hex

from saccade import migrations
from saccade.errors import InputError
from saccade.memory import checking, tables
from saccade.memory.store import Transaction
from saccade.migrations import HEAD, HEAD_ID
from saccade.migrations.schema import Contents, Row


def new_commit() -> str:
    """Random, so that no two histories of a memory can share a cached snapshot."""
    return token_hex(8)


def fill(tx: Transaction, contents: Contents, forgetting: str = "", commit: str = "") -> None:
    for name, table in migrations.tables().items():
        offered = 0

        def counted(page: list[Row]) -> list[Row]:
            nonlocal offered
            offered += len(page)
            return page

        tx.load(table, map(counted, contents(name)))
        if tables.size(tx, table) != offered:
            raise InputError(f"some {name} relationships lead to nodes that do not exist")
    commit = commit or new_commit()
    head = {"version": migrations.latest(), "commit_id": commit, "forgetting": forgetting}
    if tables.size(tx, HEAD):
        # Updated in place, since other writers are waiting on this very node's lock.
        tables.update(tx, HEAD.name, [{"id": HEAD_ID} | head], list(head))
    else:
        tx.batch(tables.creation(HEAD), [{"id": HEAD_ID} | head])


def fill_checked(tx: Transaction, contents: Contents, forgetting: str = "") -> None:
    fill(tx, contents, forgetting)
    if faults := checking.faults(tx):
        raise InputError(f"the memory to be loaded is damaged: {faults[0]}")
