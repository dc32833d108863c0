"""A memory in a folder: its lock, its LadybugDB file and its recovery after a crash."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from threading import RLock
from typing import TYPE_CHECKING, Any

from saccade import migrations
from saccade.errors import StoreError
from saccade.memory import checking, seal, tables, value_file
from saccade.memory.files import file_errors, private_folder, replacing, sync_folder
from saccade.memory.query_limits import TimeLimit
from saccade.memory.query_process import SCRATCH_PREFIX, Rows, limited_rows
from saccade.memory.store import Busy, Closed, T, Transaction, Unavailable, Unreadable

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from saccade.memory.ladybug_database import Database

GRAPH = "graph.lbug"
LOG = f"{GRAPH}.wal"
TORN_LOG = "torn.wal"
"""A copy of a log that could not be replayed to its end."""

SPARE_BYTES = 32 << 20
"""Free space below which no write starts: a refusal is far cheaper than a failed write."""

TOLERATED_WASTE_BYTES = 64 << 20
"""Unused space in the database file that is not worth a rewrite, however small the memory."""

PATIENCE_S = 10.0
"""How long to wait for another process, or a query that is being read, to let go."""

_LITTER = {".DS_Store", "lost+found"}
_LOCK = "saccade.lock"
_DAMAGED = "damaged-"
_STAGED = "staged.lbug"
_VERSION = "version"


def is_memory(folder: Path) -> bool:
    """Whether this is the folder of an embedded memory."""
    return os.path.exists(folder / _LOCK)  # noqa: PTH110, pathlib raises where it may not look


def _database(path: Path | None, room_bytes: int = 0, tolerant: bool = False) -> "Database":
    from saccade.memory.ladybug_database import Database

    return Database(path, room_bytes, tolerant)


class EmbeddedStore:
    owns_files = True

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.home = folder
        self._database: Database | None = None
        self._lock: BaseFileLock | None = None
        self._opening = RLock()
        self._writing = RLock()

    def exists(self) -> bool:
        with file_errors(f"open the memory {self.name}"):
            if (self.home / GRAPH).exists():
                return True
            if not self.home.exists():
                return False
            names = {entry.name for entry in self.home.iterdir()} - _LITTER
        if "backups" in names and _VERSION in names:
            raise StoreError(f"{self.home / GRAPH} is missing: import a backup into a new folder")
        if names and _LOCK not in names:
            raise StoreError(
                f"{self.name} is not a memory, and is not empty: choose another folder"
            )
        return False

    def _hold(self) -> None:
        from filelock import FileLock, Timeout

        if self._lock:
            return
        with suppress(FileNotFoundError, ValueError):
            # Kept outside the database as well, since merely opening that may rewrite it.
            migrations.refuse_newer(int((self.home / _VERSION).read_text()), self.name)
        lock = FileLock(private_folder(self.home) / _LOCK, mode=0o600, thread_local=False)
        try:
            lock.acquire(timeout=PATIENCE_S)
        except Timeout:
            cause = "is in use by another process: wait, or share it through `saccade serve`"
            raise Busy(f"the memory {self.name} {cause}") from None
        self._lock = lock
        self._clear_staged()
        for copy in self.home.glob(f"{SCRATCH_PREFIX}*"):  # of a query whose process was killed
            shutil.rmtree(copy, ignore_errors=True)

    def _sweep_values(self, keep: str) -> None:
        for path in self.home.glob(value_file.PATTERN):
            if path.name != keep:
                path.unlink()

    def _clear_staged(self) -> None:
        for leftover in self.home.glob(f"{_STAGED}*"):
            leftover.unlink()

    def _open(self) -> "Database":
        with self._opening, file_errors(f"open the memory {self.name}"):
            if self._database and self._database.failed:
                self._shut()
            if not self._database:
                self._hold()
                self._database = self._recovered()
                # Not during a replacement, whose staged database has a value file of its own.
                if not (self.home / _STAGED).exists():
                    self._sweep_values(keep=self._database.values.name)
            return self._database

    def _size(self) -> int:
        return sum(path.stat().st_size for path in self.home.glob(f"{GRAPH}*"))

    def _recovered(self) -> "Database":
        graph, log = self.home / GRAPH, self.home / LOG
        if not graph.stat().st_size:
            raise self._unreadable("it is empty")
        try:
            return _database(graph, self._size())
        except Unavailable:
            raise
        except StoreError as error:
            if not log.exists():
                raise self._unreadable(error) from error
        with replacing(self.home / TORN_LOG) as copy, log.open("rb") as torn:
            shutil.copyfileobj(torn, copy)
        try:
            database = _database(graph, self._size(), tolerant=True)
        except StoreError as error:
            raise self._unreadable(error) from error
        try:
            # Tolerance would also pass over real damage, so what it recovered has to be sound.
            current = database.read(tables.head)["version"] == migrations.latest()
            if current and (faults := database.read(checking.faults)):
                raise self._unreadable(faults[0])
        except StoreError:
            database.close()
            raise
        return database

    def _unreadable(self, cause: object) -> Unreadable:
        return Unreadable(f"cannot open {self.home / GRAPH}: {cause}")

    def _shut(self, patience_s: float = 0) -> None:
        database, self._database = self._database, None
        if database:
            if not database.failed and (self.home / LOG).exists():
                # Done here because an error inside LadybugDB's own close ends the process.
                with suppress(StoreError):
                    database.checkpoint()
            database.close(patience_s)

    def read(self, work: Callable[[Transaction], T]) -> T:
        while True:
            # Another thread may swap the database between its opening and its use.
            with suppress(Closed):
                return self._open().read(work)

    def read_steadily(self, work: Callable[[Transaction], T]) -> T:
        with self._writing:
            return self.read(work)

    def write(self, work: Callable[[Transaction], T]) -> T:
        with self._writing:
            with self._opening, file_errors(f"write to the memory {self.name}"):
                if 2 * self._size() > self._open().room_bytes:
                    self._shut()
                database = self._open()
                self._prepare_to_write()
            return database.write(work)

    def _prepare_to_write(self) -> None:
        if shutil.disk_usage(self.home).free < SPARE_BYTES:
            raise StoreError(f"cannot write to the memory {self.name}: its disk is full")
        seal.remove(self.home / GRAPH)

    def replace(self, fill: Callable[[Transaction], None], over: str | None) -> None:
        with self._writing, file_errors(f"write to the memory {self.name}"):
            with self._opening:
                self._hold()
            if over is None and self.exists():
                raise StoreError(f"there is a memory at {self.name} already")
            self._prepare_to_write()
            try:
                values = self._stage(fill)
                with self._opening:
                    if over == "":
                        self._set_aside(values)
                    self._swap()
                    self._sweep_values(keep=values)
            finally:
                self._clear_staged()

    def _stage(self, fill: Callable[[Transaction], None]) -> str:
        """Build the next database beside this one, and name its value file."""
        path, room_bytes = self.home / _STAGED, self._size()
        while True:
            staged = _database(path, room_bytes)
            try:
                staged.fill(fill)
                break
            except BaseException as error:
                (self.home / staged.values.name).unlink()
                # An export does not say how much room it will need once loaded.
                if "Maximum database size" not in str(error):
                    raise
                room_bytes = staged.room_bytes
            finally:
                staged.close()
            self._clear_staged()
        path.chmod(0o600)
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return staged.values.name

    def _set_aside(self, staged_values: str) -> None:
        aside = Path(mkdtemp(prefix=_DAMAGED, dir=self.home))
        for path in (*self.home.glob(f"{GRAPH}*"), *self.home.glob(value_file.PATTERN)):
            if path.name != staged_values:
                shutil.copyfile(path, aside / path.name)

    def _swap(self) -> None:
        self._shut(PATIENCE_S)
        with replacing(self.home / _VERSION) as file:
            file.write(b"%d\n" % migrations.latest())
        # A log left beside the new file would be replayed into it.
        for sidecar in (*self.home.glob(f"{GRAPH}.*"), *self.home.glob(f"*{TORN_LOG}*")):
            sidecar.unlink()
        (self.home / _STAGED).replace(self.home / GRAPH)
        sync_folder(self.home)

    def wasteful(self) -> bool:
        """Whether most of the files is space that checkpoints left unused."""
        with self._writing, file_errors(f"open the memory {self.name}"):
            if self._size() < TOLERATED_WASTE_BYTES:
                return False
            database = self._open()
            total = self._size() + (self.home / database.values.name).stat().st_size
            return database.unused_bytes() > max(TOLERATED_WASTE_BYTES, total // 2)

    def shred(self, copy: Callable[[Transaction], None], commit: str) -> None:
        self.replace(copy, commit)

    def damaged_copies(self) -> list[Path]:
        return sorted(self.home.glob(f"{_DAMAGED}*"))

    def stream(self, cypher: str, parameters: Mapping[str, Any], timeout_s: float) -> Rows:
        limit = TimeLimit(timeout_s)

        def here(seconds: float) -> Rows:
            names = None
            while names is None:
                with suppress(Closed):
                    names = next(rows := self._open().stream(cypher, parameters, limit, seconds))
            yield names
            yield from rows

        return limited_rows(cypher, parameters, limit, here, partial(self._copy, limit), self.home)

    def _copy(self, limit: TimeLimit, folder: Path) -> Path:
        """Copy the database between two commits, as a crash would leave it."""
        with limit.holding(self._writing):
            values = self._open().values.name
            for path in self.home.glob(f"{GRAPH}*"):
                shutil.copyfile(path, folder / path.name)
            try:
                (folder / values).hardlink_to(self.home / values)  # it is only ever appended to
            except OSError:
                shutil.copyfile(self.home / values, folder / values)
        return folder / GRAPH

    def sealed_commit(self) -> str | None:
        return None if (self.home / LOG).exists() else seal.commit(self.home / GRAPH)

    def close(self) -> None:
        with self._writing, self._opening:
            try:
                if self._database:
                    self._shut_and_seal(self._database)
            finally:
                if self._lock:
                    self._lock.release()
                    self._lock = None

    def _shut_and_seal(self, database: "Database") -> None:
        head = None
        with suppress(StoreError):
            head = None if database.failed else database.read(tables.head)
        self._shut()
        settled = head and head["version"] == migrations.latest() and not head["forgetting"]
        if head and settled and not database.failed and not self.sealed_commit():
            seal.write(self.home / GRAPH, head["commit_id"])
