"""A snapshot on its way to another process, without the parts that are there already."""

from dataclasses import dataclass, replace
from threading import Lock
from uuid import uuid4

from saccade.memory.graph import Graph
from saccade.memory.shapes import Packed, ShapeIndex
from saccade.memory.snapshot import Snapshot

Tags = tuple[str, str]
"""Name a structure and a set of packed shapes. Most commits change neither."""
NO_TAGS: Tags = ("", "")


@dataclass(frozen=True, eq=False)
class Parcel:
    commit: str
    tags: Tags
    structure: Graph | None
    packed: Packed | None
    changes: ShapeIndex
    """What has changed since the shapes were packed."""


class Sender:
    """Threads may share one."""

    def __init__(self) -> None:
        self._parts: tuple[object, object] = (None, None)
        self._tags = NO_TAGS
        self._lock = Lock()

    def wrap(self, snapshot: Snapshot, held: Tags = NO_TAGS) -> Parcel:
        """`held` are the tags of the receiver's last parcel."""
        structure, packed = snapshot.structure, snapshot.shapes.packed
        with self._lock:
            self._tags = tags = (
                self._tags[0] if structure is self._parts[0] else uuid4().hex,
                self._tags[1] if packed is self._parts[1] else uuid4().hex,
            )
            self._parts = structure, packed
        return Parcel(
            snapshot.commit,
            tags,
            None if tags[0] == held[0] else structure,
            None if tags[1] == held[1] else packed,
            replace(snapshot.shapes, packed=Packed.of([])),
        )


class Receiver:
    def __init__(self) -> None:
        self.tags = NO_TAGS
        self._last = Snapshot.of(Graph())

    def unwrap(self, parcel: Parcel) -> Snapshot:
        shapes = replace(parcel.changes, packed=parcel.packed or self._last.shapes.packed)
        self._last = Snapshot(parcel.commit, parcel.structure or self._last.structure, shapes)
        self.tags = parcel.tags
        return self._last
