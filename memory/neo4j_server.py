"""A memory on a Neo4j server: connection, transactions and error mapping."""

import logging
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import urlsplit

import neo4j
from neo4j.exceptions import ClientError, DriverError, IncompleteCommit, Neo4jError

from saccade import migrations
from saccade.errors import QueryError, StoreError
from saccade.memory import neo4j_creation, tables
from saccade.memory.neo4j_statements import Statements, definitions, plain
from saccade.memory.store import T, Transaction, first_line
from saccade.migrations import HEAD

RETRY_S = 120.0
"""How long a transaction is retried: long enough for a server to restart."""

RETRY_GROWTH = 1.2
"""Of the pause between retries. The driver would double it, and sleep long past the restart."""

_LOCK = f"MATCH (m:{HEAD.name}) SET m.version = m.version"
"""Writes nothing new, but holds the head's lock until the transaction ends."""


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
            tx.run(_LOCK).consume()
            return work(Statements(tx))

        with self._session() as session:
            try:
                return session.execute_write(locked)
            except IncompleteCommit:
                # The driver will not guess whether it went through; our work finds out itself.
                return session.execute_write(locked)

    # Neo4j's readers see other transactions' commits as they land, so only the lock steadies them.
    read_steadily = write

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

    def stream(
        self, cypher: str, parameters: Mapping[str, Any], timeout_s: float
    ) -> Generator[Sequence[Any], None, None]:
        with self._session(default_access_mode=neo4j.READ_ACCESS) as session:
            try:
                with session.begin_transaction(timeout=timeout_s) as tx:
                    result = tx.run(cypher, dict(parameters))
                    result.peek()
                    yield list(result.keys())
                    yield from ([plain(value) for value in record] for record in result)
            except ClientError as error:
                if "TimedOut" in (error.code or ""):
                    raise QueryError(f"the query ran past its limit of {timeout_s:g} s") from None
                raise QueryError(first_line(error.message)) from None

    def sealed_commit(self) -> None:
        """Only the server knows."""

    def close(self) -> None:
        with self._connecting:
            if self._driver:
                self._driver.close()
                self._driver = None
