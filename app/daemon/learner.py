"""Learning the queued jobs, one at a time. A kill at any point learns each exactly once.

A recording's id is its content, so a job that was committed but not ticked off adds nothing when
it runs again.
"""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from threading import Event

from saccade.daemon.ledger import Job, Ledger
from saccade.daemon.observing import Metrics, log
from saccade.daemon.stamps import stamps_of
from saccade.daemon.walker import Died, Walker
from saccade.errors import InputError
from saccade.ingest.finding import HEADER
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of

ATTEMPTS = 3
"""A walker may be killed by chance, or a `forget` may take a shape that the lesson names."""
READ_BYTES = 1 << 20


class Learner:
    def __init__(self, memory: Memory, ledger: Ledger, metrics: Metrics, stopping: Event) -> None:
        self._memory, self._ledger, self._metrics = memory, ledger, metrics
        self._stopping = stopping
        self.walker = Walker()

    def learn(self, job: Job) -> None:
        """A StoreError leaves the job queued."""
        cause = ""
        for _ in range(ATTEMPTS):
            if self._stopping.is_set():
                return
            self._forget_beginning(job)
            snapshot = self._memory.snapshot()
            try:
                plan_of(snapshot.structure).require_signals()
                lesson = self.walker.lesson(job, snapshot)
            except Died:
                cause = "reading it ended the process: it is damaged, or too large for the machine"
                continue
            except InputError as error:
                cause = str(error)
                break
            assert lesson.recording is not None
            key, prefix = lesson.recording.id, _fingerprint(job)
            if _has_changed(job):
                self._ledger.advance(job, replace(job, state="waiting", cause="it has changed"))
                return
            new = job.recording == key or not self._memory.has_recording(key)
            noted = replace(job, recording=key if new else "", learned_from=prefix if new else None)
            if not self._ledger.advance(job, noted):
                return
            job = noted
            try:
                if self._memory.commit(lesson):
                    self._metrics.learned.inc(lesson.recording.seconds)
            except InputError as error:
                cause = str(error)
                continue
            self._finish(job, replace(job, state="learned" if new else "duplicate", recording=key))
            return
        if not self._stopping.is_set():
            self._finish(job, replace(job, state="unreadable", cause=cause))

    def _finish(self, job: Job, done: Job) -> None:
        if self._ledger.advance(job, done):
            log.info(done.state, job=job.id, origin=job.origin, recording=done.recording)

    def _forget_beginning(self, job: Job) -> None:
        """A text file does not say how long it is, so a stalled copy is learned too soon.

        Once it has grown, the whole replaces its beginning, unless a reviewer has labelled that.
        """
        if not (job.learned_from and job.stamps[0][1] > job.learned_from[0]):
            return
        if _fingerprint(job, job.learned_from[0]) != job.learned_from:
            return
        questions = plan_of(self._memory.snapshot().structure).questions
        labelled = any(node.label and node.source == job.recording for node in questions)
        if not labelled and self._memory.has_recording(job.recording):
            Memory.forget(self._memory, job.recording)  # the job itself is not to be forgotten


def _has_changed(job: Job) -> bool:
    return stamps_of(stamp[0] for stamp in job.stamps) != job.stamps


def _fingerprint(job: Job, size: int | None = None) -> tuple[int, str] | None:
    """Of the first `size` bytes of a watched file, or of all of it."""
    if job.origin != "watched" or job.path.endswith(HEADER):
        return None
    size, hashed = size or job.stamps[0][1], sha256()
    try:
        with Path(job.path).open("rb") as file:
            for start in range(0, size, READ_BYTES):
                hashed.update(file.read(min(READ_BYTES, size - start)))
    except OSError:
        return None
    return size, hashed.hexdigest()
