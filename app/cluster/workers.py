"""Handing recordings to workers. A worker that dies has its tasks given to another by Dask."""

import pickle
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


class Workers:
    def __init__(self, client: Any, batch: Batch) -> None:
        self._client, self._batch = client, batch
        self._sender, self._tags = Sender(), NO_TAGS
        self._commit: str | None = None

    def threads(self) -> int:
        with self._connection():
            return int(sum(self._client.nthreads().values()))

    def show(self, snapshot: Snapshot) -> None:
        """Later recordings are walked on this snapshot."""
        if snapshot.commit == self._commit:
            return
        parcel = self._sender.wrap(snapshot, self._tags)
        if parcel.structure:
            self._structure = self._placed(parcel.structure)
        if parcel.packed:
            self._packed = self._placed(parcel.packed)
        self._changes = self._placed(parcel.changes)
        self._tags, self._commit = parcel.tags, snapshot.commit

    def submit(self, name: str, path: str) -> Any:
        """The future of a `Returned`, or of why the recording cannot be read."""
        batch, parts = self._batch, (self._structure, self._packed, self._changes)
        path = locate(path) if batch.scheduler else path  # its workers started elsewhere
        task = _Task(name, path, batch.choice, batch.request)
        with self._connection():
            return self._client.submit(walk_recording, task, *parts, pure=False)

    def _placed(self, part: object) -> Any:
        """As a task's result: scattered data would be lost with the worker that held it."""
        with self._connection():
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


def awaited(future: Any) -> Returned | str:
    try:
        result: Returned | str = future.result()
    except (CancelledError, OSError) as error:
        raise InputError(LOST) from error
    except (ImportError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the scheduler and every worker need this version of Saccade installed: {cause}"
        ) from error
    return result


@dataclass(frozen=True)
class _Task:
    name: str
    path: str
    choice: Choice
    request: Request

    def __repr__(self) -> str:
        """Dask logs the arguments of a task that fails, and a file's name may be a patient's."""
        return "a recording"


def walk_recording(
    task: _Task, structure: Graph, packed: Packed, changes: ShapeIndex
) -> Returned | str:
    snapshot = Snapshot("", structure, replace(changes, packed=packed))
    reading = read_unattended(task.name, task.path, task.choice, task.request, snapshot)
    if isinstance(reading, str):
        return reading
    with closing(reading.spool) as spool:
        return Returned(reading.outcomes, reading.leads, spool.dump())
