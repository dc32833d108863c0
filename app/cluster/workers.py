"""Handing recordings to workers. A worker that dies has its tasks given to another by Dask."""

import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from saccade.batch import Batch, Reading, read_unattended
from saccade.errors import InputError
from saccade.ingest import Lead
from saccade.ingest.finding import locate
from saccade.memory.graph import Graph
from saccade.memory.shapes import Packed, ShapeIndex
from saccade.memory.snapshot import Snapshot
from saccade.outputs import Spool
from saccade.parcels import NO_TAGS, Sender
from saccade.reading import Outcome, Request
from saccade.sources import Choice

LOST = "the cluster was lost: run the same command again to resume"


@dataclass(frozen=True)
class Returned:
    """A reading in a form that can travel."""

    outcomes: Sequence[Outcome]
    leads: Sequence[Lead]
    tables: dict[str, bytes]

    def reading(self) -> Reading:
        return Reading(self.outcomes, self.leads, Spool(self.tables))


class Promise:
    """The results of one task, to be taken in order."""

    def __init__(self, future: Any) -> None:
        self._future = future
        self._results: deque[Returned | str] = deque()

    def next(self) -> Returned | str:
        """Or why that recording cannot be read."""
        try:
            self._results = self._results or deque(self._future.result())
        except (CancelledError, OSError) as error:
            raise InputError(LOST) from error
        except (ImportError, RuntimeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"the scheduler and every worker need this version of Saccade installed: {cause}"
            ) from error
        return self._results.popleft()

    def cancel(self) -> None:
        if self._future:
            self._future.release()


class Workers:
    def __init__(self, client: Any, batch: Batch) -> None:
        self._client, self._batch = client, batch
        self._sender, self._tags = Sender(), NO_TAGS
        self._commit: str | None = None

    def threads(self) -> int:
        with self._connection():
            return int(sum(self._client.nthreads().values()))

    def submit(self, recordings: Sequence[tuple[str, str]], snapshot: Snapshot) -> Promise:
        """One task, for the recordings with these names and paths."""
        if not recordings:
            return Promise(None)
        requests = [self._batch.request_for(path) for _, path in recordings]
        if self._batch.scheduler:  # its workers started in another folder
            recordings = [(name, locate(path)) for name, path in recordings]
        order = _Order(recordings, self._batch.choice, requests)
        with self._connection():
            self._show(snapshot)
            parts = self._structure, self._packed, self._changes
            return Promise(self._client.submit(walk_recordings, order, *parts, pure=False))

    def start_over(self) -> None:
        """The snapshot is sent afresh, since its tasks may have failed with a worker too."""
        self._tags, self._commit = NO_TAGS, None

    def _show(self, snapshot: Snapshot) -> None:
        if snapshot.commit == self._commit:
            return
        parcel = self._sender.wrap(snapshot, self._tags)
        if parcel.structure:
            self._structure = self._placed(parcel.structure)
        if parcel.packed:
            self._packed = self._placed(parcel.packed)
        self._changes = self._placed(parcel.changes)
        self._tags, self._commit = parcel.tags, snapshot.commit

    def _placed(self, part: object) -> Any:
        """As a task's result: scattered data would be lost with the worker that held it."""
        return self._client.submit(pickle.loads, pickle.dumps(part), pure=False)

    @contextmanager
    def _connection(self) -> Iterator[None]:
        """Dask raises errors of many kinds once its scheduler has gone."""
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise InputError(LOST) from error
            raise


@dataclass(frozen=True)
class _Order:
    recordings: Sequence[tuple[str, str]]
    choice: Choice
    requests: Sequence[Request]

    def __repr__(self) -> str:
        """Dask logs the arguments of a task that fails, and a file's name may be a patient's."""
        return "recordings"


def walk_recordings(
    order: _Order, structure: Graph, packed: Packed, changes: ShapeIndex
) -> list[Returned | str]:
    snapshot = Snapshot("", structure, replace(changes, packed=packed))
    return [
        _returned(read_unattended(name, path, order.choice, request, snapshot))
        for (name, path), request in zip(order.recordings, order.requests, strict=True)
    ]


def _returned(reading: Reading | str) -> Returned | str:
    if isinstance(reading, str):
        return reading
    with closing(reading.spool) as spool:
        return Returned(reading.outcomes, reading.leads, spool.dump())
