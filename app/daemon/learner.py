"""Learning the queued jobs, one at a time. A kill at any point learns each exactly once.

A recording's id is its content, so a job that was committed but not ticked off adds nothing when
it runs again.
"""

from dataclasses import replace
from threading import Event

from saccade.daemon.ledger import Job, Ledger
from saccade.daemon.observing import Metrics, log
from saccade.daemon.stamps import stamps_of
from saccade.daemon.walker import Died, Walker
from saccade.errors import InputError
from saccade.filing import file_outcome, learned_before
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of
from saccade.reading import Outcome

ATTEMPTS = 3
"""A walker may be killed by chance, or a `forget` may take a shape that the lesson names."""


class Learner:
    def __init__(self, memory: Memory, ledger: Ledger, metrics: Metrics, stopping: Event) -> None:
        self._memory, self._ledger, self._metrics = memory, ledger, metrics
        self._stopping = stopping
        self.walker = Walker()

    def learn(self, job: Job) -> None:
        """A StoreError leaves the job queued."""
        cause, earlier_id = "", job.recording
        for _ in range(ATTEMPTS):
            if self._stopping.is_set():
                return
            snapshot = self._memory.snapshot()
            try:
                plan_of(snapshot.structure).require_signals()
                earlier = learned_before([job.path], self._memory).get(job.path, ())
                outcome = self.walker.walk(job, snapshot, earlier)
            except Died:
                cause = "reading it ended the process: it is damaged, or too large for the machine"
                continue
            except InputError as error:
                cause = str(error)
                break
            outcome = _replacing(outcome, earlier_id)
            lesson = outcome.lesson
            assert lesson and lesson.recording
            key = lesson.recording.id
            if _has_changed(job):
                self._ledger.advance(job, replace(job, state="waiting", cause="it has changed"))
                return
            new = job.recording == key or not self._memory.has_recording(key)
            noted = replace(job, recording=key if new else "")
            if not self._ledger.advance(job, noted):
                return
            job = noted
            try:
                was_learned, notes = file_outcome(outcome, job.subject, self._memory)
            except InputError as error:
                cause = str(error)
                continue
            if was_learned:
                self._metrics.learned.inc(lesson.recording.seconds)
            for beginning in lesson.replaces:  # a copy of it is a recording of its own now
                self._ledger.queue_again(self._ledger.duplicates_of(beginning))
            done = replace(job, state="learned" if new else "duplicate", recording=key)
            self._finish(job, replace(done, cause="; ".join(notes)))
            return
        if not self._stopping.is_set():
            self._finish(job, replace(job, state="unreadable", cause=cause))

    def _finish(self, job: Job, done: Job) -> None:
        if self._ledger.advance(job, done):
            log.info(done.state, job=job.id, origin=job.origin, recording=done.recording)


def _replacing(outcome: Outcome, earlier_id: str) -> Outcome:
    """Make the lesson replace the job's earlier recording, if that is of the same signal.

    A WFDB header that is still being copied can open with fewer leads than it will have.
    """
    lesson = outcome.lesson
    if not (lesson and lesson.recording and earlier_id in lesson.recording.details["same_signal"]):
        return outcome
    return replace(outcome, lesson=replace(lesson, replaces=sorted({*lesson.replaces, earlier_id})))


def _has_changed(job: Job) -> bool:
    return stamps_of(stamp[0] for stamp in job.stamps) != job.stamps
