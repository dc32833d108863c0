"""The writer. It takes results in the order of the recordings, so outputs are a serial run's."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from math import inf

from saccade.batch import Batch, Settled, Update, settle
from saccade.cluster.connection import connected
from saccade.cluster.resuming import Progress
from saccade.cluster.workers import Promise, Returned, Workers
from saccade.memory.memory import Memory
from saccade.memory.snapshot import Snapshot

AHEAD = {True: 3, False: 8}
"""Tasks handed out for each worker thread, by whether the run is learning.

More keep workers busy past a long recording, but each is walked without what the others teach.
"""
RECOUNT_EVERY = 16
"""Tasks between two counts of the workers, which may come and go."""
CHANGES_PER_RECORDING = 200
"""A snapshot with more changed shapes than this is sent less often, to spare the writer."""
TASK_SAMPLES = 1_000_000
"""Dask spends as long on a task as a worker on ten seconds of ECG, so short ones go together."""
RAMP = 32
"""A task takes one recording more for each this many done: the first have the most to teach."""


@dataclass(frozen=True)
class _Turn:
    name: str
    path: str
    key: bytes
    recalled: Settled | None


@dataclass(frozen=True)
class _Task:
    turns: deque[_Turn]
    promise: Promise
    """Of those that are not recalled."""


@contextmanager
def on_cluster(
    batch: Batch, memory: Memory, first: Snapshot, update: Update
) -> Iterator[Iterator[Settled]]:
    progress, finished = Progress(batch, memory, first.commit), False
    try:
        with connected(batch.jobs, batch.scheduler) as client:
            yield _Writer(batch, memory, Workers(client, batch), progress, first).run(update)
            finished = True
    finally:
        progress.close(finished)


class _Writer:
    def __init__(
        self, batch: Batch, memory: Memory, workers: Workers, progress: Progress, first: Snapshot
    ) -> None:
        self._batch, self._memory, self._workers, self._progress = batch, memory, workers, progress
        self._snapshot, self._unshown = first, 0
        """What the workers are given, and the commits that it lacks."""
        self._waiting = iter(batch.recordings)
        self._again: deque[_Turn] = deque()
        """Withdrawn from the workers, to be handed out singly."""
        self._tasks: deque[_Task] = deque()
        self._most_tasks = inf
        """One after a discovery, and one more for each lesson without: they come in runs."""
        self._done = self._samples = self._refills = self._threads = 0

    def run(self, update: Update) -> Iterator[Settled]:
        self._refill(update)
        while self._tasks:
            task = self._tasks[0]
            turn = task.turns.popleft()
            if not task.turns:
                self._tasks.popleft()
            settled = turn.recalled or self._settled(turn, task.promise)
            self._done += 1
            self._samples += sum(lead.samples for lead in settled[2].leads) if settled[2] else 0
            yield settled
            update(turn.name, self._done)
            if not (task.turns and self._tasks):
                self._refill(update)

    def _refill(self, update: Update) -> None:
        if self._refills < RECOUNT_EVERY or not self._refills % RECOUNT_EVERY:
            self._threads = self._workers.threads()
        self._refills += 1
        if not self._threads:
            update("Waiting for a worker", self._done)
        size = 1 + min(self._done // RAMP, TASK_SAMPLES * self._done // (self._samples + 1))
        most = min(AHEAD[self._batch.learning] * max(self._threads, 1), self._most_tasks)
        while len(self._tasks) < most:
            if self._again:
                turns = [self._again.popleft()]
            elif not (turns := [self._turn(*each) for each in islice(self._waiting, size)]):
                break
            self._tasks.append(self._handed_out(turns))

    def _turn(self, name: str, path: str) -> _Turn:
        key = self._progress.key(name, path)
        return _Turn(name, path, key, self._progress.recall(name, key))

    def _handed_out(self, turns: Iterable[_Turn]) -> _Task:
        turns = deque(turns)
        fresh = [(turn.name, turn.path) for turn in turns if not turn.recalled]
        return _Task(turns, self._workers.submit(fresh, self._snapshot))

    def _withdraw(self) -> None:
        """A task that has begun cannot be stopped, and keeps its worker until it ends."""
        while self._tasks:
            task = self._tasks.pop()
            task.promise.cancel()
            self._again.extendleft(reversed(task.turns))

    def _settled(self, turn: _Turn, promise: Promise) -> Settled:
        returned = self._result(turn, promise)
        reading = returned if isinstance(returned, str) else returned.reading()
        settled = settle(turn.name, reading, self._memory, self._batch)
        if not isinstance(returned, str):
            self._progress.keep(turn.name, turn.key, settled[1], returned)
        if self._batch.learning:
            self._catch_up()
        return settled

    def _result(self, turn: _Turn, promise: Promise) -> Returned | str:
        from distributed import KilledWorker

        try:
            return promise.next()
        except KilledWorker:
            # Dask blames every task that a dying worker held, so this one is tried by itself.
            self._withdraw()
        self._workers.start_over()
        try:
            result = self._handed_out([turn]).promise.next()
        except KilledWorker:
            result = f"{turn.path}: reading it ended every worker that tried"
            self._workers.start_over()
        return result

    def _catch_up(self) -> None:
        """Shapes merge at their commit; discoveries cannot, so walks that missed one are redone."""
        now, was = self._memory.snapshot(), self._snapshot
        grown = now.structure is not was.structure and _walked(now) != _walked(was)
        self._unshown += 1
        if grown or self._unshown * CHANGES_PER_RECORDING > len(now.shapes.changed):
            self._snapshot, self._unshown = now, 0
        self._most_tasks = 1 if grown else self._most_tasks + 1
        if grown:
            self._withdraw()


def _walked(snapshot: Snapshot) -> set[str]:
    return {node.id for node in snapshot.structure.indicators if node.role != "question"}
