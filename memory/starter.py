"""What a memory reads as until it exists: an export file, loaded no further than needed."""

from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from saccade.memory import loading, portable, rows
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

    def database(self) -> "Database":
        from saccade.memory.ladybug_database import Database

        with self._lock:
            if not self._database:
                contents, database = portable.read(self.path), Database(None)
                database.fill(partial(loading.fill, contents=contents))
                self._database = database
            return self._database

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
                self._database = None
