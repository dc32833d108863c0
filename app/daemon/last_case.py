"""The recording that the page last showed a beat of, so that the next needs no new walk."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock

from saccade.case import Case
from saccade.daemon.stamps import stamps_of_recording
from saccade.explain.replay import Bookmarks
from saccade.memory.graph import Recording
from saccade.memory.memory import Memory


class LastCase:
    """It lasts until the next commit. Its bookmarks also outlast those that only give answers."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._case: tuple[object, Case] | None = None
        self._bookmarks: tuple[object, Bookmarks] = (None, {})

    @contextmanager
    def of(self, recording: Recording, memory: Memory) -> Iterator[Case]:
        """A replay has a place in its recording, so one thread uses it at a time."""
        with self._lock:
            basis = recording.id, memory.snapshot().commit, stamps_of_recording(recording.source)
            if not self._case or self._case[0] != basis:
                self._case = basis, self._resuming(Case.of_learned(recording, memory))
            try:
                yield self._case[1]
            except BaseException:
                self._case = None  # its replay may have stopped half way
                raise

    def _resuming(self, case: Case) -> Case:
        shapes, nodes = case.snapshot.shapes, case.snapshot.structure.indicators
        walked_by = [node.id for node in nodes if node.role != "question"]
        basis = case.kept.recording.id, shapes.packed, shapes.changed, walked_by
        if self._bookmarks[0] != basis:
            self._bookmarks = basis, {}
        return replace(case, bookmarks=self._bookmarks[1])
