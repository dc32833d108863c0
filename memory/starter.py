"""What a memory reads as until it exists: an export file, loaded no further than needed."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from saccade.memory import loading, portable, rows
from saccade.memory.query_limits import TimeLimit
from saccade.memory.query_process import Rows, limited_rows
from saccade.memory.snapshot import Snapshot

if TYPE_CHECKING:
    from saccade.memory.ladybug_database import Database


class Starter:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._snapshot: Snapshot | None = None
        self._database: Database | None = None
        self._lock = Lock()

    def snapshot(self) -> Snapshot:
        with self._lock:
            if not self._snapshot:
                self._snapshot = Snapshot.of(rows.graph(portable.read(self.path)), "starter")
            return self._snapshot

    def stream(self, cypher: str, parameters: Mapping[str, Any], timeout_s: float) -> Rows:
        """A user's query, under the same limits as in a memory that exists."""
        limit = TimeLimit(timeout_s)

        def here(seconds: float) -> Rows:
            return self.database().stream(cypher, parameters, limit, seconds)

        def copy_to(folder: Path) -> Path:
            self._loaded(path := folder / "starter.lbug").close()
            return path

        return limited_rows(cypher, parameters, limit, here, copy_to, None)

    def database(self) -> "Database":
        with self._lock:
            self._database = self._database or self._loaded(None)
            return self._database

    def _loaded(self, path: Path | None) -> "Database":
        from saccade.memory.ladybug_database import Database

        contents, database = portable.read(self.path), Database(path)
        database.fill(partial(loading.fill, contents=contents))
        return database

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
                self._database = None
