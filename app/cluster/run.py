"""The writer. It takes results in the order of the recordings, so outputs are a serial run's."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from saccade.batch import Batch, Settled, Update, settle
from saccade.cluster.connection import connected
from saccade.cluster.resuming import Progress
from saccade.cluster.workers import Returned, Workers, awaited
from saccade.memory.memory import Memory
from saccade.memory.snapshot import Snapshot

AHEAD = {True: 3, False: 8}
"""Recordings handed out for each worker thread, by whether the run is learning.

More keep workers busy past a long recording, but each is walked without what the others teach.
"""
RECOUNT_EVERY = 16
"""Recordings between two counts of the workers, which may come and go."""
CHANGES_PER_RECORDING = 200
"""A snapshot with more changed shapes than this is sent less often, to spare the writer."""


@dataclass(frozen=True)
class _Turn:
    name: str
    path: str
    key: bytes
    recalled: Settled | None
    future: Any = None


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
        self._turns: deque[_Turn] = deque()
        self._shown = first
        self._commits_unshown = 0
        workers.show(self._shown)

    def run(self, update: Update) -> Iterator[Settled]:
        waiting, ahead = iter(self._batch.recordings), 1
        for done in range(len(self._batch.recordings)):
            if done < RECOUNT_EVERY or not done % RECOUNT_EVERY:
                threads = self._workers.threads()
                ahead = AHEAD[self._batch.learning] * max(threads, 1)
                if not threads:
                    update("Waiting for a worker", done)
            for name, path in islice(waiting, max(ahead - len(self._turns), 0)):
                key = self._progress.key(name, path)
                turn = _Turn(name, path, key, self._progress.recall(name, key))
                self._turns.append(self._handed_out(turn))
            turn = self._turns.popleft()
            yield turn.recalled or self._settled(turn)
            update(turn.name, done + 1)

    def _handed_out(self, turn: _Turn) -> _Turn:
        if turn.recalled:
            return turn
        return replace(turn, future=self._workers.submit(turn.name, turn.path))

    def _hand_out_again(self) -> None:
        self._turns = deque(map(self._handed_out, self._turns))

    def _settled(self, turn: _Turn) -> Settled:
        returned = self._result(turn)
        reading = returned if isinstance(returned, str) else returned.reading()
        settled = settle(turn.name, reading, self._memory, self._batch.learning)
        if not isinstance(returned, str):
            self._progress.keep(turn.name, turn.key, settled[1], returned)
        if self._batch.learning:
            self._catch_up()
        return settled

    def _result(self, turn: _Turn) -> Returned | str:
        from distributed import KilledWorker

        try:
            return awaited(turn.future)
        except KilledWorker:
            # Dask blames every task that a dying worker held, so this one is tried by itself.
            for other in self._turns:
                if other.future:
                    other.future.cancel()
        try:
            return awaited(self._handed_out(turn).future)
        except KilledWorker:
            return f"{turn.path}: reading it ended every worker that tried"
        finally:
            self._hand_out_again()

    def _catch_up(self) -> None:
        """Shapes merge at their commit; discoveries cannot, so walks that missed one are redone."""
        now = self._memory.snapshot()
        grown = now.structure is not self._shown.structure and _walked(now) != _walked(self._shown)
        self._commits_unshown += 1
        if grown or self._commits_unshown * CHANGES_PER_RECORDING > len(now.shapes.changed):
            self._workers.show(now)
            self._shown, self._commits_unshown = now, 0
        if grown:
            self._hand_out_again()


def _walked(snapshot: Snapshot) -> set[str]:
    return {node.id for node in snapshot.structure.indicators if node.role != "question"}
