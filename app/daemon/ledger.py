"""The daemon's jobs: every watched file, upload and stream, and what became of it."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from threading import RLock
from typing import Any, Literal

import msgspec

from saccade.daemon.owned import LEDGER
from saccade.daemon.stamps import Stamp
from saccade.errors import StoreError

Origin = Literal["watched", "upload", "stream"]
State = Literal["waiting", "queued", "learned", "duplicate", "unreadable", "forgotten"]

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, origin, state, recording, job);
CREATE INDEX IF NOT EXISTS jobs_state ON jobs (state, origin);
CREATE INDEX IF NOT EXISTS jobs_recording ON jobs (recording);
"""


@dataclass(frozen=True)
class Job:
    id: str
    origin: Origin
    state: State
    name: str
    path: str
    fs: float | None = None
    leads: list[str] = field(default_factory=list)
    subject: str = ""
    cause: str = ""
    """Why it is waiting or unreadable, or what `learn` would say of its subject and answers."""
    recording: str = ""
    """Its id in the memory."""
    stamps: list[Stamp] = field(default_factory=list)
    """A watched recording's files, as they were when it was queued."""


def watched_id(path: str) -> str:
    """The id of the job of the watched recording at this path."""
    return sha256(os.fsencode(path)).hexdigest()[:16]


def _forgotten(job: Job) -> Job:
    """Enough to know that its file has not changed, and nothing that says whose it was."""
    return Job(job.id, job.origin, "forgotten", "", "", stamps=[("", *s[1:]) for s in job.stamps])


class Ledger:
    """Threads may share one. A job is on disk when `put` returns."""

    def __init__(self, home: Path) -> None:
        self.inbox = home / "inbox"
        """Holds a folder for each upload and stream, named by its job."""
        self._path, self._lock = home / LEDGER, RLock()
        self._path.touch(0o600)
        self._database = sqlite3.connect(self._path, check_same_thread=False)
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            self.close()
            raise StoreError(f"cannot open {self._path}: {error}") from error
        # A ledger that release 0.1.0 wrote still names what was forgotten.
        self.put(*(_forgotten(job) for job in self.listed("forgotten") if job.path))

    def close(self) -> None:
        self._database.close()

    def put(self, *jobs: Job) -> None:
        rows = [(j.id, j.origin, j.state, j.recording, msgspec.msgpack.encode(j)) for j in jobs]
        self._run("REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", rows)

    def advance(self, was: Job, now: Job) -> bool:
        """Put `now`, unless the job has changed or gone since it was `was`."""
        with self._lock:
            if unchanged := self.get(was.id) == was:
                self.put(now)
            return unchanged

    def get(self, key: str) -> Job | None:
        return next(iter(self._jobs("id = ?", key)), None)

    def next(self) -> Job | None:
        """Someone is waiting for an upload, so a backlog in the folders comes last."""
        for origin in ("upload", "stream", "watched"):
            if jobs := self._jobs("state = 'queued' AND origin = ? ORDER BY rowid LIMIT 1", origin):
                return jobs[0]
        return None

    def listed(
        self,
        state: State | None = None,
        origin: Origin | None = None,
        limit: int = -1,
        offset: int = 0,
    ) -> list[Job]:
        """The latest to change come first."""
        wanted = {name: value for name, value in (("state", state), ("origin", origin)) if value}
        where = " AND ".join(f"{name} = ?" for name in wanted) or "true"
        order = "ORDER BY rowid DESC LIMIT ? OFFSET ?"
        return self._jobs(f"{where} {order}", *wanted.values(), limit, offset)

    def counts(self) -> dict[str, int]:
        return dict(self._run("SELECT state, count(*) FROM jobs GROUP BY state", [()]))

    def queued_uploads(self) -> int:
        sql = "SELECT count(*) FROM jobs WHERE state = 'queued' AND origin = 'upload'"
        return int(self._run(sql, [()])[0][0])

    def drop(self, *keys: str) -> None:
        """These jobs, with the daemon's own copies of their signals."""
        for key in keys:
            if (self.inbox / key).exists():
                shutil.rmtree(self.inbox / key)
        self._run("DELETE FROM jobs WHERE id = ?", [(key,) for key in keys])

    def forget(self, recordings: Iterable[str], source: str) -> int:
        """Returns how many signals it deleted. A watched file stays, and is not learned again."""
        jobs = [job for key in recordings for job in self._jobs("recording = ?", key)]
        if (at_source := self.get(watched_id(source))) and not at_source.recording:
            jobs.append(at_source)  # `saccade learn` was quicker, or knew its rate
        own = [job.id for job in jobs if job.origin != "watched"]
        self.drop(*own)
        self.put(*(_forgotten(job) for job in jobs if job.origin == "watched"))
        return len(own)

    def duplicates_of(self, recording: str) -> list[Job]:
        """The jobs whose files turned out to be copies of this recording."""
        return self._jobs("state = 'duplicate' AND recording = ?", recording)

    def done(self) -> list[Job]:
        """Those whose recording is in the memory, in the order in which they were done."""
        return [*reversed(self.listed("learned")), *reversed(self.listed("duplicate"))]

    def queue_again(self, jobs: Iterable[Job]) -> None:
        self.put(*(replace(job, state="queued", cause="", recording="") for job in jobs))

    def _jobs(self, where: str, *values: Any) -> list[Job]:
        rows = self._run(f"SELECT job FROM jobs WHERE {where}", [values])
        return [msgspec.msgpack.decode(job, type=Job) for (job,) in rows]

    def _run(self, sql: str, rows: Sequence[Sequence[Any]]) -> list[Any]:
        try:
            with self._lock, self._database:
                return [found for row in rows for found in self._database.execute(sql, row)]
        except sqlite3.DatabaseError as error:
            raise StoreError(f"cannot use {self._path}: {error}") from error
