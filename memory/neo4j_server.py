"""A memory on a Neo4j server: connection, transactions and error mapping."""

import logging
import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import ClientError, DriverError, IncompleteCommit, Neo4jError

from saccade import migrations
from saccade.errors import QueryError, StoreError
from saccade.memory import neo4j_creation, tables
from saccade.memory.cypher import plain as as_json
from saccade.memory.neo4j_statements import Statements, definitions, plain
from saccade.memory.query_limits import TimeLimit, next_rows
from saccade.memory.store import ReadOnly, T, Transaction, first_line
from saccade.migrations import HEAD

RETRY_S = 120.0
"""How long a transaction is retried: long enough for a server to restart."""

RETRY_GROWTH = 1.2
"""Of the pause between retries. The driver would double it, and sleep long past the restart."""

_LOCK = f"MATCH (m:{HEAD.name}) SET m.version = m.version"
"""Writes nothing new, but holds the head's lock until the transaction ends."""

_REFUSED_WRITES = (
    "Forbidden",
    "ForbiddenOnReadOnlyDatabase",
    "WriteOnReadOnlyAccessDatabase",
    "AccessMode",
)
"""The last words of the codes with which a server refuses this client any write."""

SETTLE_S = 0.25
"""For the server to apply the rest of a commit whose head a reader has seen already."""

_RUNNING = """SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData.saccade = $token
RETURN collect(transactionId) AS ids"""


