"""What a run has finished, kept until it ends so that the same command can go on from there."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import msgspec

from saccade.batch import Batch, Reading, Report, Settled
from saccade.cluster.workers import Returned
from saccade.daemon.stamps import stamps_of_recording
from saccade.daemon.wire import encode
from saccade.destinations import STDOUT
from saccade.errors import InputError
from saccade.ingest import Lead
from saccade.ingest.finding import locate
from saccade.memory.memory import Memory
from saccade.outputs import Spool

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS done (key BLOB PRIMARY KEY, entry);
"""


@dataclass(frozen=True)
class _Entry:
    reports: list[Report]
    """Without the recording's name, which `forget` could not reach here."""
    learned: list[str]
    leads: list[Lead]
    tables: dict[str, bytes]


class Progress:
    """An entry counts only for the same files, options and memory."""

    def __init__(self, batch: Batch, memory: Memory, commit: str) -> None:
        self._memory, self._path = memory, _place(batch, memory)
        request = batch.request
        walked_on = memory.address if batch.learning else commit
        options = (batch.choice, request.subject, request.each_lead, sorted(request.tables))
        self._run = repr((walked_on, options))
        self._database: sqlite3.Connection | None = None

    def key(self, name: str, path: str) -> bytes:
        """Taken before the walk, so that a file that changes during it does not count as done."""
        path = locate(path)
        return sha256(repr((self._run, name, path, stamps_of_recording(path))).encode()).digest()

    def recall(self, name: str, key: bytes) -> Settled | None:
        if not (self._path and self._path.exists()):
            return None
        with self._opened(self._path) as database:
            row = database.execute("SELECT entry FROM done WHERE key = ?", [key]).fetchone()
        entry = row and msgspec.msgpack.decode(row[0], type=_Entry)
        if not (entry and all(map(self._memory.has_recording, entry.learned))):
            return None
        reports = [replace(report, record=name + report.record) for report in entry.reports]
        return name, reports, Reading((), entry.leads, Spool(entry.tables))

    def keep(self, name: str, key: bytes, reports: Sequence[Report], returned: Returned) -> None:
        if not (self._path and self._path.parent.exists()):
            return
        lessons = [outcome.lesson for outcome in returned.outcomes]
        entry = _Entry(
            [replace(report, record=report.record.removeprefix(name)) for report in reports],
            [lesson.recording.id for lesson in lessons if lesson and lesson.recording],
            list(returned.leads),
            returned.tables,
        )
        with self._opened(self._path) as database:
            database.execute("REPLACE INTO done VALUES (?, ?)", [key, encode(entry)])

    def close(self, finished: bool) -> None:
        if self._database:
            self._database.close()
        if finished and self._path:
            # The other two are left if a second command writes the same output.
            for ending in ("", "-wal", "-shm"):
                Path(f"{self._path}{ending}").unlink(missing_ok=True)

    @contextmanager
    def _opened(self, path: Path) -> Iterator[sqlite3.Connection]:
        try:
            if not self._database:
                path.touch(0o600)
                self._database = sqlite3.connect(path)
                self._database.executescript(_SCHEMA)
            with self._database:
                yield self._database
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot use {path}: {error}; delete it to start afresh") from error


def _place(batch: Batch, memory: Memory) -> Path | None:
    """Results are kept only where the user has asked for results to be."""
    for path in batch.files.values():
        if path != STDOUT and (path.is_file() or not path.exists()):
            return path.with_name(f".{path.name}.resume")
    if batch.wfdb:
        return batch.wfdb / ".resume"
    if batch.learning and not batch.files:
        return memory.home / "learning.resume"
    return None
