"""The numbered format versions, and the way from each to the next.

A migration rewrites contents, not a database, so the same one serves both stores and export files.
"""

from saccade.errors import StoreError
from saccade.migrations import m0001_initial
from saccade.migrations.schema import Contents, Migration, Table

MIGRATIONS: list[Migration] = [m0001_initial.MIGRATION]

HEAD = Table("SaccadeMemory", {"version": int, "commit_id": str, "forgetting": str})
"""The one node that records a store's format version. No migration may change it."""
HEAD_ID = "memory"


def latest() -> int:
    return MIGRATIONS[-1].version


def tables(version: int | None = None) -> dict[str, Table]:
    return {table.name: table for table in MIGRATIONS[(version or latest()) - 1].tables}


def node_tables(version: int | None = None) -> list[Table]:
    return [table for table in tables(version).values() if not table.ends]


def refuse_newer(version: int, what: object) -> None:
    if version > latest():
        raise StoreError(
            f"{what} has format {version}, and this release reads up to {latest()}: upgrade Saccade"
        )


def upgraded(contents: Contents, version: int) -> Contents:
    """The contents of an earlier version, in the latest."""
    for migration in MIGRATIONS[version:]:
        contents = migration.upgrade(contents)
    return contents