class Neo4jStore:
    owns_files = False

    def __init__(self, address: str, folder: Path) -> None:
        # The address is not repeated in these messages, since it may hold a password.
        if "@" in address:
            raise StoreError("give the user and password in NEO4J_USERNAME and NEO4J_PASSWORD")
        try:
            parts = urlsplit(address)
            host, port = parts.hostname, parts.port or 7687
        except ValueError:
            host = None
        if not host or parts.query or parts.fragment or parts.path.strip("/"):
            raise StoreError("a Neo4j address is neo4j://HOST[:PORT] or bolt://HOST[:PORT]")
        self.name = f"{parts.scheme}://{parts.netloc}"
        self._database = os.environ.get("NEO4J_DATABASE") or None
        identity = f"{host}:{port}/{self._database or ''}"
        self.home = folder / sha256(identity.encode()).hexdigest()[:16]
        self._driver: neo4j.Driver | None = None
        self._connecting = Lock()

    @contextmanager
    def _session(self, **options: Any) -> Iterator[neo4j.Session]:
        try:
            driver = self._connected()
            # Shared bookmarks let a cluster's readers see this process's own commits.
            bookmarks = driver.execute_query_bookmark_manager
            with driver.session(
                database=self._database, bookmark_manager=bookmarks, **options
            ) as session:
                yield session
        except (Neo4jError, DriverError) as error:
            cause = first_line(error.message if isinstance(error, Neo4jError) else error)
            if isinstance(error, neo4j.exceptions.AuthError):
                cause = "it refused NEO4J_USERNAME and NEO4J_PASSWORD"
            raise StoreError(f"cannot use the memory {self.name}: {cause}") from None

    def _connected(self) -> neo4j.Driver:
        with self._connecting:
            if not self._driver:
                # Without a handler, Python would print each retry to stderr.
                if not (logger := logging.getLogger("neo4j")).handlers:
                    logger.addHandler(logging.NullHandler())
                password = os.environ.get("NEO4J_PASSWORD")
                user = os.environ.get("NEO4J_USERNAME", "neo4j")
                driver = neo4j.GraphDatabase.driver(
                    self.name,
                    auth=(user, password) if password else None,
                    max_transaction_retry_time=RETRY_S,
                    retry_delay_multiplier=RETRY_GROWTH,
                    notifications_min_severity="OFF",
                    telemetry_disabled=True,
                )
                try:
                    driver.verify_connectivity()
                except BaseException:
                    driver.close()
                    raise
                self._driver = driver
            return self._driver

    def exists(self) -> bool:
        return bool(self.read(lambda tx: tables.size(tx, HEAD)))

    def read(self, work: Callable[[Transaction], T]) -> T:
        with self._session() as session:
            return session.execute_read(lambda tx: work(Statements(tx)))

    def write(self, work: Callable[[Transaction], T]) -> T:
        def locked(tx: neo4j.ManagedTransaction) -> T:
            try:
                tx.run(_LOCK).consume()
            except Neo4jError as error:
                # Raised as our own, or the driver would retry some of these for minutes.
                if (error.code or "").endswith(_REFUSED_WRITES):
                    raise ReadOnly(f"the memory {self.name} is read-only for this user") from None
                raise
            return work(Statements(tx))

        with self._session() as session:
            try:
                return session.execute_write(locked)
            except IncompleteCommit:
                # The driver will not guess whether it went through; our work finds out itself.
                return session.execute_write(locked)

    def read_steadily(self, work: Callable[[Transaction], T]) -> T:
        """Neo4j's readers see other transactions' commits as they land.

        The writers' lock keeps those off. A client that may not take it reads again until no commit
        has come in between.
        """
        with suppress(ReadOnly):
            return self.write(work)
        deadline = time.monotonic() + RETRY_S
        while time.monotonic() < deadline:
            head = self.read(tables.head)
            time.sleep(SETTLE_S)
            try:
                result = self.read(work)
            except Exception:
                if self.read(tables.head) == head:
                    raise
            else:
                if self.read(tables.head) == head:
                    return result
        raise StoreError(f"{self.name} kept changing while it was read: try when it is at rest")

    def replace(self, fill: Callable[[Transaction], None], over: str | None) -> None:
        def swap(tx: Transaction) -> None:
            head = tables.head(tx)
            if head["commit_id"] != over:
                raise StoreError(f"another process wrote to {self.name} meanwhile: try again")
            for table in migrations.node_tables(head["version"]):
                tx.run(f"MATCH (x:{table.name}) DETACH DELETE x")
            fill(tx)

        if over is None:
            self.read(lambda tx: neo4j_creation.require_vacant(tx, self.name))
        with self._session() as session:
            for table in (HEAD, *migrations.node_tables()):
                for statement in definitions(table):
                    session.execute_write(lambda tx, ddl: tx.run(ddl).consume(), statement)
            session.run("CALL db.awaitIndexes()").consume()
        if over is None:
            neo4j_creation.create(self, fill)
        else:
            self.write(swap)

    def wasteful(self) -> bool:
        return False

    def shred(self, copy: Callable[[Transaction], None], commit: str) -> None:
        """The server's files and transaction logs are out of a client's reach."""

    def damaged_copies(self) -> list[Path]:
        return []

    def stream(
        self, cypher: str, parameters: Mapping[str, Any], timeout_s: float
    ) -> Generator[Sequence[Any], None, None]:
        """The limit is kept here, since the server's own would count the reader's pauses too."""
        limit, token, waiting = TimeLimit(timeout_s), token_hex(8), False
        rows = self._rows(cypher, parameters, token)
        try:
            while True:
                waiting = True
                page = limit.wait_for(lambda: next_rows(rows))
                waiting = False
                if not page:
                    return
                yield from page
        finally:
            if waiting:
                self._terminate(token)
            else:
                rows.close()

    def _rows(
        self, cypher: str, parameters: Mapping[str, Any], token: str
    ) -> Generator[Sequence[Any], None, None]:
        with self._session(default_access_mode=neo4j.READ_ACCESS) as session:
            try:
                with session.begin_transaction(metadata={"saccade": token}) as tx:
                    result = tx.run(cypher, dict(parameters))
                    result.peek()
                    yield list(result.keys())
                    yield from ([as_json(plain(value)) for value in record] for record in result)
            except Neo4jError as error:
                if isinstance(error, ClientError) or "Memory" in (error.code or ""):
                    raise QueryError(first_line(error.message)) from None
                raise

    def _terminate(self, token: str) -> None:
        """Stop the query that carries this token. Every user may stop their own."""
        with suppress(StoreError), self._session(default_access_mode=neo4j.READ_ACCESS) as session:
            if ids := session.run(_RUNNING, token=token).value()[0]:
                session.run("TERMINATE TRANSACTIONS $ids", ids=ids).consume()

    def sealed_commit(self) -> None:
        """Only the server knows."""

    def close(self) -> None:
        with self._connecting:
            if self._driver:
                self._driver.close()
                self._driver = None
