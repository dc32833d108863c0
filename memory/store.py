"""What the memory asks of a graph database."""

import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

from saccade.errors import StoreError
from saccade.migrations.schema import Row, Table

T = TypeVar("T")
_PARAMETER = re.compile(r"\$(\w+)")


class Busy(StoreError):
    """Another process holds the embedded store."""


class Closed(StoreError):
    """The database was closed or replaced under a reader."""


class ReadOnly(StoreError):
    """The server does not let this client write."""


class Unavailable(StoreError):
    """The database's library cannot be loaded on this machine. The memory itself may be sound."""


class Unreadable(StoreError):
    """The store's files are too damaged to open. `replace` sets them aside."""


class Transaction(Protocol):
    def run(self, cypher: str, **parameters: Any) -> list[Row]: ...

    def batch(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        """Run a statement that finds only nodes, by id, with each row as its parameters."""

    def each(self, cypher: str, rows: Sequence[Row]) -> list[Row]:
        """Like `batch`, for a statement that follows relationships from a node."""

    def load(self, table: Table, pages: Iterable[list[Row]]) -> None:
        """Fill an empty table."""


class Store(Protocol):
    """Work given to a store may be run again after a transient failure."""

    name: str
    home: Path
    """The folder for this store's snapshot cache and backups."""
    owns_files: bool
    """False for a server, whose administrator keeps its backups."""

    def exists(self) -> bool: ...

    def read(self, work: Callable[[Transaction], T]) -> T: ...

    def read_steadily(self, work: Callable[[Transaction], T]) -> T:
        """Read while no writer commits."""

    def write(self, work: Callable[[Transaction], T]) -> T:
        """One transaction, with no other writer at work."""

    def replace(self, fill: Callable[[Transaction], None], over: str | None) -> None:
        """Swap everything, or nothing, for what `fill` loads into the latest schema.

        `over` is the commit that is to be replaced, or None if there must be no memory yet.
        It is empty if the store is `Unreadable`.
        """

    def wasteful(self) -> bool:
        """Whether replacing the store with a copy of itself would free much space."""

    def shred(self, copy: Callable[[Transaction], None], commit: str) -> None:
        """Rid the files of deleted data where that is possible; `copy` loads what is to stay."""

    def damaged_copies(self) -> list[Path]:
        """The copies that it keeps of files that were too damaged to open."""

    def stream(
        self, cypher: str, parameters: Mapping[str, Any], timeout_s: float
    ) -> Generator[Sequence[Any], None, None]:
        """A user's query: the column names, then each row as values that `json.dumps` takes.

        The time between two rows that the reader spends itself does not count against the limit.
        """

    def sealed_commit(self) -> str | None:
        """The latest commit, if that is certain without opening the database."""

    def close(self) -> None: ...


@cache
def parameter_names(cypher: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_PARAMETER.findall(cypher)))


def unwound(cypher: str) -> str:
    """A statement for one row of parameters, turned into one for the list `$rows`."""
    return "UNWIND $rows AS row " + _PARAMETER.sub(r"row.\1", cypher)


def first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0]
