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
FEW_CHANGES = 128
"""A changed shape travels in every parcel, at a hundred times the cost of a packed one."""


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
        self._folded = (ShapeIndex(Packed.of([])),) * 2
        """Some earlier shapes, and the same ones all packed."""
        self._lock = Lock()

    def wrap(self, snapshot: Snapshot, held: Tags = NO_TAGS) -> Parcel:
        """`held` are the tags of the receiver's last parcel."""
        with self._lock:
            shapes = self._slimmed(snapshot.shapes)
            structure, packed = snapshot.structure, shapes.packed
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
            replace(shapes, packed=Packed.of([])),
        )

    def _slimmed(self, shapes: ShapeIndex) -> ShapeIndex:
        """The same shapes, with few changes beside the arrays."""
        folded, base = self._folded
        if shapes.packed is not folded.packed:
            folded = base = ShapeIndex(shapes.packed)
        since = {k: s for k, s in shapes.changed.items() if folded.changed.get(k, k) is not s}
        if len(since) > max(FEW_CHANGES, len(base.packed.ids) // 100):
            folded, base, since = shapes, ShapeIndex(shapes.repacked()), {}
        self._folded = folded, base
        return base.advanced(since)


class Receiver:
    def __init__(self) -> None:
        self.tags = NO_TAGS
        self._last = Snapshot.of(Graph())

    def unwrap(self, parcel: Parcel) -> Snapshot:
        shapes = replace(parcel.changes, packed=parcel.packed or self._last.shapes.packed)
        self._last = Snapshot(parcel.commit, parcel.structure or self._last.structure, shapes)
        self.tags = parcel.tags
        return self._last
